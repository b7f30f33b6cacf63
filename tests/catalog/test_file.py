"""catalog.duckdb, through DuckDB's own command line."""

import json
import shutil
import subprocess
import sysconfig

import polars as pl
import pytest

import ngramdb
from ngramdb.catalog.definitions import definitions
from ngramdb.execution.queries import literal

DUCKDB = shutil.which("duckdb", path=sysconfig.get_path("scripts")) or "duckdb"
CALLS = {
    "ngram_count": "'a b'",
    "prob": "'m', 'a', 'b'",
    "predict": "'m', 'a'",
    "score": "'m', 'a b z'",
    "reconstituted_counts": "'m'",
    "collocations": "span := 2",
    "keyness": "'year', 1",
    "concordance": "'a', width := 1",
    "trend": "'a', 'year'",
    "dispersion": "",
    "coverage": "'a b z'",
    "coverage_of": "'texts'",
}


def shell(query, *arguments, cwd="/"):
    return subprocess.run([DUCKDB, "-json", *map(str, arguments), "-c", query], capture_output=True, text=True, cwd=cwd)


def values(query, *arguments, cwd="/"):
    result = shell(query, *arguments, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return [tuple(row.values()) for row in json.loads(result.stdout or "[]")]


def build(path, *texts):
    return ngramdb.build(path, pl.DataFrame({"text": texts, "year": range(len(texts))}), name="m")


def attach(folder, name):
    return f"attach {literal(str(folder / 'catalog.duckdb'))} as {name} (read_only);"


def test_every_view_and_macro_answers_as_in_python_after_a_move(tmp_path):
    build(tmp_path / "db", "a b a", "b c a").count(by=["year"])
    moved = (tmp_path / "db").rename(tmp_path / "it's [1] w=3*")
    assert set(CALLS) == {name for name, each in definitions().items() if each.is_public}
    tables = [name for name, each in definitions().items() if each.is_view]
    tables += [f"{name}({arguments})" for name, arguments in CALLS.items()]
    db = ngramdb.open(moved)
    for table in tables:
        query = f"with texts as (select 'a z' as text) select t::varchar from {table} as t order by all"
        assert values(query, "-readonly", moved / "catalog.duckdb") == db.sql(query).fetchall() != [], table


def test_macros_take_columns_from_any_working_directory(tmp_path):
    db = build(tmp_path / "db", "a b a", "b c a")
    query = """
        select word, ngram_count(word), (select count(*) from score('m', word)), prob('m', 'a', word) > 0
        from vocabulary where word in ('a', 'c') order by word"""
    moved = db.path.rename(tmp_path / "moved")
    for cwd, path in (moved, "catalog.duckdb"), (tmp_path, "moved/catalog.duckdb"):
        assert values(query, "-readonly", path, cwd=cwd) == [("a", 3, 2, True), ("c", 1, 2, True)]


def test_everything_has_a_comment(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a b"], order=4)
    query = """
        select count(*) > 100, list(name) filter (comment is null)::varchar from (
            select view_name as name, comment from duckdb_views() where not internal
            union all select column_name, comment from duckdb_columns() where not internal
            union all select function_name, comment from duckdb_functions() where not internal and schema_name = 'main'
        )"""
    assert values(query, "-readonly", db.path / "catalog.duckdb") == db.sql(query).fetchall() == [(True, None)]


def test_attached_databases_each_read_their_own_files(tmp_path):
    first, second = build(tmp_path / "first", "a a").path, build(tmp_path / "second", "a a a").path
    both = "select (select count from x.ngrams where ngram = 'a'), (select count from y.ngrams where ngram = 'a')"
    assert values(attach(first, "x") + attach(second, "y") + both) == [(2, 3)]
    opened = ("-readonly", first / "catalog.duckdb")
    assert values(attach(second, "y") + both.replace("x.", ""), *opened) == [(2, 3)]
    assert values(attach(second, "y") + "use y; select ngram_count('a')", *opened) == [(3,)]
    assert "first run USE" in shell(attach(second, "y") + "select y.ngram_count('a')", *opened).stderr

    first, second = first.rename(tmp_path / "1"), second.rename(tmp_path / "2")
    attached = attach(first, "x") + attach(second, "y")
    assert "set variable ngramdb_folders" in shell(attached + both).stderr
    assert values(f"{attached} set variable ngramdb_folders = ['{first}', '{second}']; {both}") == [(2, 3)]


def test_a_copy_counts_nothing_twice_and_a_writer_blocks_no_reader(tmp_path):
    db = build(tmp_path / "db", "a a")
    copy = shutil.copytree(db.path, tmp_path / "copy")
    with ngramdb.open(copy)._store.write():
        assert values("select ngram_count('a')", "-readonly", copy / "catalog.duckdb") == [(2,)]


@pytest.mark.parametrize("fault", ["missing", "old", "moved"])
def test_a_write_that_changes_nothing_repairs_the_catalog(tmp_path, fault):
    db = build(tmp_path / "db", "a a")
    old = (db.path / "catalog.duckdb").read_bytes()
    db.estimate("mle")
    if fault == "missing":
        (db.path / "catalog.duckdb").unlink()
    elif fault == "old":
        (db.path / "catalog.duckdb").write_bytes(old)
    else:
        db = ngramdb.open(db.path.rename(tmp_path / "moved"))
    db.estimate("mle")
    assert values(attach(db.path, "x") + "select count(distinct model) from x.probabilities") == [(2,)]
    written = (db.path / "catalog.duckdb").stat().st_ino
    db.estimate("mle")
    assert (db.path / "catalog.duckdb").stat().st_ino == written
