"""Tuning on held-out text."""

import math
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest

import ngramdb
from ngramdb.errors import NgramdbWarning
from ngramdb.estimating.fitting import held_out, interpolation, kneser_ney
from ngramdb.sharding import plan
from tests import reference
from tests.estimating.support import assert_same, assert_sums_to_one, build, parameters, random_lines, spy, table

DATA = Path(__file__).parents[2] / "data"
TRAIN, DEV = random_lines(1, 150, 60), random_lines(2, 80, 70)
TUNABLE = ["add-k", "interpolation", "modified-kneser-ney"]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return build(tmp_path_factory.mktemp("fitting"), TRAIN, 3)


@pytest.mark.parametrize("order", [1, 3])
def test_the_fitted_k_is_the_best(db, order):
    k = parameters(db.estimate("add-k", order=order, dev=DEV, overwrite=True))["k"]
    perplexities = [reference.estimate("add-k", TRAIN, order, k=k * by).perplexity(DEV) for by in (0.98, 1, 1.02)]
    assert min(perplexities) == perplexities[1]


def test_a_k_at_the_end_of_the_range_is_warned_of(db):
    with pytest.warns(NgramdbWarning, match="end of the range"):
        assert parameters(db.estimate("add-k", dev=TRAIN, overwrite=True))["k"] == pytest.approx(1e-8)


def test_the_fitted_weights_are_the_best(db):
    model = db.estimate("interpolation", dev=DEV, buckets=False, overwrite=True)
    mu = [parameters(model, n)["mu"] for n in (1, 2, 3)]
    best = reference.estimate("interpolation", TRAIN, 3, mu=mu)
    assert_same(table(db, model), best)
    for step in [*np.eye(3) * 0.03, *np.eye(3) * -0.03]:
        moved = np.clip(mu + step, 1e-6, 1 - 1e-6).tolist()
        assert reference.estimate("interpolation", TRAIN, 3, mu=moved).perplexity(DEV) > best.perplexity(DEV) - 1e-3


def test_em_never_loses_likelihood_and_buckets_gain_some(db, monkeypatch):
    by_order = table(db, db.estimate("interpolation", dev=DEV, buckets=False, overwrite=True)).perplexity(DEV)
    calls = spy(monkeypatch, interpolation, "rounds")
    by_bucket = table(db, db.estimate("interpolation", dev=DEV, overwrite=True)).perplexity(DEV)
    assert by_bucket < by_order
    likelihoods = [likelihood for likelihood, _ in islice(interpolation.rounds(*calls[1]), interpolation.MAX_ROUNDS)]
    assert all(later >= earlier - 1e-12 for earlier, later in pairwise(likelihoods))
    assert 10 ** -likelihoods[0] == pytest.approx(by_order)
    assert 10 ** -likelihoods[-1] == pytest.approx(by_bucket, rel=1e-4)


def test_the_tables_give_the_likelihood_that_kneser_ney_was_fitted_to(db, monkeypatch):
    found, real = [], kneser_ney.minimize
    monkeypatch.setattr(kneser_ney, "minimize", lambda *a, **k: found.append((a, real(*a, **k))) or found[0][1])
    stored = table(db, db.estimate(dev=DEV, overwrite=True))
    (loss, start), result = found[0]
    penalty = kneser_ney.PENALTY * ((result.x - start) ** 2).sum() / 2
    assert -math.log(10) * sum(map(stored.log10_prob, DEV)) == pytest.approx(result.fun - penalty, rel=1e-10)

    step = np.random.default_rng(0).normal(size=len(start)) * 1e-6
    assert (loss(start + step)[0] - loss(start - step)[0]) / 2 == pytest.approx(loss(start)[1] @ step, rel=1e-5)


@pytest.mark.parametrize("method", TUNABLE)
def test_a_sampled_fit_depends_on_neither_shards_nor_line_order(db, tmp_path, monkeypatch, method):
    monkeypatch.setattr(held_out, "MAX_TOKENS", 200)
    expected = table(db, db.estimate(method, dev=DEV[1:], overwrite=True))
    monkeypatch.setattr(plan, "BEST_ROWS", 40)
    monkeypatch.setattr(held_out, "CHUNK_BYTES", 100)
    other = build(tmp_path, TRAIN[::-1], 3)
    assert_same(table(other, other.estimate(method, dev=DEV[:0:-1])), expected)


@pytest.mark.parametrize("method", TUNABLE)
@pytest.mark.parametrize(("lines", "dev", "order"), [(["a"], ["b"], 4), (["a b"] * 9, ["a b"], 2), (TRAIN, DEV, 1)])
def test_thin_data(tmp_path, method, lines, dev, order):
    db = build(tmp_path, lines, order)
    assert_sums_to_one(table(db, db.estimate(method, dev=dev)))


@pytest.mark.parametrize("method", TUNABLE)
def test_tuning_helps_on_other_text_and_survives_pruning(tmp_path, method):
    db = ngramdb.build(tmp_path, DATA / "english.train.txt", method=method)
    test = (DATA / "english.test.txt").read_text().splitlines()
    tuned = table(db, db.estimate(method, name="tuned", dev=DATA / "english.dev.txt"))
    assert tuned.perplexity(test) < table(db, db.model(method)).perplexity(test)
    assert table(db, db.prune(model="tuned", name="same", counts=[0])).probs == pytest.approx(tuned.probs)


def test_a_method_with_nothing_to_tune_says_so(db):
    with pytest.warns(NgramdbWarning, match="nothing to tune"):
        db.estimate("witten-bell", dev=DEV)


@pytest.mark.parametrize("method", TUNABLE)
def test_warns_of_training_text_and_of_very_little_text(db, method, recwarn):
    for dev, expected in (TRAIN[:100], ["every n-gram"]), (DEV[:5], ["has only"]), (DEV * 2, []):
        recwarn.clear()
        db.estimate(method, dev=dev, overwrite=True)
        said = " ".join(str(warning.message) for warning in recwarn)
        assert [each for each in ("every n-gram", "has only") if each in said] == expected
