"""The outline of an ARPA file: its header of counts, then a section of lines for each order, then \\end\\."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ngramdb.errors import NgramdbError
from ngramdb.limits import MAX_ORDER
from ngramdb.reading.streams import TextFile, line_end

BLOCK_BYTES = 2 << 20
HEADER_BYTES = 1 << 20
DATA = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t\r]*$")
COUNT = re.compile(rb"\s*(ngram)[ \t]+(\d{1,9})[ \t]*=[ \t]*(\d{1,18})[ \t\r]*(?:\n|\Z)")
TITLE = re.compile(rb"[ \t]*\\(?:(\d{1,9})-grams:|end\\)[ \t\r]*(?:\n|\Z)")
INK = re.compile(rb"\S")
NOT_ARPA = {
    rb"mmap lm ": "a KenLM binary model, which is for KenLM alone: import the ARPA file that it was built from",
    rb"Q?blmt|\s*[iq]ARPA": "in a format of IRSTLM's own: convert it with compile-lm --text=yes",
    rb"\xd6\xfd\xb2\x7e": "an OpenFst model: convert it with ngramprint --ARPA",
    rb"SRILM_BINARY": "an SRILM binary model: convert it with ngram -lm FILE -write-lm FILE.arpa",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text: give --encoding utf-16",
    rb"\xfd7zXZ": "compressed with xz: decompress it, or pipe it in with xzcat",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd": "compressed: end its name with .gz or .zst",
}


@dataclass(frozen=True)
class Header:
    """How many n-grams each order is said to have, and where it says so. The sections start at `end`."""

    counts: dict[int, int]
    positions: dict[int, int]
    end: int

    @property
    def order(self) -> int:
        return len(self.counts)


@dataclass(frozen=True)
class Lines:
    """Whole lines of the section of n-grams, which begin at the position `start`."""

    n: int
    start: int
    data: bytes


def read_header(text: TextFile) -> Header:
    head = text.head(HEADER_BYTES)
    for magic, what in NOT_ARPA.items():
        if re.match(magic, head):
            raise NgramdbError(f"{text.file.name} is not an ARPA file, but is {what}")
    data = DATA.search(head)
    if data is None:
        raise NgramdbError(
            f"{text.file.name} is not an ARPA file: it has no line \\data\\ near its start. "
            "To make a model from text, use `ngramdb build`"
        )
    counts: dict[int, int] = {}
    positions: dict[int, int] = {}
    at = data.end()
    while line := COUNT.match(head, at):
        n = int(line[2])
        if n != len(counts) + 1:
            raise text.error(line.start(1), f"expected the count of the {len(counts) + 1}-grams, not of the {n}-grams")
        if n > MAX_ORDER:
            raise text.error(line.start(1), f"the order is above the limit of {MAX_ORDER}")
        counts[n], positions[n], at = int(line[3]), line.start(1), line.end()
    if not counts:
        raise text.error(data.end(), "\\data\\ must be followed by counts, such as `ngram 1=4`")
    return Header(counts, positions, at)


def read_sections(text: TextFile, header: Header, scratch: Path) -> Iterator[Lines]:
    """The lines of every section, a few megabytes at a time."""
    n, is_over, stop = 0, False, header.end
    for content, start, stop, _ in text.blocks(BLOCK_BYTES, line_end, scratch):  # noqa: B007
        block = content.load()
        at = max(0, header.end - start)
        while at < len(block):
            title = None if is_over else _next_title(block, at)
            end = title.start() if title else len(block)
            if n and not is_over:
                yield Lines(n, start + at, block[at:end])
            elif ink := INK.search(block, at, end):
                expected = "nothing after \\end\\" if is_over else "a count such as `ngram 2=7`, or \\1-grams:"
                raise text.error(start + ink.start(), f"expected {expected}")
            if title is None:
                break
            is_over, at = title[1] is None, title.end()
            if not is_over and not n < (n := int(title[1])) <= header.order:
                raise text.error(
                    start + end, f"the {n}-grams are out of place: the header has orders 1 to {header.order}"
                )
    if not is_over:
        raise text.error(max(stop - 1, 0), "the file stops without \\end\\, so it may have been cut short")


def _next_title(block: bytes, start: int) -> re.Match[bytes] | None:
    # Looking for one rare byte is many times faster than searching for a pattern.
    while (backslash := block.find(b"\\", start)) >= 0:
        if title := TITLE.match(block, block.rfind(b"\n", 0, backslash) + 1):
            return title
        start = block.find(b"\n", backslash) + 1 or len(block)
    return None
