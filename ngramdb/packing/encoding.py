"""Writing the three kinds of column that bits.py reads: whole numbers, log10 values and child offsets."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ngramdb.execution.tasks import Runner
from ngramdb.packing.bits import BLOCK, BLOCK_BITS, LOW_BITS, LOW_MASK, Logs, Nodes, kernel
from ngramdb.packing.layout import Column, Writer

# Columns are encoded in slices of this many fields, which is a whole number of blocks.
SLICE = 1 << 17
MAX_PALETTE = 1 << 19


class Encoder:
    """Encodes slices on every core and appends them in order."""

    def __init__(self, writer: Writer, runner: Runner) -> None:
        self._writer, self._runner = writer, runner

    def numbers(self, numbers: np.ndarray, limit: int) -> Column:
        """Whole numbers below `limit`."""
        return self._fixed(numbers, limit, lambda part: part)

    def exact(self, logs: np.ndarray, precision: type[np.floating]) -> Column:
        """Floats of this precision, through a palette if few are distinct."""
        palette = self._distinct(logs, precision)
        if palette is None:
            offset = self._writer.append(self._slices(logs, lambda part, _: part.astype(precision, copy=False)))
            return Column(offset, np.dtype(precision).itemsize * 8, len(logs))
        return self.coded(logs, palette, lambda part: rank(palette[1:], part.astype(precision).astype(np.float64)))

    def coded(self, logs: np.ndarray, palette: np.ndarray, encode: Callable[[np.ndarray], np.ndarray]) -> Column:
        """Values as their positions in a palette."""
        codes = self._fixed(logs, len(palette), encode)
        return Column(codes.offset, codes.width, codes.count, self._writer.append([palette]))

    def records(self, words: np.ndarray, limit: int, offsets: np.ndarray) -> tuple[Column, Column]:
        """A level's records, each a word below `limit` and the low bits of a child offset, and the offsets' rest.

        An offset is stored less its own position, which nearly cancels it, and less the least such number in its block.
        """
        width = _width(limit) + LOW_BITS

        def encode(part: np.ndarray, start: int) -> tuple[np.ndarray, ...]:
            excess = part - np.arange(start, start + len(part))
            firsts = np.arange(0, len(part), BLOCK)
            bases = np.minimum.reduceat(excess, firsts)
            excess -= np.repeat(bases, BLOCK)[: len(part)]
            high = excess >> LOW_BITS
            widths = np.frexp(np.maximum.reduceat(high, firsts))[1].astype(np.int64)
            excess &= LOW_MASK
            keys = words[start : start + len(part)]
            excess[: len(keys)] |= keys.astype(np.int64) << LOW_BITS
            return _pack(excess, np.full(len(firsts), width)), _pack(high, widths), bases, widths

        rests = []

        def packed() -> Iterator[np.ndarray]:
            for records, *rest in self._slices(offsets, encode):
                rests.append(rest)
                yield records

        records = Column(self._writer.append(packed()), width, len(offsets))
        high, bases, widths = map(np.concatenate, zip(*rests, strict=True))
        index = np.stack([np.append(bases, 0), np.append(0, np.cumsum(widths))], axis=1)
        return records, Column(self._writer.append([high]), 0, len(offsets), self._writer.append([index]))

    def _fixed(self, source: np.ndarray, limit: int, encode: Callable[[np.ndarray], np.ndarray]) -> Column:
        width = _width(limit)

        def pack(part: np.ndarray, _: int) -> np.ndarray:
            return _pack(encode(part).astype(np.int64, copy=False), np.full(-(-len(part) // BLOCK), width))

        return Column(self._writer.append(self._slices(source, pack)), width, len(source))

    def _distinct(self, logs: np.ndarray, precision: type[np.floating]) -> np.ndarray | None:
        found = np.zeros(0, precision)
        for each in self._slices(logs, lambda part, _: np.unique(part.astype(precision, copy=False))):
            found = np.union1d(found, each)
            if len(found) > min(MAX_PALETTE, len(logs) // 8):
                return None
        return found.astype(np.float64)

    def _slices(self, source: np.ndarray, task: Callable[[np.ndarray, int], Any]) -> Iterable[Any]:
        slices = [(source[start : start + SLICE], start) for start in range(0, len(source), SLICE)]
        return self._runner.stream("packing", task, slices) if len(slices) > 1 else [task(*each) for each in slices]


def _width(limit: int) -> int:
    return max(limit - 1, 0).bit_length()


@kernel(Nodes, Nodes)
def _pack(numbers: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Blocks of numbers, lowest bit first. A block of any width fills a whole number of words."""
    total = 0
    for width in widths:
        total += width * (BLOCK // 64)
    words = np.zeros(total + 1, np.int64)
    word = used = at = 0
    for i in range(len(numbers)):
        width = widths[i >> BLOCK_BITS]
        word |= numbers[i] << used
        used += width
        if used >= 64:
            words[at] = word
            at += 1
            used -= 64
            word = numbers[i] >> (width - used)
    words[at] = word
    return words[:total]


@kernel(Logs, Logs)
def rank(bounds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many of the sorted bounds are at most each value. Unlike np.searchsorted, it takes no branch on a value."""
    ranks = np.zeros(len(values), np.int64)
    size = len(bounds)
    while size:
        half = size - (size >> 1)
        for i in range(len(values)):
            ranks[i] += half * (bounds[np.uint64(ranks[i] + half - 1)] <= values[i])
        size -= half
    return ranks
