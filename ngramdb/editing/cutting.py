"""Choosing the largest of more numbers than fit in memory. They lie in NumPy files, and none is negative."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngramdb.execution.tasks import Runner

DIGIT_BITS = 16


@dataclass(frozen=True)
class Cut:
    """Keeps `kept` numbers of a file: those above `least`, and the first `ties` of those equal to it."""

    path: Path
    least: float
    ties: int
    kept: int

    def keeps(self) -> np.ndarray:
        values = np.load(self.path)
        keeps = values > self.least
        keeps[np.flatnonzero(values == self.least)[: self.ties]] = True
        return keeps


def at_least(runner: Runner, paths: Sequence[Path], least: float) -> dict[Path, Cut]:
    counts = runner.map("counting", _count, [(path, least) for path in paths])
    return {path: Cut(path, least, tied, above + tied) for path, (above, tied) in zip(paths, counts, strict=True)}


def largest(runner: Runner, paths: Sequence[Path], count: int) -> dict[Path, Cut]:
    """Keep `count` numbers, or all if there are fewer. Among equals, the first are kept."""
    least = _at_rank(runner, paths, count)
    cuts = at_least(runner, paths, least)
    room = count - sum(cut.kept - cut.ties for cut in cuts.values())
    for path, cut in cuts.items():
        ties = min(cut.ties, room)
        cuts[path], room = Cut(path, least, ties, cut.kept - cut.ties + ties), room - ties
    return cuts


def _at_rank(runner: Runner, paths: Sequence[Path], rank: int) -> float:
    """The number with `rank` others before it in falling order, or 0. Floats sort as their bits, found 16 at a time."""
    prefix = 0
    for shift in range(64 - DIGIT_BITS, -1, -DIGIT_BITS):
        counts = np.zeros(1 << DIGIT_BITS, np.int64)
        for each in runner.stream("ranking", _histogram, [(path, prefix, shift) for path in paths]):
            counts += each
        from_top = np.cumsum(counts[::-1])
        if from_top[-1] <= rank:
            return 0.0
        digit = len(counts) - 1 - int(np.searchsorted(from_top, rank, "right"))
        rank -= int(counts[digit + 1 :].sum())
        prefix = prefix << DIGIT_BITS | digit
    return float(np.int64(prefix).view(np.float64))


def _histogram(path: Path, prefix: int, shift: int) -> np.ndarray:
    bits = np.load(path).view(np.int64) >> shift
    return np.bincount(bits[bits >> DIGIT_BITS == prefix] & ((1 << DIGIT_BITS) - 1), minlength=1 << DIGIT_BITS)


def _count(path: Path, least: float) -> tuple[int, int]:
    values = np.load(path)
    return int(np.count_nonzero(values > least)), int(np.count_nonzero(values == least))
