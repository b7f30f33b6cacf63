"""Running a task on every shard of a count set, heads first and within the memory bound."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from ngramdb.execution.tasks import Runner
from ngramdb.storage.manifest import Shard

T = TypeVar("T")


def map_shards(
    runner: Runner,
    label: str,
    task: Callable[[Any, int, Shard], T],
    argument: Any,
    shards: list[Shard],
    order: int,
    checkpoints: Path | None = None,
) -> list[T]:
    """The results for the shards with n-grams up to `order`. Heads go shortest first: those below read their files."""

    def stage(number: int) -> int:
        return len(shards[number].prefix) if shards[number].is_head else order + 1

    needs = {number: _memory(shard, order) for number, shard in enumerate(shards) if min(shard.counts) <= order}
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


def _memory(shard: Shard, order: int) -> int:
    return max(file.rows * (130 + 10 * n) for n, file in shard.counts.items() if n <= order)


def _batches(runner: Runner, needs: dict[int, int]) -> Iterator[list[int]]:
    """Runs of shards that can go at once: all of them, unless some need more than a task's share of the memory."""
    budget, batch = runner.task_memory * runner.workers, []
    largest: list[int] = []
    for number, need in needs.items():
        largest = sorted([*largest, need])[-runner.workers :]
        if batch and sum(largest) > budget:
            yield batch
            batch, largest = [], [need]
        batch.append(number)
    yield batch
