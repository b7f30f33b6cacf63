"""The columns that `score` adds to each document, sentence or token."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_arrow, to_table
from ngramdb.scoring.perplexity import perplexity
from ngramdb.scoring.scorer import Scorer, TokenScores, predicted_words
from ngramdb.scoring.tally import Tally
from ngramdb.tokenizing import strings

UNITS = ("document", "sentence", "token")
# Rows that are not whole documents have this column, which says which row of the input they are from.
DOCUMENT = "document_index"


@dataclass(frozen=True)
class ScoreColumns:
    scorer: Scorer
    per: str
    has_perplexity: bool

    def __call__(self, text: pa.Array) -> tuple[pa.Table, Tally]:
        scores = self.scorer.score(self.scorer.tokenizer.tokenize(text))
        if self.per == "document":
            columns = self._totals(scores, document_offsets(scores, len(text)))
        elif self.per == "sentence":
            columns = _sentences(scores) | self._totals(scores, scores.offsets)
        else:
            columns = _tokens(scores)
        return to_table(columns), Tally.of(scores)

    def _totals(self, scores: TokenScores, offsets: np.ndarray) -> dict[str, Any]:
        log10_prob, tokens = sums(scores.log10_prob, offsets), np.diff(offsets)
        return {
            "log10_prob": log10_prob,
            "token_count": tokens,
            "oov_count": np.diff(np.searchsorted(scores.oov, offsets)),
            "perplexity": null_unless((tokens > 0) & self.has_perplexity, perplexity(log10_prob, tokens)),
        }


def document_offsets(scores: TokenScores, documents: int) -> np.ndarray:
    """Where each document's values begin, and where the last one's end."""
    return scores.offsets[strings.offsets_of(np.bincount(scores.sentences.documents, minlength=documents))]


def sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The sum of each run of values. An empty one gives 0."""
    totals = np.zeros(len(offsets) - 1)
    is_filled = offsets[1:] > offsets[:-1]
    totals[is_filled] = np.add.reduceat(values, offsets[:-1][is_filled])
    return totals


def null_unless(is_valid: np.ndarray, values: np.ndarray) -> pa.Array:
    array = to_arrow(values)
    return pa.Array.from_buffers(array.type, len(array), [to_arrow(is_valid).buffers()[1], array.buffers()[1]])


def _places(scores: TokenScores) -> dict[str, Any]:
    documents = scores.sentences.documents.astype(np.int64)
    return {DOCUMENT: documents, "sentence_index": np.arange(len(documents)) - np.searchsorted(documents, documents)}


def _sentences(scores: TokenScores) -> dict[str, Any]:
    return _places(scores) | {"tokens": scores.sentences.to_lists().cast(pa.list_(pa.string()))}


def _tokens(scores: TokenScores) -> dict[str, Any]:
    offsets = scores.offsets
    lengths = np.diff(offsets)
    is_oov = np.zeros(offsets[-1], bool)
    is_oov[scores.oov] = True
    return {name: np.repeat(values, lengths) for name, values in _places(scores).items()} | {
        "position": np.arange(1, offsets[-1] + 1) - np.repeat(offsets[:-1], lengths),
        "word": predicted_words(scores.sentences),
        "log10_prob": scores.log10_prob,
        "matched_order": scores.matched_order.astype(np.int32),
        "is_oov": is_oov,
    }
