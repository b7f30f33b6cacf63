"""Printing rows as a table, CSV or JSON."""

import itertools
import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

# Control characters, and those that reorder or break a line.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
BATCH_ROWS = 10_000
# A cell wider than this runs over, and does not widen its column.
WIDEST_COLUMN = 80
FLOATS = ("float", "double")
NUMBERS = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal")
FLOAT_FORMAT = "'%.10g'"
# JSON has no infinity, but parsers read a number that is too large as one. Strings are matched to be skipped.
NOT_FINITE = re.compile(r'"(?:[^"\\]|\\.)*+"|Infinity|-?NaN')
FINITE_SPELLINGS = {"Infinity": "1e999", "NaN": "null", "-NaN": "null"}
UNESCAPED = re.compile(r"[\x7f-\x9f]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def print_rows(rows: Any, output_format: str) -> None:
    """Print a DuckDB relation, an Arrow table or a polars frame. Every format streams, and leaves nothing out."""
    import duckdb

    from ngramdb.execution import queries

    write = {"table": _table, "csv": _csv, "json": _json}[output_format]
    if isinstance(rows, duckdb.DuckDBPyRelation):
        sys.stdout.writelines(write(rows))
    else:
        import pyarrow as pa

        with queries.connection() as con:
            sys.stdout.writelines(write(con.from_arrow(pa.RecordBatchReader.from_stream(rows).__arrow_c_stream__())))
    sys.stdout.flush()


def _table(rows: "DuckDBPyRelation") -> Iterator[str]:
    cells = [
        f"coalesce({f'printf({FLOAT_FORMAT}, {column})' if kind in FLOATS else f'{column}::varchar'}, 'NULL')"
        for column, kind in _columns(rows)
    ]
    header = [printable(name) for name in rows.columns]
    # The words before a concordance's hit line up against it.
    to_right = [
        bool(NUMBERS.fullmatch(kind.id)) or name == "before" for name, kind in zip(header, rows.types, strict=True)
    ]
    widths: list[int] = []

    def line(row: list[str]) -> str:
        spaces = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [s + cell if right else cell + s for cell, s, right in zip(row, spaces, to_right, strict=True)]
        return "  ".join(padded).rstrip(" ") + "\n"

    for batch in itertools.chain(_batches(rows, f"[{', '.join(cells)}]"), [[]]):
        batch = [[printable(cell) for cell in row] for row in batch]
        if not widths:
            widths = [min(WIDEST_COLUMN, max(map(_width, column))) for column in zip(header, *batch, strict=True)]
            yield line(header) + line(["-" * width for width in widths])
        yield "".join(map(line, batch))


def _csv(rows: "DuckDBPyRelation") -> Iterator[str]:
    from ngramdb.execution.queries import connection, literal

    def line(cells: list[str]) -> str:
        # An empty text is quoted, and NULL is not.
        quoted = """case when c = '' or regexp_matches(c, '[",\\r\\n]') then '"' || replace(c, '"', '""') || '"'"""
        return f"array_to_string([{quoted} else coalesce(c, '') end for c in [{', '.join(cells)}]], ',')"

    with connection() as con:
        [(header,)] = con.execute(f"select {line([literal(name) for name in rows.columns])}").fetchall()
    batches = _batches(rows, line([f"{column}::varchar" for column, _ in _columns(rows)]))
    shown = printable if sys.stdout.isatty() else str
    for batch in itertools.chain([[header, *next(batches, [])]], batches):
        yield "\n".join(map(shown, batch)) + "\n"


def _json(rows: "DuckDBPyRelation") -> Iterator[str]:
    from ngramdb.execution.queries import literal

    pairs = [
        f"{literal(name)}, {column}" for name, (column, _) in zip(_distinct(rows.columns), _columns(rows), strict=True)
    ]
    has_floats = any(re.search("FLOAT|DOUBLE|JSON", str(kind)) for kind in rows.types)
    separator = "[\n"
    for batch in _batches(rows, f"json_object({', '.join(pairs)})::varchar"):
        text = ",\n".join(batch)
        if has_floats and ("Infinity" in text or "NaN" in text):
            text = NOT_FINITE.sub(lambda match: FINITE_SPELLINGS.get(match[0], match[0]), text)
        yield separator + UNESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
        separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"


def _columns(rows: "DuckDBPyRelation") -> list[tuple[str, str]]:
    """Each column by its position, since names may repeat, and its type."""
    return [(f"#{number}", kind.id) for number, kind in enumerate(rows.types, 1)]


def _distinct(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
        taken.append(next(each for each in candidates if each not in taken and (each == name or each not in names)))
    return taken


def _batches(rows: "DuckDBPyRelation", expression: str) -> Iterator[list[Any]]:
    with rows.project(expression).to_arrow_reader(BATCH_ROWS) as reader:
        yield from (batch.column(0).to_pylist() for batch in reader if batch.num_rows)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
