import math

import numpy as np
import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.editing import weights
from tests.editing import plain

DEV = [*plain.text(7, "abcx", 20), *plain.text(8, "xyaq", 10), "a <unk> b"]


def add_model(db, folder, name, lines, order, **importing):
    other = ngramdb.build(folder / name, lines, order=order, name=name, method="witten-bell")
    (folder / f"{name}.arpa").write_text(plain.arpa(plain.read(other, name)))
    db.import_arpa(folder / f"{name}.arpa", name, **importing)


def two_models(folder):
    """Their vocabularies and orders differ, and the first has <unk> in its contexts."""
    db = ngramdb.build(folder / "db", [*plain.text(4, "abcd"), "<unk> a a", "<unk> b"], order=3, name="first")
    add_model(db, folder, "second", plain.text(5, "xyab"), 2)
    return db


@pytest.fixture
def db(tmp_path):
    return two_models(tmp_path)


def assert_is_mixture(db, name, shares):
    mixed, parts = plain.read(db, name), [(plain.read(db, each), share) for each, share in shares.items()]
    rows = {ngram for model, _ in parts for ngram in model.probs}
    true = {ngram: sum(share * model.score(ngram) for model, share in parts) for ngram in rows}
    assert mixed.probs == pytest.approx(true, rel=1e-12)
    assert mixed.order == max(model.order for model, _ in parts)
    assert mixed.worst_error() < 1e-12
    assert db.check(name, tolerance=1e-12)["ok"].all()


@pytest.mark.parametrize("small", [False, True])
def test_the_rows_are_those_of_the_true_mixture(tmp_path, monkeypatch, small):
    if small:
        plain.shrink(monkeypatch)
    db = two_models(tmp_path)
    model = db.mix(["second", "first"], "both", weights=[0.3, 0.7])
    assert_is_mixture(db, "both", {"first": 0.7, "second": 0.3})
    mixed = plain.read(db, "both")
    assert model.prob("x", context="c a") == pytest.approx(mixed.score(("c", "a", "x")))
    likeliest_first = [mixed.probs[word,] for word in mixed.words[2:]]
    assert likeliest_first == sorted(likeliest_first, reverse=True)


def test_results_mix_and_prune_again(db):
    db.estimate("add-one")
    db.mix(["first", "second"], "both", weights=[0.5, 0.5])
    db.prune("small", model="both", max_ngrams=60)
    db.mix(["small", "add-one", "second"], "again", weights=[0.33, 0.33, 0.33])
    assert_is_mixture(db, "again", dict.fromkeys(["small", "add-one", "second"], 1 / 3))


def test_a_weight_of_0_leaves_the_model_out(db):
    db.mix(["first", "second"], "one", weights=[1, 0])
    assert_is_mixture(db, "one", {"first": 1})


def test_fitted_weights_are_the_best_of_a_fine_grid(db):
    first, second = plain.read(db, "first"), plain.read(db, "second")
    known = {*first.words, *second.words}
    lines = [("<s>", *(word if word in known else "<unk>" for word in line.split()), "</s>") for line in DEV]
    scores = [(first.score(line[:end]), second.score(line[:end])) for line in lines for end in range(2, len(line) + 1)]
    best = max(np.arange(1, 1000) / 1000, key=lambda w: sum(math.log(w * p + (1 - w) * q) for p, q in scores))

    db.mix(["first", "second"], "both", dev=DEV)
    fitted = {each.name.removeprefix("weight:"): each.value for each in plain.entry_of(db, "both").parameters}
    assert 0.1 < best < 0.9
    assert fitted == pytest.approx({"first": best, "second": 1 - best}, abs=1e-3)
    assert_is_mixture(db, "both", fitted)


def test_likelihood_never_falls_under_em():
    probs = np.random.default_rng(0).random((12, 200)) ** np.arange(1, 13)[:, None]
    probs[:, 0] = 0
    shares, seen = np.full(12, 1 / 12), []
    for _ in range(15):
        expected = np.log10(shares @ probs[:, 1:]).mean()
        log10_prob, shares = weights.improve(weights.score_columns(probs), shares)
        assert log10_prob == pytest.approx(expected)
        seen.append(log10_prob)
    assert seen == sorted(set(seen))


def test_repeating_changes_nothing_and_replacing_needs_overwrite(db):
    db.mix(["first", "second"], "both", dev=DEV)
    before = (db.path / "manifest.json").read_bytes()
    db.mix(["first", "second"], "both", dev=DEV)
    assert (db.path / "manifest.json").read_bytes() == before
    with pytest.raises(NgramdbError, match="--overwrite"):
        db.mix(["first", "second"], "both", dev=DEV[1:])


@pytest.mark.parametrize("importing", [{"tokenizer": "chars"}, {"lowercase": True}])
def test_tokenizers_must_agree(db, tmp_path, importing):
    add_model(db, tmp_path, "third", ["a b"], 2, **importing)
    with pytest.raises(NgramdbError, match="tokenizers differ"):
        db.mix(["first", "third"], "both", weights=[0.5, 0.5])


def test_refusals(db):
    db.estimate("mle")
    db.estimate("stupid-backoff")
    pair, halves = ["first", "second"], {"weights": [0.5, 0.5]}
    for models, options, message in [
        (["first", "mle"], halves, "probability 0"),
        (["first", "stupid-backoff"], halves, "scores"),
        (["first", "first"], halves, "each named once"),
        (["first"], {"weights": [1]}, "two or more"),
        (["first", "none"], halves, "no model named 'none'"),
        (pair, {}, "either"),
        (pair, {**halves, "dev": DEV}, "either"),
        (pair, {"weights": [1]}, "one weight for each"),
        (pair, {"weights": [0.7, 0.7]}, "add up to 1"),
        (pair, {"weights": [1.5, -0.5]}, "0 or more"),
        (pair, {"weights": [math.nan, 1]}, "0 or more"),
        (pair, {"dev": [" "]}, "no sentence"),
    ]:
        with pytest.raises(NgramdbError, match=message):
            db.mix(models, "both", **options)
