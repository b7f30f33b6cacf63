"""Cutting a stream of tables into chunks of about the same size."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_numpy
from ngramdb.errors import NgramdbError
from ngramdb.limits import MAX_LINE_BYTES
from ngramdb.reading.columns import is_list
from ngramdb.reading.streams import LIMIT

TOKEN_BYTES = 6
ROW_BYTES = 8


def regroup(name: str, tables: Iterable[pa.Table], column: str, size: int) -> Iterator[tuple[pa.Table, int]]:
    """Runs of rows of about `size` bytes, and their sizes. There is at least one table, and so at least one run."""
    pending: list[pa.Table] = []
    held = rows = 0
    for table in tables:
        sizes = row_sizes(table, column)
        if len(sizes) and sizes.max() > MAX_LINE_BYTES:
            raise NgramdbError(f"{name}, row {rows + sizes.argmax() + 1}: the row is longer than {LIMIT}")
        ends, start, passed = np.cumsum(sizes), 0, 0
        while start < len(table):
            stop = min(len(table), int(np.searchsorted(ends, passed + size - held)) + 1)
            pending.append(table.slice(start, stop - start))
            held += int(ends[stop - 1]) - passed
            start, passed = stop, int(ends[stop - 1])
            if held >= size:
                yield pa.concat_tables(pending), held
                pending, held = [], 0
        rows += len(table)
    if pending or rows == 0:
        yield pa.concat_tables(pending or [table]), held


def row_sizes(table: pa.Table, column: str) -> np.ndarray:
    """About how many bytes each row takes."""
    others = table.drop_columns(column).nbytes // max(1, len(table)) if table.num_columns > 1 else 0
    return np.concatenate([np.zeros(0, np.int64), *map(_lengths, table[column].chunks)]) + (others + ROW_BYTES)


def _lengths(text: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(text.type):
        lengths = pc.binary_length(text.dictionary.cast(pa.large_string())).take(text.indices)
    elif is_list(text.type):
        lengths = pc.list_value_length(text)
    else:
        lengths = pc.binary_length(text if text.type == pa.string() else text.cast(pa.large_string()))
    sizes = np.zeros(len(text), np.int64)
    sizes[to_numpy(lengths.is_valid()) if lengths.null_count else ...] = to_numpy(lengths.drop_null())
    return sizes * TOKEN_BYTES if is_list(text.type) else sizes
