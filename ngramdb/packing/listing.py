"""Reading a range of the trie's nodes back out: as word ids, and as lines of text."""

import numpy as np

from ngramdb.packing.bits import children, field, inline, kernel, keys_of, links_of, load, store
from ngramdb.packing.layout import COUNT, PROBS
from ngramdb.packing.lexicon import spelling

DECIMALS = 7
# A sign, three digits, a point, the decimals and a separator. No double has a longer logarithm.
NUMBER_BYTES = DECIMALS + 6
TAB, NEWLINE, SPACE, MINUS, POINT, ZERO = b"\t\n -.0"


@kernel()
def node_words(table: np.ndarray, n: int, start: int, stop: int) -> np.ndarray:
    """The words of level n's nodes from `start` to `stop`: a row for each position, oldest first."""
    ids, nodes = np.empty((n, stop - start), np.int32), np.empty(stop - start, np.int64)
    for i in range(len(nodes)):
        nodes[i] = start + i
    for k in range(n, 1, -1):
        links, (keys, width, shift) = links_of(table, k - 1), keys_of(table, k)
        parent, high = 0, table[k - 1, PROBS, COUNT]
        while high - parent > 1:
            middle = (parent + high) >> 1
            if children(links, middle)[0] <= nodes[0]:
                parent = middle
            else:
                high = middle
        end = children(links, parent)[1]
        for i in range(len(nodes)):
            while nodes[i] >= end:
                parent += 1
                end = children(links, parent)[1]
            ids[k - 1, i], nodes[i] = field(keys, width, nodes[i]) >> shift, parent
    for i in range(len(nodes)):
        ids[0, i] = nodes[i]
    return ids


@kernel()
def lines(table: np.ndarray, ids: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each n-gram: a number, a tab, its words, and unless `after` is empty a tab and another number."""
    n, count = ids.shape
    # Words are copied eight bytes at a time, so the last may run over.
    size = count * (n + 2 * NUMBER_BYTES) + 8
    for k in range(n):
        for i in range(count):
            size += spelling(table, np.int64(ids[k, i]))[1]
    text = np.empty(size, np.uint8)
    first = at = np.int64(text.ctypes.data)
    for i in range(count):
        at = _put(_put_number(at, before[i]), TAB)
        for k in range(n):
            address, length = spelling(table, np.int64(ids[k, i]))
            store(at, load(address))
            for done in range(8, length, 8):
                store(at + done, load(address + done))
            at = _put(at + length, SPACE)
        at = _put(_put_number(_put(at - 1, TAB), after[i]) if len(after) else at - 1, NEWLINE)
    return text[: at - first]


@inline
def _put(at: int, byte: int) -> int:
    store(at, byte)
    return at + 1


@inline
def _put_number(at: int, number: float) -> int:
    scaled = np.uint64(abs(number) * 10**DECIMALS + 0.5)
    whole, fraction = np.int64(scaled // np.uint64(10**DECIMALS)), scaled % np.uint64(10**DECIMALS)
    if number < 0 and scaled:
        at = _put(at, MINUS)
    if whole >= 10:
        at = _put(_put(at, ZERO + whole // 100) if whole >= 100 else at, ZERO + whole // 10 % 10)
    at = _put(at, ZERO + whole % 10)
    if not fraction:
        return at
    # The point and the decimals make one word of eight bytes, the first in its lowest byte.
    digits = np.int64(0)
    for _ in range(DECIMALS):
        digits = (digits | (ZERO + np.int64(fraction % np.uint64(10)))) << 8
        fraction //= np.uint64(10)
    store(at, digits | POINT)
    return at + DECIMALS + 1
