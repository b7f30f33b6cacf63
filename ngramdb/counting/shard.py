"""Counting one shard. Besides its own orders, a shard adds to the counts of the head above it."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa

from ngramdb.arrays import Columns, to_arrow, to_columns
from ngramdb.counting.numbering import Ngrams, Windows
from ngramdb.execution import queries
from ngramdb.markers import BOS_ID
from ngramdb.sharding.shuffle import LoadRows
from ngramdb.storage import parquet
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File, Shard


class Counted(msgspec.Struct):
    """A finished shard. `missing` is an n-gram, as ids, that imported counts imply but do not give."""

    shard: Shard
    for_head: File | None = None
    counts_of_counts: File | None = None
    missing: list[int] | None = None


@dataclass(frozen=True)
class ShardCounter:
    job: Job
    order: int
    grouped: bool
    imported: bool


def count_range(counter: ShardCounter, number: int, shard: Shard, load: LoadRows) -> Counted:
    """Count all orders of a shard's windows, highest first."""
    output = _Output(counter, number, shard)
    depth = len(shard.prefix)
    windows = Windows(load(), counter.order, depth)
    longer: Columns = {}
    longer_windows = np.empty(0, np.int64)
    for n in range(counter.order, max(depth, 1) - 1, -1):
        own = windows.of_length(n)
        ngrams = windows.ngrams(n, np.concatenate([longer_windows, own]))
        if not len(ngrams.window):
            continue
        if len(longer_windows):
            suffix = {"suffix_row": ngrams.row_of_each_source()[: len(longer_windows)]} if n > depth else {}
            output.add_order(n + 1, longer | suffix)
        key = windows.key(n, ngrams.window)
        if counter.imported:
            sources = [np.zeros(len(longer_windows), np.int64), windows.columns["count"].take(own)]
            counts = _count("imported_counts", ngrams, sources)
        elif longer:
            sources = [longer["count"], np.ones(len(own), np.int64)]
            counts = _count("ngram_counts", ngrams, sources, starts_sentence=_starts_sentence(key, n))
        else:
            counts = _count("top_counts", ngrams) | {"continuation_count": np.zeros(len(ngrams.window), np.int64)}
        longer, longer_windows = key | counts, ngrams.window
    if len(longer_windows) and depth:
        output.add_for_head(longer["w"], longer["count"], longer["continuation_count"])
    elif len(longer_windows):
        output.add_order(1, longer)
    return output.finish()


def _count(query: str, ngrams: Ngrams, values: Sequence[np.ndarray] = (), **columns: np.ndarray) -> Columns:
    """Run a query on each n-gram's list of sources, or of their `values`."""
    sources = np.concatenate(values).take(ngrams.sources) if values else ngrams.sources
    lists = pa.LargeListArray.from_arrays(to_arrow(ngrams.starts), to_arrow(sources))
    return to_columns(queries.run(f"counting/{query}", ngrams={"sources": lists, **columns}))


def count_head(counter: ShardCounter, number: int, shard: Shard, below: Sequence[File]) -> Counted:
    """Sum what the shards below a head have found of its one context."""
    output = _Output(counter, number, shard)
    counts = to_columns(queries.run("counting/head_counts", partial_counts=parquet.scan(counter.job.root, below)))
    rows = len(counts["w"])
    key = {f"h{i}": np.full(rows, word, np.int32) for i, word in enumerate(shard.prefix) if i or counter.grouped}
    output.add_order(len(shard.prefix), key | counts)
    if len(shard.prefix) > 1:
        # An imported suffix has a count of its own.
        added = np.zeros(rows, np.int64) if counter.imported else counts["count"]
        output.add_for_head(counts["w"], added, np.ones(rows, np.int64))
    return output.finish()


class _Output:
    """Writes a shard's files as its orders are finished."""

    def __init__(self, counter: ShardCounter, number: int, shard: Shard) -> None:
        self._counter, self._number = counter, number
        self._result = Counted(msgspec.structs.replace(shard, counts={}))
        self._counts_of_counts: list[pa.Table] = []

    def add_order(self, n: int, columns: Columns) -> None:
        self._result.shard.counts[n] = self._counter.job.write_numbers(f"{n}-{self._number}.parquet", columns)
        if self._counter.imported and not columns["count"].all():
            row = columns["count"].argmin()
            self._result.missing = [int(columns[name][row]) for name in [*parquet.context_columns(n - 1)[::-1], "w"]]
        ngrams = {name: columns[name] for name in ("count", "continuation_count")}
        ngrams["starts_sentence"] = _starts_sentence(columns, n)
        self._counts_of_counts.append(queries.run("counting/shard_counts_of_counts", {"n": n}, ngrams=ngrams))

    def add_for_head(self, w: np.ndarray, count: np.ndarray, continuation_count: np.ndarray) -> None:
        columns = {"w": w, "count": count, "continuation_count": continuation_count}
        self._result.for_head = self._counter.job.write_work(f"for-head-{self._number}.parquet", columns)

    def finish(self) -> Counted:
        if self._counts_of_counts:
            table = pa.concat_tables(self._counts_of_counts)
            columns = dict(zip(table.column_names, table.columns, strict=True))
            self._result.counts_of_counts = self._counter.job.write_work(f"counts-{self._number}.parquet", columns)
        return self._result


def _starts_sentence(key: Columns, n: int) -> np.ndarray:
    return key[f"h{n - 1}"] == BOS_ID if n > 1 else np.zeros(len(key["w"]), bool)
