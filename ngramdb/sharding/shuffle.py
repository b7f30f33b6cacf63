"""Moving rows to their shards through temporary files.

Each task writes one file: a table of byte offsets, then its rows bucket by bucket. With more shards than buckets,
each bucket is shuffled again, so the number of files and of reads stays in proportion to the data.
"""

import itertools
import pickle
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngramdb.execution.tasks import Runner
from ngramdb.sharding.routing import Router
from ngramdb.storage.manifest import Shard

MAX_BUCKETS = 512
OFFSET_BYTES = 8

# Called in a task, so it must pickle.
LoadRows = Callable[[], np.ndarray]
# Some consecutive shards, and the batches that hold their rows.
Pile = tuple[Sequence[Shard], Sequence[LoadRows]]


@dataclass(frozen=True)
class Bucket:
    """One bucket of each of some files. Calling it loads the rows."""

    files: Sequence[Path]
    number: int
    dtype: np.dtype

    def __call__(self) -> np.ndarray:
        blocks = bytearray()
        for path in self.files:
            with path.open("rb") as file:
                file.seek(self.number * OFFSET_BYTES)
                start, end = np.frombuffer(file.read(2 * OFFSET_BYTES), np.int64)
                file.seek(start)
                blocks += file.read(end - start)
        return np.frombuffer(blocks, self.dtype)


def shuffle(
    runner: Runner, batches: Sequence[LoadRows], dtype: np.dtype, shards: Sequence[Shard], order: int, folder: Path
) -> list[LoadRows]:
    """For each of the shards (heads left out), how to load its rows. Each batch should be about a shard's size."""
    piles: list[Pile] = [(shards, batches)]
    for level in itertools.count():
        here = folder / str(level)
        here.mkdir(parents=True, exist_ok=True)
        tasks = []
        smaller: list[Pile] = []
        for number, (within, loaders) in enumerate(piles):
            stride = -(-len(within) // MAX_BUCKETS)
            # In a file, the router is not sent through a cluster's scheduler with every task.
            router = here / f"{number}.router"
            router.write_bytes(pickle.dumps(Router(within, order)))
            files = [here / f"{number}-{i}.rows" for i in range(len(loaders))]
            tasks += [(load, router, stride, path) for load, path in zip(loaders, files, strict=True)]
            smaller += _piles(within, stride, files, dtype)
        runner.map("shuffling", scatter, tasks)
        if level:
            shutil.rmtree(folder / str(level - 1))
        piles = smaller
        if len(piles) == len(shards):
            break
    return [load for _, (load,) in piles]


def _piles(shards: Sequence[Shard], stride: int, files: Sequence[Path], dtype: np.dtype) -> Iterator[Pile]:
    """The files' buckets, each in as many batches as it has shards."""
    for number, first in enumerate(range(0, len(shards), stride)):
        within = shards[first : first + stride]
        step = -(-len(files) // len(within))
        yield within, [Bucket(files[i : i + step], number, dtype) for i in range(0, len(files), step)]


def scatter(load: LoadRows, router_file: Path, stride: int, path: Path) -> None:
    router: Router = pickle.loads(router_file.read_bytes())
    rows = load()
    positions = np.arange(len(rows))
    starts = np.append(router.arrange(rows, positions)[::stride], len(rows))
    with path.open("wb") as file:
        file.write(starts * rows.itemsize + len(starts) * OFFSET_BYTES)
        # As plain bytes the rows move without holding the interpreter's lock.
        file.write(rows.view(np.uint8).reshape(len(rows), rows.itemsize).take(positions, axis=0).data)
