import datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import ngramdb
from ngramdb import NgramdbError
from ngramdb.scoring import batch
from tests.support import DATA

ADDED = ["log10_prob", "token_count", "oov_count", "perplexity"]
# Of `a b x a` and its </s>, from KenLM's toy0 model.
LOGS = [-0.377120, -0.887850, -1.505150, -0.469434, -0.586820]


def test_empty_and_null_texts_keep_their_rows(toy):
    frame = pl.DataFrame({"id": [4, 3, 2, 1, 0], "text": ["", "a b x a", None, " \n", "<s> </s>"], "after": "x"})
    scored = toy.score(frame)
    assert scored.columns == [*frame.columns, *ADDED]
    assert_frame_equal(scored.select(frame.columns), frame)
    empty = (0, 0, 0, None)
    assert scored.select(ADDED).rows() == [empty, approx((-3.826375, 5, 1, 5.824718)), empty, empty, empty]


@pytest.mark.parametrize("per", ["document", "sentence", "token"])
def test_a_frame_with_no_rows_has_the_usual_columns(toy, per):
    frame = pl.DataFrame({"id": [1], "text": ["a"]})
    assert_frame_equal(toy.score(frame.clear(), per=per), toy.score(frame, per=per).clear())


def test_a_document_s_perplexity_is_pooled_over_its_tokens(toy):
    [whole] = toy.score(["a\na b x a"]).rows(named=True)
    assert whole["token_count"] == 7
    assert whole["perplexity"] == approx(10 ** (-(toy.log10_prob("a") + sum(LOGS)) / 7), rel=1e-6)


def test_per_token(toy):
    scored = toy.score(pl.DataFrame({"text": ["", "a b x a"], "id": [7, 8]}), per="token")
    assert scored.to_dict(as_series=False) == {
        "id": [8] * 5,
        "document_index": [1] * 5,
        "sentence_index": [0] * 5,
        "position": [1, 2, 3, 4, 5],
        "word": ["a", "b", "x", "a", "</s>"],
        "log10_prob": approx(LOGS, abs=1e-6),
        "matched_order": [2, 2, 1, 1, 2],
        "is_oov": [False, False, True, False, False],
    }


def test_sentences_and_tokens_add_up_to_documents_across_chunks(english, monkeypatch):
    lines = (DATA / "english.test.txt").read_text().splitlines()
    texts = ["\n".join(lines[i : i + i % 4]) for i in range(len(lines))]
    frame = pl.DataFrame({"text": texts}).with_row_index("id")
    expected = english.score(frame).filter(pl.col("token_count") > 0)
    monkeypatch.setattr(batch, "MAX_CHUNK_BYTES", 200)
    sentences, tokens = english.score(frame, per="sentence"), english.score(frame, per="token")
    assert sentences["tokens"].list.join(" ").to_list() == [line for text in texts for line in text.splitlines()]
    assert sentences["sentence_index"].to_list() == [i for text in texts for i in range(len(text.splitlines()))]
    for rows, oov in (sentences, "oov_count"), (tokens, "is_oov"):
        assert rows["document_index"].to_list() == rows["id"].to_list()
        totals = rows.group_by("id", maintain_order=True).agg(pl.sum("log10_prob"), oov_count=pl.sum(oov))
        assert_frame_equal(totals, expected.select(totals.columns), check_dtypes=False)


@pytest.mark.parametrize("name", ["perplexity", "Perplexity"])
@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame, pa.table])
def test_the_input_s_own_column_is_never_shadowed(english, name, make):
    frame = make({"text": ["a"], name: [1.5], "doc_id": [9]})
    with pytest.raises(NgramdbError, match=r"already has a column named 'perplexity'.*--prefix"):
        english.score(frame)
    scored = pl.DataFrame(english.score(frame, prefix="lm_"))
    assert scored.columns == ["text", name, "doc_id", *(f"lm_{column}" for column in ADDED)]
    assert scored.row(0)[:3] == ("a", 1.5, 9)


def test_token_lists_are_used_as_given(toy):
    assert toy.score([["a b"], ["a", "b"], []])["oov_count"].to_list() == [1, 0, 0]
    assert toy.log10_prob(["a b"]) == approx(toy.log10_prob("zzz"))


def test_each_kind_of_frame_keeps_its_kind_and_its_types(english):
    columns = {"body": ["The bank .", None], "day": [datetime.date(2020, 1, 2)] * 2, "title": ["x", "y"]}
    expected = [approx(english.log10_prob("The bank .")), 0]
    frame = pd.DataFrame(columns, index=["b", "a"]).astype({"title": "category"})
    scored = english.score(frame)
    pd.testing.assert_frame_equal(scored[list(columns)], frame)
    assert scored["log10_prob"].tolist() == expected and scored["perplexity"].isna().tolist() == [False, True]
    table = pa.table(columns)
    assert english.score(table).select(list(columns)) == table
    frame = pl.DataFrame(columns).cast({"title": pl.Enum(["y", "x"])})
    assert_frame_equal(english.score(frame).select(list(columns)), frame)
    for other in duckdb.from_arrow(table), frame.lazy(), frame["body"]:
        assert english.score(other)["log10_prob"].to_list() == expected
    assert english.score(frame, column="title")["token_count"].to_list() == [2, 2]


def test_nested_columns_are_repeated_for_each_token(english):
    table = pa.table(pl.DataFrame({"text": ["a", "b"], "tags": [["x"], ["y", "z"]], "name": ["p", None]}))
    scored = english.score(table, per="token").select(["tags", "name"]).to_pydict()
    assert scored == {"tags": [["x"], ["x"], ["y", "z"], ["y", "z"]], "name": ["p", "p", None, None]}


def test_the_expression_equals_score(toy):
    frame = pl.DataFrame({"body": ["a b x a", None, "b", ""] * 3})
    query = frame.lazy().with_columns(toy.score_expr("body").struct.unnest())
    assert query.collect_schema() == toy.score(frame).schema
    assert_frame_equal(query.collect(), toy.score(frame))
    kept = frame.lazy().filter(toy.score_expr(pl.col("body").str.head(1)).struct.field("token_count") == 2)
    assert kept.collect()["body"].to_list() == ["a b x a", "b"] * 3


def test_text_goes_through_the_model_s_tokenizer(tmp_path, route):
    db = ngramdb.build(tmp_path / "db", ["Yes, it is. 你好。"], tokenizer="words", lowercase=True, sentences="auto")
    scored = db.score(["YES,it is. 你好。"], per="sentence")
    assert scored.select("tokens", "oov_count").rows() == [(["yes", ",", "it", "is", "."], 0), (["你", "好", "。"], 0)]


def test_refuses_an_unknown_unit(english):
    with pytest.raises(NgramdbError, match="--per must be"):
        english.score(["a"], per="word")
