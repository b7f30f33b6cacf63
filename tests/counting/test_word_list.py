import polars as pl
import pytest

import ngramdb
from ngramdb import NgramdbError


@pytest.fixture
def db(tmp_path):
    db = ngramdb.create(tmp_path / "db")
    db.ingest([["New York", "is", "big"]])
    return db


def test_the_words_of_a_table_are_taken_as_they_are(db, tmp_path):
    pl.DataFrame({"count": [2, 1], "word": ["New York", "small"]}).write_csv(tmp_path / "words.csv")
    db.count(1, vocab=tmp_path / "words.csv")
    found = dict(db.sql("select word, count from vocabulary").fetchall())
    assert found == {"<unk>": 2, "</s>": 1, "New York": 1, "small": 0}


@pytest.mark.parametrize("content", ["is\t5\n\nbig\t-3.5\n", "    12 is\n     3 big\n"])
def test_counts_beside_the_words_are_not_taken_for_words(db, tmp_path, content):
    (tmp_path / "words.txt").write_text(content)
    with pytest.raises(NgramdbError, match=r"words\.txt has a number beside each word"):
        db.count(vocab=tmp_path / "words.txt")
