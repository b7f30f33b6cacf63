"""Moving numbers between NumPy and Arrow without a copy.

pyarrow's own converters import pandas when it is installed, which takes longer than a small job.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

Columns = dict[str, np.ndarray]


def to_arrow(values: np.ndarray) -> pa.Array:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A read-only view of numbers or booleans that hold no NULL."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).view(bool)
    if isinstance(values, pa.ChunkedArray):
        if values.num_chunks == 0:
            values = pa.nulls(0, values.type)
        else:
            values = values.chunk(0) if values.num_chunks == 1 else pa.concat_arrays(values.chunks)
    return np.from_dlpack(values)


def to_table(columns: Mapping[str, Any]) -> pa.Table:
    """A table of NumPy and Arrow columns."""
    return pa.table({name: to_arrow(c) if isinstance(c, np.ndarray) else c for name, c in columns.items()})


def to_columns(table: pa.Table | pa.RecordBatch) -> Columns:
    return {name: to_numpy(table[name]) for name in table.column_names}
