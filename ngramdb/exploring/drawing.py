"""What the charts share: their look, and how they reach a file or a page."""

import json
from pathlib import Path
from typing import Any

import altair as alt

from ngramdb.errors import import_extra
from ngramdb.storage.outputs import saving

WIDTH, HEIGHT = 560, 360
SUFFIXES = (".png", ".svg", ".html")
# Tableau's ten colours, then black for the eleventh method, and more for the models made from those.
COLOURS = (
    "#4c78a8 #f58518 #e45756 #72b7b2 #54a24b #eeca3b #b279a2 #ff9da6 #9d755d #bab0ac #222222 "
    "#1b1bb3 #8b0000 #00e5ff #9acd32 #d000d0 #006400 #c9a0ff #5c4033 #808000"
)


class _ScriptEncoder(json.JSONEncoder):
    """JSON to stand inside a <script>, which a word such as </script> must not end. Altair leaves it as it is."""

    def encode(self, o: Any) -> str:
        return super().encode(o).replace("<", "\\u003c")


def _escaping(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "json_kwds": {"cls": _ScriptEncoder, **(options.get("json_kwds") or {})}}


class Chart(alt.LayerChart):
    """An Altair chart whose words stay text in HTML."""

    def to_html(self, *arguments: Any, **options: Any) -> str:
        return super().to_html(*arguments, **_escaping(options))

    def save(self, *arguments: Any, **options: Any) -> None:
        super().save(*arguments, **_escaping(options))

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        if alt.renderers.active not in ("default", "html"):
            return super()._repr_mimebundle_(*arguments, **options)
        with alt.renderers.enable(**_escaping(alt.renderers.options)):
            return super()._repr_mimebundle_(*arguments, **options)


def layered(title: str, *layers: Any, subtitle: str | None = None, height: float = HEIGHT) -> Chart:
    heading = alt.Title(title, subtitle=subtitle or alt.Undefined, anchor="start")
    return Chart(layer=list(layers), title=heading, width=WIDTH, height=height)


def log_axis(channel: Any) -> Any:
    """A logarithmic axis with a line at each power of ten."""
    return channel.scale(type="log", nice=False, padding=12).axis(
        values=[10.0**i for i in range(-20, 20)], format=",~g"
    )


def series(column: str, title: str | None = None) -> alt.Color:
    return alt.Color(f"{column}:N").title(title or column).scale(range=COLOURS.split())


def save_chart(chart: Chart, path: Path, overwrite: bool) -> None:
    """As PNG, SVG, or HTML that needs no network."""
    import_extra("vl_convert", "plot")
    kind = path.suffix.lower()[1:]
    with saving(path, overwrite) as draft:
        chart.save(draft, format=kind, inline=kind == "html", scale_factor=2 if kind == "png" else 1)
