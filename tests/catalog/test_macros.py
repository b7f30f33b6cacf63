import math

import duckdb
import polars as pl
import pytest

import ngramdb
from tests import reference
from tests.support import DATA, zipf_lines

LINES = zipf_lines(120, words=15)
TEXTS = [*zipf_lines(25, words=18, seed=1), *LINES[:5], LINES[0]]
METHODS = ["modified-kneser-ney", "katz", "stupid-backoff", "mle", "add-one"]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    db = ngramdb.build(tmp_path_factory.mktemp("macros") / "db", LINES, order=5)
    for method in METHODS[1:]:
        db.estimate(method)
    db.estimate("witten-bell", order=1)
    return db


def expected(method, order=5):
    return reference.estimate(method, [line.split() for line in LINES], order=order)


@pytest.mark.parametrize(("method", "order"), [*((method, 5) for method in METHODS), ("witten-bell", 1)])
def test_a_column_scores_as_the_reference_does(db, method, order):
    # The table's column has the name of one inside the macro.
    texts = pl.DataFrame({"word": [*TEXTS, "", None]}).with_row_index("id")
    query = "select id, list(s.log10_prob order by position) from texts, score(?, texts.word) as s group by id"
    scores, model = dict(db.sql(query, [method], texts=texts).fetchall()), expected(method, order)
    assert len(scores) == len(TEXTS)
    for number, text in enumerate(TEXTS):
        assert scores[number] == pytest.approx(model.token_log10_probs(text.split()))


@pytest.mark.parametrize("method", METHODS[:4])
@pytest.mark.parametrize("context", ["", "<s>", "w0", "<s> w0 w1", "w1 zzz w0", "w3 w2 w0 w0 w1 w0"])
def test_prob_and_predict_equal_the_reference(db, method, context):
    model = expected(method)
    rows = db.sql("select word, prob from predict(?, ?)", [method, context]).fetchall()
    assert len(rows) == 17
    assert [prob for _, prob in rows] == sorted((prob for _, prob in rows), reverse=True)
    assert dict(rows) == pytest.approx({word: model.prob(word, context.split()) for word, _ in rows})
    one_by_one = db.sql("select word, prob(?, ?, word) from vocabulary", [method, context]).fetchall()
    assert dict(one_by_one) == dict(rows)


def test_score_says_how_it_backed_off(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a b", "b c"], method="stupid-backoff")
    rows = db.sql("select word, is_oov, matched_order, log10_backoff from score('stupid-backoff', 'a b c z')")
    alpha = math.log10(0.4)
    assert rows.fetchall() == [
        ("a", False, 2, 0),
        ("b", False, 3, 0),
        ("c", False, 2, alpha),
        ("z", True, 1, 2 * alpha),
        ("</s>", False, 1, 2 * alpha),
    ]


def test_markers(db):
    def score(text):
        return db.sql("select prob from score('katz', ?)", [text]).fetchall()

    assert score("<s> w0 w1 </s>") == score(["w0", "w1"]) == score("w0\u3000w1")
    assert score("w0 <s> </s> w1") == score("w0 <unk> <unk> w1")
    assert db.sql("select prob('katz', 'w0', '<s>'), prob('katz', 'w0', null)").fetchall() == [(0, None)]


@pytest.mark.parametrize("call", ["prob('katz', 'w1', {})", "collocations({})", "dispersion({})"])
def test_a_word_may_be_a_subquery_or_a_column_named_like_an_inner_one(db, call):
    def rows(word):
        query = f"select answer.* from (select 'w0' as tokens), {call.format(word)} as answer order by all"
        return db.sql(query).fetchall()

    assert rows("tokens") == rows("'w0'") == rows("(select 'w0')") != []


def test_ngram_count_agrees_with_the_view(db):
    assert db.sql("select bool_and(ngram_count(ngram) = count) from ngrams").fetchall() == [(True,)]
    assert [db.ngram_count(text) for text in ("</s>", "zzz", "w0 zzz", ["w0 w0"])] == [len(LINES), 0, 0, 0]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("from score('nope', 'a')", "no model named 'nope'"),
        ("select prob('add-one', 'w0', 'w1')", "give a context of 4 words"),
        ("from predict('add-one', '')", "give a context of 4 words"),
        ("select prob('katz', 'w0', 'w1 w2')", "not one word"),
        ("select ngram_count('a b c d e f')", "up to order 5"),
        ("from ngram", 'Did you mean "ngrams"'),
        ("from colocations()", 'Did you mean "collocations"'),
    ],
)
def test_refusals(db, query, message):
    with pytest.raises(duckdb.Error, match=message):
        db.sql(query).fetchall()


def test_text_goes_through_the_tokenizer_and_names_stay_text(tmp_path):
    name = 'it\'s "a" $.model/~'
    db = ngramdb.build(tmp_path / "db", ["Voilà, it's DONE."], tokenizer="words", lowercase=True, name=name)
    assert db.sql("select ngram_count('VOILA\u0300,'), ngram_count(['DONE'])").fetchall() == [(1, 0)]
    assert db.sql("select list(word), sum(is_oov::int) from score(?, 'Done.')", [name]).fetchall() == [
        (["done", ".", "</s>"], 0)
    ]
    assert db.sql("select distinct model from probabilities").fetchall() == [(name,)]


def test_a_tokenizer_that_sql_lacks_needs_token_lists(tmp_path):
    db = ngramdb.build(tmp_path / "db", DATA / "chinese.txt", tokenizer="jieba", sentences="auto", name="m")
    for query in "from score('m', '我们')", "select ngram_count('我们')", "from concordance('我们')":
        with pytest.raises(duckdb.Error, match="SQL cannot run the tokenizer jieba"):
            db.sql(query).fetchall()
    [(count, prob)] = db.sql("select ngram_count(['我们']), prob('m', ['<s>'], '我们')").fetchall()
    assert count == db.ngram_count("我们") == len(db.concordance("我们").fetchall()) > 0
    assert prob == pytest.approx(db.model().prob("我们", "<s>"))


def test_a_count_needs_counts(tmp_path):
    db = ngramdb.create(tmp_path / "db")
    db.ingest(["a b"])
    for query in "select ngram_count('a')", "from coverage('a')":
        with pytest.raises(duckdb.Error, match=r"no counts|up to order 0"):
            db.sql(query).fetchall()
