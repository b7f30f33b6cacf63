"""Running tasks. A task is a plain, idempotent function from files to files that returns a small summary."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self, TypeVar, get_type_hints

import msgspec

from ngramdb.execution import queries
from ngramdb.execution.progress import track
from ngramdb.execution.queries import Allowance
from ngramdb.execution.resources import Resources, keep_freed_memory
from ngramdb.storage.files import replacing

T = TypeVar("T")


class Runner:
    """Runs tasks on this machine's threads. Leaving the `with` block waits for those under way."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.workers = resources.workers
        self.task_memory = resources.task_memory
        self._executor: Executor = ThreadPoolExecutor(self.workers, "ngramdb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)

    def map(
        self,
        label: str,
        task: Callable[..., T],
        arguments: Iterable[tuple[Any, ...]],
        *,
        checkpoints: Path | None = None,
    ) -> list[T]:
        """The result of `task` for each tuple of arguments, in order.

        With `checkpoints`, results are saved there under the label, and a task that has one does not run again.
        """
        return list(self.stream(label, task, arguments, checkpoints=checkpoints, ahead=16))

    def stream(
        self,
        label: str,
        task: Callable[..., T],
        arguments: Iterable[tuple[Any, ...]],
        *,
        checkpoints: Path | None = None,
        ahead: int = 2,
        expected: int | None = None,
    ) -> Iterable[T]:
        """As `map`, but holding at most `ahead` tasks' arguments and results for each worker.

        `expected` is about how many tasks there are, for the progress bar of arguments that have no length.
        """
        # Half of a task's memory is DuckDB's; the rest holds the arrays going in and out.
        allowance = Allowance(self.task_memory // 2, 1, self.resources.temp_dir)

        def results() -> Iterator[T]:
            pending: deque[Future[T]] = deque()
            for number, each in enumerate(arguments):
                checkpoint = checkpoints and checkpoints / f"{label}-{number}.json"
                pending.append(self._submit(_run_task, task, each, allowance, checkpoint))
                if len(pending) >= ahead * self.workers:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())

        return track(results(), label, len(arguments) if isinstance(arguments, Sized) else expected)

    def alone(self) -> AbstractContextManager[None]:
        """Let this thread's SQL use every core and the whole budget, while no task runs."""
        resources = self.resources
        return queries.allow(Allowance(resources.working_memory * 2 // 3, resources.workers, resources.temp_dir))

    def _submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._executor.submit(function, *arguments)

    def _result(self, future: Future[T]) -> T:
        return future.result()


def _run_task(task: Callable[..., T], arguments: tuple[Any, ...], allowance: Allowance, checkpoint: Path | None) -> T:
    keep_freed_memory()
    with queries.allow(allowance):
        return once(checkpoint, task, *arguments) if checkpoint else task(*arguments)


def once(checkpoint: Path, step: Callable[..., T], *arguments: Any) -> T:
    """The result of a step, which is saved, so that a resumed job does not run the step again."""
    if checkpoint.exists():
        return msgspec.json.decode(checkpoint.read_bytes(), type=get_type_hints(step)["return"])
    result = step(*arguments)
    with replacing(checkpoint) as draft:
        draft.write_bytes(msgspec.json.encode(result))
    return result


def start(resources: Resources, *shared: Path) -> Runner:
    """The runner that the resources ask for. `shared` are paths that a cluster's workers must be able to see."""
    if resources.scheduler is None:
        return Runner(resources)
    from ngramdb.execution.cluster import ClusterRunner

    return ClusterRunner(resources, [*shared, *filter(None, [resources.temp_dir])])
