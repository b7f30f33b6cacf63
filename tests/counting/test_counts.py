import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ngramdb
from ngramdb import NgramdbError
from ngramdb.sharding import merging, plan, shuffle
from tests.support import contents, zipf_lines

LINES = st.lists(
    st.lists(st.sampled_from(["a", "a", "b", "c", "<unk>"]), min_size=1, max_size=6).map(" ".join),
    min_size=1,
    max_size=8,
)


def expected_counts(lines, order):
    counts, before = Counter(), defaultdict(set)
    for line in lines:
        words = ["<s>", *line.split(), "</s>"]
        for end in range(2, len(words) + 1):
            for start in range(max(0, end - order), end):
                ngram = " ".join(words[start:end])
                counts[ngram] += 1
                before[ngram].update(words[max(start - 1, 0) : start])
    return {g: (c, len(before[g]) or None if len(g.split()) < order else None) for g, c in counts.items()}


def stored_counts(db, view="ngrams"):
    rows = db.sql(f"select ngram, count, continuation_count from {view}").fetchall()
    assert len(rows) == len({row[0] for row in rows})
    return {ngram: (count, continuation) for ngram, count, continuation in rows}


def counted(path, lines, *arguments, **options):
    db = ngramdb.create(path)
    db.ingest(lines)
    db.count(*arguments, **options)
    return db


@settings(max_examples=25)
@given(LINES, st.integers(1, 5), st.sampled_from([3, 10, 1000]))
def test_counts_equal_plain_counting(lines, order, shard_rows):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(plan, "BEST_ROWS", shard_rows):
        assert stored_counts(counted(Path(folder), lines, order)) == expected_counts(lines, order)


@pytest.mark.parametrize("order", [1, np.int64(20)])
def test_lowest_and_highest_order(order, tmp_path):
    lines = ["a b c", " ".join("abcde" * 5)]
    assert stored_counts(ngramdb.build(tmp_path, lines, order=order)) == expected_counts(lines, order)


@pytest.mark.parametrize("order", [0, 21, 2.5, True])
def test_other_orders_are_refused_before_anything_is_written(order, tmp_path):
    with pytest.raises(NgramdbError, match="from 1 to 20"):
        ngramdb.build(tmp_path / "db", ["a"], order=order)
    assert not (tmp_path / "db").exists()


def test_result_is_the_same_to_the_bit_for_any_line_order_threads_and_shards(tmp_path, monkeypatch):
    lines = zipf_lines(300)
    ngramdb.build(tmp_path / "one", lines, order=4, threads=1)
    monkeypatch.setattr(plan, "BEST_ROWS", 60)
    monkeypatch.setattr(shuffle, "MAX_BUCKETS", 5)
    monkeypatch.setattr(merging, "FAN_IN", 3)
    random.Random(0).shuffle(lines)
    many = ngramdb.build(tmp_path / "many", lines, order=4, threads=3)
    assert len(many._store.read().counts["corpus"].shards) > 30
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def test_words_are_numbered_by_falling_count_then_by_word(tmp_path):
    rows = counted(tmp_path, ["b a c c", "é"], 2).sql("select word, count from vocabulary order by word_id").fetchall()
    assert rows == [("<unk>", 0), ("</s>", 2), ("c", 2), ("a", 1), ("b", 1), ("é", 1)]


@pytest.mark.parametrize(
    ("option", "as_if", "size"),
    [
        ({"min_count": np.int64(2)}, "a a a b b <unk> <unk>", 4),
        ({"vocab_size": 1}, "a a a <unk> <unk> <unk> <unk>", 3),
        ({"vocab_size": 3}, "a a a b b <unk> c", 5),
        ({"vocab": ["d", "never", "<s>"]}, "<unk> <unk> <unk> <unk> <unk> d <unk>", 4),
    ],
)
def test_words_outside_a_fixed_vocabulary_are_counted_as_unk(option, as_if, size, tmp_path):
    db = counted(tmp_path, ["a a a b b d c"], 2, **option)
    assert stored_counts(db) == expected_counts([as_if], 2)
    assert db.sql("select count(*), sum(count) from vocabulary").fetchall() == [(size, 8)]


def test_a_vocabulary_file_is_normalized_like_the_corpus(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffVoila\u0300\r\n\r\nB \r\n".encode())
    db = ngramdb.build(tmp_path / "db", ["VOILÀ b c"], order=1, lowercase=True, vocab=tmp_path / "words.txt")
    assert stored_counts(db) == expected_counts(["voilà b <unk>"], 1)


@pytest.mark.parametrize("shard_rows", [8, 1000])
def test_each_group_has_the_counts_of_its_own_documents(shard_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "BEST_ROWS", shard_rows)
    genres = ["it's", "news", "news", "news", None, "verse"] * 3
    frame = pl.DataFrame({"text": ["", *zipf_lines(17, words=4)], "the genre": genres})
    db = counted(tmp_path, frame, 3, by=["the genre"])
    for genre, condition in [("it's", "= 'it''s'"), ("news", "= 'news'"), (None, "is null")]:
        lines = [text for text, of in frame.rows() if of == genre and text]
        assert stored_counts(db, f'group_ngrams where "the genre" {condition}') == expected_counts(lines, 3)


def test_an_unknown_group_column_is_refused_with_the_columns(tmp_path):
    with pytest.raises(NgramdbError, match=r"no column 'genre'.*year"):
        counted(tmp_path, pl.DataFrame({"text": ["a"], "year": [1999]}), by="genre")


def test_counting_after_an_append_equals_counting_everything_and_keeps_the_settings(tmp_path):
    first, second = zipf_lines(40), zipf_lines(40, seed=1)
    grown = ngramdb.build(tmp_path / "grown", first, order=4, min_count=2)
    before = grown.model().log10_prob("w0 w1 w2")
    grown.ingest(second)
    grown.count()
    assert stored_counts(grown) == stored_counts(counted(tmp_path / "whole", first + second, 4, min_count=2))
    assert grown.sql("select stale from models").fetchall() == [(True,)]
    assert grown.model().log10_prob("w0 w1 w2") == before


def test_only_changes_that_lose_counts_need_overwrite(tmp_path):
    db = counted(tmp_path, ["a b a"], 2)
    db.count(3)
    for change in ({"order": 2}, {"min_count": 2}):
        with pytest.raises(NgramdbError, match="--overwrite"):
            db.count(**change)
    db.count(2, min_count=2, overwrite=True)
    assert stored_counts(db) == expected_counts(["a <unk> a"], 2)


def test_a_corpus_without_the_old_group_column_can_replace_the_old_one(tmp_path):
    db = counted(tmp_path, pl.DataFrame({"text": ["a b"], "year": [1999]}), 2, by="year")
    db.build(["c d"], overwrite=True)
    assert stored_counts(db) == expected_counts(["c d"], 2)
    assert stored_counts(db, "group_ngrams") == {}
