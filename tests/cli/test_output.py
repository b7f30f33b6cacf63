import csv
import io
import json
import math
import os

import duckdb
import polars as pl
import pytest

import ngramdb
from ngramdb.cli import output
from ngramdb.cli.output import print_rows
from tests.support import cli

TEXTS = ["a,b", 'say "NaN"', "two\nlines", "\x1b[2J\x9b", "我们", " Infinity ", "x" * 500]


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setattr(output, "BATCH_ROWS", 3)

    def run(rows, output_format):
        print_rows(duckdb.connect().sql(rows) if isinstance(rows, str) else rows, output_format)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.DataFrame.to_arrow])
def test_csv_and_json_give_every_value_back(printed, convert):
    frame = pl.DataFrame({'a "name"': TEXTS, "x": [1 / 3, -math.inf, math.inf, 1e-300, 0.0, 1.0, 2.0]})
    assert json.loads(printed(convert(frame), "json"), parse_constant=pytest.fail) == frame.to_dicts()
    header, *rows = csv.reader(io.StringIO(printed(convert(frame), "csv")))
    assert (header, [(text, float(x)) for text, x in rows]) == (frame.columns, frame.rows())


def test_json_has_no_nan_and_no_repeated_key(printed):
    text = printed("select 'nan'::double as a, ['nan'::double] as a, 3 as a_1", "json")
    assert json.loads(text, parse_constant=pytest.fail) == [{"a": None, "a_2": [None], "a_1": 3}]


def test_no_rows(printed):
    assert [printed("select 1 as a where false", kind) for kind in ("json", "csv", "table")] == [
        "[]\n",
        "a\n",
        "a\n-\n",
    ]


def test_the_table_hides_nothing_and_cannot_steer_the_terminal(printed):
    lines = printed(pl.DataFrame({"text": [*TEXTS, None]}), "table").splitlines()
    assert lines[2:] == ["a,b", 'say "NaN"', r"two\nlines", r"\x1b[2J\x9b", "我们", " Infinity", "x" * 500, "NULL"]


def test_wide_characters_line_up(printed):
    table = printed(pl.DataFrame({"word": ["我们", "abcde"], "n": [1, 20]}), "table")
    assert table == "word    n\n-----  --\n我们    1\nabcde  20\n"


def test_results_are_utf8_in_any_locale(tmp_path):
    ngramdb.build(tmp_path, ["我们"])
    result = cli("concordance", tmp_path, "我们", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="utf-8")
    assert "我们" in result.stdout, result.stderr
