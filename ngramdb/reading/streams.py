"""A file of lines as UTF-8 bytes: decompressed, decoded, and cut into blocks at the ends of records."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.errors import NgramdbError
from ngramdb.limits import MAX_LINE_BYTES
from ngramdb.reading.chunks import Content, Held
from ngramdb.reading.finding import Found
from ngramdb.reading.locations import explained
from ngramdb.tokenizing import strings

LINE_END = re.compile(rb"\n|\r(?=[^\n])")
LIMIT = f"the limit of {MAX_LINE_BYTES >> 20} MB"
READ_BYTES = 1 << 20
# Gives the bytes from one position up to another, or up to the end.
Fetch = Callable[[int, int], bytes]


class TooLong(Exception):
    """A record has no end within the limit. The arguments are what it is, and its position."""


@dataclass(frozen=True)
class TextFile:
    """A file that holds characters. Positions count the bytes of its text as UTF-8."""

    file: Found
    codec: str
    compression: str | None

    @property
    def is_seekable(self) -> bool:
        return self.compression is None and self.codec == "utf-8"

    def stream(self) -> Iterator[bytes]:
        """All of the text, a piece at a time."""
        name = f"{self.file.name} as {self.compression}" if self.compression else self.file.name
        with explained(name), self.file.location.open() as raw, pa.input_stream(raw, self.compression) as source:
            pieces = iter(lambda: source.read(READ_BYTES), b"")
            yield from pieces if self.codec == "utf-8" else self._transcode(pieces)

    @contextmanager
    def open(self) -> Iterator["_Seeking | _Buffering"]:
        if self.is_seekable:
            with explained(self.file.name), self.file.location.open() as source:
                yield _Seeking(source, self.file.size)
        else:
            yield _Buffering(self.stream())

    def head(self, size: int) -> bytes:
        with self.open() as text:
            return text.fetch(0, size)

    def blocks(
        self, size: int, find_end: Callable[[Fetch, int, int], int], scratch: Path, start: int = 0
    ) -> Iterator[tuple[Content, int, int, bool]]:
        """Each block's content, start, end, and whether it is the last. `find_end` is given a start and a least end."""
        with self.open() as text:
            is_last = False
            while not is_last:
                try:
                    stop = find_end(text.fetch, start, start + size)
                except TooLong as long:
                    raise self.error(long.args[1], f"{long.args[0]} is longer than {LIMIT}") from None
                is_last = not text.fetch(stop, stop + 1)
                if isinstance(text, _Seeking):
                    stop = min(stop, self.file.size)
                    yield ByteRange(self.file, start, stop), start, stop, is_last
                else:
                    data = text.take(start, stop)
                    yield Held(data, scratch), start, start + len(data), is_last
                start = stop

    def checked(self, data: bytes, start: int) -> bytes:
        """The bytes from `start` on, known to be UTF-8, without a byte order mark."""
        try:
            strings.pack(data, np.array([0, len(data)])).validate(full=True)
        except pa.ArrowInvalid:
            try:
                data.decode()
            except UnicodeDecodeError as error:
                raise self._undecodable(self.line_at(start + error.start)) from None
        # UTF-16 with no byte order mark can pass for UTF-8.
        if start == 0 and data.count(0, 0, 1000) > max(3, len(data[:1000]) // 4):
            raise self._undecodable(1)
        # Joining files leaves their marks at the starts of lines.
        if b"\xef" in data:
            return data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        return data

    def line_at(self, position: int) -> int:
        feeds = returns = 0
        for piece in self.stream():
            feeds += piece.count(b"\n", 0, position)
            returns += piece.count(b"\r", 0, position)
            position -= len(piece)
            if position <= 0:
                break
        return 1 + (feeds or returns)

    def error(self, position: int, cause: str, lines_on: int = 0) -> NgramdbError:
        return NgramdbError(f"{self.file.name}, line {self.line_at(position) + lines_on}: {cause}")

    def _transcode(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        decoder, line = codecs.getincrementaldecoder(self.codec)(), 1
        try:
            for piece in pieces:
                text = decoder.decode(piece)
                line += text.count("\n")
                yield text.encode()
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(self.codec, "replace").count("\n")
            raise self._undecodable(line) from None

    def _undecodable(self, line: int) -> NgramdbError:
        return NgramdbError(
            f"{self.file.name}, line {line}: the bytes are not {self.codec.upper()} text: "
            "name the file's encoding with --encoding, such as gb18030, cp1252 or utf-16"
        )


@dataclass(frozen=True)
class ByteRange:
    file: Found
    start: int
    stop: int

    def load(self) -> bytes:
        with self.file.location.open() as source:
            if source.size() != self.file.size:
                raise NgramdbError(f"{self.file.name} changed while it was being read")
            return source.read_at(self.stop - self.start, self.start)


def search(fetch: Fetch, pattern: re.Pattern[bytes], start: int, within: int) -> int | None:
    """Where the first match from `start` ends, or the text does; None if neither is `within` so many bytes."""
    size = 1 << 12
    while True:
        size = min(size, within)
        window = fetch(start, start + size)
        if match := pattern.search(window):
            return start + match.end()
        if len(window) < size:
            return start + len(window)
        if size == within:
            return None
        size *= 8


def line_end(fetch: Fetch, start: int, least: int) -> int:
    stop = search(fetch, LINE_END, least, MAX_LINE_BYTES + 2)
    if stop is None:
        raise TooLong("the line", least)
    return stop


class _Seeking:
    def __init__(self, source: pa.NativeFile, size: int) -> None:
        self._source, self._size = source, size

    def fetch(self, start: int, stop: int) -> bytes:
        return self._source.read_at(min(stop, self._size) - start, start) if start < self._size else b""


class _Buffering:
    """Keeps what has been fetched until it is taken."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._buffer, self._start = pieces, bytearray(), 0

    def fetch(self, start: int, stop: int) -> bytes:
        while self._start + len(self._buffer) < stop and (piece := next(self._pieces, None)) is not None:
            self._buffer += piece
        return bytes(memoryview(self._buffer)[start - self._start : stop - self._start])

    def take(self, start: int, stop: int) -> bytes:
        data = self.fetch(start, stop)
        del self._buffer[: stop - self._start]
        self._start = stop
        return data
