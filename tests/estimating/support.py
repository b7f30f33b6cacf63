"""Building small databases, and holding their models against the reference."""

import itertools
import math
import random

import pytest

import ngramdb
from tests import reference


def build(path, lines, order, **options):
    """A database with counts and no model."""
    db = ngramdb.create(path)
    db.ingest(lines)
    db.count(order, **options)
    return db


def entry(db, model):
    return db._store.read().models[model.name]


def table(db, model):
    return reference.Table.read(db.path, entry(db, model))


def parameters(model, n=None):
    return {each.name: each.value for each in model.parameters if each.n == n}


def random_lines(seed, lines=60, words=12, longest=8):
    """Skewed enough that small counts of every size occur."""
    rng = random.Random(seed)
    vocabulary, weights = [f"w{i}" for i in range(words)], [1 / (i + 1) ** 1.3 for i in range(words)]
    return [" ".join(rng.choices(vocabulary, weights, k=rng.randint(1, longest))) for _ in range(lines)]


def histories(stored, limit=150):
    """Contexts that the model has, and others that it has not."""
    rng, words = random.Random(0), sorted(stored.words - {"</s>"})
    seen = sorted(stored.backoffs)
    made_up = [tuple(rng.choices(words, k=stored.order - 1)) for _ in range(10)]
    starts = [("<s>", *each[: rng.randrange(stored.order)]) for each in made_up]
    return [(), *rng.sample(seen, min(limit, len(seen))), *made_up, *starts]


def assert_same(stored, expected):
    assert stored.words == expected.words
    for context, word in itertools.product(histories(stored), stored.words):
        actual, wanted = stored.prob(word, context), expected.prob(word, context)
        assert math.isclose(actual, wanted, rel_tol=1e-9, abs_tol=1e-14), (context, word, actual, wanted)


def assert_sums_to_one(stored, positive=True):
    for context in histories(stored):
        probs = [stored.prob(word, context) for word in stored.words]
        assert math.fsum(probs) == pytest.approx(1, abs=1e-9), context
        assert min(probs) > 0 or not positive, context


def spy(monkeypatch, module, name):
    """The arguments of each call of a function, which still runs."""
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: calls.append(given) or real(*given, **named))
    return calls
