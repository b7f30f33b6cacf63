"""The tokenizers that never join across a space, so that they need to see each distinct run of text only once.

A rule gives the words of some strings, and each string's offsets among them. sql/tokenizing has the same rules.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_numpy
from ngramdb.markers import MARKERS
from ngramdb.tokenizing import strings

Split = tuple[pa.Array, np.ndarray]

_LETTER = r"(?:[^\PL\p{Han}]|[\pM\pN_\x{ad}\x{200c}\x{200d}])"
_SYMBOL = r".[\pM\x{1f3fb}-\x{1f3ff}]*"
# A marker on its own; a word or number, with inner apostrophes; or one ideograph, punctuation mark or emoji.
WORD = rf"^(?:<unk>|</?s>)$|(?:\pN(?:[.,]\pN)+|{_LETTER})+(?:['’]{_LETTER}+)*|{_SYMBOL}(?:\x{{200d}}{_SYMBOL})*"


def whitespace(text: pa.Array) -> Split:
    words, offsets = _between_spaces(text)
    return strings.compose(words), offsets


def kenlm(text: pa.Array) -> Split:
    data, offsets = strings.unpack(text)
    spaced = strings.pack(np.where(np.isin(data, list(b"\0\t\r\n")), np.uint8(ord(" ")), data), offsets)
    return strings.drop_empty(*strings.flatten(pc.split_pattern(spaced, " ")))


def words(text: pa.Array) -> Split:
    runs, offsets = whitespace(text)
    found, inner = _between_spaces(pc.replace_substring_regex(runs, WORD, r"\0 "))
    return found, inner[offsets]


def chars(text: pa.Array) -> Split:
    runs, offsets = whitespace(text)
    data, bounds = strings.unpack(runs)
    is_start = np.append(data & 0xC0 != 0x80, True)
    markers = np.flatnonzero(to_numpy(pc.is_in(runs, strings.from_list(MARKERS).cast(runs.type))))
    for row in markers:
        is_start[bounds[row] + 1 : bounds[row + 1]] = False
    starts = np.flatnonzero(is_start)
    return strings.pack(data, starts), np.searchsorted(starts, bounds)[offsets]


def _between_spaces(text: pa.Array) -> Split:
    return strings.drop_empty(*strings.flatten(pc.utf8_split_whitespace(pc.ascii_rtrim(text, " \n"))))


RULES: dict[str, Callable[[pa.Array], Split]] = {
    "whitespace": whitespace,
    "words": words,
    "chars": chars,
    "kenlm": kenlm,
}
