"""Arrow strings as NumPy bytes and offsets, so that text can be cut without being copied."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_arrow, to_numpy


def unpack(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all strings, and the offsets of each within them."""
    if len(text) == 0:
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = text.buffers()
    width = np.int64 if pa.types.is_large_string(text.type) else np.int32
    offsets = np.frombuffer(offsets, width, text.offset + len(text) + 1)[text.offset :]
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def pack(data: np.ndarray | bytes, offsets: np.ndarray) -> pa.Array:
    """The strings that lie between the offsets."""
    kind, width = (pa.string(), np.int32) if len(data) < 2**31 else (pa.large_string(), np.int64)
    buffers = [None, pa.py_buffer(offsets.astype(width, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def from_list(strings: Sequence[str]) -> pa.Array:
    """As `pa.array`, which imports pandas."""
    encoded = list(map(str.encode, strings))
    return pack(b"".join(encoded), offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded))))


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def flatten(lists: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The items of lists that are not NULL, and each list's offsets within them."""
    offsets = to_numpy(lists.offsets).astype(np.int64)
    return lists.flatten(), offsets - offsets[0]


def cut_after(text: pa.Array, separators: bytes) -> tuple[pa.Array, np.ndarray]:
    """Pieces that each end with a separator or with their string, and each string's offsets among the pieces."""
    data, offsets = unpack(text)
    is_start = np.empty(len(data) + 1, bool)
    np.equal(data, separators[0], out=is_start[1:])
    for separator in separators[1:]:
        is_start[1:] |= data == separator
    is_start[offsets] = True
    starts = np.flatnonzero(is_start).astype(offsets.dtype)
    return pack(data, starts), np.searchsorted(starts, offsets)


def drop_empty(strings: pa.Array, offsets: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """Remove the empty strings from the runs that the offsets mark."""
    keep = np.diff(unpack(strings)[1]) > 0
    if keep.all():
        return strings, offsets
    return strings.filter(to_arrow(keep)), offsets_of(keep)[offsets]


def compose(text: pa.Array) -> pa.Array:
    """Text in Unicode's normal form C."""
    data, offsets = unpack(text)
    # Normalizing is slow, and changes nothing below U+0300 or among the ideographs U+4000 to U+9FFF.
    positions = np.flatnonzero(data >= 0xCC)
    positions = positions[data[positions] - np.uint8(0xE4) > 5]
    if len(positions) == 0:
        return text
    may_change = np.zeros(len(text), bool)
    may_change[np.searchsorted(offsets, positions, "right") - 1] = True
    before = text.filter(to_arrow(may_change))
    after = pc.utf8_normalize(before, "NFC")
    return text if after.equals(before) else pc.replace_with_mask(text, to_arrow(may_change), after)


def lower(text: pa.Array) -> pa.Array:
    return pc.utf8_lower(compose(text))
