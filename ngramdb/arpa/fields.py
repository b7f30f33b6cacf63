"""Cutting the lines of an ARPA section into numbers and words."""

from dataclasses import dataclass

import numpy as np
from numba import types

from ngramdb.packing.bits import Bytes, Nodes, inline, kernel, load, load_byte, scramble, trailing_zeros

TAB, LF, CR, SPACE, PLUS, MINUS, POINT, ZERO, E = b"\t\n\r +-.0e"
LOWER_CASE = 0x20
# The kernels read up to 16 bytes at a time, and count on a last line feed.
PADDING = b"\n" + bytes(16)
RECENT_WORDS = 1 << 15
INFINITY = int.from_bytes(b"infinity", "little")
ONES = 0x0101010101010101
POWERS_OF_TEN = 10.0 ** np.arange(23)

FINE, BAD_PROBABILITY, POSITIVE, TOO_FEW, BAD_BACKOFF, TOO_MANY = range(6)
CAUSES = {
    BAD_PROBABILITY: "{field!r} is not a log10 probability: it must be a number, written like -0.30103",
    POSITIVE: "the log10 probability {field} is positive, which means a probability above 1",
    TOO_FEW: "a line of the {n}-grams needs a log10 probability and {n} words",
    BAD_BACKOFF: "{field!r} is not a log10 backoff, written like -0.30103, or the {n}-gram has too many words",
    TOO_MANY: "{field!r} is one field too many for a line of the {n}-grams",
}


class BadLine(Exception):
    """The arguments are the position in the text, and the cause."""


@dataclass(frozen=True)
class Fields:
    """One entry a line. Its words are text[starts[line, i] : ends[line, i]], and an absent backoff is 0."""

    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    log10_prob: np.ndarray
    log10_backoff: np.ndarray

    def word(self, line: int, i: int) -> str:
        return self.text[self.starts[line, i] : self.ends[line, i]].tobytes().decode(errors="replace")


def split(lines: bytes | memoryview, n: int) -> Fields:
    """The fields of the lines of n-grams. Like KenLM, this splits on spaces and tabs alone."""
    text = np.frombuffer(b"".join((lines, PADDING)), np.uint8)
    starts, ends, logs, rows, fault, at = _split(text, n, np.count_nonzero(text == LF))
    if fault != FINE:
        field = b"".join(text[at : at + 40].tobytes().split()[:1]).decode(errors="replace")
        raise BadLine(at, CAUSES[fault].format(field=field, n=n))
    return Fields(text, starts[:rows], ends[:rows], logs[0, :rows], logs[1, :rows])


@inline
def _is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB) | (byte == CR)


@inline
def _ends_field(byte: int) -> bool:
    return _is_blank(byte) | (byte == LF)


@inline
def _skip_blanks(at: int) -> int:
    while _is_blank(load_byte(at)):
        at += 1
    return at


@inline
def _field_end(at: int) -> int:
    while True:
        # The lowest bit that this sets is in the first of eight bytes that is a space or a control character.
        eight = load(at)
        low = (eight - ONES * (SPACE + 1)) & ~eight & (ONES << 7)
        if low == 0:
            at += 8
        else:
            at += trailing_zeros(low) >> 3
            if _ends_field(load_byte(at)):
                return at
            at += 1


@inline
def _digits(at: int, end: int, value: float) -> tuple[int, float]:
    while at < end and 0 <= load_byte(at) - ZERO <= 9:
        value = value * 10 + (load_byte(at) - ZERO)
        at += 1
    return at, value


@inline
def _sign(at: int) -> tuple[int, int]:
    byte = load_byte(at)
    return at + ((byte == MINUS) | (byte == PLUS)), -1 if byte == MINUS else 1


@inline
def _number(start: int, end: int) -> float:
    """A decimal number or -inf, and otherwise NaN. Numba cannot call `float` on text."""
    first, sign = _sign(start)
    at, value = _digits(first, end, 0.0)
    count, exponent = at - first, 0
    if load_byte(at) == POINT:
        point = at + 1
        at, value = _digits(point, end, value)
        count, exponent = count + at - point, point - at
    if count == 0:
        difference = (load(first) | ONES * LOWER_CASE) ^ INFINITY
        is_infinity = (end - first == 3 and difference & 0xFFFFFF == 0) or (end - first == 8 and difference == 0)
        return -np.inf if is_infinity and sign < 0 else np.nan
    if load_byte(at) | LOWER_CASE == E:
        first, direction = _sign(at + 1)
        at, power = _digits(first, end, 0.0)
        if at == first:
            return np.nan
        exponent += direction * int(min(power, 999.0))
    if at != end:
        return np.nan
    return sign * (value / POWERS_OF_TEN[-exponent] if -22 <= exponent <= 0 else value * 10.0 ** float(exponent))


@kernel(Bytes, types.int64, types.int64)
def _split(text: np.ndarray, n: int, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int, int]:
    starts, ends, logs = np.empty((most, n), np.int64), np.empty((most, n), np.int64), np.zeros((2, most))
    base = np.int64(text.ctypes.data)
    at, row = base, 0
    for _ in range(most):
        at = _skip_blanks(at)
        if load_byte(at) != LF:
            end = _field_end(at)
            logs[0, row] = _number(at, end)
            if not logs[0, row] <= 0:
                return starts, ends, logs, row, POSITIVE if logs[0, row] > 0 else BAD_PROBABILITY, at - base
            for i in range(n):
                at = _skip_blanks(end + (load_byte(end) != LF))
                if load_byte(at) == LF:
                    return starts, ends, logs, row, TOO_FEW, at - base
                end = _field_end(at)
                starts[row, i], ends[row, i] = at - base, end - base
            at = _skip_blanks(end)
            if load_byte(at) != LF:
                end = _field_end(at)
                logs[1, row] = _number(at, end)
                # Beyond this the weight itself is no longer a number.
                if not logs[1, row] < 308:
                    return starts, ends, logs, row, BAD_BACKOFF, at - base
                at = _skip_blanks(end)
                if load_byte(at) != LF:
                    return starts, ends, logs, row, TOO_MANY, at - base
            row += 1
        at += 1
    return starts, ends, logs, row, FINE, 0


@inline
def _eight_bytes(at: int, length: int) -> int:
    """The first bytes of a word, filled up with spaces, which no word holds."""
    mask = -1 if length >= 8 else (1 << 8 * max(length, 0)) - 1
    return load(at) & mask | ONES * SPACE & ~mask


@kernel(Bytes, Nodes, Nodes)
def without_repeats(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of enough words to spell them all, and each word's number among those.

    Most words were seen a few lines before, and a table of those stays in the processor's cache.
    """
    recent = np.full((RECENT_WORDS, 3), ONES * SPACE)
    chosen, numbers, count = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64), 0
    for i in range(len(starts)):
        at, length = np.int64(text.ctypes.data) + starts[i], ends[i] - starts[i]
        head, tail = _eight_bytes(at, length), _eight_bytes(at + 8, length - 8)
        slot = scramble(head + 31 * tail) & (RECENT_WORDS - 1)
        if (length > 15) | (recent[slot, 0] != head) | (recent[slot, 1] != tail):
            recent[slot, 0], recent[slot, 1], recent[slot, 2] = head, tail, count
            chosen[count] = i
            count += 1
        numbers[i] = recent[slot, 2]
    return chosen[:count], numbers
