"""The weights that tuned Kneser-Ney gives a context: ln W = bias + the sum of power * ln(statistic).

Fitting and estimating both work them out here.
"""

from collections.abc import Callable, Mapping

import numpy as np

FORMULA = "methods/tuned_kneser_ney"
WEIGHTS = ("freed", "singleton", "repeats", "share")
# A statistic's column, and what is added to keep it above 0. Ids go by falling count, so a word's id is its rank.
STATISTICS = {
    "total": ("context_adjusted_count", 0),
    "types": ("context_types", 0),
    "count": ("context_count", 0),
    "singletons": ("context_singletons", 1),
    "coverage": ("context_lower_root_share", 0),
    "newest_rank": ("h1", 1),
    "oldest_rank": ("oldest", 1),
}
# The names of one order's parameters, with a row for each weight.
NAMES = [[f"{weight}_{name}" for name in ("bias", *STATISTICS)] for weight in WEIGHTS]
# A context unlike any held-out one still gets weights that are finite and above 0.
MAX_LOG_WEIGHT = 12


def features(column: Callable[[str], np.ndarray], contexts: int) -> np.ndarray:
    """A row of ones, then a row of logarithms for each statistic."""
    rows = np.empty((1 + len(STATISTICS), contexts))
    rows[0] = 1
    for row, (name, offset) in zip(rows[1:], STATISTICS.values(), strict=True):
        np.log(column(name) + offset if offset else column(name), out=row)
    return rows


def powers_of(parameters: Mapping[str, float]) -> np.ndarray:
    return np.array([[parameters[name] for name in row] for row in NAMES])


def weights(powers: np.ndarray, features: np.ndarray) -> np.ndarray:
    logs = powers @ features
    return np.exp(logs.clip(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT, out=logs), out=logs)
