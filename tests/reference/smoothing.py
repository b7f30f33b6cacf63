"""From counts of counts, as a dict from r to N_r, to discounts."""

import math
import statistics
from collections import Counter
from fractions import Fraction


def absolute_discount(n_r):
    return n_r[1] / (n_r[1] + 2 * n_r[2]) if n_r.get(1) and n_r.get(2) else 0.5


def kneser_ney_discounts(n_r):
    t = Counter(n_r)
    if t[1] and t[2] and t[3]:
        y = Fraction(t[1], t[1] + 2 * t[2])
        discounts = [j - (j + 1) * y * t[j + 1] / t[j] for j in (1, 2, 3)]
        if min(discounts) > 0:
            return [float(discount) for discount in discounts]
    return [0.5, 1.0, 1.5]


def katz_discounts(n_r, k):
    """d_1 .. d_k for the largest valid threshold up to k, or None."""
    for top in range(k, 0, -1):
        if all(n_r.get(r) for r in range(1, top + 2)):
            cut = Fraction((top + 1) * n_r[top + 1], n_r[1])
            ratios = [Fraction((r + 1) * n_r[r + 1], r * n_r[r]) for r in range(1, top + 1)]
            if all(cut < ratio < 1 for ratio in ratios):
                return [float((ratio - cut) / (1 - cut)) for ratio in ratios]
    return None


def simple_good_turing(n_r, confidence=1.96, has_unseen=True):
    """A dict from r to r*, and the unseen mass."""
    seen = sorted(n_r)
    total = sum(r * n_r[r] for r in seen)
    estimates = {r: r for r in seen}
    if len(seen) > 1:
        before, after = [0, *seen[:-1]], [*seen[1:], 2 * seen[-1] - seen[-2]]
        z = [2 * n_r[r] / (t - q) for q, r, t in zip(before, seen, after, strict=True)]
        slope = statistics.linear_regression([math.log(r) for r in seen], [math.log(each) for each in z]).slope
        switched = False
        for r in seen if slope < -1 and not math.isclose(slope, -1) else ():
            smooth, rho = r * (1 + 1 / r) ** (slope + 1), n_r.get(r + 1, 0) / n_r[r]
            raw, deviation = (r + 1) * rho, (r + 1) * math.sqrt(rho * (1 + rho) / n_r[r])
            switched = switched or rho == 0 or abs(raw - smooth) <= confidence * deviation
            estimates[r] = smooth if switched else raw
    unseen = min(max(n_r.get(1, 0), 0.5), total - 0.5) / total if has_unseen else 0
    scale = total * (1 - unseen) / sum(n_r[r] * estimates[r] for r in seen)
    return {r: scale * estimates[r] for r in seen}, unseen
