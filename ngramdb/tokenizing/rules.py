"""The tokenizers that never join across a space, so that they need to see each distinct run of text only once.

A rule gives the words of some strings, and each string's offsets among them. sql/tokenizing has the same rules.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.errors import NgramdbError
from ngramdb.markers import MARKERS
from ngramdb.tokenizing import strings

Split = tuple[pa.Array, np.ndarray]
# Distinct words, indices into them, and the offsets of each sentence among the indices.
Encoded = tuple[pa.Array, np.ndarray, np.ndarray]

# sql/tokenizing/words.sql explains each line.
WORD = (
    "^(?:<unk>|</?s>)$"
    "|(?:{digit}(?:[.,]{digit})*|{letter}|{mark}|[_\xad\u200c\u200d])+"
    "(?:['’](?:{letter}|{mark}|{digit})+)*"
    "|.(?:{mark}|[\U0001f3fb-\U0001f3ff])*(?:\u200d.(?:{mark}|[\U0001f3fb-\U0001f3ff])*)*"
)
CLASSES = {"letter": r"[^\PL\p{Han}]", "digit": r"\pN", "mark": r"\pM"}


def encode(rule: Callable[[pa.Array], Split], sentences: pa.Array, lowercase: bool = False) -> Encoded:
    """Cut at plain spaces, which copies nothing, and then apply the rule to the distinct pieces."""
    pieces, offsets = strings.cut_after(sentences, b" \n")
    pieces = pieces.dictionary_encode()
    found, found_offsets = rule(strings.lower(pieces.dictionary) if lowercase else pieces.dictionary)
    found = found.dictionary_encode()
    numbers, counts = to_numpy(pieces.indices), np.diff(found_offsets)
    if counts.max(initial=0) > 1:
        lists = pa.LargeListArray.from_arrays(to_arrow(found_offsets), found.indices)
        flat, piece_offsets = strings.flatten(pc.take(lists, pieces.indices, boundscheck=False))
        return found.dictionary, to_numpy(flat), piece_offsets[offsets]
    word_of = np.full(len(counts), -1, np.int32)
    word_of[counts > 0] = to_numpy(found.indices)
    tokens = word_of.take(numbers)
    if counts.all():
        return found.dictionary, tokens, offsets
    is_blank = tokens < 0
    return found.dictionary, tokens[~is_blank], offsets - np.searchsorted(np.flatnonzero(is_blank), offsets)


def as_given(lists: pa.Array) -> Encoded:
    """Lists of strings or of integer ids, none of them NULL."""
    tokens, offsets = lists.flatten(), strings.offsets_of(to_numpy(pc.list_value_length(lists)))
    if pa.types.is_dictionary(tokens.type):
        tokens = tokens.dictionary_decode()
    if tokens.null_count:
        raise NgramdbError("a list of tokens holds a NULL: remove it, or put <unk> in its place")
    encoded = (tokens if pa.types.is_integer(tokens.type) else tokens.cast(pa.string())).dictionary_encode()
    return encoded.dictionary.cast(pa.string()), to_numpy(encoded.indices), offsets


def whitespace(text: pa.Array) -> Split:
    words, offsets = between_spaces(text)
    return strings.compose(words), offsets


def kenlm(text: pa.Array) -> Split:
    data, offsets = strings.unpack(text)
    spaced = strings.pack(np.where(np.isin(data, list(b"\0\t\r\n")), np.uint8(ord(" ")), data), offsets)
    return strings.drop_empty(*strings.flatten(pc.split_pattern(spaced, " ")))


def words(text: pa.Array) -> Split:
    runs, offsets = whitespace(text)
    found, inner = between_spaces(pc.replace_substring_regex(runs, WORD.format(**CLASSES), r"\0 "))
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


def between_spaces(text: pa.Array) -> Split:
    return strings.drop_empty(*strings.flatten(pc.utf8_split_whitespace(pc.ascii_rtrim(text, " \n"))))


RULES: dict[str, Callable[[pa.Array], Split]] = {
    "whitespace": whitespace,
    "words": words,
    "chars": chars,
    "kenlm": kenlm,
}
