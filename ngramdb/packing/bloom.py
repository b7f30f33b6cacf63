"""The Bloom-filter model of Talbot and Osborne: approximate counts, with no n-gram stored.

An n-gram g with count c sets the keys (g, 1) .. (g, level), where level = 1 + floor(log2 c). A query counts its hits up
to the first miss, so a level is never too low. Unigram counts are exact.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import types

from ngramdb.markers import BOS_ID
from ngramdb.packing.bits import Bytes, Ids, Nodes, inline, kernel, load_byte, prefetch, scramble
from ngramdb.packing.layout import COUNTS, FILTER, Header
from ngramdb.packing.model import PackedModel, Scores

# The keys of c(g), and those of T(h), the number of distinct words after h, are kept apart by these.
OF_COUNT, OF_FOLLOWERS = 0, 1 << 32
BATCH, CHUNK = 256, 1 << 15
# A level stands for the middle of its range of counts.
DECODED = np.array([0.0, *((2 ** (level - 1) + 2**level - 1) / 2 for level in range(1, 65))])


def level_of(counts: np.ndarray) -> np.ndarray:
    return np.searchsorted(1 << np.arange(63), counts, "right")


class BloomModel(PackedModel):
    """Scores by stupid backoff or Witten-Bell, computed from the decoded counts at each query."""

    def __init__(self, path: Path, header: Header, data: np.ndarray) -> None:
        super().__init__(path, header, data)
        assert header.bloom
        self._bloom = header.bloom
        # -1 marks an id that is not in use. The last entry, which is -1 too, serves all ids out of range.
        self._counts = self._bytes(1, COUNTS).view(np.int64)
        self._filter = self._bytes(1, FILTER)

    def levels(self, ids: np.ndarray, *, capped: bool = True) -> np.ndarray:
        """The level of each row of two or more words. Scoring caps it by those of the n-gram's prefix and suffix."""
        rows, n = ids.shape
        words = np.ascontiguousarray(ids, np.int32)
        if not capped:
            return self._hits(hash_of(list(words.T)), OF_COUNT, np.full(rows, len(DECODED) - 1))
        *_, (_, levels, _) = self._orders(words.ravel(), np.tile(np.arange(n), rows), n)
        return levels[n - 1 :: n]

    def _score_stream(self, words: np.ndarray, history: np.ndarray, least: int) -> Scores:
        logs, matched = np.empty(len(words)), np.empty(len(words), np.uint8)
        for start in range(0, len(words), CHUNK):
            first, stop = max(0, start - self.order + 1), start + CHUNK
            probs, orders = self._probabilities(words[first:stop], history[first:stop])
            with np.errstate(divide="ignore"):
                logs[start:stop], matched[start:stop] = np.log10(probs[start - first :]), orders[start - first :]
        return logs[history >= least], matched[history >= least]

    def _probabilities(self, words: np.ndarray, history: np.ndarray) -> Scores:
        bloom, alpha = self._bloom, self.header.miss
        counts = self._unigram_counts(words)
        is_known = (counts >= 0) & (words != BOS_ID)
        if self.normalized:
            probs = (counts + bloom.types / bloom.vocabulary_size) / (bloom.total + bloom.types)
        else:
            probs = np.where(counts > 0, counts, alpha) / bloom.total
        matched = np.ones(len(words), np.uint8)
        for n, (contexts, levels, context_levels) in enumerate(self._orders(words, history, self.order), 2):
            totals = np.roll(counts, 1).clip(min=1)
            counts = DECODED[levels]
            # A decoded count can be above its context's exact one.
            seen = np.minimum(counts, totals)
            if self.normalized:
                followers = DECODED[self._hits(contexts, OF_FOLLOWERS, context_levels)]
                probs = np.where(followers > 0, (seen + followers * probs) / (totals + followers), probs)
            else:
                probs = np.where(levels > 0, seen / totals, np.where(history >= n - 1, alpha * probs, probs))
            matched[levels > 0] = n
        return probs * is_known, matched * is_known

    def _orders(self, words: np.ndarray, history: np.ndarray, order: int) -> Iterator[tuple[np.ndarray, ...]]:
        """From order 2 up, for the n-gram that ends at each word: its context's hash, its level and its context's."""
        hashes, levels = hash_of([words]), level_of(self._unigram_counts(words))
        for n in range(2, order + 1):
            contexts, context_levels = np.roll(hashes, 1), np.roll(levels, 1) * (history >= n - 1)
            hashes = extend(contexts, words)
            levels = self._hits(hashes, OF_COUNT, np.minimum(levels, context_levels))
            yield contexts, levels, context_levels

    def _unigram_counts(self, words: np.ndarray) -> np.ndarray:
        return self._counts[words.clip(-1, self.id_limit)]

    def _hits(self, hashes: np.ndarray, kind: int, caps: np.ndarray) -> np.ndarray:
        return _hits(self._filter, self._bloom.hashes, hashes, kind, caps)

    def _log_distribution(self, context: np.ndarray) -> np.ndarray:
        ids = np.arange(self.id_limit, dtype=np.int32)
        logs = np.concatenate(
            [
                self.score_ngrams(np.column_stack([np.tile(context, (len(words), 1)), words]))[0]
                for words in np.split(ids, range(CHUNK, len(ids), CHUNK))
            ]
        )
        return np.where((self._counts[:-1] >= 0) & (ids != BOS_ID), logs, np.nan)


def hash_of(words: list[np.ndarray]) -> np.ndarray:
    """The hash of each n-gram. `words` has a column for each position, oldest first."""
    hashes = np.ones(len(words[0]), np.int64)
    for each in words:
        hashes = extend(hashes, np.ascontiguousarray(each))
    return hashes


@kernel(Nodes, Ids)
def extend(hashes: np.ndarray, words: np.ndarray) -> np.ndarray:
    longer = np.empty(len(hashes), np.int64)
    for i in range(len(hashes)):
        longer[i] = scramble(hashes[i] * 0x2545F4914F6CDD1D + words[i])
    return longer


@inline
def position(ngram: int, kind: int, level: int, number: int, size: int) -> int:
    """The bit that one of the hash functions gives a key, in a filter of `size` bytes."""
    return np.uint64(scramble(ngram + kind + (level << 8) + number)) % np.uint64(8 * size)  # type: ignore[return-value]


@kernel(Bytes, types.int64, Nodes, types.int64, Nodes)
def _hits(bits: np.ndarray, hash_count: int, hashes: np.ndarray, kind: int, caps: np.ndarray) -> np.ndarray:
    address = np.int64(bits.ctypes.data)
    levels = np.zeros(len(hashes), np.int64)
    owners, positions = np.empty(BATCH, np.int64), np.empty(BATCH, np.int64)
    for first in range(0, len(hashes), BATCH):
        live, level = min(BATCH, len(hashes) - first), 0
        for j in range(live):
            owners[j] = first + j
        while live:
            count, live = live, 0
            for j in range(count):
                levels[owners[j]], owners[live] = level, owners[j]
                live += caps[owners[j]] > level
            level += 1
            for number in range(hash_count):
                count, live = live, 0
                for j in range(count):
                    positions[j] = position(hashes[owners[j]], kind, level, number, len(bits))
                    prefetch(address + (positions[j] >> 3))
                for j in range(count):
                    owners[live] = owners[j]
                    live += (load_byte(address + (positions[j] >> 3)) >> (positions[j] & 7)) & 1
    return levels
