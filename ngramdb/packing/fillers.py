"""Giving a node to every n-gram that another one hangs from, in models that store only some of them."""

from pathlib import Path

import msgspec
import numpy as np

from ngramdb.editing import sorting
from ngramdb.editing.rows import Rows
from ngramdb.execution.tasks import Runner
from ngramdb.packing.layout import ABSENT
from ngramdb.packing.rows import batches, oldest_first
from ngramdb.sharding.ordering import changes
from ngramdb.sharding.plan import shard_capacity
from ngramdb.sharding.shuffle import LoadRows
from ngramdb.storage import parquet
from ngramdb.storage.manifest import File, ModelEntry


def with_fillers(root: Path, entry: ModelEntry, runner: Runner, folder: Path, *, suffixes: bool) -> ModelEntry:
    """The entry with a row of infinite probability for each context, and perhaps each suffix, that had no row."""
    probabilities = dict(entry.probabilities)
    for n in range(entry.order - 1, 1, -1):
        ngram, context, longer = [*oldest_first(n - 1), "w"], oldest_first(n), probabilities.get(n + 1, [])
        sources = [
            *((file, ngram, "prob") for file in probabilities.get(n, [])),
            *((file, context, None) for file in [*longer, *entry.backoffs.get(n, [])]),
            *((file, ngram, None) for file in (longer if suffixes else [])),
        ]
        capacity = shard_capacity(sum(file.rows for file, _, _ in sources), n, runner.task_memory)
        tasks = [(root / file.path, key, value, folder, capacity) for file, key, value in sources]
        runs = [run for each in runner.map(f"filling order {n}", _spill, tasks) for run in each]
        shards = sorting.gather(runner, runs, capacity, folder / f"filled-{n}")
        saves = [(shard, folder / f"filled-{n}-{i}.parquet") for i, shard in enumerate(shards)]
        probabilities[n] = [file for file in runner.map(f"filling order {n}", _save, saves) if file.rows]
    return msgspec.structs.replace(entry, probabilities=probabilities)


def _spill(path: Path, key: list[str], value: str | None, folder: Path, capacity: int) -> list[sorting.Run]:
    """Set aside the n-grams that these columns spell, as fillers unless they come with a value."""
    runs = []
    for batch in batches(path, [*key, value] if value else key):
        *context, words = (batch[name] for name in key)
        rows = Rows(np.array(context[::-1]), words, batch[value] if value else np.full(len(words), ABSENT))
        if not value:
            # Repeats of a context are together already. Those of a suffix are not.
            rows = _merged(sorting.in_order(rows) if "w" in key else rows)
        runs.append(sorting.spill(rows, folder, capacity))
    return runs


def _save(shard: LoadRows, path: Path) -> File:
    return File(str(path), parquet.write_numbers(path, _merged(sorting.load(shard)).columns("prob")))


def _merged(rows: Rows) -> Rows:
    """One row for each run of the same n-gram. A real probability wins over a filler's."""
    starts = np.flatnonzero(changes(rows.key, len(rows)))
    firsts = rows[starts]
    return Rows(firsts.contexts, firsts.words, np.minimum.reduceat(rows.values, starts))
