"""The rules for one short text, in plain Python: a call into Arrow costs more than a sentence does."""

import re
from collections.abc import Callable
from functools import cache
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_numpy
from ngramdb.markers import MARKERS
from ngramdb.tokenizing import strings
from ngramdb.tokenizing.rules import CLASSES, WORD


def whitespace(text: str) -> list[str]:
    return normalize("NFC", text).split()


def words(text: str) -> list[str]:
    find = _word_pattern(text.isascii()).findall
    return [word for run in whitespace(text) for word in find(run)]


def chars(text: str) -> list[str]:
    return [token for run in whitespace(text) for token in ([run] if run in MARKERS else run)]


@cache
def _word_pattern(is_ascii: bool) -> re.Pattern[str]:
    """Python's patterns have no Unicode classes, so Arrow's are spelled out as ranges."""
    # The other planes hold only ideographs and private characters.
    spans = [(0, 0x80)] if is_ascii else [(0, 0xD800), (0xE000, 0x20000), (0xE0000, 0xE1000)]
    codes = np.concatenate([np.arange(*span) for span in spans])
    characters = strings.from_list(list(map(chr, codes.tolist())))
    return re.compile(WORD.format(**{name: _ranges(codes, characters, each) for name, each in CLASSES.items()}))


def _ranges(codes: np.ndarray, characters: pa.Array, pattern: str) -> str:
    members = codes[to_numpy(pc.match_substring_regex(characters, pattern))]
    runs = np.split(members, np.flatnonzero(np.diff(members) > 1) + 1)
    return "[" + "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs) + "]" if len(members) else "(?!)"


SHORT_RULES: dict[str, Callable[[str], list[str]]] = {
    "whitespace": whitespace,
    "words": words,
    "chars": chars,
    "kenlm": re.compile(r"[^\0\t\r\n ]+").findall,
}
