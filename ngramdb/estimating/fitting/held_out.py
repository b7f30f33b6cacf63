"""Held-out text, as a bounded sample of windows: a token's id, and the ids of the tokens before it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ngramdb.counting.lexicon import Lexicon
from ngramdb.errors import NgramdbError
from ngramdb.markers import BOS_ID, EOS_ID
from ngramdb.reading import Chunk, ReadOptions, Source, resolve
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import TokenizerSettings, Vocabulary
from ngramdb.storage.transaction import Transaction
from ngramdb.tokenizing import Tokenizer

# Enough for a few hundred parameters. A model of a high order takes fewer, to stay within the same memory.
MAX_TOKENS, MAX_CELLS = 150_000, 750_000
CHUNK_BYTES = 1 << 19


@dataclass(frozen=True)
class HeldOut:
    sources: list[Source]
    fingerprint: str

    @classmethod
    def open(cls, tx: Transaction, inputs: Any, reading: dict[str, Any]) -> Self:
        sources = resolve(inputs, ReadOptions(**reading), tx.manifest.tokenizer, tx.scratch)
        return cls(sources, fingerprint(sorted(source.fingerprint() for source in sources)))

    def windows(self, tx: Transaction, vocabulary: Vocabulary, order: int, scratch: Path) -> np.ndarray:
        """Row i holds each token's i-th word back, so row 0 is the token itself. Before a sentence all are <s>."""
        with tx.runner.alone():
            lexicon = Lexicon.write(tx.root, vocabulary, scratch / "lexicon.arrow")
        tokenizer = Tokenizer(tx.manifest.tokenizer or TokenizerSettings(), tx.root)
        limit = min(MAX_TOKENS, MAX_CELLS // order)
        chunks = (chunk for source in self.sources for chunk in source.chunks(CHUNK_BYTES, loose=True))
        tasks = ((chunk, tokenizer, lexicon, order, limit) for chunk in chunks)
        ranks, windows = np.empty(0, np.uint64), np.empty((order, 0), np.int32)
        for more_ranks, more in tx.runner.stream("reading held-out text", _sample, tasks):
            ranks, windows = np.concatenate([ranks, more_ranks]), np.hstack([windows, more])
            if len(ranks) > 2 * limit:
                ranks, windows = _lowest(ranks, windows, limit)
        if not len(ranks):
            raise NgramdbError(f"there is no sentence to tune on in {self.sources[0].name}: the text is empty")
        windows = _lowest(ranks, windows, limit)[1]
        # In the order of the counts, look-ups stay in the processor's cache.
        return windows.take(np.lexsort([windows[0], *windows[:0:-1]]), axis=1)


def _sample(
    chunk: Chunk, tokenizer: Tokenizer, lexicon: Lexicon, order: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """A token's rank is a hash of its sentence and place, so the sample does not depend on the order of the lines."""
    sentences = tokenizer.tokenize(chunk.read().text)
    if not len(sentences):
        return np.empty(0, np.uint64), np.empty((order, 0), np.int32)
    text = np.insert(lexicon.ids(sentences.words).take(sentences.tokens), sentences.offsets[1:], EOS_ID)
    starts, lengths = sentences.offsets[:-1] + np.arange(len(sentences)), np.diff(sentences.offsets) + 1
    place = np.arange(len(text)) - np.repeat(starts, lengths)
    hashes = np.add.reduceat(_scramble((place << 32 | text).view(np.uint64)), starts)
    ranks, chosen = _lowest(_scramble(np.repeat(hashes, lengths) + place.view(np.uint64)), np.arange(len(text)), limit)
    back = np.arange(order)[:, None]
    return ranks, np.where(back <= place[chosen], text.take(chosen - back, mode="clip"), np.int32(BOS_ID))


def _lowest(ranks: np.ndarray, values: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    if len(ranks) <= limit:
        return ranks, values
    chosen = np.argpartition(ranks, limit)[:limit]
    return ranks.take(chosen), values.take(chosen, axis=-1)


def _scramble(values: np.ndarray) -> np.ndarray:
    for _ in range(3):
        values = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        values ^= values >> np.uint64(32)
    return values
