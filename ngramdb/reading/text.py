"""Plain text, whose documents are lines, paragraphs or whole files."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_arrow
from ngramdb.errors import NgramdbError
from ngramdb.limits import MAX_LINE_BYTES
from ngramdb.reading.chunks import Chunk
from ngramdb.reading.columns import TEXT
from ngramdb.reading.files import FileSource
from ngramdb.reading.options import DOCUMENTS
from ngramdb.reading.rows import ROW_BYTES
from ngramdb.reading.streams import LIMIT, ByteRange, Fetch, TextFile, TooLong, line_end, search
from ngramdb.tokenizing import strings
from ngramdb.tokenizing.boundaries import SURE_END

HEAD_BYTES = 1 << 13
PARAGRAPH_END = re.compile(rb"\n[ \t\r]*\n|\r\r")
SENTENCE_END = re.compile(SURE_END.encode() + b"|" + SURE_END.replace(r"\n", r"\r\n").encode())
NOT_TEXT = {
    rb"(?ms).*?^\\data\\\s+ngram +1 *=": "an ARPA language model, not a corpus: load it with import-arpa",
    rb"mmap lm ": "a KenLM binary model, not a corpus: load the ARPA file that it was made from with import-arpa",
    rb"PK\x03\x04": "a zip archive or an office document: unpack it, or save it as text or CSV",
    rb"\xfd7zXZ": "compressed with xz: decompress it, or pipe it in with xzcat",
    rb"%PDF-": "a PDF file: extract its text first",
    rb"(?s).{257}ustar[\0 ]": "a tar archive: unpack it first",
    rb"PAR1\x15": "a Parquet file: give --input-format parquet",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd": "compressed: end its name with .gz or .zst",
}
_NOT_TEXT = {re.compile(pattern): what for pattern, what in NOT_TEXT.items()}


class PlainText(FileSource):
    is_text = True

    @property
    def unit(self) -> str:
        return self.options.documents or DOCUMENTS[self.sentences]

    def reading(self) -> tuple[Any, ...]:
        return self.options.codec, self.unit

    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        text, unit = self.text, self.unit
        if self.size > HEAD_BYTES:
            # A line costs memory of its own, so very short lines come in smaller chunks.
            head = text.head(HEAD_BYTES)
            chunk_bytes = 1 + chunk_bytes * len(head) // max(1, len(head), ROW_BYTES * head.count(b"\n"))
        if text.is_seekable and self.size <= chunk_bytes:
            parse = partial(_parse, text, unit, 0, False)
            yield self.chunk(self.size, ByteRange(self.file, 0, self.size), TEXT, parse=parse)
            return
        ends = _Ends(unit, chunk_bytes // 4 + 1 if loose and self.sentences != "document" else None)
        continues = False
        for content, start, stop, is_last in text.blocks(chunk_bytes, ends.find, self.scratch):
            unfinished = ends.was_within_document and not is_last
            parse = partial(_parse, text, unit, start, continues)
            yield self.chunk(stop - start, content, TEXT, parse=parse, continues=continues, unfinished=unfinished)
            continues = unfinished


class _Ends:
    """Finds the end of a document or, if none is within `patience` bytes, the end of a sentence."""

    def __init__(self, unit: str, patience: int | None) -> None:
        self._unit, self._patience = unit, patience
        self.was_within_document = False

    def find(self, fetch: Fetch, start: int, least: int) -> int:
        if self._unit == "line":
            return line_end(fetch, start, least)
        if self._patience is None:
            return self._document_end(fetch, start, least)
        stop = (
            search(fetch, PARAGRAPH_END, least, self._patience)
            or search(fetch, SENTENCE_END, least, self._patience)
            or line_end(fetch, start, least)
        )
        last_line = fetch(max(start, stop - 1000), stop).splitlines()[-1:]
        self.was_within_document = self._unit == "file" or any(line.strip(b" \t") for line in last_line)
        return stop

    def _document_end(self, fetch: Fetch, start: int, least: int) -> int:
        if self._unit == "paragraph":
            if stop := search(fetch, PARAGRAPH_END, least, MAX_LINE_BYTES):
                return stop
        elif not fetch(MAX_LINE_BYTES, MAX_LINE_BYTES + 1):
            return MAX_LINE_BYTES
        what = f"the {self._unit}, which is one document unless you give --documents line,"
        raise TooLong(what, start if self._unit == "file" else least)


def _parse(text: TextFile, unit: str, start: int, continues: bool, data: bytes) -> pa.Table:
    if start == 0:
        for pattern, what in _NOT_TEXT.items():
            if pattern.match(data, 0, 1024):
                raise NgramdbError(f"{text.file.name} is {what}")
    data = text.checked(data, start)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if continues:
        # The line end before this chunk may be the first half of a blank line.
        data = b"\n" + data
    documents = strings.pack(data, np.array([0, len(data)]))
    if unit == "line" or len(data) > MAX_LINE_BYTES:
        lines = pc.ascii_rtrim(strings.cut_after(documents, b"\n")[0], "\n")
        if len(data) > MAX_LINE_BYTES and (lengths := np.diff(strings.unpack(lines)[1])).max() > MAX_LINE_BYTES:
            raise text.error(start, f"the line is longer than {LIMIT}", int(lengths.argmax()))
        if unit == "line":
            return pa.Table.from_arrays([lines], [TEXT])
    if unit == "paragraph":
        documents = pc.utf8_trim_whitespace(pc.split_pattern_regex(documents, r"\n[ \t]*\n").flatten())
        keep = np.diff(strings.unpack(documents)[1]) > 0
        keep[0] |= continues
        documents = documents.filter(to_arrow(keep))
    return pa.Table.from_arrays([documents], [TEXT])
