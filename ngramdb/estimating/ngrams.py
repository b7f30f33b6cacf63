"""One order of one shard, as the columns that the formulas in sql/estimating read."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

import numpy as np

from ngramdb.arrays import Columns, to_columns
from ngramdb.execution import queries
from ngramdb.markers import BOS_ID
from ngramdb.sharding.ordering import changes

CONTEXT_SUM, LOWER = "context_", "lower_"


class Ngrams:
    """A formula can read the stored columns, those of the formulas before it, `adjusted_count`, and:

    `context_types`, the number of rows with the row's context.
    `context_X`, the sum of X over them. The rows are sorted by context, so it is a sum over a run.
    `lower_X`, the X of the n-gram without its oldest word.
    """

    def __init__(self, columns: Columns, n: int, order: int) -> None:
        self.n, self._order = n, order
        self.columns = columns
        self.context = {f"h{i}": columns[f"h{i}"] for i in range(1, n)}
        self.w = columns["w"]
        self._starts_context = changes(list(self.context.values()), len(self.w))
        self.starts = np.flatnonzero(self._starts_context)

    def run(self, query: str, parameters: dict[str, Any]) -> None:
        """Add the columns of a query that gives one row for each n-gram. It gets the columns that it names."""
        named = {name: column for name in _names(query) if (column := self.column(name)) is not None}
        self.columns |= to_columns(queries.run(f"estimating/{query}", parameters, ngrams=named))

    def column(self, name: str) -> np.ndarray | None:
        if name in self.columns:
            return self.columns[name]
        if name == "adjusted_count":
            return self.adjusted_count
        sums = self.context_sum(name.removeprefix(CONTEXT_SUM)) if name.startswith(CONTEXT_SUM) else None
        return None if sums is None else sums.take(self.context_number)

    def context_sum(self, name: str) -> np.ndarray | None:
        """One value for each context."""
        if name == "types":
            return np.diff(self.starts, append=len(self.w))
        term = self.column(name)
        return None if term is None else np.bincount(self.context_number, term)

    @cached_property
    def adjusted_count(self) -> np.ndarray:
        """As in freq_of_freq.sql."""
        if self.n == self._order:
            return self.columns["count"]
        continued = np.maximum(self.columns["continuation_count"], 1)
        if self.n == 1:
            return continued
        return np.where(self.context[f"h{self.n - 1}"] == BOS_ID, self.columns["count"], continued)

    @cached_property
    def context_number(self) -> np.ndarray:
        numbers = np.cumsum(self._starts_context)
        numbers -= 1
        return numbers


def only_full(columns: Columns, n: int, order: int) -> Columns:
    """The rows whose context is as long as it can be: those of the top order, and those that start a sentence."""
    if n == order:
        return columns
    rows = np.flatnonzero(columns[f"h{n - 1}"] == BOS_ID) if n > 1 else np.empty(0, np.int64)
    return {name: column.take(rows) for name, column in columns.items()}


def names_read(formulas: Iterable[str]) -> set[str]:
    """The words in some queries. Among them is every column that they read, or read the context's sum of."""
    return {name.removeprefix(CONTEXT_SUM) for query in formulas for name in _names(query)}


@cache
def _names(query: str) -> list[str]:
    return sorted(set(re.findall(r"(?<![$\w])\w+", re.sub(r"--.*", "", queries.text(f"estimating/{query}")))))
