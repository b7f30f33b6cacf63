"""One order of one shard, as the columns that the formulas in sql/estimating read."""

import re
from functools import cache, cached_property
from typing import Any

import numpy as np

from ngramdb.arrays import Columns, to_columns
from ngramdb.execution import queries
from ngramdb.markers import BOS_ID
from ngramdb.sharding.ordering import changes

CONTEXT_SUM = "context_"


class Ngrams:
    """The rows are sorted by context, so `context_X`, the sum of X over a row's context, is a sum over a run."""

    def __init__(self, stored: Columns, n: int, order: int) -> None:
        self.n, self._order = n, order
        self.context = {name: column for name, column in stored.items() if name.startswith("h")}
        self.w = stored["w"]
        self.columns = {name: stored[name] for name in ("count", "continuation_count")}
        self._starts_context = changes(list(self.context.values()), len(self.w))
        self.starts = np.flatnonzero(self._starts_context)

    def run(self, query: str, parameters: dict[str, Any]) -> None:
        """Add the columns of a query that gives one row for each n-gram. It gets the columns that it names."""
        named = {name: column for name in _names(query) if (column := self.column(name)) is not None}
        self.columns |= to_columns(queries.run(query, parameters, ngrams=named))

    def column(self, name: str) -> np.ndarray | None:
        if name in self.columns:
            return self.columns[name]
        if name == "adjusted_count":
            return self.adjusted_count
        if name.startswith(CONTEXT_SUM) and (term := self.column(name.removeprefix(CONTEXT_SUM))) is not None:
            return np.bincount(self._context_number, term).take(self._context_number)
        return None

    @cached_property
    def adjusted_count(self) -> np.ndarray:
        """As in adjusted_freq_of_freq.sql."""
        if self.n == self._order:
            return self.columns["count"]
        continued = np.maximum(self.columns["continuation_count"], 1)
        if self.n == 1:
            return continued
        return np.where(self.context[f"h{self.n - 1}"] == BOS_ID, self.columns["count"], continued)

    @cached_property
    def _context_number(self) -> np.ndarray:
        numbers = np.cumsum(self._starts_context)
        numbers -= 1
        return numbers


@cache
def _names(query: str) -> list[str]:
    return sorted(set(re.findall(r"\w+", re.sub(r"--.*", "", queries.text(query)))))
