"""What every packed model can do, given a way to score a stream of word ids."""

import atexit
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_arrow
from ngramdb.limits import MAX_ORDER
from ngramdb.markers import BOS_ID, EOS_ID, UNK_ID
from ngramdb.packing import layout, lexicon, open_packed
from ngramdb.packing.bits import Ids, Nodes, kernel
from ngramdb.packing.layout import TEXT, TEXT_OFFSETS, TOKENIZER, Header
from ngramdb.tokenizing import Tokenizer, strings

Scores = tuple[np.ndarray, np.ndarray]
Context = Sequence[int] | np.ndarray
# `top` takes its first guess at the threshold from this many of the most frequent words.
FREQUENT_WORDS = 2048


class PackedModel(ABC):
    """A model in a memory-mapped file. Threads may share it, and it pickles as its path.

    An id that is not in the vocabulary, such as -1, has probability 0, and in a context it matches nothing.
    """

    def __init__(self, path: Path, header: Header, data: np.ndarray) -> None:
        self.path, self.header, self._data = path, header, data
        self.table = layout.addresses(header.levels, data)
        self.order, self.method, self.normalized = header.order, header.method, header.normalized
        self.ngram_count = header.ngram_count
        self.id_limit = header.levels[0][TEXT_OFFSETS].count - 1

    def __reduce__(self) -> tuple[Any, ...]:
        return open_packed, (self.path,)

    @abstractmethod
    def _score_stream(self, words: np.ndarray, history: np.ndarray, least: int) -> Scores:
        """Score the words that have a history of at least `least`: that many words before them are their context."""

    @cached_property
    def tokenizer(self) -> Tokenizer:
        settings = self.header.tokenizer
        if settings.file is None:
            return Tokenizer(settings, self.path.parent)
        folder = Path(tempfile.mkdtemp(prefix="ngramdb-tokenizer-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        (folder / Path(settings.file.path).name).write_bytes(self._bytes(0, TOKENIZER).data)
        return Tokenizer(settings, folder)

    @cached_property
    def vocabulary(self) -> pa.Array:
        """The words by id. An id that is not in use has the empty string."""
        kind = pa.large_string() if self.header.levels[0][TEXT_OFFSETS].width == 64 else pa.string()
        offsets, text = (pa.py_buffer(self._bytes(0, name)) for name in (TEXT_OFFSETS, TEXT))
        return pa.Array.from_buffers(kind, self.id_limit, [None, offsets, text])

    def word_ids(self, words: pa.Array) -> np.ndarray:
        """The id of each word, or that of <unk>."""
        text, offsets = strings.unpack(words.combine_chunks() if isinstance(words, pa.ChunkedArray) else words)
        offsets = offsets.astype(np.int64)
        return lexicon.look_up(self.table, text, offsets[:-1], offsets[1:])

    def words(self, ids: Context) -> pa.Array:
        return self.vocabulary.take(to_arrow(np.asarray(ids, np.int64)))

    def score(self, tokens: np.ndarray, offsets: np.ndarray) -> Scores:
        """log10 probability and matched order for each token of tokens[offsets[i]:offsets[i + 1]], then its </s>."""
        tokens, offsets = np.ascontiguousarray(tokens, np.int32), np.ascontiguousarray(offsets, np.int64)
        if (np.diff(offsets, prepend=0, append=len(tokens)) < 0).any():
            raise ValueError("the offsets of sentences must rise from 0 to at most the number of tokens")
        words, history = add_markers(tokens, offsets)
        return self._score_stream(words, history, 1)

    def score_ngrams(self, ids: np.ndarray) -> Scores:
        """log10 probability and matched order for the last word of each row, given the ones before it."""
        ids = np.ascontiguousarray(np.asarray(ids)[:, -self.order :], np.int32)
        rows, n = ids.shape
        return self._score_stream(ids.ravel(), np.tile(np.arange(n, dtype=np.uint8), rows), n - 1)

    def score_words(self, words: list[str]) -> float:
        """The log10 probability of one sentence, with its </s>."""
        ids = self.word_ids(strings.from_list(words))
        return float(self.score(ids, np.array([0, len(ids)]))[0].sum())

    def distribution(self, context_ids: Context) -> np.ndarray:
        """The probability of every id after the context."""
        logs = self._log_distribution(self._recent(context_ids))
        # A second array of this size would cost more in page faults than all the arithmetic. `fmax` makes 0 of NaN.
        return np.fmax(powers_of_ten(logs, out=logs), 0, out=logs)

    def top(self, context_ids: Context, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The ids and probabilities of the k likeliest next words, ties by id."""
        logs = self._log_distribution(self._recent(context_ids))
        split = k + FREQUENT_WORDS
        ids = np.flatnonzero(~np.isnan(logs[:split]))
        # A later word must beat the k-th of the first ones, since it would lose a tie.
        later = logs[split:] > np.partition(logs[ids], -k)[-k] if 0 < k <= len(ids) else ~np.isnan(logs[split:])
        ids = np.concatenate([ids, split + np.flatnonzero(later)])
        probs = powers_of_ten(logs[ids])
        best = np.argsort(-probs, kind="stable")[: max(k, 0)]
        return ids[best].astype(np.int32), probs[best]

    @abstractmethod
    def _log_distribution(self, context: np.ndarray) -> np.ndarray:
        """log10 of `distribution`, with NaN for ids that are never predicted."""

    def _recent(self, context_ids: Context) -> np.ndarray:
        return np.array(context_ids[max(0, len(context_ids) - self.order + 1) :], np.int32)

    def _bytes(self, n: int, name: int) -> np.ndarray:
        return layout.view(self._data, self.header.levels[n][name])


def powers_of_ten(logs: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Several times as fast as `10 ** logs`."""
    natural = np.multiply(logs, np.log(10), out=out)
    return np.exp(natural, out=natural)


@kernel(Ids, Nodes)
def add_markers(tokens: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sentences as one stream of words, each with the length of its history. A stray marker becomes <unk>."""
    sentences = len(offsets) - 1
    size = offsets[sentences] - offsets[0] + 2 * sentences if sentences > 0 else 0
    words, history = np.empty(size, np.int32), np.empty(size, np.uint8)
    at = 0
    for sentence in range(sentences):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        words[at], words[at + length + 1] = BOS_ID, EOS_ID
        for i in range(length):
            token = tokens[start + i]
            words[at + i + 1] = UNK_ID if BOS_ID <= token <= EOS_ID else token
        for i in range(length + 2):
            history[at + i] = min(i, MAX_ORDER)
        at += length + 2
    return words, history
