"""Queries that read exact lists of files, and put the words back in place of their ids."""

import glob
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ngramdb.execution.queries import literal
from ngramdb.storage.manifest import File
from ngramdb.storage.parquet import context_columns

# Stands for a context word that an order does not have. Unlike NULL, it joins.
NO_WORD = "-1"
# DuckDB nests a chain of unions, and limits the depth.
LONGEST_UNION = 64
# DuckDB guesses that each filter keeps a fifth of the rows, and soon hashes the n-grams instead of their vocabulary.
NGRAM_WEIGHT = 125


@dataclass(frozen=True)
class Scanner:
    """`root` gives the SQL for the folder, as a glob that ends in a slash, that holds the given file."""

    root: Callable[[File], str]

    @classmethod
    def at(cls, root: Path) -> Self:
        folder = literal(glob.escape(str(root)) + "/")
        return cls(lambda _: folder)

    def scan(self, files: Sequence[File], *, union_by_name: bool = False, weight: int = 1) -> str:
        # One string, because parsing a list of thousands takes longer than most queries.
        paths = literal("\n".join([file.path for file in files]))
        return (
            f"read_parquet(flatten([[r || p for p in string_split({paths}, chr(10))] "
            f"for r in [{self.root(files[-1])}]]), hive_partitioning = false, "
            f"explicit_cardinality = {weight * max(1, sum([file.rows for file in files]))}"
            f"{', union_by_name = true' * union_by_name})"
        )

    def orders(self, files: Mapping[int, Sequence[File]]) -> dict[int, str]:
        """A scan for each order that has rows."""
        filled = {n: [file for file in each if file.rows] for n, each in files.items()}
        return {n: self.scan(each, weight=NGRAM_WEIGHT) for n, each in filled.items() if each}


def union(selects: Sequence[str]) -> str:
    if len(selects) > LONGEST_UNION:
        return union([f"({union(selects[i : i + LONGEST_UNION])})" for i in range(0, len(selects), LONGEST_UNION)])
    return " union all ".join(selects)


def nothing(*, integer: str = "", bigint: str = "", double: str = "", varchar: str = "") -> str:
    """An empty table with the columns that are named for each type."""
    types = {"integer": integer, "bigint": bigint, "double": double, "varchar": varchar}
    columns = ", ".join(f"null::{kind} as {name}" for kind, names in types.items() for name in names.split())
    return f"(select {columns} where false)"


def padded(prefix: str, values: Sequence[str], width: int, filler: str) -> str:
    """The columns PREFIX1 .. PREFIXwidth, each followed by a comma."""
    return "".join(f"{values[i] if i < len(values) else filler} as {prefix}{i + 1}, " for i in range(width))


def reading_order(context_length: int, width: int, *last: str) -> str:
    """i1 .. iN: the ids of the words, first word first."""
    return padded("i", [*reversed(context_columns(context_length)), *last], width, "null::integer")


def spelled(rows: str, vocabulary: str, longest: int, width: int) -> str:
    """The rows with w1 .. wN for their i1 .. iN. All orders share the joins, so a filter on a word finds its id."""
    words = padded("w", [f"v{i}.word" for i in range(1, longest + 1)], width, "null::varchar")
    joins = " ".join(f"left join words as v{i} on i{i} = v{i}.word_id" for i in range(1, longest + 1))
    return f"(with words as not materialized (from {vocabulary}) select {words}ids.* from ({rows}) as ids {joins})"


def context_key(length: int) -> str:
    """A context as look-ups join on it. Parquet's statistics cover the two newest words."""
    columns = context_columns(length)
    return f"{length + 1} as n, {padded('h', columns, 2, NO_WORD)}[{', '.join(columns[2:])}]::integer[] as older"


def wide_key(context: Sequence[str], order: int) -> str:
    """A context as whole tables join on it: n, then a column for each word, each followed by a comma."""
    return f"{len(context) + 1} as n, {padded('h', context, max(1, order - 1), NO_WORD)}"
