"""The k that makes held-out text likeliest under add-k: a scan of its logarithm, then a search around the best."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from ngramdb.estimating.fitting.gathering import Statistics, Wanted
from ngramdb.estimating.parameters import ALL_ORDERS, Chosen

WANTED = Wanted(["count"], ["context_count"])
LOG10_GRID = np.arange(-8, 2.125, 0.25)


def fit(statistics: Statistics, start: Chosen, given: dict[str, Any]) -> Chosen:
    """A token whose context was never seen has 1/V whatever k is, so it plays no part."""
    orders = statistics.by_order.values()
    if not orders:
        return Chosen(start.formulas, start.values, [f"no held-out context was seen, so k is {given['k']}"])
    count, total = (np.concatenate([each[name] for each in orders]) for name in ("count", "context_count"))

    def loss(log10_k: float) -> float:
        k = 10.0**log10_k
        return -np.log((count + k) / (total + k * statistics.vocabulary_size)).sum()

    best = int(np.argmin([loss(each) for each in LOG10_GRID]))
    if best in (0, len(LOG10_GRID) - 1):
        k = float(10 ** LOG10_GRID[best])
        return Chosen(start.formulas, {ALL_ORDERS: {"k": k}}, [f"the best k is at an end of the range, so it is {k:g}"])
    found = minimize_scalar(loss, bounds=LOG10_GRID[[best - 1, best + 1]], method="bounded", options={"xatol": 1e-6})
    return Chosen(start.formulas, {ALL_ORDERS: {"k": float(10**found.x)}})
