import json
import shutil

import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.storage import sweeping
from tests.support import contents

LINES = ["a b c", "a b d"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "tables/notes.txt"])
def test_a_folder_that_is_not_a_database_is_left_alone(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"name": "mine"}')
    before = snapshot(tmp_path)
    with pytest.raises(NgramdbError, match="not an ngramdb database"):
        ngramdb.build(tmp_path, LINES, overwrite=True)
    assert snapshot(tmp_path) == before


def test_a_newer_format_is_refused_by_name(tmp_path):
    manifest = ngramdb.build(tmp_path, LINES).path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99, "models": "changed"}))
    with pytest.raises(NgramdbError, match="format version 99"):
        ngramdb.open(tmp_path)


def test_a_damaged_manifest_is_named(tmp_path):
    manifest = ngramdb.build(tmp_path, LINES).path / "manifest.json"
    manifest.write_bytes(manifest.read_bytes()[:100])
    with pytest.raises(NgramdbError, match=r"manifest\.json is damaged"):
        ngramdb.open(tmp_path)


def test_repeating_a_build_changes_nothing(tmp_path):
    ngramdb.build(tmp_path, LINES)
    before = snapshot(tmp_path)
    ngramdb.build(tmp_path, LINES)
    ngramdb.build(tmp_path, LINES, overwrite=True)
    assert snapshot(tmp_path) == before


def test_a_different_build_needs_overwrite_and_then_replaces_the_corpus(tmp_path):
    db = ngramdb.build(tmp_path / "db", LINES)
    before = snapshot(db.path)
    with pytest.raises(NgramdbError, match="--overwrite"):
        db.build(["x y"])
    assert snapshot(db.path) == before
    db.build(["x y"], overwrite=True)
    assert contents(db.path) == contents(ngramdb.build(tmp_path / "fresh", ["x y"]).path)


def test_a_dropped_model_stays_readable_until_a_write_after_the_grace_period(tmp_path, monkeypatch):
    db = ngramdb.build(tmp_path, LINES)
    rows = db.sql("select count(prob) from probabilities")
    expected = rows.fetchall()
    db.drop("modified-kneser-ney")
    assert rows.fetchall() == expected
    monkeypatch.setattr(sweeping, "GRACE_SECONDS", -1)
    db.count()
    assert not list(tmp_path.glob("tables/model-*"))
    assert db.sql("select sum(count) from ngrams where n = 1").fetchall() == [(8,)]


@pytest.mark.parametrize("name", ["it's [a] *db?", "n=3/w=7", "语料 库"])
def test_a_database_works_at_any_path_and_after_a_move(name, tmp_path):
    expected = contents(ngramdb.build(tmp_path / "plain", LINES).path)
    assert contents(ngramdb.build(tmp_path / name, LINES).path) == expected
    assert contents(shutil.move(tmp_path / name, tmp_path / "moved")) == expected


def test_a_write_that_died_just_after_publishing_is_not_resumed_into(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sweeping, "sweep", lambda *_: None)
        db = ngramdb.build(tmp_path, LINES)
    published = [
        work for kind in ("corpus", "vocabulary", "counts", "model") for work in tmp_path.glob(f"work/{kind}-*")
    ]
    assert len(published) == 4
    with db._store.write():
        assert not any(work.exists() for work in published)


def test_a_damaged_table_is_named(tmp_path):
    db = ngramdb.build(tmp_path, LINES)
    (vocabulary,) = tmp_path.glob("tables/*/vocabulary.parquet")
    vocabulary.write_bytes(vocabulary.read_bytes()[:50])
    with pytest.raises(NgramdbError, match=r"vocabulary\.parquet is missing or damaged"):
        db.estimate("katz")
