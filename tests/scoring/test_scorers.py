"""The SQL rule and the packed model give the same answers, and each is chosen when it should be."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import ngramdb
from ngramdb.scoring import choosing
from ngramdb.scoring.scorer import PackedScorer
from tests import reference
from tests.support import DATA, zipf_lines


def texts(words):
    return st.lists(st.lists(st.sampled_from(words), min_size=1, max_size=6), min_size=1, max_size=8)


@pytest.mark.parametrize("method", reference.METHODS)
@settings(max_examples=3)
@given(train=texts("abcd"), test=texts([*"abcd", "zzz", "<unk>"]), order=st.sampled_from([3, 4, 2, 1]))
def test_both_follow_the_rule(tmp_path_factory, method, train, test, order):
    train, test = [*train, ["a", "b", "a", "c"]], [*test, ["a", "b", "a", "zzz", "c", "a"]]
    db = ngramdb.build(tmp_path_factory.mktemp("db") / "db", train, order=order, method=method)
    scorers = db.model()._scorers
    sql, packed, table = scorers.sql, scorers.choose(portable=True), reference.Table.read(db.path, scorers.entry)
    sentences = scorers.tokenizer.tokenize(pa.array(test))
    by_sql, by_packed = sql.score(sentences), packed.score(sentences)
    expected = [log for sentence in test for log in table.token_log10_probs(sentence)]
    assert by_sql.log10_prob == approx(expected, abs=1e-12) and by_packed.log10_prob == approx(expected, abs=1e-12)
    assert by_sql.matched_order.tolist() == by_packed.matched_order.tolist()
    assert by_sql.oov.tolist() == by_packed.oov.tolist()

    context = ["<s>", *test[0]][-(order - 1) :] if order > 1 else []
    for scorer in sql, packed:
        assert scorer.prob(context, "a") == approx(table.prob("a", context), rel=1e-12)
    (sql_words, sql_probs), (words, probs) = sql.distribution(context), packed.distribution(context)
    assert sql_words.filter(sql_probs > 0).to_pylist() == words.filter(probs > 0).to_pylist()
    assert sql_probs[sql_probs > 0] == approx(probs[probs > 0], rel=1e-12)
    assert packed.top(context, 3)[1] == approx(np.sort(sql_probs)[::-1][:3], rel=1e-12)


def test_a_small_job_loads_no_compiler(english_path):
    code = "import ngramdb, sys; ngramdb.load(sys.argv[1]).perplexity(sys.argv[2]); print('numba' in sys.modules)"
    run = subprocess.run([sys.executable, "-c", code, english_path, DATA / "english.test.txt"], capture_output=True)
    assert run.stdout.strip() == b"False", run.stderr


def test_a_large_job_packs_the_model_and_keeps_it(tmp_path):
    db = ngramdb.build(tmp_path / "db", zipf_lines(50))
    db.perplexity(zipf_lines(100) * 2000)
    [kept] = (db.path / "cache").iterdir()
    made = kept.stat().st_mtime_ns
    ngramdb.open(db.path).perplexity(zipf_lines(100) * 2000)
    assert kept.stat().st_mtime_ns == made


def test_single_calls_add_up_to_packing(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing.DatabaseScorers, "_packing_seconds", lambda self: 10 * choosing.SQL_PER_CALL)
    db = ngramdb.build(tmp_path / "db", zipf_lines(50))
    first = db.prob("w1", "w0")
    assert db.model()._scorers.packed is None
    assert [db.prob("w1", "w0") for _ in range(2000)] == approx([first] * 2000, rel=1e-12)
    assert isinstance(db.model()._scorers.packed, PackedScorer)


def test_a_model_stays_itself_when_its_name_is_reused(tmp_path, route):
    db = ngramdb.build(tmp_path / "db", ["a b", "b c"], order=2, method="mle", name="m")
    old, later = db.model(), db.sql("select count(*) from sentences")
    db.estimate("add-one", name="m", overwrite=True)
    assert (old.prob("b", "a"), db.prob("b", "a")) == approx((1, 2 / 6))
    assert later.fetchall() == [(2,)]
    with pytest.raises(ngramdb.NgramdbError, match="has been replaced"):
        old.export_arpa(tmp_path / "m.arpa")
