"""formats/N holds a database that was written in format version N, and what it held. Never write them again."""

import json
import shutil
from pathlib import Path

import pytest

import ngramdb
from ngramdb.storage.manifest import FORMAT_VERSION

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return shutil.copytree(FORMATS / str(request.param), tmp_path / "stored")


def test_a_stored_database_opens_whole(stored):
    db = ngramdb.open(stored / "database")
    for query, rows in json.loads((stored / "contents.json").read_text("utf-8")).items():
        assert [list(row) for row in db.sql(query).fetchall()] == rows, query
    assert db.check()["ok"].all()
    assert db.model("stupid-backoff").prob("Cat", context="THE") == pytest.approx(2 / 3)


def test_a_stored_database_can_be_estimated_from_and_grown(stored):
    db = ngramdb.open(stored / "database")
    assert db.estimate("mle").prob("sat", context="the dog") == pytest.approx(1 / 2)
    db.ingest(["The dog sat."])
    assert db.estimate("mle", overwrite=True).prob("sat", context="the dog") == pytest.approx(2 / 3)
