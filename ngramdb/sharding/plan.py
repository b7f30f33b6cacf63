"""Choosing the shards from a sample of the rows.

A shard is a range of ids in one context column. An id too frequent for one shard gets a head, which holds the one
context that ends there, and shards of its own by the next column. The first head is the empty context: the unigrams.
"""

from collections.abc import Iterator

import numpy as np

from ngramdb.markers import BOS_ID
from ngramdb.storage.manifest import Shard

# Fills the context columns that a short n-gram does not have.
PAD = -1
NO_LIMIT = 2**31
# A shard's size is then known to within about 7%.
SAMPLES_PER_SHARD = 200
# Smaller shards spend their time starting queries; larger ones fall out of the processor's cache.
BEST_ROWS = 700_000
# Past this many shards they grow instead, while memory allows.
BEST_SHARDS = 256


def shard_capacity(rows: int, order: int, task_memory: int) -> int:
    """How many rows a shard should hold, so that counting or estimating it fits a task's memory."""
    return min(max(BEST_ROWS, rows // BEST_SHARDS), task_memory // (200 + 30 * order))


def sample_positions(rows: int, capacity: int, seed: int) -> np.ndarray:
    """Which of a batch's rows go into the sample."""
    random = np.random.default_rng(seed)
    return random.integers(0, max(rows, 1), random.binomial(rows, min(1.0, SAMPLES_PER_SHARD / capacity)))


def plan(sample: np.ndarray, capacity: int, order: int, *, whole_contexts: bool = False) -> list[Shard]:
    """Shards that cover every context, in context order, each head before the shards below it.

    The rows of a frequent context that cannot be made longer are dealt out among several shards, unless
    `whole_contexts` keeps them in one.
    """
    limit = min(SAMPLES_PER_SHARD, capacity)

    def split(rows: np.ndarray, prefix: tuple[int, ...]) -> Iterator[Shard]:
        if is_full(prefix, order):
            yield from (Shard(prefix, i, i + 1) for i in range(-(-len(rows) // limit)))
            return
        values = context_column(rows, len(prefix))
        ids, sizes = np.unique(values, return_counts=True)
        # Without groups h0 is always 0, and nothing lies beside it.
        low, end = (0, 1) if not prefix and "h0" not in (rows.dtype.names or ()) else (PAD, NO_LIMIT)
        load = 0
        for word, size in zip(ids.tolist(), sizes.tolist(), strict=True):
            longer = (*prefix, word)
            is_hot = size > limit and word != PAD and not (whole_contexts and is_full(longer, order))
            if word > low and (is_hot or (load and load + size > limit)):
                yield Shard(prefix, low, word)
                low, load = word, 0
            if is_hot:
                yield Shard(longer)
                yield from split(rows[values == word], longer)
                low = word + 1
            else:
                load += size
        if low < end:
            yield Shard(prefix, low, end)

    return list(split(sample, ()))


def is_full(prefix: tuple[int, ...], order: int) -> bool:
    """Whether no context is longer than (h0, h1, ..): it has every word it can, or it starts a sentence."""
    return len(prefix) == order or BOS_ID in prefix[1:]


def context_column(rows: np.ndarray, depth: int) -> np.ndarray:
    name = f"h{depth}"
    return rows[name] if name in (rows.dtype.names or ()) else np.zeros(len(rows), np.int32)
