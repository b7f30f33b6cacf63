"""A model's files as the trie needs them: in batches, and with a node for every n-gram that another one hangs from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.arrays import Columns, to_columns
from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner
from ngramdb.storage import parquet
from ngramdb.storage.manifest import File, ModelEntry


class MissingNode(Exception):
    """An n-gram that must have a node is not a row of the model: `with_fillers` adds it."""


def batches(path: Path, columns: Sequence[str]) -> Iterator[Columns]:
    with pa.OSFile(str(path)) as source:
        file = pq.ParquetFile(source, pre_buffer=False)
        for batch in file.iter_batches(parquet.ROW_GROUP, columns=columns, use_threads=False):
            yield to_columns(batch)


def oldest_first(length: int) -> list[str]:
    """The columns of a context in reading order."""
    return parquet.context_columns(length)[::-1]


def with_fillers(root: Path, entry: ModelEntry, runner: Runner, folder: Path, *, suffixes: bool) -> ModelEntry:
    """The entry with a row of infinite probability for each context, and perhaps each suffix, that had no row."""
    probabilities = dict(entry.probabilities)
    for n in range(entry.order - 1, 1, -1):
        key = [*oldest_first(n - 1), "w"]
        longer = probabilities.get(n + 1)
        sources = [(longer, oldest_first(n)), (entry.backoffs.get(n), oldest_first(n))]
        if suffixes:
            sources.append((longer, key))
        needed = [_renamed(root, files, columns, key) for files, columns in sources if files]
        if not needed:
            continue
        rows = probabilities.get(n)
        present = parquet.scan(root, rows) if rows else f"select *, 0.0::double as prob from ({needed[0]}) limit 0"
        path = folder / f"filled-{n}.parquet"
        with runner.alone():
            tables = {"probabilities": present, "needed": " union all ".join(needed)}
            with queries.query("packing/fillers", **tables) as filled:
                filled.write_parquet(str(path))
        probabilities[n] = [File(str(path), pq.read_metadata(path).num_rows)]
    return msgspec.structs.replace(entry, probabilities=probabilities)


def _renamed(root: Path, files: list[File], columns: list[str], names: list[str]) -> str:
    selected = ", ".join(f"{column} as {name}" for column, name in zip(columns, names, strict=True))
    return f"(select {selected} {parquet.scan(root, files)})"
