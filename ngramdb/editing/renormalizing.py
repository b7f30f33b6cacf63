"""Writing a model from its probabilities alone, lowest order first, with the backoffs that make it sum to 1."""

from collections.abc import Callable, Sequence

import numpy as np

from ngramdb.arrays import Columns, to_columns
from ngramdb.editing.rows import Rows
from ngramdb.editing.tables import Table, Tables
from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File

# Gives the sorted rows of whole contexts. It is called in a task, so it must pickle.
Shard = Callable[[], Rows]


def context_sums(rows: Rows, lower_scores: np.ndarray) -> Columns:
    context = rows.for_each_row(np.arange(len(rows.starts), dtype=np.int32))
    ngrams = {"context": context, "prob": rows.values, "lower_score": lower_scores}
    return to_columns(queries.run("editing/context_sums", ngrams=ngrams))


class NewModel:
    """The files written so far."""

    def __init__(self, runner: Runner, job: Job, unigrams: Columns, tolerance: float) -> None:
        self._runner, self._job, self._tolerance = runner, job, tolerance
        with runner.alone():
            file = job.write_numbers("prob-1.parquet", to_columns(queries.run("editing/unigrams", unigrams=unigrams)))
        self.probabilities = {1: [file]}
        self.backoffs: dict[int, list[File]] = {}
        self._tables = Tables({1: Table(job.root, [file], "prob")}, {})

    def add_order(self, shards: Sequence[Shard]) -> None:
        n, job = len(self.probabilities) + 1, self._job
        tasks = [(job, f"{n}-{i}", shard, self._tables, self._tolerance) for i, shard in enumerate(shards)]
        written = [pair for pair in self._runner.map(f"order {n}", _write, tasks, checkpoints=job.work) if pair]
        self.probabilities[n], self.backoffs[n - 1] = [pair[0] for pair in written], [pair[1] for pair in written]
        self._tables.probabilities[n] = Table(job.root, self.probabilities[n], "prob")
        self._tables.backoffs[n - 1] = Table(job.root, self.backoffs[n - 1], "backoff")


def _write(job: Job, name: str, shard: Shard, lower: Tables, tolerance: float) -> tuple[File, File] | None:
    rows = shard()
    if not len(rows):
        return None
    sums = context_sums(rows, lower.lower_scores(rows))
    if not (most := sums["prob_sum"].max()) <= 1 + tolerance:
        raise NgramdbError(
            f"the probabilities after one context add up to {most:.9g}, which no backoff can put right: "
            "`ngramdb check` names such contexts"
        )
    backoffs = to_columns(queries.run("editing/backoffs", {"size": lower.probabilities[1].rows}, contexts=sums))
    contexts = Rows(rows.contexts[:, rows.starts], None, backoffs["backoff"])
    return (
        job.write_numbers(f"prob-{name}.parquet", rows.columns("prob")),
        job.write_numbers(f"backoff-{name}.parquet", contexts.columns("backoff")),
    )
