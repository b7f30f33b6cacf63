"""The terms and weights that methods/tuned_kneser_ney.sql reads. Fitting and estimating both get them here."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

import numpy as np

from ngramdb.estimating.ngrams import Ngrams

FORMULA = "methods/tuned_kneser_ney"
WEIGHTS = ("freed", "singleton", "repeats", "share")
# A statistic's column, and a number added to it, which flattens its logarithm below that number.
# Ids go by falling count, so a word's id is its rank.
STATISTICS = {
    "total": ("context_adjusted_count", 0),
    "types": ("context_types", 0),
    "count": ("context_count", 0),
    "singletons": ("context_singletons", 1),
    "coverage": ("context_lower_root_share", 0),
    "high_coverage": ("context_lower_root_share", 1),
    "newest_rank": ("h1", 1),
    "high_newest_rank": ("h1", 1000),
    "oldest_rank": ("oldest", 1),
}
COLUMNS = sorted({name for name, _ in STATISTICS.values()})
# The names of one order's powers, with a row for each weight.
NAMES = [[f"{weight}_{name}" for name in ("bias", *STATISTICS)] for weight in WEIGHTS]
# A context unlike any held-out one still gets weights that are finite and above 0.
MAX_LOG_WEIGHT = 12
# The features of this many contexts stay in the processor's cache.
BLOCK = 1 << 14


def one_blas_thread() -> AbstractContextManager[object]:
    """The matrices are small, and BLAS's own threads would spin on the cores that the tasks need."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def add_terms(ngrams: Ngrams) -> None:
    a, columns = ngrams.adjusted_count, ngrams.columns
    columns["singletons"] = a == 1
    if ngrams.is_top:
        columns["repeats"] = np.zeros(len(a))
        return
    # Imported counts need not agree with the words listed before them.
    repeats = np.multiply(a, np.maximum(columns["count"], a), dtype=np.float64)
    columns["repeats"] = np.subtract(np.sqrt(repeats, out=repeats), a, out=repeats)
    totals = ngrams.spread(ngrams.of_contexts("context_adjusted_count"))
    columns["root_share"] = np.sqrt(np.divide(a, totals, out=totals), out=totals)


def add_weights(ngrams: Ngrams, parameters: Mapping[str, float]) -> None:
    powers = np.array([[parameters[name] for name in row] for row in NAMES])
    statistics = {name: ngrams.of_contexts(name) for name in COLUMNS}
    found = np.empty((len(WEIGHTS), len(ngrams.starts)))
    for first in range(0, found.shape[1], BLOCK):
        block = slice(first, first + BLOCK)
        found[:, block] = weights(powers, features({name: column[block] for name, column in statistics.items()}))
    for name, weight in zip(WEIGHTS, found, strict=True):
        ngrams.columns[f"{name}_weight"] = ngrams.spread(weight)


def features(statistics: Mapping[str, np.ndarray]) -> np.ndarray:
    """A row of ones, then a row of logarithms for each statistic."""
    rows = np.empty((1 + len(STATISTICS), len(statistics["context_types"])))
    rows[0] = 1
    for row, (name, offset) in zip(rows[1:], STATISTICS.values(), strict=True):
        np.add(statistics[name], offset, out=row)
    np.log(rows[1:], out=rows[1:])
    return rows


def weights(powers: np.ndarray, features: np.ndarray) -> np.ndarray:
    logs = powers @ features
    return np.exp(logs.clip(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT, out=logs), out=logs)
