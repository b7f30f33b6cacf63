"""Finding each row's shard."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ngramdb.sharding.ordering import lexical_order
from ngramdb.sharding.plan import context_column, is_full
from ngramdb.storage.manifest import Shard


class Router:
    """Sorts rows among consecutive shards of a plan (heads left out) that share their first `depth` context ids."""

    def __init__(self, shards: Sequence[Shard], order: int, depth: int = 0) -> None:
        self._depth = depth
        self._deals = is_full(shards[0].prefix[:depth], order)
        ranges = [(low, list(run)) for low, run in groupby(shards, lambda s: (*s.prefix, s.low)[depth])]
        self._lows = np.array([low for low, _ in ranges])
        self._below = {
            i: Router(run, order, depth + 1) for i, (_, run) in enumerate(ranges) if len(run[0].prefix) > depth
        }

    def arrange(self, rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Put `positions`, which index `rows`, in shard order. Returns where each shard starts among them."""
        if self._deals or len(self._lows) == 1:
            starts = np.arange(len(self._lows)) * len(positions) // len(self._lows)
        else:
            values = context_column(rows, self._depth)[positions]
            order = lexical_order([values])
            positions[:] = positions.take(order)
            starts = np.searchsorted(values, self._lows, sorter=order)
        pieces, done = [], 0
        for i, router in self._below.items():
            end = starts[i + 1] if i + 1 < len(starts) else len(positions)
            pieces += [starts[done:i], starts[i] + router.arrange(rows, positions[starts[i] : end])]
            done = i + 1
        return np.concatenate([*pieces, starts[done:]])
