import json

import polars as pl
import pytest
from click.testing import CliRunner
from pytest import approx

import ngramdb
from ngramdb.cli.app import app
from tests.support import cli


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*arguments):
    return json.loads(run(*arguments, "--format", "json"))


@pytest.fixture(params=["database", "packed file"])
def db(request, toy_path, tmp_path):
    if request.param == "database":
        return toy_path
    run("pack", toy_path, "-o", tmp_path / "toy.pack")
    return tmp_path / "toy.pack"


def test_scoring_commands(db, tmp_path):
    text = tmp_path / "test.txt"
    text.write_text("a b x a\n\n")
    [row] = rows("perplexity", db, text)
    assert (row["token_count"], row["perplexity"]) == (5, approx(5.824718))
    assert [row["perplexity"] for row in rows("score", db, text)] == [approx(5.824718), None]
    assert run("score", db, text, "--per", "token", "-o", tmp_path / "out.parquet") == ""
    assert pl.read_parquet(tmp_path / "out.parquet")["is_oov"].to_list() == [False, False, True, False, False]
    assert rows("prob", db, "b", "--context", "a a")[0]["prob"] == approx(10**-0.20102891)
    assert rows("predict", db, "a a", "--top", 1) == [{"word": "b", "prob": approx(10**-0.20102891)}]
    assert len(rows("predict", db, "a a", "--all")) == 4
    assert run("generate", db, "--seed", 1, "--count", 2) == ngramdb.load(db).generate(seed=1, count=2) + "\n"


def test_export_arpa(toy_path, tmp_path):
    run("export-arpa", toy_path, tmp_path / "toy.arpa")
    assert "ngram 3=7" in (tmp_path / "toy.arpa").read_text()


def test_results_go_to_standard_output_and_warnings_do_not(toy_path):
    result = cli("perplexity", toy_path, "-", "--format", "json", input="x y z\n")
    assert json.loads(result.stdout)[0]["oov_count"] == 3
    assert result.stderr.startswith("warning: 3 of the text's 3 words")
