"""The charts. Each is drawn from a few hundred rows, which a query in sql/charts selects."""

import inspect
import unicodedata
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import altair as alt
import polars as pl

from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.execution.forking import claim_polars
from ngramdb.exploring.drawing import WIDTH, Chart, layered, log_axis, series
from ngramdb.storage.manifest import WHOLE

if TYPE_CHECKING:
    from ngramdb import Database

MAX_POINTS = 5000
SAMPLE_ROWS = 500_000
FONT_SIZE, LINE_HEIGHT = 14, 30
# The darkest colour stands for this many bits or more, so that colours compare from one sentence to the next.
MOST_BITS = 20


def zipf(db: "Database") -> Chart:
    db._require_counts()
    axes = {"x": log_axis(alt.X("rank:Q")), "y": log_axis(alt.Y("count:Q"))}
    curves = alt.Chart(_rows(db, "zipf")).mark_line().encode(**axes, color=series("n", "order"))
    words = alt.Chart(_rows(db, "zipf_words")).encode(**axes)
    labels = words.mark_text(align="left", dx=6, dy=-7).encode(text="word:N")
    return layered("Zipf's curve", curves, words.mark_circle(color="black"), labels)


def good_turing(db: "Database") -> Chart:
    db._require_counts()
    base = alt.Chart(_rows(db, "good_turing")).encode(
        x=log_axis(alt.X("r:Q").title("count, r")), color=series("n", "order")
    )
    title = "n-grams with that count, averaged over gaps"
    points = base.mark_circle(size=22).encode(y=log_axis(alt.Y("z_r:Q").title(title)), tooltip=["n:O", "r:Q", "n_r:Q"])
    lines = base.mark_line(strokeWidth=1).encode(y="z_r_fitted:Q")
    return layered("Frequency of frequencies, with the Good-Turing fit", points, lines)


def adjusted_counts(db: "Database", model: str | Sequence[str] | None = None, order: int | None = None) -> Chart:
    manifest = db._store.read()
    held = {counts.id for counts in manifest.counts.values()}
    names = _listed(model) or [name for name, entry in manifest.models.items() if entry.counts in held]
    if not names:
        raise NgramdbError(f"{db.path} has no model of its present counts: make one with `ngramdb estimate`")
    entries = [db._find_model(name)[1] for name in names]
    order = order or min(entry.order for entry in entries)
    step = 1 + max(sum(file.rows for file in entry.probabilities.get(order, [])) for entry in entries) // SAMPLE_ROWS
    rows = pl.concat(_rows(db, "adjusted_counts", model=name, n=order, step=step) for name in names)
    if rows.is_empty():
        raise NgramdbError(f"these models estimate no n-gram of order {order} that occurs 10 times or fewer")
    base = alt.Chart(rows).encode(x=alt.X("count:Q").title("raw count").axis(tickMinStep=1))
    adjusted = base.mark_line(point=True).encode(
        y=alt.Y("adjusted_count:Q").title("mean adjusted count"),
        color=series("model"),
        tooltip=["model:N", "count:Q", "adjusted_count:Q"],
    )
    unchanged = base.mark_line(color="gray", strokeDash=[4, 4], strokeWidth=1).encode(y="count:Q")
    note = f"From one context in {step}" if step > 1 else None
    return layered(f"Adjusted against raw counts, order {order}", adjusted, unchanged, subtitle=note)


def perplexity(db: "Database", inputs: Any, **comparing: Any) -> Chart:
    """`inputs` is the test text, or a result of `Database.compare`."""
    measure = "perplexity_excluding_oov"
    if not (isinstance(inputs, pl.DataFrame) and measure in inputs.columns):
        if (counts := db._store.read().counts.get(WHOLE)) and not comparing.get("models"):
            comparing.setdefault("orders", range(1, counts.order + 1))
        inputs = db.compare(inputs, **comparing)
    is_finite = pl.col(measure).is_finite().fill_null(False)
    rows = inputs.filter(is_finite).select("method", "max_order", measure)
    if rows.is_empty():
        raise NgramdbError("none of these models has a finite perplexity on this text")
    lines = alt.Chart(rows).encode(
        x=alt.X("max_order:O").title("order").axis(labelAngle=0),
        y=alt.Y(f"{measure}:Q").title("perplexity, excluding OOVs").scale(type="log", nice=False, padding=12),
        color=series("method"),
        tooltip=["method:N", "max_order:O", f"{measure}:Q"],
    )
    missing = ", ".join(sorted(set(inputs.filter(~is_finite)["method"])))
    note = f"Not drawn where infinite or undefined: {missing}" if missing else None
    return layered("Perplexity by method and order", lines.mark_line(point=True), subtitle=note)


