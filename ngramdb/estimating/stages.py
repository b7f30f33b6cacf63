"""Running a task on every shard of a count set, heads first and within the memory bound."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from ngramdb.estimating.shard import Estimator
from ngramdb.execution.tasks import Runner
from ngramdb.storage.manifest import Shard

T = TypeVar("T")


def map_shards(
    runner: Runner,
    label: str,
    task: Callable[[Any, int, Shard], T],
    argument: Any,
    shards: list[Shard],
    estimator: Estimator,
    checkpoints: Path | None = None,
) -> list[T]:
    """The results for the shards with n-grams of the model. Heads go shortest first: those below read their files."""
    order = estimator.order

    def stage(number: int) -> int:
        return len(shards[number].prefix) if shards[number].is_head else order + 1

    needs = {number: estimator.memory(shard) for number, shard in enumerate(shards) if min(shard.counts) <= order}
    if max(needs.values()) > runner.task_memory:
        runner.resources.require(max(needs.values()), "these counts, whose shards were cut for more memory")
    results: dict[int, T] = {}
    for n, run in groupby(sorted(needs, key=stage), stage):
        for numbers in _batches(runner, {number: needs[number] for number in run}):
            # The batches depend on the memory, which a resumed job may have more or less of.
            folder = checkpoints and checkpoints / f"from-{numbers[0]}"
            if folder:
                folder.mkdir(exist_ok=True)
            tasks = [(argument, number, shards[number]) for number in numbers]
            done = runner.map(label if n > order else f"{label} order {n}", task, tasks, checkpoints=folder)
            results |= zip(numbers, done, strict=True)
    return [results[number] for number in needs]


def _batches(runner: Runner, needs: dict[int, int]) -> Iterator[list[int]]:
    """Runs of shards that can go at once: all of them, unless some need more than a task's share of the memory."""
    budget = runner.task_memory * runner.workers
    batch: list[int] = []
    largest: list[int] = []
    for number, need in needs.items():
        largest = sorted([*largest, need])[-runner.workers :]
        if batch and sum(largest) > budget:
            yield batch
            batch, largest = [], [need]
        batch.append(number)
    yield batch
