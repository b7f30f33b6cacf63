"""Some inputs, opened for one pass of scoring."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import Runner, start
from ngramdb.reading import Chunk, ReadOptions, Source, resolve
from ngramdb.reading.cutting import cut
from ngramdb.scoring.choosing import Scorers
from ngramdb.scoring.scorer import Scorer

MIN_CHUNK_BYTES, MAX_CHUNK_BYTES = 1 << 18, 1 << 20
# What scoring adds to the tokenizer's memory, for each byte of text whose tokens are single bytes.
MEMORY_PER_BYTE = 40
# Files other than plain text are mostly compressed.
COMPRESSION = 3
FILES_A_TASK = 64


class _Sized(Protocol):
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=_Sized)


def grouped(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Runs of items that fit in `size` bytes together, so that small files share a task."""
    group: list[T] = []
    held = 0
    for item in items:
        if group and (held + item.size > size or len(group) == FILES_A_TASK):
            yield group
            group, held = [], 0
        group.append(item)
        held += item.size
    if group:
        yield group


@dataclass(frozen=True)
class Cutter:
    """Cuts sources into chunks of about `size` bytes, and refuses a document that `resources` cannot hold."""

    size: int
    memory_per_byte: int
    resources: Resources

    def chunks(self, source: Source) -> Iterator[Chunk]:
        return map(self.checked, source.chunks(self.size))

    def checked(self, chunk: Chunk) -> Chunk:
        if chunk.size > 2 * self.size:
            self.resources.require(chunk.size * self.memory_per_byte, f"the longest document of {chunk.name}")
        return chunk


@dataclass(frozen=True)
class Batch:
    sources: list[Source]
    runner: Runner
    scratch: Path
    cutter: Cutter

    @property
    def is_on_cluster(self) -> bool:
        return self.runner.resources.scheduler is not None

    def chunks(self, sources: Sequence[Source], loose: bool = False) -> Iterator[Chunk]:
        """The chunks of the sources, in order. With `loose`, one may end within a document."""
        cuts = cut(sources, self.cutter.size, self.runner, loose=loose)
        return map(self.cutter.checked, itertools.chain.from_iterable(cuts))

    def choose(self, scorers: Scorers, sources: Sequence[Source] | None = None) -> Scorer:
        """The scorer that suits the size of these sources, or of all."""
        sources = self.sources if sources is None else sources
        size = sum(
            each.size * (1 if each.path is None or each.path.endswith(".txt") else COMPRESSION) for each in sources
        )
        return scorers.choose(size, len(sources) + size // self.cutter.size, portable=self.is_on_cluster)


@contextmanager
def opened(inputs: Any, options: ReadOptions, scorers: Scorers, resources: Resources) -> Iterator[Batch]:
    """The inputs as sources, which the model's tokenizer will read."""
    # A cluster's workers cannot see this machine's own folder for temporary files.
    parent = resources.temp_dir or (None if resources.scheduler is None else scorers.folder)
    with (
        tempfile.TemporaryDirectory(prefix=".ngramdb-scoring-", dir=parent) as scratch,
        start(resources, scorers.folder, Path(scratch)) as runner,
    ):
        sources = resolve(inputs, options, scorers.tokenizer.settings, Path(scratch))
        share = sum(source.size for source in sources) // (4 * runner.workers)
        fitting = runner.task_memory // (scorers.tokenizer.memory_per_byte + MEMORY_PER_BYTE)
        size = min(max(share, MIN_CHUNK_BYTES), MAX_CHUNK_BYTES, fitting)
        cutter = Cutter(size, scorers.tokenizer.memory_per_byte, resources.local())
        yield Batch(sources, runner, Path(scratch), cutter)
