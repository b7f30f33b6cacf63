"""A model's formulas and their parameters, chosen from the counts of counts."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct

from ngramdb.arrays import to_arrow, to_columns
from ngramdb.estimating.methods import Method
from ngramdb.estimating.ngrams import only_full
from ngramdb.execution import queries
from ngramdb.sharding.ordering import changes
from ngramdb.storage import parquet
from ngramdb.storage.manifest import CountSet, Parameter, Shard
from ngramdb.storage.transaction import Transaction

# The key of the parameters that belong to no one order.
ALL_ORDERS = 0


class Chosen(Struct):
    """`formulas` name the files of sql/estimating that run before the recipe, with the `values` of each order."""

    formulas: list[str]
    values: dict[int, dict[str, Any]]
    fallbacks: list[str] = []

    def of_order(self, n: int) -> dict[str, Any]:
        return self.values.get(ALL_ORDERS, {}) | self.values.get(n, {})

    def listed(self) -> list[Parameter]:
        """One number a row. The items of a list d are d1, d2 and so on."""
        rows = []
        for n, values in self.values.items():
            for name, value in values.items():
                first = values.get("least_count", 1)
                items = enumerate(value, first) if isinstance(value, list) else [("", value)]
                rows += [Parameter(n or None, f"{name}{i}", float(item)) for i, item in items if item is not None]
        return rows


def choose(tx: Transaction, counts: CountSet, method: Method, order: int, given: dict[str, Any]) -> Chosen:
    if method.parameters is None:
        return Chosen([method.formula], {ALL_ORDERS: given})
    known = given | {"order": order, "vocabulary_size": counts.vocabulary.size}
    freq_of_freq = queries.run(
        "estimating/freq_of_freq",
        {"order": order, "adjusted": method.adjusts_counts, "pooled": method.full_only},
        counts_of_counts=parquet.read(tx.root / counts.counts_of_counts.path),
    )
    tables = {"freq_of_freq": freq_of_freq}
    if method.name == "good-turing":
        tables["simple_good_turing"] = _smooth(freq_of_freq, given["confidence"])
        tasks = [(tx.root, shard, order) for shard in counts.shards]
        known["full_contexts"] = sum(tx.runner.map("counting contexts", _count_full_contexts, tasks))
    return read_chosen([method.formula], queries.run(f"estimating/{method.parameters}", known, **tables))


def read_chosen(formulas: list[str], table: pa.Table) -> Chosen:
    """From the rows of a file in sql/estimating/parameters: `n`, the parameters, and any `fallback`."""
    chosen = Chosen(formulas, {})
    for row in table.to_pylist():
        n, why = row.pop("n"), row.pop("fallback")
        chosen.values[n or ALL_ORDERS] = row
        if why:
            chosen.fallbacks.append(f"order {n}: {why}" if n else why)
    return chosen


def _smooth(freq_of_freq: pa.Table, confidence: float) -> pa.Table:
    table = freq_of_freq.append_column("confidence", to_arrow(np.full(len(freq_of_freq), confidence)))
    return queries.run("estimating/simple_good_turing", freq_of_freq=table)


def _count_full_contexts(root: Path, shard: Shard, order: int) -> int:
    total = 0
    for n, file in shard.counts.items():
        if n == order == 1:
            total += 1
        elif 1 < n <= order:
            contexts = only_full(to_columns(parquet.read(root / file.path, parquet.context_columns(n - 1))), n, order)
            total += int(np.count_nonzero(changes(list(contexts.values()), len(contexts["h1"]))))
    return total
