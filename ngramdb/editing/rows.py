"""Rows of one of a model's tables, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ngramdb.arrays import Columns
from ngramdb.sharding.ordering import changes
from ngramdb.storage.parquet import context_columns


@dataclass(frozen=True)
class Rows:
    """`contexts[0]` is the column h1, and so on. A table keyed by context alone has no `words`."""

    contexts: np.ndarray
    words: np.ndarray | None
    values: np.ndarray

    @classmethod
    def of(cls, columns: Columns, value: str) -> Self:
        names = context_columns(len(columns) - 1 - ("w" in columns))
        contexts = np.array([columns[name] for name in names], np.int32).reshape(len(names), len(columns[value]))
        return cls(contexts, columns.get("w"), columns[value])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        words = [part.words for part in parts if part.words is not None]
        return cls(
            np.concatenate([part.contexts for part in parts], axis=1),
            np.concatenate(words) if words else None,
            np.concatenate([part.values for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: slice | np.ndarray) -> Self:
        return type(self)(
            self.contexts[:, which], None if self.words is None else self.words[which], self.values[which]
        )

    @property
    def key(self) -> list[np.ndarray]:
        return [*self.contexts] if self.words is None else [*self.contexts, self.words]

    def columns(self, value: str) -> Columns:
        names = [*context_columns(len(self.contexts)), "w"]
        return {**dict(zip(names, self.key, strict=False)), value: self.values}

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each context's rows begin, if the rows are sorted."""
        return np.flatnonzero(changes([*self.contexts], len(self)))

    def for_each_row(self, by_context: np.ndarray) -> np.ndarray:
        """Repeat a value of each context for each of its rows."""
        return np.repeat(by_context, np.diff(self.starts, append=len(self)))

    def ngrams(self) -> np.ndarray:
        """The ids of each row in the order of the text."""
        key = self.key
        return np.stack([*key[: len(self.contexts)][::-1], *key[len(self.contexts) :]], axis=1)
