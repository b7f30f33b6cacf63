import gzip

import polars as pl
import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.sharding import plan
from tests.support import contents, zipf_lines


@pytest.fixture(scope="module")
def from_text(tmp_path_factory):
    return ngramdb.build(tmp_path_factory.mktemp("text"), zipf_lines(60, words=20), order=3)


def as_lines(frame):
    return "<s>\t60\n" + "".join(f"{ngram}\t{count}\n" for ngram, count in frame.rows())


def as_google(frame):
    return gzip.compress(as_lines(frame).replace("<s>", "<S>").replace("</s>", "</S>").encode())


FORMS = {
    "srilm.counts": lambda frame, path: path.write_text(as_lines(frame)),
    "windows.tsv": lambda frame, path: path.write_bytes(
        ("\ufeff" + as_lines(frame) + "\n").replace("\n", "\r\n").encode()
    ),
    "google.gz": lambda frame, path: path.write_bytes(as_google(frame)),
    "header.tsv": lambda frame, path: frame.select(Count="count", NGram="ngram").write_csv(path, separator="\t"),
    "table.csv": lambda frame, path: frame.write_csv(path),
    "lists.parquet": lambda frame, path: frame.with_columns(pl.col("ngram").str.split(" ")).write_parquet(path),
}


@pytest.mark.parametrize("name", FORMS)
def test_imported_counts_give_the_model_of_their_text(name, from_text, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "BEST_ROWS", 25 if name == "srilm.counts" else 1000)
    FORMS[name](from_text.sql("select ngram, count from ngrams").pl(), tmp_path / name)
    db = ngramdb.create(tmp_path / "db")
    db.import_counts(tmp_path / name)
    db.estimate("modified-kneser-ney")
    assert contents(db.path) == contents(from_text.path)


def test_counts_with_a_cut_off_stay_as_given_and_repeats_add_up(tmp_path):
    db = ngramdb.create(tmp_path)
    db.import_counts(pl.DataFrame({"ngram": ["a", "b", "a b", "a b", "b a"], "count": [2**40, 9, 2, 3, 0]}))
    assert dict(db.sql("select ngram, count from ngrams").fetchall()) == {"a": 2**40, "b": 9, "a b": 5}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\t1\nb\t1\nc\t1\na b\t1\na b c\t1\n", "counts.txt has no count for 'b c'"),
        ("a\t1\n\nb 1\n", "counts.txt, line 3: expected the words, one tab and the count"),
        ("a\t1\nb\t1.5\n", "line 2: the count is not a whole number"),
        ("a\t-1\n", "line 1: the count is not a whole number"),
        ("a\t1\n<s> <s> a\t1\n", "line 2: <s> may only be first"),
        ("a " * 21 + "\t1\n", "line 1: the n-gram is longer than the limit of 20"),
        ("\n", "no n-grams in .*counts.txt"),
        ("<s>\t4\n", "no n-grams in .*counts.txt"),
    ],
)
def test_bad_counts_are_refused_and_nothing_is_written(content, message, tmp_path):
    (tmp_path / "counts.txt").write_text(content)
    with pytest.raises(NgramdbError, match=message):
        ngramdb.create(tmp_path / "db").import_counts(tmp_path / "counts.txt")
    assert not (tmp_path / "db").exists()


def test_lists_of_tokens_are_used_as_given(tmp_path):
    db = ngramdb.create(tmp_path)
    db.import_counts([pl.DataFrame({"ngram": [["New York"], ["is"], ["New York", "is"]], "count": [3, 2, 1]})])
    assert db.sql("select w1, w2 from ngrams where n = 2").fetchall() == [("New York", "is")]
    for other in [], [("a", 1)]:
        with pytest.raises(NgramdbError, match="frames with the columns ngram and count"):
            db.import_counts(other)
