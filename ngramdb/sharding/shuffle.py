"""Moving rows to their shards through temporary files.

Each task writes one file: a table of byte offsets, then its rows bucket by bucket. With more shards than buckets,
each bucket is shuffled again, so the number of files and of reads stays in proportion to the data.
"""

from collections.abc import Callable, Sequence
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
    folder.mkdir(exist_ok=True)
    stride = -(-len(shards) // MAX_BUCKETS)
    router = Router(shards, order)
    files = [folder / f"{number}.rows" for number in range(len(batches))]
    runner.map("shuffling", scatter, [(load, router, stride, path) for load, path in zip(batches, files, strict=True)])
    if stride == 1:
        return [Bucket(files, number, dtype) for number in range(len(shards))]
    loaders: list[LoadRows] = []
    for number, first in enumerate(range(0, len(shards), stride)):
        within = shards[first : first + stride]
        step = -(-len(files) // len(within))
        pieces = [Bucket(files[i : i + step], number, dtype) for i in range(0, len(files), step)]
        loaders += shuffle(runner, pieces, dtype, within, order, folder / str(number))
    for path in files:
        path.unlink()
    return loaders


def scatter(load: LoadRows, router: Router, stride: int, path: Path) -> None:
    rows = load()
    positions = np.arange(len(rows))
    starts = np.append(router.arrange(rows, positions)[::stride], len(rows))
    with path.open("wb") as file:
        file.write(starts * rows.itemsize + len(starts) * OFFSET_BYTES)
        # As plain bytes the rows move without holding the interpreter's lock.
        file.write(rows.view(np.uint8).reshape(len(rows), rows.itemsize).take(positions, axis=0).data)
