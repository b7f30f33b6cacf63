"""Tokenized text, and what becomes of the sentence markers that it already holds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.markers import BOS, EOS, UNK
from ngramdb.tokenizing import strings


@dataclass(frozen=True)
class Sentences:
    """Sentence i is `tokens[offsets[i]:offsets[i + 1]]`, as indices into the distinct `words`.

    None is empty or holds <s> or </s>. `documents[i]` is the row that it came from.
    `stray_markers` counts the <s> and </s> that stood within a sentence and became <unk>.
    """

    words: pa.Array
    tokens: np.ndarray
    offsets: np.ndarray
    documents: np.ndarray
    stray_markers: int = 0

    @classmethod
    def of(cls, words: pa.Array, tokens: np.ndarray, offsets: np.ndarray, documents: np.ndarray) -> Self:
        """From sentences that may be empty or hold markers."""
        stray = 0
        is_marker = to_numpy(pc.is_in(words, strings.from_list([BOS, EOS])))
        if is_marker.any():
            tokens, offsets = _unpad(words, tokens, offsets)
            stray = int(np.count_nonzero(is_marker[tokens]))
            words, tokens = _without_markers(words, tokens, is_marker, stray > 0)
        filled = np.flatnonzero(np.diff(offsets))
        return cls(words, tokens, np.append(offsets[filled], len(tokens)), documents[filled], stray)

    def __len__(self) -> int:
        return len(self.documents)

    def to_lists(self) -> pa.Array:
        """A list of dictionary-encoded words for each sentence."""
        tokens = pa.DictionaryArray.from_arrays(to_arrow(self.tokens), self.words, safe=False)
        return pa.LargeListArray.from_arrays(to_arrow(self.offsets), tokens)


def unpad(words: list[str], keep_markers: bool) -> list[str]:
    """The same rule for one sentence. `keep_markers` leaves a leading <s> and a trailing </s> in place."""
    start, stop = int(words[:1] == [BOS]), len(words) - (words[-1:] == [EOS])
    inner = [UNK if word in (BOS, EOS) else word for word in words[start:stop]]
    return words[:start] + inner + words[stop:] if keep_markers else inner


def _unpad(words: pa.Array, tokens: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.diff(offsets)
    filled = np.flatnonzero(lengths)
    keep = np.ones(len(tokens), bool)
    for marker, places in (BOS, offsets[filled]), (EOS, offsets[filled + 1] - 1):
        is_padding = _equals(words, marker)[tokens[places]]
        keep[places[is_padding]] = False
        lengths[filled[is_padding]] -= 1
    return tokens[keep], strings.offsets_of(lengths)


def _without_markers(
    words: pa.Array, tokens: np.ndarray, is_marker: np.ndarray, has_strays: bool
) -> tuple[pa.Array, np.ndarray]:
    words = words.filter(to_arrow(~is_marker))
    numbers = np.cumsum(~is_marker, dtype=np.int32) - 1
    if has_strays:
        if not _equals(words, UNK).any():
            words = pa.concat_arrays([words, strings.from_list([UNK])])
        numbers[is_marker] = _equals(words, UNK).argmax()
    return words, numbers[tokens]


def _equals(words: pa.Array, word: str) -> np.ndarray:
    return to_numpy(pc.equal(words, strings.from_list([word])[0]))
