"""From batches of windows to a count set: plan the shards, shuffle, count each shard, then the heads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngramdb.arrays import to_columns
from ngramdb.counting.shard import Counted, ShardCounter, count_head, count_range
from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner, once
from ngramdb.sharding.merging import merge_down
from ngramdb.sharding.plan import plan, shard_capacity
from ngramdb.sharding.shuffle import LoadRows, shuffle
from ngramdb.storage import parquet
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File, Shard

# A small corpus is cut finer than usual, so that every worker has some of it.
SHARES_A_WORKER, LEAST_SHARE = 3, 100_000


@dataclass(frozen=True)
class Batches:
    """Windows waiting to be counted, with the files that hold a sample of them for shards of `capacity` rows."""

    loaders: Sequence[LoadRows]
    dtype: np.dtype
    samples: Sequence[Path]
    capacity: int


def settle_capacity(runner: Runner, counter: ShardCounter, rows: int) -> int:
    """The size of a shard. It is saved, since a resumed job must cut the same shards whatever it runs on."""

    def choose() -> int:
        share = max(LEAST_SHARE, rows // (SHARES_A_WORKER * runner.workers))
        return min(share, shard_capacity(rows, counter.order, runner.task_memory))

    return once(counter.job.work / "capacity.json", choose)


def count_batches(runner: Runner, counter: ShardCounter, batches: Batches) -> list[Counted]:
    """The shards that hold any n-gram, in context order."""
    job = counter.job
    (shards,) = runner.map("planning", _plan, [(batches.samples, batches.capacity, counter.order)])
    ranges = [(number, shard) for number, shard in enumerate(shards) if not shard.is_head]
    loaders = shuffle(
        runner, batches.loaders, batches.dtype, [s for _, s in ranges], counter.order, job.scratch / "rows"
    )
    tasks = [(counter, number, shard, load) for (number, shard), load in zip(ranges, loaders, strict=True)]
    results = runner.map("counting", count_range, tasks, checkpoints=job.work)
    counted = {number: result for (number, _), result in zip(ranges, results, strict=True)}
    for depth in range(max(len(shard.prefix) for shard in shards), 0, -1):
        below = defaultdict(list)
        for _, result in sorted(counted.items()):
            if result.for_head:
                below[result.shard.prefix[:-1] if result.shard.is_head else result.shard.prefix].append(result.for_head)
        heads = [
            (counter, number, shard, merge_down(runner, job, "counting/head_counts", below[shard.prefix]))
            for number, shard in enumerate(shards)
            if shard.is_head and len(shard.prefix) == depth
        ]
        results = runner.map(f"counting order {depth}", count_head, heads, checkpoints=job.work)
        counted |= {head[1]: result for head, result in zip(heads, results, strict=True)}
    return [result for _, result in sorted(counted.items()) if result.shard.counts]


def sum_counts_of_counts(runner: Runner, job: Job, counted: Sequence[Counted]) -> File:
    query = "counting/counts_of_counts"
    files = merge_down(runner, job, query, [each.counts_of_counts for each in counted if each.counts_of_counts])
    table = queries.run(query, partial_counts=parquet.scan(job.root, files))
    return job.write_numbers("counts_of_counts.parquet", to_columns(table))


def _plan(samples: Sequence[Path], capacity: int, order: int) -> list[Shard]:
    return plan(np.concatenate([np.load(path) for path in samples]), capacity, order)
