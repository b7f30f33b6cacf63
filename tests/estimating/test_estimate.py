"""What `estimate` accepts, refuses, records and stores."""

import warnings

import polars as pl
import pytest
from click.testing import CliRunner

import ngramdb
from ngramdb import NgramdbError
from ngramdb.cli.app import app
from ngramdb.errors import NgramdbWarning
from ngramdb.estimating.methods import METHODS
from ngramdb.estimating.shard import Estimator
from ngramdb.execution.resources import MIB
from ngramdb.execution.tasks import Runner
from ngramdb.sharding import plan
from tests import reference
from tests.estimating.support import assert_same, assert_sums_to_one, build, entry, parameters, random_lines, spy, table

LINES = random_lines(1, 150, 60)


@pytest.fixture
def db(tmp_path):
    return build(tmp_path / "db", LINES, 2)


@pytest.mark.parametrize(
    ("method", "given", "message"),
    [
        ("knesser", {}, "choose from mle, add-one"),
        ("katz", {"q": 1}, "no parameter 'q': it takes k"),
        ("add-one", {"k": 2}, "it takes none"),
        ("katz", {"k": 2.5}, "whole number"),
        ("katz", {"k": 5, "threshold": 4}, "given twice"),
        ("add-k", {"k": 0}, "above 0"),
        ("add-k", {"k": "nan"}, "above 0"),
        ("add-k", {"k": "some"}, "above 0"),
        ("add-k", {"k": 1, "dev": LINES}, "give only one"),
        ("add-k", {"dev": [" "]}, "the text is empty"),
        ("stupid-backoff", {"alpha": 2}, "at most 1"),
        ("kneser-ney", {"discount": [0.5, 0.5, 0.5]}, "one for each order"),
        ("modified-kneser-ney", {"discounts": "1,3,3"}, "three numbers"),
        ("interpolation", {"mu": 1}, "below 1"),
        ("interpolation", {"weights": [0.5, 0.5, 0.5]}, "sum to 1"),
        ("interpolation", {"weights": [0, 0.5, 0.5]}, "above 0 for the uniform"),
        ("interpolation", {"weights": [0.2, 0.3, 0.5], "mu": 0.5}, "give only one"),
        ("interpolation", {"buckets": True}, "give --dev"),
        ("mle", {"order": 3}, "up to order 2"),
        ("mle", {"by": ["a", "b"]}, "one column"),
    ],
)
def test_refusals(db, method, given, message):
    with pytest.raises(NgramdbError, match=message):
        db.estimate(method, **given)
    assert not db._store.read().models


def test_parameters_from_the_command_line(db):
    arguments = ["estimate", str(db.path), "--method", "interpolation", "--param", "lambdas=0.1, 0.3, 0.6"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    model = db.model("interpolation")
    assert parameters(model, 1) == pytest.approx({"mu": 0.75, "weight": 0.3})
    assert parameters(model, 2) == pytest.approx({"mu": 0.6, "weight": 0.6})
    assert "NAME=VALUE" in CliRunner().invoke(app, [*arguments, "--param", "mu"]).output


def test_weights_without_the_uniform_one_still_leave_something_for_unseen_words(db):
    with pytest.warns(NgramdbWarning, match="unseen words"):
        model = db.estimate("interpolation", weights=[0.4, 0.6])
    assert_same(table(db, model), reference.estimate("interpolation", LINES, 2, weights=[1e-6, 0.4, 0.6]))


def test_a_repeat_changes_nothing_and_a_difference_needs_overwrite(db):
    for method, same, again, different in [
        ("katz", {}, {"k": "5"}, {"k": 4}),
        ("add-k", {"dev": LINES[:9]}, {"dev": iter(LINES[:9])}, {"dev": LINES[:8]}),
    ]:
        first = entry(db, db.estimate(method, **same))
        assert entry(db, db.estimate(method, **again)) == first
        with pytest.raises(NgramdbError, match="--overwrite"):
            db.estimate(method, **different)
        assert entry(db, db.estimate(method, **different, overwrite=True)).id != first.id


@pytest.mark.parametrize(
    ("lines", "order", "method", "recorded"),
    [
        (["a b c d e f g g h h h i i i j j j"], 1, "modified-kneser-ney", "N1=7, N2=1, N3=3, N4=0"),
        (["a b c", "a b d"] * 2, 3, "modified-kneser-ney", "order 3: N1=0"),
        (["a a b b", "b a"], 2, "modified-kneser-ney", "order 1: N1=0"),
        (["a b c", "a b d"] * 2, 3, "absolute-discounting", "so it is 0.5"),
        (["a b c", "a b d"] * 2, 3, "katz", "each count loses 0.5"),
        (["w x y z"], 1, "good-turing", "N1=5 of N=5"),
    ],
)
def test_fallbacks_are_recorded_and_warned_of_once(tmp_path, lines, order, method, recorded):
    db = build(tmp_path, lines, order)
    with pytest.warns(NgramdbWarning, match=recorded) as caught:
        model = db.estimate(method)
    assert len(caught) == 1
    assert recorded in " ".join(model.fallbacks)
    assert_sums_to_one(table(db, model))


def test_an_unseen_context(tmp_path):
    db = build(tmp_path, ["a b", "b c"], 3)
    for method in METHODS:
        stored = table(db, db.estimate(method))
        factor = 0.4 if method == "stupid-backoff" else 1
        expected = 1 / 5 if METHODS[method].full_only else factor * stored.prob("b", "a")
        assert stored.prob("b", "c a") == pytest.approx(expected)


def test_order_20(tmp_path):
    lines = [" ".join("abcab" * 5), "a b"]
    db = build(tmp_path, lines, 20)
    for method in "katz", "good-turing", "modified-kneser-ney":
        assert_same(table(db, db.estimate(method)), reference.estimate(method, lines, 20))


def test_pseudo_counts_store_only_full_ngrams_and_no_empty_file(tmp_path):
    db = build(tmp_path, ["a b c d", "b c"], 4)
    model = db.estimate("add-one")
    assert all(len(ngram) in (1, 4) or ngram[0] == "<s>" for ngram in table(db, model).probs)
    stored = entry(db, model)
    assert all(file.rows for files in [*stored.probabilities.values(), *stored.backoffs.values()] for file in files)


def test_imported_counts_with_cut_offs_sum_to_one(tmp_path):
    counted = reference.Counts(LINES, 3).ngrams
    kept = {ngram: count for ngram, count in counted.items() if count >= (1, 2, 2)[len(ngram) - 1]}
    # A context that is not itself listed, as long as no listed n-gram ends with it.
    lost = next(g[:2] for g in kept if len(g) == 3 and g[0] == "<s>")
    text = "".join(f"{' '.join(ngram)}\t{count}\n" for ngram, count in kept.items() if ngram != lost)
    (tmp_path / "counts.tsv").write_text(text)
    db = ngramdb.create(tmp_path / "db")
    db.import_counts(tmp_path / "counts.tsv")
    for method in METHODS.keys() - {"stupid-backoff"}:
        for dev in [None, LINES[:30]] if METHODS[method].fitter else [None]:
            assert_sums_to_one(table(db, db.estimate(method, dev=dev, overwrite=True)), positive=method != "mle")


def test_shards_cut_for_more_memory_run_one_at_a_time_or_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "BEST_ROWS", 200)
    db = ngramdb.open(build(tmp_path, LINES, 2).path, memory="550M", threads=2)
    monkeypatch.setattr(Estimator, "memory", lambda self, shard: 200 * MIB)
    calls = spy(monkeypatch, Runner, "map")
    assert_same(table(db, db.estimate("katz")), reference.estimate("katz", LINES, 2))
    assert [len(tasks) for _, _, _, tasks in calls] == [1] * len(db._store.read().counts["corpus"].shards)
    monkeypatch.setattr(Estimator, "memory", lambda self, shard: 400 * MIB)
    with pytest.raises(NgramdbError, match="at least --memory"):
        db.estimate("mle")


