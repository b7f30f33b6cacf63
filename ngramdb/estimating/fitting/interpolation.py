"""Interpolation's weights by expectation-maximization: one for each order, then one for each bucket of contexts."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ngramdb.estimating.fitting.gathering import Statistics, Wanted
from ngramdb.estimating.parameters import Chosen, read_chosen
from ngramdb.execution import queries

WANTED = Wanted(["count"], ["context_count"])
MARGIN, LEAST_GAIN, MAX_ROUNDS = 1e-6, 1e-7, 200
# A table by order of arrays: the weights of its buckets, or the bucket of each of its tokens.
ByOrder = dict[int, np.ndarray]


def fit(statistics: Statistics, start: Chosen, given: dict[str, Any]) -> Chosen:
    orders = statistics.by_order
    one_bucket = {n: np.zeros(len(each["token"]), np.int64) for n, each in orders.items()}
    weights = _converge(statistics, one_bucket, {n: np.array([start.values[n]["mu"]]) for n in orders})
    mus = {n: float(weights[n][0]) if n in weights else row["mu"] for n, row in start.values.items()}
    if given["buckets"] is False:
        known = {"order": statistics.order, "mu": list(mus.values()), "weights": None}
        return read_chosen(start.formulas, queries.run("estimating/parameters/interpolation", known))
    buckets = {n: np.log2(each["context_count"]).astype(np.int64) for n, each in orders.items()} | {1: one_bucket[1]}
    weights = _converge(statistics, buckets, {n: np.repeat(mu, buckets[n].max() + 1) for n, mu in weights.items()})
    values = {
        n: {"mu": mu, "mu_bucket": weights[n].tolist() if n > 1 and n in weights else []} for n, mu in mus.items()
    }
    values[1]["mu"] = float(weights[1][0])
    return Chosen(["methods/interpolation_by_bucket"], values)


def _converge(statistics: Statistics, buckets: ByOrder, weights: ByOrder) -> ByOrder:
    before = -np.inf
    for likelihood, improved in islice(rounds(statistics, buckets, weights), MAX_ROUNDS):
        if likelihood - before < LEAST_GAIN:
            break
        before, weights = likelihood, improved
    return weights


def rounds(statistics: Statistics, buckets: ByOrder, weights: ByOrder) -> Iterator[tuple[float, ByOrder]]:
    """For each round, the mean log10 probability of a token before it, and the weights after it."""
    orders = statistics.by_order
    frequencies = {n: each["count"] / each["context_count"] for n, each in orders.items()}
    while True:
        prob, passes = np.full(statistics.tokens, 1 / statistics.vocabulary_size), []
        for n, each in orders.items():
            mu = weights[n].take(buckets[n])
            own, rest = mu * frequencies[n], 1 - mu
            prob[each["token"]] = mixed = own + rest * prob.take(each["token"])
            passes.append((n, each["token"], own, rest, mixed))
        # The weight with which an order's probability enters the token's, over that probability.
        reach, weights = 1 / prob, dict(weights)
        for n, token, own, rest, mixed in reversed(passes):
            here = reach.take(token)
            used, reached = (np.bincount(buckets[n], here * each, len(weights[n])) for each in (own, mixed))
            weights[n] = np.divide(used, reached, out=weights[n].copy(), where=reached > 0).clip(MARGIN, 1 - MARGIN)
            reach[token] = here * rest
        yield float(np.log10(prob).mean()), weights
