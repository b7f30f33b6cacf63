"""Inputs that are Python objects: frames, relations, and iterables of texts or of token lists."""

import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from ngramdb.errors import NgramdbError
from ngramdb.reading import rows
from ngramdb.reading.chunks import Chunk, Held, Source
from ngramdb.reading.columns import TEXT, text_column
from ngramdb.storage.jobs import fingerprint

FRAME, TEXTS = "<frame>", "<texts>"
BATCH_BYTES = 1 << 20


class Frame(Source):
    """`tables` gives the rows afresh at each call, as one table or more."""

    def __init__(
        self, name: str, tables: Callable[[], Iterable[pa.Table]], size: int, column: str | None, scratch: Path
    ) -> None:
        self.name, self.size, self._tables, self._scratch = name, size, tables, scratch
        self._column = text_column(name, next(iter(tables())).schema, column)

    def fingerprint(self) -> str:
        digest = xxhash.xxh3_128()
        for table, _ in rows.regroup(self.name, self._tables(), self._column, BATCH_BYTES):
            digest.update(str(table.schema.remove_metadata()).encode())
            for column in table.columns:
                values = pa.concat_arrays(column.chunks or [pa.nulls(0)])
                digest.update(pa.record_batch([values], [TEXT]).serialize())
                if pa.types.is_dictionary(values.type):
                    digest.update(pa.record_batch([values.dictionary_decode()], [TEXT]).serialize())
        return fingerprint(digest.hexdigest(), self._column)

    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        for table, size in rows.regroup(self.name, self._tables(), self._column, chunk_bytes):
            yield Chunk(self.name, size, Held(table, self._scratch), self._column)


def is_frame(value: object) -> bool:
    return _library(value) in ("polars", "pandas", "pyarrow", "duckdb", "_duckdb") or hasattr(
        value, "__arrow_c_stream__"
    )


def from_frame(frame: Any, column: str | None, scratch: Path) -> Frame:
    """A frame in memory is read where it is. A query or a stream runs once, into the scratch folder."""
    library, kind = _library(frame), type(frame).__name__
    if kind == "Series":
        frame, column = frame.to_frame(str(frame.name or TEXT)), None
    if library == "polars":
        if kind == "LazyFrame":
            batches = itertools.chain([frame.clear().collect()], frame.collect_batches(chunk_size=1 << 12))
            return _spool(FRAME, (batch.to_arrow() for batch in batches), column, scratch)
        size = int(frame.estimated_size())
        step = max(1, len(frame) * 4 * BATCH_BYTES // max(1, size))
        starts = range(0, max(1, len(frame)), step)
        return Frame(FRAME, lambda: (frame.slice(start, step).to_arrow() for start in starts), size, column, scratch)
    if library == "pandas":
        try:
            is_named = all(name is not None for name in frame.index.names)
            frame = pa.Table.from_pandas(frame, preserve_index=is_named).replace_schema_metadata()
        except (pa.ArrowException, ValueError) as error:
            raise NgramdbError(f"cannot read the frame: {'; '.join(map(str, error.args))}") from None
    elif isinstance(frame, pa.Array | pa.ChunkedArray):
        frame, column = pa.table({TEXT: frame}), None
    if isinstance(frame, pa.Table | pa.RecordBatch):
        table = pa.table(frame)
        return Frame(FRAME, lambda: [table], table.nbytes, column, scratch)
    if hasattr(frame, "to_arrow_reader"):
        reader = frame.to_arrow_reader(1 << 11)
    elif hasattr(frame, "scanner"):
        reader = frame.scanner().to_reader()
    elif hasattr(frame, "__arrow_c_stream__"):
        reader = pa.RecordBatchReader.from_stream(frame)
    else:
        raise NgramdbError(f"cannot read a {library} {kind}: give a frame, a column or a relation")
    return _spool(FRAME, itertools.chain([reader.schema.empty_table()], map(pa.table, reader)), column, scratch)


def from_items(items: Iterable[Any], scratch: Path) -> Frame:
    """Texts, or lists of tokens. A list is in memory already; any other iterable runs once, into the scratch folder."""
    if isinstance(items, list | tuple):
        table = _to_table(items)
        return Frame(TEXTS, lambda: [table], table.nbytes, None, scratch)
    return _spool(TEXTS, _batches(iter(items)), None, scratch)


def _batches(items: Iterator[Any]) -> Iterator[pa.Table]:
    batch: list[Any] = []
    size = 0
    is_typed = False
    for item in items:
        batch.append(item)
        length = len(item) if hasattr(item, "__len__") else 0
        size += length + 50
        # The first batch sets the type, which NULLs and empty lists do not show.
        is_typed = is_typed or length > 0
        if size >= BATCH_BYTES and is_typed:
            yield _to_table(batch)
            batch, size = [], 0
    yield _to_table(batch)


def _to_table(items: list[Any] | tuple[Any, ...]) -> pa.Table:
    try:
        text = pa.array(items, from_pandas=True)
        if pa.types.is_null(text.type):
            text = text.cast(pa.string())
        table = pa.table({TEXT: text})
        text_column(TEXTS, table.schema, TEXT)
    except (pa.ArrowException, NgramdbError, TypeError, OverflowError):
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise NgramdbError(
            f"an iterable must hold only strings, or only lists of strings or of integers: this one holds {kinds}"
        ) from None
    except UnicodeError as error:
        raise NgramdbError(f"a text is not valid Unicode: {error}") from None
    if pa.types.is_nested(text.type) and any(isinstance(item, str) for item in items):
        raise NgramdbError("an iterable must hold only strings or only lists of tokens: this one holds both")
    return table


def _spool(name: str, tables: Iterator[pa.Table], column: str | None, scratch: Path) -> Frame:
    path = scratch / f"frame-{uuid.uuid4().hex}.arrows"
    first = next(tables)
    text_column(name, first.schema, column)
    with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_stream(sink, first.schema) as writer:
        for table in itertools.chain([first], tables):
            if table.schema != first.schema and table.num_rows:
                if [pa.types.is_nested(kind) for kind in table.schema.types] != [
                    pa.types.is_nested(kind) for kind in first.schema.types
                ]:
                    raise NgramdbError("an iterable must hold only strings or only lists of tokens")
                table = table.cast(first.schema)
            if table.num_rows:
                writer.write_table(table)

    def read() -> Iterator[pa.Table]:
        with pa.OSFile(str(path)) as source:
            reader = pa.ipc.open_stream(source)
            yield pa.Table.from_batches([], reader.schema)
            yield from (pa.Table.from_batches([batch]) for batch in reader)

    return Frame(name, read, path.stat().st_size, column, scratch)


def _library(value: object) -> str:
    return type(value).__module__.partition(".")[0]
