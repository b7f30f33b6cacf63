"""Where sentences end. A rule gives the sentences of some documents, and each document's offsets among them."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ngramdb.tokenizing import strings
from ngramdb.tokenizing.rules import Split


def line(text: pa.Array) -> Split:
    return strings.cut_after(text, b"\n")


def document(text: pa.Array) -> Split:
    return text, np.arange(len(text) + 1)


def auto(text: pa.Array) -> Split:
    """Sentence ends in prose. A blank line ends a sentence; a single line break is only a space."""
    import sentencex

    found: list[str] = []
    offsets = [0]
    for prose in text.to_pylist():
        for paragraph in re.split(r"\n\s*\n", prose):
            found += sentencex.segment("en", " ".join(paragraph.splitlines()))
        offsets.append(len(found))
    return strings.from_list(found), np.array(offsets)


BOUNDARIES: dict[str, Callable[[pa.Array], Split]] = {"line": line, "document": document, "auto": auto}
