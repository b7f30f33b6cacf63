"""Finding n-grams in the trie. Many searches advance together, a step each, so that their cache misses overlap.

A miss in a long loop stalls it, so each loop's loads are prefetched by a short loop before it. No loop branches on what
it loads.
"""

from collections.abc import Sequence

import numpy as np
from numba import types

from ngramdb.packing.bits import (
    Ids,
    Nodes,
    Table,
    children,
    field,
    inline,
    kernel,
    keys_of,
    leading_zeros,
    links_of,
    pick,
    prefetch_entry,
    prefetch_field,
    prefetch_high_bits,
    trailing_zeros,
)
from ngramdb.packing.layout import COUNT, PROBS

# Not a power of two, so that the rows of a batch's arrays do not compete for the same places in the cache.
BATCH = 500


def find(table: np.ndarray, words: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The node of each n-gram, or -1. `words` has a column for each position, oldest first."""
    nodes = words[0].astype(np.int64)
    if len(nodes) and not 0 <= nodes.min() <= nodes.max() < table[1, PROBS, COUNT]:
        nodes[(nodes < 0) | (nodes >= table[1, PROBS, COUNT])] = -1
    for n, each in enumerate(words[1:], 2):
        descend(table, n, nodes, np.ascontiguousarray(each, np.int32), nodes)
    return nodes


@inline
def select(keys: np.ndarray, chosen: np.ndarray) -> np.int64:
    """List the positions of the keys that are not negative, and count them."""
    count = np.uint64(0)
    for first in range(0, len(keys), 64):
        mask = np.int64(0)
        for i in range(min(64, len(keys) - first)):
            mask |= np.int64(keys[np.uint64(first + i)] >= 0) << i
        while mask:
            chosen[count] = first + trailing_zeros(mask)
            count += np.uint64(1)
            mask &= mask - 1
    return np.int64(count)


@kernel(Table, types.int64, Nodes, Ids, types.int64[::1])
def descend(table: np.ndarray, n: int, parents: np.ndarray, words: np.ndarray, nodes: np.ndarray) -> None:
    """Fill `nodes`, which may be `parents`, with each parent's child in level n for the word beside it, or -1."""
    links, (keys, width, shift) = links_of(table, n - 1), keys_of(table, n)
    state = np.empty((10, max(64, min(BATCH, len(nodes)))), np.int64)
    # For each search: its place in the batch, its word, the range left, and one less than the steps that it needs.
    owners, wanted = state[0].view(np.uint64), state[1]
    lows, ends, sizes, depths = state[2], state[3], state[4], state[5]
    # The searches that need steps, as found and then deepest first, and how many need more than d steps.
    unsorted, queue, deeper = state[6].view(np.uint64), state[7].view(np.uint64), state[8, :32]
    for first in range(0, len(nodes), BATCH):
        above, batch, found = parents[first : first + BATCH], words[first : first + BATCH], nodes[first : first + BATCH]
        candidates = state[9, : len(found)]
        for i in range(len(found)):
            candidates[i] = above[i] | (batch[i] >> 31)
        count = select(candidates, owners)
        for j in range(count):
            parent = candidates[owners[j]]
            prefetch_field(links[0], links[1], parent)
            prefetch_entry(links, parent)
            lows[j], wanted[j] = parent, batch[owners[j]]
        for j in range(count):
            prefetch_high_bits(links, lows[j])
        for j in range(count):
            lows[j], ends[j] = children(links, lows[j])
        for j in range(count):
            # Children are distinct and sorted, so word w is among the first w + 1. Frequent words have small ids.
            size = min(ends[j] - lows[j], wanted[j] + 1)
            sizes[j], depths[j] = size, 62 - leading_zeros(2 * (size - (size > 0)) + 1)
        for j in range(count):
            prefetch_field(keys, width, lows[j] + (sizes[j] >> 1))
        searching = select(depths[:count], unsorted)
        # A counting sort, after which each step is taken by a prefix of the queue.
        deeper[:] = 0
        for j in range(searching):
            deeper[np.uint64(depths[unsorted[j]])] += 1
        total = 0
        for depth in range(31, -1, -1):
            deeper[depth], total = total, total + deeper[depth]
        for j in range(searching):
            bucket = np.uint64(depths[unsorted[j]])
            queue[np.uint64(deeper[bucket])] = unsorted[j]
            deeper[bucket] += 1
        for step in range(32):
            for j in range(deeper[step]):
                k = queue[j]
                low, half = lows[k], sizes[k] >> 1
                low += pick(field(keys, width, low + half) >> shift <= wanted[k], half, 0)
                size = sizes[k] - half
                prefetch_field(keys, width, low + (size >> 1))
                lows[k], sizes[k] = low, size
        found[:] = -1
        for j in range(count):
            is_match = (field(keys, width, lows[j]) >> shift == wanted[j]) & (sizes[j] > 0)
            found[owners[j]] = pick(is_match, lows[j], -1)
