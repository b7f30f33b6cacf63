"""Words and their ids: the vocabulary's text in order of id, and a hash table of ids over it."""

import numpy as np

from ngramdb.markers import UNK_ID
from ngramdb.packing.bits import Bytes, Nodes, Table, field, inline, kernel, load, load_byte, prefetch, scramble
from ngramdb.packing.layout import ADDRESS, COUNT, SLOTS, TEXT, TEXT_OFFSETS, WIDTH

BATCH = 64


@inline
def home_slot(address: int, length: int, slot_count: int) -> int:
    """Where the search for a word begins. The number of slots is a power of two."""
    digest = np.int64(length)
    for i in range(length):
        digest = (digest ^ np.int64(load_byte(address + i))) * 0x100000001B3
    return scramble(digest) & (slot_count - 1)


@inline
def spelling(table: np.ndarray, word: int) -> tuple[int, int]:
    """The address and length of a word's text."""
    address, width = table[0, TEXT_OFFSETS, ADDRESS], table[0, TEXT_OFFSETS, WIDTH]
    if width == 64:
        start, end = load(address + 8 * word), load(address + 8 * word + 8)
    else:
        start, end = field(address, 32, word), field(address, 32, word + 1)
    return table[0, TEXT, ADDRESS] + start, end - start


@inline
def _is_spelled(table: np.ndarray, word: int, wanted: int, wanted_length: int) -> bool:
    address, length = spelling(table, word)
    if length != wanted_length:
        return False
    difference = 0
    for i in range(length):
        difference |= load_byte(address + i) ^ load_byte(wanted + i)
    return difference == 0


@kernel(Table, Bytes, Nodes, Nodes)
def look_up(table: np.ndarray, text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The id of each text[start:end]. <unk> is not in the hash table: its id marks an empty slot."""
    slots, width, slot_count = table[0, SLOTS, ADDRESS], table[0, SLOTS, WIDTH], table[0, SLOTS, COUNT]
    base = np.int64(text.ctypes.data)
    ids = np.empty(len(starts), np.int32)
    homes = np.empty(BATCH, np.int64)
    for first in range(0, len(ids), BATCH):
        last = min(first + BATCH, len(ids))
        for i in range(first, last):
            homes[i - first] = home_slot(base + starts[i], ends[i] - starts[i], slot_count)
            prefetch(slots + (homes[i - first] * width >> 3))
        for i in range(first, last):
            prefetch(spelling(table, field(slots, width, homes[i - first]))[0])
        for i in range(first, last):
            slot = homes[i - first]
            ids[i] = field(slots, width, slot)
            while ids[i] != UNK_ID and not _is_spelled(table, np.int64(ids[i]), base + starts[i], ends[i] - starts[i]):
                slot = (slot + 1) & (slot_count - 1)
                ids[i] = field(slots, width, slot)
    return ids
