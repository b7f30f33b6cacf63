import polars as pl
import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.corpus import ingest
from ngramdb.counting import count_sets
from ngramdb.storage import sweeping

pytestmark = pytest.mark.filterwarnings("ignore::ngramdb.errors.NgramdbWarning")
FRAME = pl.DataFrame({"text": ["a b", "b c"], "genre": ["x", "y"]})


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    db = ngramdb.build(tmp_path_factory.mktemp("db"), FRAME, order=2)
    db.estimate(by="genre")
    return db


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        (["more"], {}, "other inputs"),
        ([FRAME, ["more"]], {}, "different model named 'modified-kneser-ney'"),
        ([FRAME, ["more"]], {"by": "genre"}, "different model named 'x'"),
        (FRAME, {"order": 3}, "different model"),
        (["more"], {"name": "new", "dev": "missing.txt"}, "missing.txt"),
        (["more"], {"name": "new", "vocab": "missing.txt"}, "missing.txt"),
        (["more"], {"name": "new", "vocab_size": 0}, "--vocab-size"),
        (FRAME, {"name": "new", "order": 3, "by": "year"}, "no column 'year'"),
        (FRAME, {"name": "new", "order": 3, "where": "year > 1"}, "year"),
        (FRAME, {"where": ""}, "--where takes a condition"),
    ],
)
def test_a_build_that_must_fail_does_so_before_the_work(db, monkeypatch, inputs, options, cause):
    monkeypatch.setattr(ingest, "write_part", None)
    monkeypatch.setattr(count_sets, "count", None)
    with pytest.raises(NgramdbError, match=cause):
        db.build(inputs, **options)


def test_a_stale_model_is_refused_before_counting_again(tmp_path, monkeypatch):
    db = ngramdb.build(tmp_path, FRAME, order=1)
    db.ingest(["more"])
    monkeypatch.setattr(count_sets, "count", None)
    with pytest.raises(NgramdbError, match="--overwrite"):
        db.estimate()


def test_compare_spares_a_model_whose_write_was_killed_before_it_tidied_up(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sweeping, "sweep", lambda *_: None)
        db = ngramdb.build(tmp_path, FRAME, order=1, method="mle")
    db.compare(["a"], methods="mle")
    assert db.model().prob("b") == pytest.approx(2 / 6)
