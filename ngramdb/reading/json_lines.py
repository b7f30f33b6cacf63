"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from ngramdb.reading.chunks import Chunk
from ngramdb.reading.columns import TEXT, as_text, conform, text_column, unify
from ngramdb.reading.files import FileSource
from ngramdb.reading.streams import TextFile, line_end

# The text column is chosen from this much of the file, whatever the size of its chunks.
HEAD_BYTES = 1 << 16
# Python writes NaN where a pandas frame has no value.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))


class JsonLines(FileSource):
    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        text = self.text
        head = next((schema for schema in self._schemas(HEAD_BYTES) if schema.names), None)
        schema = pa.schema([(self.options.column or TEXT, pa.string())]) if head is None else head
        column = text_column(self.name, schema, self.options.column)
        if not loose:
            schema = unify(
                [schema, *self._schemas(chunk_bytes)] if self.size > HEAD_BYTES or self.compression else [schema]
            )
        for content, start, stop, _ in text.blocks(chunk_bytes, line_end, self.scratch):
            yield self.chunk(stop - start, content, column, parse=partial(_read, text, start, schema, column))

    def _schemas(self, size: int) -> Iterator[pa.Schema]:
        for content, start, _, _ in self.text.blocks(size, line_end, self.scratch):
            yield _parse(self.text, start, content.load(), pa.schema([])).schema


def _read(text: TextFile, start: int, schema: pa.Schema, column: str, data: bytes) -> pa.Table:
    table = _parse(text, start, data, schema)
    table = conform(table, unify([schema, table.schema]))
    text_column(text.file.name, table.schema, column)
    for number, field in enumerate(table.schema):
        # Parquet cannot hold an object with no keys.
        if "struct<>" in str(field.type):
            table = table.set_column(number, field.name, as_text(table[number].to_pylist()))
    return table


def _parse(text: TextFile, start: int, data: bytes, known: pa.Schema) -> pa.Table:
    """JSON has no dates, so strings that Arrow takes for them are read again as strings."""
    data = text.checked(data, start)

    def read(schema: pa.Schema) -> pa.Table:
        options = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        return arrow_json.read_json(pa.BufferReader(data), options, arrow_json.ParseOptions(explicit_schema=schema))

    try:
        table = read(pa.schema(field for field in known if not pa.types.is_null(field.type)))
        # Arrow rounds an integer that is too large for 64 bits, such as a hash, to a float.
        floats = (column for column in table.columns if column.type == pa.float64())
        if any((pc.max(pc.abs(column)).as_py() or 0) >= 2**63 for column in floats):
            return _parse_slowly(text, start, data)
        undated = pa.schema(field.with_type(_without_dates(field.type)) for field in table.schema)
        return table if undated == table.schema else read(undated)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _parse_slowly(text, start, data)


def _without_dates(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_without_dates(field.type)) for field in kind)
    if pa.types.is_list(kind):
        return pa.list_(_without_dates(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _parse_slowly(text: TextFile, start: int, data: bytes) -> pa.Table:
    """Finds the line that is at fault, or else keeps as text the columns whose values differ in type."""
    records: list[dict[str, Any]] = []
    for number, line in enumerate(data.splitlines()):
        try:
            records += [_record(line.decode())] if line.strip() else []
        except UnicodeEncodeError as error:
            cause = f"{error.object[error.start]!a} is half of a surrogate pair, and no character"
            raise text.error(start, cause, number) from None
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at character {error.colno}" if isinstance(error, json.JSONDecodeError) else str(error)
            raise text.error(start, f"JSON Lines needs one whole object on each line ({cause})", number) from None
    columns = {}
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        try:
            columns[name] = pa.array(values) if len(kinds) < 2 or kinds == {int, float} else as_text(values)
        except (pa.ArrowException, OverflowError):
            columns[name] = as_text(values)
    return pa.table(columns)


def _record(line: str) -> dict[str, Any]:
    record = _DECODER.decode(line)
    if not isinstance(record, dict):
        raise ValueError(f"this is {'an array' if isinstance(record, list) else 'a single value'}")
    if "\\ud" in line or "\\uD" in line:
        json.dumps(record, ensure_ascii=False).encode()
    return record