def trend(db: "Database", phrases: str | Sequence[str], by: str) -> Chart:
    if not (phrases := _listed(phrases)):
        raise NgramdbError("the chart trend needs a phrase")
    rows = pl.concat(_rows(db, "trend", phrase=each, tokens=db._tokens(each), by=db._column(by)) for each in phrases)
    if len(rows) > MAX_POINTS:
        raise NgramdbError(f"{by} has {len(rows) // len(phrases):,} values, too many to draw: choose a coarser column")
    kind = rows.schema["value"]
    if kind.is_nested():
        raise NgramdbError(f"{by} holds lists or records, which cannot go on an axis: choose another column")
    if kind.is_numeric():
        rows = rows.cast({"value": pl.Float64})
        x = alt.X("value:Q").scale(zero=False, nice=False, padding=12)
        x = x.axis(format="d", tickMinStep=1) if kind.is_integer() else x
    elif kind in (pl.Date, pl.Datetime):
        x = alt.X("value:T")
    else:
        rows, x = rows.cast({"value": pl.String}), alt.X("value:N").axis(labelAngle=-30)
    base = alt.Chart(rows).encode(
        x=x.title(by),
        y=alt.Y("per_million:Q").title("per million words"),
        color=series("phrase"),
        tooltip=["phrase:N", "count:Q", "per_million:Q"],
    )
    is_categorical = rows.schema["value"] == pl.String
    marks = base.mark_bar().encode(xOffset="phrase:N") if is_categorical else base.mark_line(point=True)
    return layered(f"Use by {by}", marks)


def surprisal(db: "Database", text: str | Sequence[str], model: str | None = None) -> Chart:
    chosen = db.model(model)
    tokens = chosen.tokenizer.split(text) if isinstance(text, str) else db._tokens(text)
    if not tokens:
        raise NgramdbError("the chart surprisal needs a sentence, and this one has no words")
    rows = _rows(db, "surprisal", model=chosen.name, tokens=tokens)
    if not 0 < len(rows) <= MAX_POINTS:
        raise NgramdbError(f"the chart surprisal needs a sentence of 1 to {MAX_POINTS - 1:,} words")
    boxes = pl.DataFrame(_lay_out(rows["word"].to_list()), ["left", "right", "top"], orient="row")
    rows = rows.hstack(boxes).with_columns(
        shade=pl.col("bits").clip(0, MOST_BITS),
        bits=pl.col("bits").round(2).cast(pl.String),
        bottom=pl.col("top") + LINE_HEIGHT - 6,
        x=(pl.col("left") + pl.col("right")) / 2,
        y=pl.col("top") + LINE_HEIGHT / 2 - 3,
    )
    base = alt.Chart(rows).encode(tooltip=["word:N", "bits:N", "matched_order:Q", "is_oov:N"])
    colour = alt.Color("shade:Q").title("bits").scale(domain=[0, MOST_BITS], range=["#fff7ec", "#ef6548"])
    cells = base.mark_rect(cornerRadius=3).encode(
        x=alt.X("left:Q").scale(None),
        x2="right:Q",
        y=alt.Y("top:Q").scale(None),
        y2="bottom:Q",
        color=colour.legend(orient="bottom"),
    )
    words = base.mark_text(fontSize=FONT_SIZE).encode(
        x=alt.X("x:Q").scale(None), y=alt.Y("y:Q").scale(None), text="word:N"
    )
    height = rows["top"][-1] + LINE_HEIGHT
    return layered(f"Surprisal under {chosen.name}", cells, words, height=height).configure_view(stroke=None)


CHARTS: dict[str, Callable[..., Chart]] = {
    chart.__name__.replace("_", "-"): chart
    for chart in (zipf, good_turing, adjusted_counts, perplexity, trend, surprisal)
}


def draw(db: "Database", name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Chart:
    chart = CHARTS.get(name.replace("_", "-"))
    if chart is None:
        raise NgramdbError(f"there is no chart {name!r}: choose {', '.join(CHARTS)}")
    try:
        inspect.signature(chart).bind(db, *arguments, **options)
    except TypeError as error:
        raise NgramdbError(f"the chart {name}: {error}") from None
    claim_polars()
    return chart(db, *arguments, **options)


def _rows(db: "Database", name: str, **parameters: Any) -> pl.DataFrame:
    return db.sql(queries.text(f"charts/{name}"), parameters or None).pl()


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _lay_out(words: list[str]) -> list[tuple[float, float, float]]:
    """The left, right and top of each word's box, in pixels, in lines that wrap."""
    boxes, left, top = [], 0.0, 0.0
    for word in words:
        width = FONT_SIZE * sum(map(_ems, word)) + 10
        if left and left + width > WIDTH:
            left, top = 0, top + LINE_HEIGHT
        boxes.append((left, left + width, top))
        left += width + 3
    return boxes


def _ems(character: str) -> float:
    """About how wide a character is, as a share of the font's size."""
    if character in "mwMW@%—" or unicodedata.east_asian_width(character) in "WF":
        return 1
    return 0.75 if character.isupper() else 0.58
