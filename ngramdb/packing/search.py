"""Finding n-grams in the trie. Many searches advance together, a step each, so that their cache misses overlap."""

from collections.abc import Sequence

import numpy as np
from numba import types

from ngramdb.packing.bits import (
    Ids,
    Nodes,
    Table,
    block_entry,
    column,
    field,
    first_child,
    kernel,
    load,
    prefetch,
)
from ngramdb.packing.layout import CHILDREN, COUNT, PROBS, WORDS

BATCH = 256


def find(table: np.ndarray, words: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The node of each n-gram, or -1. `words` has a column for each position, oldest first."""
    nodes = words[0].astype(np.int64)
    if len(nodes) and not 0 <= nodes.min() <= nodes.max() < table[1, PROBS, COUNT]:
        nodes[(nodes < 0) | (nodes >= table[1, PROBS, COUNT])] = -1
    for n, each in enumerate(words[1:], 2):
        descend(table, n, nodes, np.ascontiguousarray(each, np.int32), nodes)
    return nodes


@kernel(Table, types.int64, Nodes, Ids, types.int64[::1])
def descend(table: np.ndarray, n: int, parents: np.ndarray, words: np.ndarray, nodes: np.ndarray) -> None:
    """Fill `nodes`, which may be `parents`, with each parent's child in level n for the word beside it, or -1.

    Outcomes are used as numbers and not branched on, since they cannot be predicted.
    """
    offsets, _, blocks = column(table, n - 1, CHILDREN)
    keys, width, _ = column(table, n, WORDS)
    # The searches under way: whose it is, the word it wants, and the range that is left.
    state = np.empty((4, min(BATCH, len(nodes))), np.int64)
    owners, wanted, lows, sizes = state[0], state[1], state[2], state[3]
    for first in range(0, len(nodes), BATCH):
        live = 0
        for i in range(first, min(first + BATCH, len(nodes))):
            parent, word, slot = parents[np.uint64(i)], words[np.uint64(i)], np.uint64(live)
            owners[slot], wanted[slot], lows[slot] = i, word, parent
            nodes[np.uint64(i)] = -1
            prefetch(block_entry(blocks, parent))
            live += (parent | word) >= 0
        for j in range(live):
            entry = block_entry(blocks, lows[j])
            prefetch(offsets + 4 * (load(entry + 8) + load(entry + 24)))
        count, live = live, 0
        for j in range(count):
            low = first_child(offsets, blocks, lows[j])
            # Children are distinct and sorted, so word w is among the first w + 1. Frequent words have small ids.
            size = min(first_child(offsets, blocks, lows[j] + 1) - low, wanted[j] + 1)
            prefetch(keys + ((low + (size >> 1)) * width >> 3))
            slot = np.uint64(live)
            owners[slot], wanted[slot], lows[slot], sizes[slot] = owners[j], wanted[j], low, size
            live += size > 0
        while live:
            count, live = live, 0
            for j in range(count):
                owner, word, low, size = owners[j], wanted[j], lows[j], sizes[j]
                half = size >> 1
                key = field(keys, width, low + half)
                nodes[np.uint64(owner)] = (low + half) | -np.int64(key != word)
                above = (key - word) >> 63
                low += (half + 1) & above
                size = (size + above) >> 1
                prefetch(keys + ((low + (size >> 1)) * width >> 3))
                slot = np.uint64(live)
                owners[slot], wanted[slot], lows[slot], sizes[slot] = owner, word, low, size
                live += (size > 0) & (key != word)
