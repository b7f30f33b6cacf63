"""Reading a model's files in batches."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.arrays import Columns, to_columns
from ngramdb.errors import NgramdbError
from ngramdb.storage import parquet


class MissingNode(Exception):
    """An n-gram that must have a node is not a row of the model: fillers.py adds it."""


def batches(path: Path, columns: Sequence[str]) -> Iterator[Columns]:
    try:
        with pa.OSFile(str(path)) as source:
            file = pq.ParquetFile(source, pre_buffer=False)
            for batch in file.iter_batches(parquet.ROW_GROUP, columns=columns, use_threads=False):
                yield to_columns(batch)
    except (pa.ArrowInvalid, OSError) as error:
        raise NgramdbError(f"{path} is missing or damaged: {error}") from None


def oldest_first(length: int) -> list[str]:
    """The columns of a context in reading order."""
    return parquet.context_columns(length)[::-1]
