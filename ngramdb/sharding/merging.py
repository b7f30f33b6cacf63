"""Summing many tasks' partial results, without any one task reading them all."""

from collections.abc import Sequence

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
    with queries.query(query, partial_counts=parquet.scan(job.root, files)) as rows:
        return File(str(path), parquet.write_batches(path, rows.to_arrow_reader()))