@pytest.fixture
def grouped(tmp_path):
    genres = ["news", 'it\'s "odd"; --', None, "NULL", "news", ""]
    frame = pl.DataFrame({"text": LINES[:60], "the genre": genres * 10, "year": [2001, 2002, 2002] * 20})
    blank = pl.DataFrame({"text": [" "], "the genre": ["blank"], "year": [2002]})
    return build(tmp_path, pl.concat([frame, blank]), 2), frame


def of_part(frame, condition):
    words = reference.Counts(frame["text"], 1).words
    return reference.estimate("witten-bell", frame.filter(condition)["text"], 2, words)


def test_where_shares_the_vocabulary_and_has_its_own_name(grouped):
    db, frame = grouped
    whole, part = db.estimate("witten-bell"), db.estimate("witten-bell", where="year = 2001")
    assert whole.name != part.name
    assert_same(table(db, part), of_part(frame, pl.col("year") == 2001))
    db.count(3)
    assert_sums_to_one(table(db, db.prune(model=part.name, name="small", counts=[1])))


def test_one_model_for_each_group(grouped):
    db, frame = grouped
    with pytest.warns(NgramdbWarning, match="no model: blank"):
        models = db.estimate("witten-bell", by="the genre")
    names = {"": "''", "NULL": "NULL", 'it\'s "odd"; --': 'it\'s "odd"; --', "news": "news", None: "(NULL)"}
    assert {value: model.name for value, model in models.items()} == names
    for value, model in models.items():
        assert_same(table(db, model), of_part(frame, pl.col("the genre").eq_missing(value)))
        stored = entry(db, model)
        assert stored.prior == pytest.approx(1 / 3 if value == "news" else 1 / 6)
        assert (stored.settings["by"], stored.settings["group"]) == ("the genre", names[value])
    before = db._store.read()
    db.estimate("witten-bell", by="the genre")
    assert db._store.read() == before


def test_groups_within_a_condition_and_under_a_name(grouped):
    db, frame = grouped
    with warnings.catch_warnings(action="error"):
        models = db.estimate("witten-bell", by="year", where="\"the genre\" = 'news' or false -- why", name="n")
    assert {value: model.name for value, model in models.items()} == {2001: "n/2001", 2002: "n/2002"}
    expected = of_part(frame, (pl.col("year") == 2002) & (pl.col("the genre") == "news"))
    assert_same(table(db, models[2002]), expected)


def test_groups_that_cannot_be_made(grouped, monkeypatch):
    db, _ = grouped
    with pytest.raises(NgramdbError, match="no column 'author'"):
        db.estimate(by="author")
    with pytest.raises(NgramdbError, match="no document"):
        db.estimate(by="year", where="year = 1066")
    monkeypatch.setattr("ngramdb.estimating.groups.MAX_GROUP_MODELS", 50)
    with pytest.raises(NgramdbError, match="61 different values"):
        db.estimate(by="doc_id")
