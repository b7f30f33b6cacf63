import polars as pl
import pytest
from pytest import approx

import ngramdb
from ngramdb import NgramdbError

TRAIN = pl.DataFrame({"text": ["a a", "a a", "a b", "b b"], "label": ["x", "x", "x", "y"]})


@pytest.fixture
def db(tmp_path):
    db = ngramdb.create(tmp_path / "db")
    db.ingest(TRAIN)
    db.count(order=1)
    db.estimate("add-one", by="label")
    return db


def test_posteriors_follow_bayes_rule(db, route):
    # V = 4. Class x has 9 tokens, of which one is b and three are </s>; class y has 3, of which two are b.
    x, y = (2 / 13) ** 2 * 4 / 13, (3 / 7) ** 2 * 2 / 7
    test = pl.DataFrame({"text": ["b b", "", "a"], "label": ["y", None, "x"]})
    result = db.classify(test)
    assert result.columns == ["text", "label", "predicted", "posterior", "posterior_x", "posterior_y"]
    assert result["predicted"].to_list() == ["y", None, "x"]
    assert result.row(0)[3:] == approx((y / (3 * x + y), 3 * x / (3 * x + y), y / (3 * x + y)))
    assert result.row(1)[3:] == (None, None, None)
    assert db.classify(test, uniform_priors=True)["posterior_y"][0] == approx(y / (x + y))


def test_a_long_text_does_not_underflow(db, tmp_path):
    db.classify(["b " * 5000], tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").row(0)[1:] == ("y", 1, 0, 1)


def test_chooses_among_sets_of_models(db):
    db.estimate("mle", by="label", name="raw")
    assert db.classify(["a"])["posterior"][0] < 1
    assert db.classify(["a", "zzz"], name="raw").select("predicted", "posterior").rows() == [("x", 1), (None, None)]
    with pytest.raises(NgramdbError, match=r"no set.*--by label --name raw; --by label$"):
        db.classify(["a"], by="year")
    db.estimate("stupid-backoff", by="label", name="scores")
    with pytest.raises(NgramdbError, match="scores, not probabilities"):
        db.classify(["a"], name="scores")
    db.drop("x"), db.drop("y")
    with pytest.raises(NgramdbError, match="several sets"):
        db.classify(["a"])


def test_refuses_a_class_left_over_from_another_estimate(db):
    db.estimate("mle", by="label", where="label = 'x'", overwrite=True)
    with pytest.raises(NgramdbError, match="not estimated together"):
        db.classify(["a"])


def test_says_how_to_make_classes(toy_path):
    with pytest.raises(NgramdbError, match="estimate --by"):
        ngramdb.open(toy_path).classify(["a"])


@pytest.mark.parametrize("how", [{"counts": [0]}, {"threshold": 0}])
def test_a_class_pruned_under_its_own_name_stays_a_class(db, how):
    db.count(order=2)
    db.estimate("witten-bell", by="label", overwrite=True)
    expected = db.classify(["b b"]).row(0)
    db.prune("x", model="x", overwrite=True, **how)
    db.prune("copy", model="y", **how)
    assert db.classify(["b b"]).row(0) == approx(expected)


def test_warns_of_a_missing_class(db):
    db.drop("y")
    with pytest.warns(ngramdb.NgramdbWarning, match=r"only among x, which had 75\.0%"):
        db.classify(["a"])


def test_a_pruned_class_does_not_hide_one_left_over_from_another_estimate(db):
    db.ingest(pl.DataFrame({"text": ["b a"], "label": ["z"]}))
    db.count(order=2)
    db.estimate("kneser-ney", by="label", overwrite=True)
    db.estimate("witten-bell", by="label", where="label < 'z'", overwrite=True)
    db.prune("x", model="x", threshold=0, overwrite=True)
    with pytest.raises(NgramdbError, match="not estimated together"):
        db.classify(["a"])
