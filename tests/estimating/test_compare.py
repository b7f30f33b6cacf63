"""Ranking methods and models."""

import json

import pytest
from click.testing import CliRunner

import ngramdb
from ngramdb import NgramdbError
from ngramdb.cli.app import app
from ngramdb.errors import NgramdbWarning
from ngramdb.estimating.methods import METHODS
from tests import reference
from tests.estimating.support import build, random_lines

TRAIN, DEV, TEST = random_lines(1, 150, 60), random_lines(2, 50, 70), random_lines(3, 30, 70)


@pytest.fixture
def db(tmp_path):
    return build(tmp_path / "db", TRAIN, 2)


def test_ranks_every_method_and_leaves_the_database_as_it_was(db):
    db.estimate("mle", name="katz")
    db.estimate("witten-bell")
    manifest, tables = db._store.read(), set(db.path.glob("tables/*/*"))
    rows = db.compare(iter(TEST)).to_dicts()
    assert (db._store.read(), set(db.path.glob("tables/*/*"))) == (manifest, tables)
    assert sorted(row["method"] for row in rows) == sorted(METHODS)
    assert [row["method"] for row in rows[-2:]] == ["mle", "stupid-backoff"]
    assert [row["rank"] for row in rows] == [*range(1, 11), None]
    assert rows.pop()["perplexity"] is None
    for row in rows:
        expected = reference.estimate(row["method"], TRAIN, 2)
        assert row["perplexity"] == pytest.approx(expected.perplexity(TEST))
        assert row["perplexity_excluding_oov"] == pytest.approx(expected.perplexity(TEST, excluding_oov=True))
    assert rows == sorted(rows, key=lambda row: row["perplexity_excluding_oov"])
    assert db.estimate("kneser-ney").prob("w0") == pytest.approx(reference.estimate("kneser-ney", TRAIN, 2).prob("w0"))


def test_methods_orders_and_held_out_text_from_the_command_line(db, tmp_path):
    (tmp_path / "dev.txt").write_text("\n".join(DEV))
    options = ["--methods", "add-k,katz", "--orders", "1,2", "--dev", str(tmp_path / "dev.txt"), "--format", "json"]
    result = CliRunner().invoke(app, ["compare", str(db.path), "-", *options], "\n".join(TEST), catch_exceptions=False)
    rows = {row["model"]: row for row in json.loads(result.stdout)}
    assert {name: row["tuned"] for name, row in rows.items()} == {
        f"{method} order {order}": method == "add-k" for method in ("add-k", "katz") for order in (1, 2)
    }
    tuned = db.estimate("add-k", dev=DEV).perplexity(TEST)
    assert rows["add-k order 2"]["perplexity"] == pytest.approx(tuned.perplexity)


def test_a_long_text_is_scored_by_packed_models_that_are_removed(db, monkeypatch):
    monkeypatch.setattr("ngramdb.estimating.comparing.SQL_BYTES", 0)
    (perplexity,) = db.compare(TEST, methods="katz")["perplexity"]
    assert perplexity == pytest.approx(reference.estimate("katz", TRAIN, 2).perplexity(TEST))
    assert not list(db.path.glob("cache/*"))
    with pytest.raises(NgramdbError, match="at least --memory 650M"):
        ngramdb.open(db.path, memory="400M").compare(TEST, methods="katz")


def test_says_when_vocabularies_differ(db):
    db.estimate("witten-bell")
    db.prune(model="witten-bell", name="small", counts=[3])
    with pytest.warns(NgramdbWarning, match="vocabulary of small differs"):
        assert set(db.compare(TEST, models=["witten-bell", "small"])["model"]) == {"witten-bell", "small"}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"methods": "kats"}, "no method"), ({"orders": [2, 3]}, "up to order 2"), ({"models": "gone"}, "no model")],
)
def test_refusals(db, options, message):
    with pytest.raises(NgramdbError, match=message):
        db.compare(TEST, **options)
