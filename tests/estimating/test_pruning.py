"""Pruning by count."""

import pytest

from ngramdb import NgramdbError
from ngramdb.estimating.methods import METHODS
from ngramdb.sharding import plan
from tests import reference
from tests.estimating.support import assert_same, assert_sums_to_one, build, entry, random_lines, table

LINES = random_lines(1, 100, 40)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "BEST_ROWS", 100)
        return build(tmp_path_factory.mktemp("pruning"), LINES, 3)


def pruned(db, method, counts, **given):
    source = db.estimate(method, **given, overwrite=True)
    return db.prune(model=source.name, name="pruned", counts=counts, overwrite=True)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "mle"])
def test_equals_the_reference(db, method):
    stored, expected = table(db, pruned(db, method, [0, 1, 2])), reference.estimate(method, LINES, 3, prune=[0, 1, 2])
    assert_same(stored, expected)
    assert all(expected.counts.ngrams[ngram] >= len(ngram) for ngram in stored.probs if len(ngram) > 1)
    assert set(stored.backoffs) == {ngram[:-1] for ngram in stored.probs} - {()}
    if method != "stupid-backoff":
        assert_sums_to_one(stored)


@pytest.mark.parametrize("threshold", [2, 1000])
def test_dropped_words_leave_the_vocabulary(db, threshold):
    model = pruned(db, "modified-kneser-ney", [threshold])
    stored = table(db, model)
    assert_same(stored, reference.estimate("modified-kneser-ney", LINES, 3, prune=[threshold]))
    assert_sums_to_one(stored)
    assert entry(db, model).vocabulary.size == len(stored.words) < len(reference.Counts(LINES, 1).words)


def test_pruning_again_keeps_the_parameters_and_the_higher_thresholds(db):
    pruned(db, "kneser-ney", [0, 0, 3], discount=0.3)
    twice = db.prune(model="pruned", name="twice", counts=[1])
    assert_same(table(db, twice), reference.estimate("kneser-ney", LINES, 3, prune=[1, 1, 3], discount=0.3))


def test_the_toy_model_that_lmplz_prunes(tmp_path):
    db = build(tmp_path, ["a a b a", "b a a b"], 3)
    stored = table(db, pruned(db, "modified-kneser-ney", [0, 1, 1]))
    longer = {" ".join(ngram): prob for ngram, prob in stored.probs.items() if len(ngram) > 1}
    assert longer == pytest.approx({"a a": 0.46205357, "a b": 0.29241071, "b a": 0.55952381, "a a b": 0.64620536})
    assert stored.backoffs == pytest.approx({("a",): 0.625, ("b",): 2 / 3, ("a", "a"): 0.5})


@pytest.mark.parametrize(
    ("method", "counts", "message"),
    [
        ("mle", [0, 1], "cannot be pruned"),
        ("katz", [1], "cannot drop words"),
        ("witten-bell", [0, 2, 1], "must not fall"),
        ("witten-bell", [0, 1, 1, 1], "order is 3"),
        ("witten-bell", [-1], "whole numbers"),
        ("witten-bell", [0.5], "whole numbers"),
    ],
)
def test_refusals(db, method, counts, message):
    with pytest.raises(NgramdbError, match=message):
        pruned(db, method, counts)


def test_needs_the_counts_that_the_model_came_from(tmp_path):
    db = build(tmp_path, LINES, 2)
    db.estimate("katz")
    db.count(3)
    db.ingest(["more text"])
    small = db.prune(model="katz", name="small", counts=[0, 1])
    assert_same(table(db, small), reference.estimate("katz", LINES, 2, prune=[0, 1]))
    db.count()
    with pytest.raises(NgramdbError, match="have been replaced"):
        db.prune(model="katz", name="smaller", counts=[0, 2])
