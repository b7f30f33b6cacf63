import json
import os
import pty
import subprocess

import polars as pl
import pytest
from click.testing import CliRunner

import ngramdb
from ngramdb.cli.app import app
from tests.support import DATA, NGRAMDB, cli

QUERY = "select word, count from vocabulary where word = '的'"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("commands") / "db"
    return ngramdb.build(path, DATA / "articles.jsonl", tokenizer="words", sentences="auto", lowercase=True)


def run(command, db, *arguments, **options):
    result = CliRunner().invoke(app, [command, str(db.path), *map(str, arguments)], catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_query_comes_from_an_argument_a_file_or_standard_input(db, tmp_path):
    file = tmp_path / "query.sql"
    file.write_text(f"-- saved on Windows\r\n{QUERY};\r\n", "utf-8-sig")
    for arguments in [QUERY], [file], ["-f", file], ["-"], []:
        printed = run("sql", db, *arguments, "--format", "csv", input=QUERY)
        assert printed == f"word,count\n的,{db.ngram_count('的')}\n"


@pytest.mark.parametrize(("name", "read"), [("rows.parquet", pl.read_parquet), ("rows[1].csv", pl.read_csv)])
def test_rows_go_to_a_file_that_is_not_replaced_unasked(db, tmp_path, name, read):
    path = tmp_path / name
    for _ in range(2):
        run("sql", db, QUERY, "-o", path)
    with pytest.raises(ngramdb.NgramdbError, match="--overwrite"):
        run("sql", db, "from totals", "-o", path)
    assert read(path.read_bytes()).rows() == db.sql(QUERY).fetchall()
    run("sql", db, "from totals", "-o", path, "--overwrite")
    run("sql", db, "from totals order by n desc", "-o", path)
    assert read(path.read_bytes())["n"].to_list() == [3, 2, 1]
    with pytest.raises(ngramdb.NgramdbError, match="--overwrite"):
        run("sql", db, "select n, types, count + 1 as count from totals", "-o", path)


def test_a_bad_query_is_a_message(db):
    result = cli("sql", db.path, "from nowhere")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("error: Catalog Error")


def test_a_terminal_gets_the_shell(db, tmp_path):
    ours, theirs = pty.openpty()
    os.write(ours, b"select ngram_count('the') * 1000 + 7;\n.quit\n")
    environment = {**os.environ, "HOME": str(tmp_path), "TERM": "dumb"}
    result = subprocess.run([*NGRAMDB, "sql", db.path], stdin=theirs, capture_output=True, timeout=30, env=environment)
    os.close(ours)
    os.close(theirs)
    assert str(db.ngram_count("the") * 1000 + 7).encode() in result.stdout


@pytest.mark.parametrize(
    ("command", "arguments", "call"),
    [
        ("collocations", ["The", "--span", 2, "--top", 0], lambda db: db.collocations("the", span=2)),
        ("keyness", [2019, 2020, "--by", "year"], lambda db: db.keyness("year", 2019, 2020, top=20)),
        ("concordance", ["said that"], lambda db: db.concordance("said that")),
        ("trend", ["the", "--by", "year"], lambda db: db.trend("the", "year")),
        ("dispersion", ["the", "--by", "genre"], lambda db: db.dispersion("the", by="genre")),
        ("coverage", [DATA / "english.test.txt"], lambda db: db.coverage(DATA / "english.test.txt")),
    ],
)
def test_a_command_prints_what_its_method_returns(db, command, arguments, call):
    expected = call(db).pl().to_dicts()
    assert json.loads(run(command, db, *arguments, "--format", "json")) == list(map(pytest.approx, expected)) != []


def test_plot(db, tmp_path):
    run("plot", db, "trend", "said that", "the", "--by", "genre", "-o", tmp_path / "trend.svg")
    assert ">said that<" in (tmp_path / "trend.svg").read_text("utf-8")
    with pytest.raises(ngramdb.NgramdbError, match="'by'"):
        run("plot", db, "trend", "the", "-o", tmp_path / "other.svg")
