"""The powers of tuned Kneser-Ney that make held-out text likeliest, by Newton steps within a trust region."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ngramdb.arrays import Columns
from ngramdb.estimating import tuning
from ngramdb.estimating.fitting.gathering import Statistics, Wanted
from ngramdb.estimating.ngrams import Ngrams
from ngramdb.estimating.parameters import Chosen
from ngramdb.estimating.tuning import FORMULA, NAMES


def _add_columns(ngrams: Ngrams) -> None:
    tuning.add_terms(ngrams)
    ngrams.columns["doubletons"] = ngrams.adjusted_count == 2


PARTS = ["adjusted_count", "singletons", "doubletons", "repeats", "lower_root_share"]
WANTED = Wanted(PARTS, sorted({*(f"context_{name}" for name in PARTS), *tuning.COLUMNS}), _add_columns)
# The fit starts from these weights, which are close to the plain method's, and a penalty holds it near them.
START, PENALTY = (1, 1, 0.2, 0.5), 1.5
MAX_STEPS = 14
# The curvature only steers the search, so a sample, in tokens times orders, gives it well enough.
CURVATURE_CELLS = 40_000


def fit(statistics: Statistics, start: Chosen, given: dict[str, Any]) -> Chosen:
    orders = {n: _Order.of(statistics.by_order.pop(n), start.values[n]) for n in list(statistics.by_order)}
    first = np.zeros(np.shape(NAMES))
    first[:, 0] = np.log(START)
    objective = Objective(list(orders.values()), statistics.tokens, statistics.vocabulary_size, first)
    options = {"maxiter": MAX_STEPS, "initial_trust_radius": 2.0}
    found = minimize(
        objective.loss, objective.start, jac=True, hess=objective.curvature, method="trust-exact", options=options
    )
    fitted = dict(zip(orders, found.x.reshape(-1, *first.shape), strict=True))
    values = {}
    for n, discounts in start.values.items():
        powers = fitted.get(n, first).copy()
        if n in orders:
            powers[:, 0] -= powers @ orders[n].means
        values[n] = discounts | dict(zip(np.ravel(NAMES).tolist(), powers.ravel().tolist(), strict=True))
    return Chosen([FORMULA], values, start.fallbacks)


@dataclass(frozen=True)
class _Order:
    """The tokens whose context was seen. `own` and `sums` have a row for each weight, and a last one with no weight.

    Row 0 is what the context frees. In the others `own` is what the token's n-gram keeps, and `sums` the context.
    """

    token: np.ndarray
    features: np.ndarray
    means: np.ndarray
    own: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, columns: Columns, d: dict[str, float]) -> "_Order":
        def parts(prefix: str, types: np.ndarray) -> list[np.ndarray]:
            total, ones, twos, repeats, share = (columns[prefix + name] for name in PARTS)
            freed_by_others = d["d2"] * twos + d["d3"] * (types - ones - twos)
            kept_by_others = np.maximum(total - ones - freed_by_others, 0)
            return [d["d1"] * ones + freed_by_others, (1 - d["d1"]) * ones, repeats, share, kept_by_others]

        sums = np.array(parts("context_", columns["context_types"]))
        own = np.array([sums[0], *parts("", np.sign(columns["adjusted_count"]))[1:]])
        features = tuning.features(columns)
        means = np.append(0, features[1:].mean(axis=1))
        return cls(columns["token"], features - means[:, None], means, own, sums)


class Objective:
    """The negative log likelihood of methods/tuned_kneser_ney.sql under recipes/interpolate.sql, plus the penalty."""

    def __init__(self, orders: list[_Order], tokens: int, vocabulary_size: int, first: np.ndarray) -> None:
        self._orders, self._tokens, self._uniform = orders, tokens, 1 / vocabulary_size
        self._shape = len(orders), *first.shape
        self.start = np.broadcast_to(first, self._shape).flatten()
        self._stride = -(-tokens * len(orders) // CURVATURE_CELLS)
        self._sampled = [np.flatnonzero(order.token % self._stride == 0) for order in orders]
        self._last: tuple[bytes, float, list[np.ndarray]] | None = None

    def loss(self, powers: np.ndarray) -> tuple[float, np.ndarray]:
        likelihood, slopes = self._evaluate(powers)
        gradient = np.ravel([slope @ order.features.T for slope, order in zip(slopes, self._orders, strict=True)])
        moved = powers - self.start
        return PENALTY * moved @ moved / 2 - likelihood, PENALTY * moved - gradient

    def curvature(self, powers: np.ndarray) -> np.ndarray:
        """The sum of the tokens' gradients times themselves, which stands in for the second derivatives."""
        gradients = np.zeros((*self._shape, -(-self._tokens // self._stride)))
        for block, order, slope, rows in zip(
            gradients, self._orders, self._evaluate(powers)[1], self._sampled, strict=True
        ):
            block[..., order.token[rows] // self._stride] = slope[:, None, rows] * order.features[:, rows]
        gradients = gradients.reshape(len(powers), -1)
        return self._stride * (gradients @ gradients.T) + PENALTY * np.eye(len(powers))

    def _evaluate(self, powers: np.ndarray) -> tuple[float, list[np.ndarray]]:
        """The log likelihood and, by order, the derivative of each token's by the logarithm of each weight."""
        if self._last and self._last[0] == powers.tobytes():
            return self._last[1:]
        prob, slopes, passed_down = np.full(self._tokens, self._uniform), [], []
        for order, own_powers in zip(self._orders, powers.reshape(self._shape), strict=True):
            weights = tuning.weights(own_powers, order.features)
            own, sums = weights * order.own[:-1], np.multiply(weights, order.sums[:-1], out=weights)
            own[0] *= prob.take(order.token)
            total = sums.sum(axis=0) + order.sums[-1]
            prob[order.token] = mixed = (own.sum(axis=0) + order.own[-1]) / total
            passed_down.append((total, sums[0].copy()))
            sums *= mixed
            slopes.append(np.subtract(own, sums, out=own))
        reach = 1 / prob
        for order, slope, (total, freed) in zip(self._orders[::-1], slopes[::-1], passed_down[::-1], strict=True):
            here = reach.take(order.token) / total
            slope *= here
            reach[order.token] = here * freed
        self._last = powers.tobytes(), float(np.log(prob).sum()), slopes
        return self._last[1:]
