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
        self.n, self.is_top = n, n == order
        self.columns = columns
        self.context = {f"h{i}": columns[f"h{i}"] for i in range(1, n)}
        self.w = columns["w"]
        self._starts_context = changes(list(self.context.values()), len(self.w))
        self.starts = np.flatnonzero(self._starts_context)
        self._sums: Columns = {}

    def run(self, query: str, parameters: dict[str, Any]) -> None:
        """Add the columns of a query that gives one row for each n-gram. It gets the columns that it names."""
        named = {name: column for name in _names(query) if (column := self.column(name)) is not None}
        added = to_columns(queries.run(f"estimating/{query}", parameters, ngrams=named))
        self.columns |= added
        self._sums = {name: sums for name, sums in self._sums.items() if _term(name) not in added}

    def column(self, name: str) -> np.ndarray | None:
        if name in self.columns:
            return self.columns[name]
        if name == "adjusted_count":
            return self.adjusted_count
        if name == "context_types" or (name.startswith(CONTEXT_SUM) and self.column(_term(name)) is not None):
            return self.spread(self.of_contexts(name))
        return None

    def of_contexts(self, name: str) -> np.ndarray:
        """One value for each context: a sum, or a word such as `h1` or `oldest`. The empty context's words are 0."""
        if name == "context_types":
            return np.diff(self.starts, append=len(self.w))
        if not name.startswith(CONTEXT_SUM):
            name = f"h{self.n - 1}" if name == "oldest" else name
            return self.context[name].take(self.starts) if self.context else np.zeros(1)
        if name not in self._sums:
            self._sums[name] = np.bincount(self._context_number, self.column(_term(name)))
        return self._sums[name]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From one value for each context to one for each row."""
        return values.take(self._context_number, mode="clip")

    @cached_property
    def adjusted_count(self) -> np.ndarray:
        """As in freq_of_freq.sql."""
        if self.is_top:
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


def only_full(columns: Columns, n: int, order: int) -> Columns:
    """The rows whose context is as long as it can be: those of the top order, and those that start a sentence."""
    if n == order:
        return columns
    rows = np.flatnonzero(columns[f"h{n - 1}"] == BOS_ID) if n > 1 else np.empty(0, np.int64)
    return {name: column.take(rows) for name, column in columns.items()}


def names_read(formulas: Iterable[str]) -> set[str]:
    """The words in some queries. Among them is every column that they read, or read the context's sum of."""
    return {_term(name) for query in formulas for name in _names(query)}


def _term(name: str) -> str:
    return name.removeprefix(CONTEXT_SUM)


@cache
def _names(query: str) -> list[str]:
    return sorted(set(re.findall(r"(?<![$\w])\w+", re.sub(r"--.*", "", queries.text(f"estimating/{query}")))))
