"""The questions that scoring asks of a model, and the packed model's answers to them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_arrow
from ngramdb.markers import EOS, UNK_ID
from ngramdb.packing import open_packed
from ngramdb.tokenizing import Sentences, Tokenizer, strings

if TYPE_CHECKING:
    from ngramdb.packing.model import PackedModel

# Words, and the probability of each.
Distribution = tuple[pa.Array, np.ndarray]


@dataclass(frozen=True)
class TokenScores:
    """A value for each token of each sentence, and then for its </s>. `oov` lists the positions of unknown words."""

    sentences: Sentences
    log10_prob: np.ndarray
    matched_order: np.ndarray
    oov: np.ndarray

    @property
    def offsets(self) -> np.ndarray:
        """Where each sentence's values begin, and where the last one's end."""
        return self.sentences.offsets + np.arange(len(self.sentences) + 1)


def predicted_words(sentences: Sentences) -> pa.Array:
    """The words of each sentence, and then its </s>."""
    words = pa.concat_arrays([sentences.words.cast(pa.string()), strings.from_list([EOS])])
    return words.take(to_arrow(np.insert(sentences.tokens, sentences.offsets[1:], len(words) - 1)))


def one_sentence(words: list[str]) -> Sentences:
    return Sentences(
        strings.from_list(words), np.arange(len(words), dtype=np.int32), np.array([0, len(words)]), np.arange(1)
    )


class Scorer(Protocol):
    """Threads may share a scorer. A word outside the vocabulary is read as <unk>."""

    @property
    def tokenizer(self) -> Tokenizer: ...

    def score(self, sentences: Sentences) -> TokenScores: ...

    def log10_prob(self, words: list[str]) -> float:
        """Of one sentence, with its markers added."""

    def prob(self, context: list[str], word: str) -> float:
        """With no marker added."""

    def top(self, context: list[str], k: int) -> Distribution:
        """The k likeliest next words, ties in the vocabulary's order."""

    def distribution(self, context: list[str]) -> Distribution:
        """Every word that can come next, in the vocabulary's order. Others may be there with probability 0."""


class PackedScorer:
    """It goes to a cluster as its file's path, which only the workers then open."""

    def __init__(self, path: Path, model: "PackedModel | None" = None) -> None:
        self._path, self._model = path, model

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedScorer, (self._path,)

    @cached_property
    def model(self) -> "PackedModel":
        return self._model or open_packed(self._path)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.model.tokenizer

    def score(self, sentences: Sentences) -> TokenScores:
        ids = self.model.word_ids(sentences.words).take(sentences.tokens)
        unknown = np.flatnonzero(ids == UNK_ID)
        ends_before = np.searchsorted(sentences.offsets[1:], unknown, "right")
        return TokenScores(sentences, *self.model.score(ids, sentences.offsets), unknown + ends_before)

    def log10_prob(self, words: list[str]) -> float:
        return self.model.score_words(words)

    def prob(self, context: list[str], word: str) -> float:
        return 10.0 ** float(self.model.score_ngrams(self._ids([*context, word])[None])[0][0])

    def top(self, context: list[str], k: int) -> Distribution:
        ids, probs = self.model.top(self._ids(context), k)
        return self.model.words(ids), probs

    def distribution(self, context: list[str]) -> Distribution:
        return self.model.vocabulary, self.model.distribution(self._ids(context))

    def _ids(self, words: list[str]) -> np.ndarray:
        return self.model.word_ids(strings.from_list(words))
