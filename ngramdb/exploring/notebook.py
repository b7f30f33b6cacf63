"""A database's summary in a notebook."""

import html
from typing import Any

import polars as pl

from ngramdb.catalog.definitions import definitions


def summary_html(title: str, info: pl.DataFrame) -> str:
    """The rows of `Database.info`, and what there is to query."""
    head = "".join(f"<th>{name}</th>" for name in info.columns)
    rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in info.iter_rows())
    known = definitions().values()
    names = {"Views": [each for each in known if each.is_view], "Macros": [each for each in known if each.is_public]}
    lists = "".join(
        f"<p>{kind}: "
        + ", ".join(f'<code title="{html.escape(each.description)}">{each.name}</code>' for each in found)
        + "</p>"
        for kind, found in names.items()
    )
    return f"<table><caption>{html.escape(title)}</caption><tr>{head}</tr>{rows}</table>{lists}"


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return f"<td>{'yes' if value else ''}</td>"
    if isinstance(value, str):
        return f'<td style="text-align: left">{html.escape(value)}</td>'
    return f"<td>{value:,}</td>"
