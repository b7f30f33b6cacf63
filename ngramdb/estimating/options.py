"""The parameters that a user can give a method: reading them from text or Python values, and checking them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

MAX_KATZ_THRESHOLD = 100


@dataclass(frozen=True)
class Option:
    """`parse` takes the numbers given and the model's order, if that is known. It gives None if they are wrong."""

    name: str
    expected: str
    parse: Callable[[list[float], int | None], Any]
    default: Any = None
    aliases: tuple[str, ...] = ()

    def read(self, value: Any, order: int | None) -> Any:
        if isinstance(value, str):
            value = [{"true": 1, "false": 0}.get(item.strip().lower(), item) for item in value.split(",")]
        try:
            numbers = [float(item) for item in (value if isinstance(value, Iterable) else [value])]
        except (TypeError, ValueError, OverflowError):
            return None
        return self.parse(numbers, order) if numbers and all(map(math.isfinite, numbers)) else None


def _one(is_valid: Callable[[float], bool], kind: type = float) -> Callable[[list[float], int | None], Any]:
    return lambda numbers, order: kind(numbers[0]) if len(numbers) == 1 and is_valid(numbers[0]) else None


def _by_order(is_valid: Callable[[float], bool]) -> Callable[[list[float], int | None], Any]:
    def parse(numbers: list[float], order: int | None) -> list[float] | None:
        numbers = numbers * order if order and len(numbers) == 1 else numbers
        return numbers if order in (None, len(numbers)) and all(map(is_valid, numbers)) else None

    return parse


def _flat_weights(numbers: list[float], order: int | None) -> list[float] | None:
    fits = order in (None, len(numbers)) or (order == len(numbers) - 1 and numbers[0] >= 1e-12)
    return numbers if fits and min(numbers) >= 0 and abs(sum(numbers) - 1) < 1e-3 else None


def _three_discounts(numbers: list[float], order: int | None) -> list[float] | None:
    return numbers if len(numbers) == 3 and all(0 < d <= j for j, d in enumerate(numbers, 1)) else None


ADDED = Option("k", "a number above 0, from 1e-100 to 1e100", _one(lambda k: 1e-100 <= k <= 1e100), 0.1, ("alpha",))
ALPHA = Option("alpha", "a number above 0 and at most 1", _one(lambda alpha: 0 < alpha <= 1), 0.4)
BUCKETS = Option("buckets", "true or false", _one(lambda flag: flag in (0, 1), bool))
CONFIDENCE = Option("confidence", "a number of 0 or more", _one(lambda deviations: deviations >= 0), 1.96, ("conf",))
DISCOUNT = Option(
    "discount",
    "a number above 0 and at most 1, or one for each order",
    _by_order(lambda discount: 0 < discount <= 1),
    aliases=("d", "discounts"),
)
DISCOUNTS = Option("discounts", "three numbers above 0 and at most 1, 2 and 3", _three_discounts, aliases=("discount",))
MU = Option("mu", "a number from 0 to below 1, or one for each order", _by_order(lambda mu: 0 <= mu < 1))
THRESHOLD = Option(
    "k",
    f"a whole number from 1 to {MAX_KATZ_THRESHOLD}",
    _one(lambda k: k.is_integer() and 1 <= k <= MAX_KATZ_THRESHOLD, int),
    5,
    ("threshold",),
)
WEIGHTS = Option(
    "weights",
    "weights that sum to 1: one above 0 for the uniform distribution, then one for each order, lowest first",
    _flat_weights,
    aliases=("lambdas",),
)
