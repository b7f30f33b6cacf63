"""Summing many tasks' partial results, without any one task reading them all."""

from collections.abc import Sequence

import pyarrow.parquet as pq

from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner
from ngramdb.storage import parquet
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import File

FAN_IN = 128


def merge_down(runner: Runner, job: Job, query: str, files: Sequence[File]) -> Sequence[File]:
    """At most FAN_IN files with the same sums. The query reads `partial_counts`, and gives rows like them."""
    while len(files) > FAN_IN:
        batches = [(job, query, files[i : i + FAN_IN]) for i in range(0, len(files), FAN_IN)]
        files = runner.map("merging", _merge, batches)
    return files


def _merge(job: Job, query: str, files: Sequence[File]) -> File:
    path = job.scratch / f"merged-{fingerprint(files)}.parquet"
    merged = queries.run(query, partial_counts=parquet.scan(job.root, files))
    with path.open("wb") as sink:
        pq.write_table(merged, sink)
    return File(str(path), merged.num_rows)
