"""Work on many sources, done where their bytes need not pass through a cluster's client."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from ngramdb.execution.tasks import Runner
from ngramdb.reading.chunks import Chunk, Source
from ngramdb.reading.files import FileSource

FILES_A_TASK = 2000


def cut(sources: Sequence[Source], size: int, runner: Runner, *, loose: bool) -> Iterator[Iterable[Chunk]]:
    """Each source's chunks. On a cluster the workers cut the files, since a compressed one is read to be cut."""
    if runner.resources.scheduler is None or not all(isinstance(source, FileSource) for source in sources):
        return (source.chunks(size, loose=loose) for source in sources)
    groups = ((group, size, loose) for group in _groups(sources, 8 * runner.workers))
    return itertools.chain.from_iterable(runner.stream("cutting", _cut_all, groups))


def fingerprints(sources: Sequence[Source], runner: Runner) -> list[str]:
    files = [source for source in sources if isinstance(source, FileSource)]
    groups = [(group,) for group in _groups(files, runner.workers)]
    of_files = itertools.chain.from_iterable(runner.map("fingerprinting", _fingerprint_all, groups))
    return [next(of_files) if isinstance(source, FileSource) else source.fingerprint() for source in sources]


def _groups(sources: Sequence[Source], tasks: int) -> Iterator[Sequence[Source]]:
    step = min(FILES_A_TASK, len(sources) // tasks + 1)
    return (sources[start : start + step] for start in range(0, len(sources), step))


def _cut_all(sources: Sequence[Source], size: int, loose: bool) -> list[list[Chunk]]:
    return [[chunk.spooled() for chunk in source.chunks(size, loose=loose)] for source in sources]


def _fingerprint_all(sources: Sequence[Source]) -> list[str]:
    return [source.fingerprint() for source in sources]
