"""Where sentences end. A rule gives the sentences of some documents, and each document's offsets among them."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ngramdb.tokenizing import strings
from ngramdb.tokenizing.rules import Split

LONG_SENTENCE = 300
_OPENING = re.compile(r"""[(\[{“‘«‹„（「『《〈【〔`]|(?<!\S)["']+|["']+(?=\w)""")
# A line end that is surely a sentence's. A long paragraph can be cut there without changing its sentences.
SURE_END = r"\n(?:(?<=[a-z]{4}[.!?]\n)(?=[^a-z])|(?<= [.!?]\n)|(?<=(?:。|！|？)\n))"
_BREAK = re.compile(rf"\n\s*\n|{SURE_END}")
# A line can be wrapped in the middle of a Chinese word.
_CHINESE_WRAP = re.compile(r"\n(?<=[\u4e00-\u9fff]\n)(?=[\u4e00-\u9fff])")


def line(text: pa.Array) -> Split:
    return strings.cut_after(text, b"\n")


def document(text: pa.Array) -> Split:
    return text, np.arange(len(text) + 1)


def auto(text: pa.Array) -> Split:
    """Sentence ends in prose. A blank line ends a sentence; a single line break does not."""
    from sentencex import segment

    found: list[str] = []
    offsets = [0]
    for prose in text.to_pylist():
        for paragraph in _unwrap(prose) if "\n" in prose else [prose]:
            for sentence in segment("en", paragraph):
                if len(sentence) <= LONG_SENTENCE:
                    found.append(sentence)
                    continue
                # sentencex never cuts within quotes or brackets, so one that is left open swallows what follows.
                start = 0
                for masked in segment("en", _OPENING.sub("_", sentence))[:-1]:
                    found.append(sentence[start : start + len(masked)])
                    start += len(masked)
                found.append(sentence[start:])
        offsets.append(len(found))
    return strings.from_list(found), np.array(offsets)


def _unwrap(prose: str) -> list[str]:
    return [
        " ".join(paragraph.splitlines())
        for paragraph in _BREAK.split(_CHINESE_WRAP.sub("", prose.replace("\r\n", "\n")))
    ]


BOUNDARIES: dict[str, Callable[[pa.Array], Split]] = {"line": line, "document": document, "auto": auto}
