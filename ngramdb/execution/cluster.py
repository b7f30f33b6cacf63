"""Running the same tasks on a Dask cluster. Dask schedules them, and runs a lost worker's tasks again."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import xxhash

import ngramdb
from ngramdb.errors import Interrupted, NgramdbError, import_extra
from ngramdb.execution.resources import MIN_TASK_BYTES, PROCESS_BYTES, Resources, format_size
from ngramdb.execution.tasks import Runner

T = TypeVar("T")
CONNECT_SECONDS = 10
# How long the cluster may have no worker, or one that is paused for memory, before the job gives up.
STALL_SECONDS = 60.0
# Dask pauses a worker at 80% of its memory limit.
USABLE_SHARE = 0.75


class ClusterRunner(Runner):
    """`shared` are the folders that tasks read and write, which every worker must see at the same path."""

    def __init__(self, resources: Resources, shared: list[Path]) -> None:
        self.resources, self._shared = resources, shared
        self._dask = import_extra("distributed", "cluster")
        self._owns_client = not isinstance(resources.scheduler, self._dask.Client)
        self._client = self._connect() if self._owns_client else resources.scheduler
        self._executor = self._client.get_executor(pure=False)
        self._stalled_since: float | None = None
        try:
            self._size_tasks()
            self._check_workers()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        # With no scheduler there is nothing left to cancel.
        with suppress(Interrupted), self._connected():
            self._executor.shutdown(wait=False)
        if self._owns_client:
            self._client.close()

    def _submit(self, function: Callable[..., T], *arguments: Any) -> "Future[T]":
        # Wrapped, the arguments are not searched for Dask's own keys. The check is for workers that join later.
        with self._connected():
            return self._executor.submit(_OnWorker(build_id(), self._shared, function, arguments).run)

    def _result(self, future: "Future[T]") -> T:
        while not wait([future], timeout=1).done:
            self._watch()
        try:
            with self._connected():
                return future.result()
        except self._dask.KilledWorker as error:
            raise Interrupted(
                f"every worker that ran one task died, last {error.last_worker.address}, perhaps for lack of memory"
            ) from None

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # What a client raises once it has lost its scheduler depends on how far it has got with closing.
            lost = CancelledError, self._dask.client.ClosedClientError, self._dask.comm.CommClosedError
            if self._client.status == "running" and not isinstance(error, lost):
                raise
            raise Interrupted("the Dask scheduler went away") from None

    def _connect(self) -> Any:
        try:
            return self._dask.Client(self.resources.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NgramdbError(f"cannot reach the Dask scheduler at {self.resources.scheduler}: {error}") from None

    def _size_tasks(self) -> None:
        """DuckDB knows nothing of a worker's limits, so a task's share comes from the smallest worker's."""
        while not (workers := self._watch()):
            time.sleep(0.2)
        self.workers = sum(worker["nthreads"] for worker in workers.values())
        shares = []
        for address, worker in workers.items():
            usable = min(self.resources.memory, int((worker["memory_limit"] or 2**62) * USABLE_SHARE))
            shares.append((usable - PROCESS_BYTES) // worker["nthreads"])
            if shares[-1] < MIN_TASK_BYTES:
                needed = int((PROCESS_BYTES + MIN_TASK_BYTES * worker["nthreads"]) / USABLE_SHARE)
                raise NgramdbError(
                    f"worker {address} has too little memory for {worker['nthreads']} threads: "
                    f"its --memory-limit, and ngramdb's --memory, must be at least {format_size(needed)}"
                )
        self.task_memory = min(shares)

    def _check_workers(self) -> None:
        try:
            with self._connected():
                results = self._client.run(_check_worker, build_id(), self._shared, on_error="return")
        except ImportError as error:
            raise NgramdbError(f"the workers need the same ngramdb as this process: {error}") from None
        for address, result in results.items():
            if isinstance(result, Exception):
                cause = result.args[0] if isinstance(result, Interrupted) else repr(result)
                raise NgramdbError(f"worker {address} cannot take part: {cause}")

    def _watch(self) -> dict[str, dict[str, Any]]:
        """The workers. Raises if the cluster has been unable to work for too long."""
        try:
            with self._connected():
                workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        except OSError:
            workers = {}
        paused = [address for address, worker in workers.items() if worker.get("status") == "paused"]
        if workers and not paused:
            self._stalled_since = None
        elif self._stalled_since is None:
            self._stalled_since = time.monotonic()
        elif time.monotonic() - self._stalled_since > STALL_SECONDS:
            cause = f"worker {paused[0]} has been paused for lack of memory" if paused else "there has been no worker"
            advice = "give it a higher --memory-limit or fewer threads" if paused else "start one"
            raise Interrupted(f"on the Dask cluster {cause} for {STALL_SECONDS:g} seconds: {advice}")
        return workers


class _OnWorker:
    def __init__(
        self, build: str, shared: list[Path], function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> None:
        self._build, self._shared, self._function, self._arguments = build, shared, function, arguments

    def run(self) -> Any:
        _check_worker(self._build, self._shared)
        return self._function(*self._arguments)


@cache
def build_id() -> str:
    """The version, and a digest of the code, since two checkouts of one version can differ."""
    package = Path(ngramdb.__file__).parent
    sources = [*sorted(package.glob("*/*.py")), *sorted((package / "sql").resolve().rglob("*.sql"))]
    return f"{ngramdb.__version__}+{xxhash.xxh32_hexdigest(b''.join(map(Path.read_bytes, sources)))}"


def _check_worker(build: str, shared: list[Path]) -> None:
    if build != build_id():
        raise Interrupted(f"a worker has ngramdb {build_id()} and this process has {build}: install the same on both")
    for path in shared:
        if not path.exists():
            raise Interrupted(
                f"a worker cannot see {path}: the database and --temp-dir must be on storage that all workers share"
            )
