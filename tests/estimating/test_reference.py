"""Every method equals the plain-Python reference, and sums to 1, however the counts are cut into shards."""

import pytest

from ngramdb.estimating.methods import METHODS
from ngramdb.sharding import plan
from tests import reference
from tests.estimating.support import assert_same, assert_sums_to_one, build, random_lines, table

CORPORA = {
    "random": (random_lines(1, 150, 60), 3, None),
    "random at order 4": (random_lines(2), 4, None),
    "one word": (["a"], 2, None),
    "one line": (["w x y z"], 3, None),
    "repeated line": (["a b a"] * 50, 3, None),
    "characters": ([" ".join(word) for word in ["banana", "bandana", "cabana", "abba", "nab"] * 2 + ["can"]], 4, None),
    "order 1": (random_lines(3, 80, 70), 1, None),
    "order above the longest sentence": (["a b", "b"], 7, None),
    "every word follows a": (["a a", "a b", "b a"], 2, ["a"]),
    "listed words that never occur": (random_lines(4), 2, ["w0", "w1", "w3", "never"]),
}


def check_all_methods(db, lines, order, vocabulary=None):
    for method in METHODS:
        stored = table(db, db.estimate(method, order=order, overwrite=True))
        assert_same(stored, reference.estimate(method, lines, order, vocabulary))
        if method != "stupid-backoff":
            assert_sums_to_one(stored, positive=method != "mle")


@pytest.mark.parametrize("corpus", CORPORA)
def test_every_method(tmp_path, corpus):
    lines, order, vocabulary = CORPORA[corpus]
    check_all_methods(build(tmp_path, lines, order, vocab=vocabulary), lines, order, vocabulary)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_split_contexts_and_orders_below_the_counted_one(tmp_path, monkeypatch, order):
    monkeypatch.setattr(plan, "BEST_ROWS", 12)
    lines = random_lines(5, 10, 6) + ["w0 w0 w1 w0 w0"] * 9
    db = build(tmp_path, lines, 3)
    assert any(shard.is_head and len(shard.prefix) == 3 for shard in db._store.read().counts["corpus"].shards)
    check_all_methods(db, lines, order)


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("add-k", {"k": 0.003}),
        ("interpolation", {"mu": [0.9, 0, 0.3]}),
        ("interpolation", {"weights": [0.1, 0.2, 0.3, 0.4]}),
        ("good-turing", {"confidence": 0.1}),
        ("katz", {"k": 2}),
        ("katz", {"k": 1}),
        ("stupid-backoff", {"alpha": 0.7}),
        ("absolute-discounting", {"discount": 1}),
        ("kneser-ney", {"discount": [0.2, 0.5, 0.9]}),
        ("modified-kneser-ney", {"discounts": [0.6, 1.1, 1.4]}),
    ],
)
def test_given_parameters(tmp_path, method, given):
    lines = random_lines(6, 150, 60)
    db = build(tmp_path, lines, 3)
    assert_same(table(db, db.estimate(method, **given)), reference.estimate(method, lines, 3, **given))
