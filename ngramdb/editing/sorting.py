"""Sorting more rows than fit in memory: tasks spill runs, and a shuffle gathers them into shards of whole contexts."""

import functools
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ngramdb.editing.rows import Rows
from ngramdb.editing.tables import Table
from ngramdb.execution.tasks import Runner
from ngramdb.sharding import plan, shuffle
from ngramdb.sharding.ordering import lexical_order
from ngramdb.storage import parquet
from ngramdb.storage.manifest import File

T = TypeVar("T")
VALUE = "value"


@dataclass(frozen=True)
class Run:
    """Rows in a temporary file, in no order, and a sample of them."""

    path: Path
    rows: int
    sample: np.ndarray


def spill(rows: Rows, folder: Path, capacity: int) -> Run:
    """Set rows aside for shards of `capacity` rows."""
    columns = rows.columns(VALUE)
    records = np.empty(len(rows), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        records[name] = column
    path = folder / f"{uuid.uuid4().hex}.run"
    path.write_bytes(records.view(np.uint8).data)
    # A seed that follows from the rows gives a resumed job the same shards.
    seed = sum(int(column[:64].sum()) for column in rows.key)
    return Run(path, len(rows), records[plan.sample_positions(len(rows), capacity, seed)])


def gather(runner: Runner, runs: Sequence[Run], capacity: int, folder: Path) -> list[shuffle.LoadRows]:
    """The shards of the runs' rows, in order, for `load`. This uses up the runs, and fills the new folder."""
    if not any(run.rows for run in runs):
        return []
    sample = np.concatenate([run.sample for run in runs])
    order = 1 + sum(name.startswith("h") for name in sample.dtype.names or ())
    shards = [shard for shard in plan.plan(sample, capacity, order, whole_contexts=True) if not shard.is_head]
    batches = [
        functools.partial(_read_runs, paths, sample.dtype)
        for paths in batched(((run.path, run.rows) for run in runs), capacity)
    ]
    loaders = shuffle.shuffle(runner, batches, sample.dtype, shards, order, folder)
    for run in runs:
        run.path.unlink()
    return loaders


def to_table(runner: Runner, runs: Sequence[Run], capacity: int, folder: Path) -> Table:
    """The runs' rows as a temporary table in the new folder."""
    shards = gather(runner, runs, capacity, folder)
    files = runner.map("sorting", _save, [(shard, folder / f"{i}.parquet") for i, shard in enumerate(shards)])
    return Table(folder, [file for file in files if file.rows], VALUE)


def load(shard: shuffle.LoadRows) -> Rows:
    """A shard's rows, sorted."""
    records = shard()
    return in_order(Rows.of({name: records[name] for name in records.dtype.names or ()}, VALUE))


def in_order(rows: Rows) -> Rows:
    order = lexical_order(rows.key)
    words = None if rows.words is None else rows.words.take(order)
    return Rows(rows.contexts.take(order, axis=1), words, rows.values.take(order))


def batched(sized: Iterable[tuple[T, int]], capacity: int) -> list[list[T]]:
    """Neighbours in groups whose sizes add up to at most `capacity`, where they can. Empty items are left out."""
    batches: list[list[T]] = []
    room = 0
    for item, size in sized:
        if size > room:
            batches.append([])
            room = capacity
        if size:
            batches[-1].append(item)
            room = max(0, room - size)
    return batches


def _save(shard: shuffle.LoadRows, path: Path) -> File:
    return File(path.name, parquet.write_numbers(path, load(shard).columns(VALUE)))


def _read_runs(paths: Sequence[Path], dtype: np.dtype) -> np.ndarray:
    return np.frombuffer(b"".join(path.read_bytes() for path in paths), dtype)
