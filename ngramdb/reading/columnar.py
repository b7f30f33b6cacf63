"""Parquet and Arrow files."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.reading import rows
from ngramdb.reading.chunks import Chunk, Held
from ngramdb.reading.columns import text_column
from ngramdb.reading.files import FileSource
from ngramdb.reading.locations import Location, explained
from ngramdb.reading.streams import READ_BYTES

SAMPLE_ROWS = 64
MAX_BATCH_ROWS = 4096


@dataclass(frozen=True)
class RowGroups:
    location: Location
    groups: range

    def load(self) -> pa.Table:
        with self.location.open() as source:
            return pq.ParquetFile(source).read_row_groups(self.groups, use_threads=False).replace_schema_metadata()


class _Columnar(FileSource):
    def reading(self) -> tuple[Any, ...]:
        return (self.options.column,)

    def in_order(self, tables: Iterable[pa.Table], column: str, chunk_bytes: int) -> Iterator[Chunk]:
        for table, size in rows.regroup(self.name, tables, column, chunk_bytes):
            yield self.chunk(size, Held(table.replace_schema_metadata(), self.scratch), column)


class Parquet(_Columnar):
    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        with explained(f"{self.name} as Parquet"), self.file.location.open() as source:
            # With a buffer, a huge row group is read a page at a time.
            file = pq.ParquetFile(source, buffer_size=READ_BYTES, pre_buffer=False)
            column = text_column(self.name, file.schema_arrow, self.options.column)
            row_bytes = _sample_row_bytes(file, column)
            start = held = 0
            for number in range(file.num_row_groups):
                group = file.metadata.row_group(number)
                size = max(group.total_byte_size, group.num_rows * row_bytes)
                if held and held + size > chunk_bytes:
                    yield self.chunk(held, RowGroups(self.file.location, range(start, number)), column)
                    start, held = number, 0
                if size <= chunk_bytes * 3 // 2 or group.num_rows == 0:
                    held += size
                    continue
                step = min(MAX_BATCH_ROWS, group.num_rows * chunk_bytes // size // 4 + 1)
                batches = file.iter_batches(step, [number], use_threads=False)
                yield from self.in_order((pa.Table.from_batches([batch]) for batch in batches), column, chunk_bytes)
                start = number + 1
            if held or start == 0:
                yield self.chunk(held, RowGroups(self.file.location, range(start, file.num_row_groups)), column)


class ArrowFile(_Columnar):
    """Arrow's file format (Feather) or its stream format, in which Hugging Face keeps datasets."""

    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        with explained(f"{self.name} as Arrow"), self.file.location.open() as source:
            if source.read_at(min(6, self.size), 0) == b"ARROW1":
                reader = pa.ipc.open_file(source)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                source.seek(0)
                reader = batches = pa.ipc.open_stream(source)
            column = text_column(self.name, reader.schema, self.options.column)
            tables = (pa.Table.from_batches([batch]) for batch in batches)
            empty = pa.Table.from_batches([], reader.schema)
            yield from self.in_order(itertools.chain([empty], tables), column, chunk_bytes)


def _sample_row_bytes(file: pq.ParquetFile, column: str) -> int:
    """The sizes that Parquet records are of encoded values, and repeated text encodes to almost nothing."""
    if file.metadata.num_rows <= SAMPLE_ROWS:
        return 0
    sample = next(file.iter_batches(SAMPLE_ROWS, use_threads=False))
    return int(rows.row_sizes(pa.Table.from_batches([sample]), column).mean())
