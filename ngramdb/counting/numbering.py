"""Finding the distinct n-grams of every order among a shard's windows. SQL then counts them."""

from dataclasses import dataclass

import numpy as np

from ngramdb.arrays import Columns
from ngramdb.markers import BOS_ID
from ngramdb.sharding.ordering import changes, lexical_order
from ngramdb.sharding.plan import PAD


@dataclass
class Ngrams:
    """The distinct n-grams of one order, sorted by context and then by word.

    They come from a list of sources: the n-grams of the order above, then the windows that are no longer than this.
    `sources[starts[i]:starts[i + 1]]` are the positions of n-gram i's sources, and `window[i]` is a window that has it.
    """

    window: np.ndarray
    sources: np.ndarray
    starts: np.ndarray

    def row_of_each_source(self) -> np.ndarray:
        rows = np.empty(len(self.sources), np.int32)
        is_start = np.zeros(len(self.sources), np.int32)
        is_start[self.starts[1:-1]] = 1
        rows[self.sources] = np.cumsum(is_start, out=is_start)
        return rows


class Windows:
    """A shard's windows, sorted by context, so that each context of each order is one run of them."""

    def __init__(self, rows: np.ndarray, order: int, depth: int) -> None:
        """The rows agree in their first `depth` context columns, h0 included."""
        columns: Columns = {name: np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ()}
        ended = np.zeros(len(rows), bool)
        for i in range(2, order):
            ended |= columns[f"h{i - 1}"] == BOS_ID
            columns[f"h{i}"] = np.where(ended, np.int32(PAD), columns[f"h{i}"])
        varying = [columns[name] for i in range(depth, order) if (name := f"h{i}") in columns]
        by_context = lexical_order(varying) if varying else np.arange(len(rows))
        self.columns = {name: column.take(by_context) for name, column in columns.items()}
        self._order = order
        self._starts_context = {}
        changed = changes([], len(rows))
        for n in range(1, order + 1):
            if n > depth and f"h{n - 1}" in columns:
                changed = changed | changes([self.columns[f"h{n - 1}"]], len(rows))
            self._starts_context[n] = changed

    def of_length(self, n: int) -> np.ndarray:
        """The windows that have exactly n words."""
        fits = np.ones(len(self.columns["w"]), bool) if n == 1 else self.columns[f"h{n - 1}"] != PAD
        return np.flatnonzero(fits if n == self._order else fits & (self.columns[f"h{n}"] == PAD))

    def ngrams(self, n: int, windows: np.ndarray) -> Ngrams:
        """The distinct last n words of these windows."""
        context = np.cumsum(self._starts_context[n], dtype=np.int32).take(windows)
        word = self.columns["w"].take(windows)
        sources = lexical_order([context, word])
        starts = np.flatnonzero(changes([context.take(sources), word.take(sources)], len(sources)))
        return Ngrams(windows.take(sources.take(starts)), sources, np.append(starts, len(sources)))

    def key(self, n: int, windows: np.ndarray) -> Columns:
        """The id columns of the last n words of these windows."""
        names = [*(f"h{i}" for i in range(n)), "w"]
        return {name: self.columns[name].take(windows) for name in names if name in self.columns}
