"""Reading and writing the database's Parquet files."""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.arrays import to_table
from ngramdb.errors import NgramdbError
from ngramdb.execution.queries import literal
from ngramdb.storage.manifest import File

# Look-ups skip whole row groups by their least and greatest values.
ROW_GROUP = 1 << 17
INDEXED = ("h0", "h1", "h2", "w", "word_id", "count")


def context_columns(length: int) -> list[str]:
    """h1 .. hk, newest word first."""
    return [f"h{i}" for i in range(1, length + 1)]


def write_numbers(path: Path, columns: Mapping[str, Any]) -> int:
    """Write a table of ids, counts or probabilities, with the encodings that cost least for each."""
    table = to_table(columns)
    table = table.cast(pa.schema(f.with_nullable(table[f.name].null_count > 0) for f in table.schema))
    integers = [f.name for f in table.schema if pa.types.is_integer(f.type)]
    with pa.OSFile(str(path), "wb") as sink:
        pq.write_table(
            table,
            sink,
            row_group_size=ROW_GROUP,
            use_dictionary=False,
            compression={f.name: "lz4" if f.name in integers else "none" for f in table.schema},
            column_encoding=dict.fromkeys(integers, "BYTE_STREAM_SPLIT"),
            write_statistics=[name for name in INDEXED if name in columns],
            write_batch_size=ROW_GROUP,
            store_schema=False,
        )
    return table.num_rows


def write_batches(path: Path, batches: pa.RecordBatchReader) -> int:
    """Write a table of any types and any length."""
    rows = 0
    with path.open("wb") as sink, pq.ParquetWriter(sink, batches.schema, use_dictionary=False) as writer:
        for batch in batches:
            writer.write_batch(batch)
            rows += batch.num_rows
    return rows


def read(path: Path, columns: Sequence[str] | None = None, **options: Any) -> pa.Table:
    try:
        with pa.OSFile(str(path)) as source:
            return pq.ParquetFile(source, **options).read(columns, use_threads=False)
    except (OSError, pa.ArrowInvalid) as error:
        raise NgramdbError(f"{path} is missing or damaged: {error}") from None


def scan(root: Path, files: Sequence[File], *, union_by_name: bool = False) -> str:
    """A query that reads exactly these files. There must be at least one."""
    paths = ", ".join(literal(glob.escape(str(root / file.path))) for file in files)
    rows = max(1, sum(file.rows for file in files))
    return (
        f"from read_parquet([{paths}], hive_partitioning = false, explicit_cardinality = {rows}, "
        f"union_by_name = {union_by_name})"
    )
