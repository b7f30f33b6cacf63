"""Each method as the textbook recursion on counts, with no tables of probabilities or backoff weights."""

from collections import Counter
from functools import cache

from tests.reference import smoothing
from tests.reference.counts import EOS, UNK, Counts
from tests.reference.scoring import Scorer


def estimate(method, sentences, order, vocabulary=None, prune=None, **parameters):
    """`sentences` are strings or lists of words. `prune` has the count thresholds, of which the last repeats."""
    return Model(Counts(sentences, order, vocabulary), method, prune or [0], parameters)


class Model(Scorer):
    def __init__(self, counts, method, prune, parameters):
        self.counts, self.order, self.prune = counts, counts.order, prune
        self.words = {w for w in counts.words if w in (UNK, EOS) or not prune[0] or counts.ngrams[w,] > prune[0]}
        self.conditional = cache(METHODS[method](self, **parameters))

    def lower(self, word, context):
        return self.conditional(word, context[1:]) if context else 1 / len(self.words)

    def survivors(self, context):
        seen = self.counts.after.get(context, {})
        if not context:
            return self.words & seen.keys()
        return {word for word, count in seen.items() if count > self.prune[min(len(context), len(self.prune) - 1)]}


def _interpolated(model, table, share):
    """`share(count, seen, n)` is the probability that an n-gram has of its own. The rest goes to the order below."""

    @cache
    def own(context):
        seen = table.get(context, {})
        return {word: share(seen[word], seen, len(context) + 1) for word in model.survivors(context)}

    def prob(word, context):
        rest = 1 - sum(own(context).values())
        return own(context).get(word, 0) + (rest if rest > 1e-14 else 0) * model.lower(word, context)

    return prob


def _backed_off(model, seen_prob, lower):
    """Surviving n-grams have `seen_prob`. The other words share the rest in proportion to `lower`."""

    @cache
    def weight(context):
        kept = model.survivors(context)
        return (1 - sum(seen_prob(w, context) for w in kept)) / sum(lower(w, context) for w in model.words - kept)

    return lambda w, h: seen_prob(w, h) if w in model.survivors(h) else weight(h) * lower(w, h)


def _pseudo_counts(model, seen_weight, unseen_weight):
    after, size = model.counts.after, len(model.words)

    def seen_prob(word, context):
        weights = [seen_weight(after[context][w]) if w in after[context] else unseen_weight for w in model.words]
        return seen_weight(after[context][word]) / sum(weights)

    full = _backed_off(model, seen_prob, lambda word, context: 1 / size)
    return lambda word, context: full(word, context) if model.counts.is_full(context) else 1 / size


def _by_order(model, value):
    return list(value) if isinstance(value, list | tuple) else [value] * model.order


def mle(model):
    return _interpolated(model, model.counts.after, lambda count, seen, n: count / sum(seen.values()))


def add_k(model, k=0.1):
    return _pseudo_counts(model, lambda count: count + k, k)


def interpolation(model, mu=0.5, weights=None):
    after, mu = model.counts.after, _by_order(model, mu)
    if weights is None:
        return _interpolated(model, after, lambda count, seen, n: mu[n - 1] * count / sum(seen.values()))

    def flat(word, context):
        suffixes = [context[i:] for i in range(len(context), -1, -1) if context[i:] in after]
        frequencies = [1 / len(model.words), *(after[h].get(word, 0) / sum(after[h].values()) for h in suffixes)]
        used = weights[: len(frequencies)]
        return sum(weight * each for weight, each in zip(used, frequencies, strict=True)) / sum(used)

    return flat


def good_turing(model, confidence=1.96):
    full = [seen for context, seen in model.counts.after.items() if model.counts.is_full(context)]
    n_r = Counter(count for seen in full for count in seen.values())
    unseen = len(model.words) * len(full) - n_r.total()
    r_star, mass = smoothing.simple_good_turing(n_r, confidence, unseen > 0)
    return _pseudo_counts(model, r_star.get, sum(r * n for r, n in n_r.items()) * mass / unseen if unseen else 1)


def katz(model, k=5):
    ratios = {n: smoothing.katz_discounts(model.counts.freq_of_freq(n), k) for n in range(1, model.order + 1)}

    def seen_prob(word, context):
        seen, d = model.counts.after[context], ratios[len(context) + 1]
        count, total = seen[word], sum(seen.values())
        if len(seen) == len(model.words):
            return count / total
        if d is None:
            return (count - 0.5) / total
        if min(seen.values()) > len(d):
            return count / (total + 1)
        return (d[count - 1] if count <= len(d) else 1) * count / total

    return _backed_off(model, seen_prob, model.lower)


def stupid_backoff(model, alpha=0.4):
    after = model.counts.after

    def score(word, context):
        if word in model.survivors(context):
            return after[context][word] / sum(after[context].values())
        return alpha * score(word, context[1:]) if context else alpha / sum(after[()].values())

    return score


def witten_bell(model):
    return _interpolated(model, model.counts.after, lambda count, seen, n: count / (sum(seen.values()) + len(seen)))


def absolute_discounting(model, discount=None, adjusted=False):
    discounts = [
        given or smoothing.absolute_discount(model.counts.freq_of_freq(n, adjusted))
        for n, given in enumerate(_by_order(model, discount), 1)
    ]
    table = model.counts.adjusted if adjusted else model.counts.after
    return _interpolated(model, table, lambda count, seen, n: (count - discounts[n - 1]) / sum(seen.values()))


def modified_kneser_ney(model, discounts=None):
    d = {
        n: discounts or smoothing.kneser_ney_discounts(model.counts.freq_of_freq(n, adjusted=True))
        for n in range(1, model.order + 1)
    }
    return _interpolated(
        model, model.counts.adjusted, lambda a, seen, n: (a - d[n][min(a, 3) - 1]) / sum(seen.values())
    )


METHODS = {
    "mle": mle,
    "add-one": lambda model: add_k(model, 1),
    "add-k": add_k,
    "interpolation": interpolation,
    "good-turing": good_turing,
    "katz": katz,
    "stupid-backoff": stupid_backoff,
    "witten-bell": witten_bell,
    "absolute-discounting": absolute_discounting,
    "kneser-ney": lambda model, discount=None: absolute_discounting(model, discount, adjusted=True),
    "modified-kneser-ney": modified_kneser_ney,
}
