import json
import math
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngramdb
from ngramdb.estimating.methods import METHODS
from tests.editing import plain


def corrupt(db, files, column, change, row=0):
    path = db.path / files[0].path
    table = pq.read_table(path)
    values = table[column].to_pylist()
    values[row] = change(values[row])
    pq.write_table(table.set_column(table.num_columns - 1, column, pa.array(values, pa.float64())), path)


@pytest.fixture
def db(tmp_path):
    return ngramdb.build(tmp_path / "db", plain.text(1), order=3, name="lm")


def test_every_method_is_checked_when_no_model_is_named(db):
    for method in METHODS:
        db.estimate(method)
    report = {row["model"]: row for row in db.check().to_dicts()}
    assert set(report) == {"lm", *METHODS}
    assert report.pop("stupid-backoff")["verdict"] == "scores, not meant to sum to 1"
    for name, row in report.items():
        model = plain.read(db, name)
        assert (row["ok"], row["failed"], row["tolerance"]) == (True, 0, 1e-9)
        assert row["contexts"] == len({ngram[:-1] for ngram in model.probs} | set(model.backoffs))


@pytest.mark.parametrize(
    ("column", "n", "small"), [("prob", 1, False), ("prob", 2, True), ("prob", 3, False), ("backoff", 1, True)]
)
def test_names_exactly_the_contexts_that_brute_force_finds(tmp_path, monkeypatch, column, n, small):
    if small:
        plain.shrink(monkeypatch)
    db = ngramdb.build(tmp_path / "db", plain.text(1), order=3, name="lm")
    # This leaves a packed copy of the sound tables in the cache.
    db.export_arpa(tmp_path / "lm.arpa")
    entry = plain.entry_of(db, "lm")
    corrupt(db, (entry.probabilities if column == "prob" else entry.backoffs)[n], column, lambda x: x * 1.001)

    model = plain.read(db, "lm")
    totals = {context: model.total(context) for context in {(), *model.backoffs}}
    wrong = {" ".join(context): total for context, total in totals.items() if abs(total - 1) > 1e-9}
    (row,) = db.check(limit=1000).to_dicts()
    named = dict(failure.replace("the empty context", "[]")[1:].split("] sums to ") for failure in row["failures"])
    assert wrong and not row["ok"] and row["failed"] == len(wrong)
    assert {context: float(total) for context, total in named.items()} == pytest.approx(wrong, abs=1e-11)
    assert db.check(tolerance=0.01)["ok"].all()


@pytest.mark.parametrize("value", [math.nan, None, math.inf, -0.5])
@pytest.mark.parametrize("column", ["prob", "backoff"])
def test_what_is_not_a_probability_fails(db, column, value):
    entry = plain.entry_of(db, "lm")
    corrupt(db, entry.probabilities[3] if column == "prob" else entry.backoffs[2], column, lambda _: value)
    (row,) = db.check(tolerance=10).to_dicts()
    assert (row["ok"], row["failed"]) == (False, 1)
    assert not math.isfinite(row["max_error"])


def test_a_backoff_without_rows_is_a_context(tmp_path):
    probs = {("<unk>",): 0.25, ("</s>",): 0.25, ("a",): 0.5, ("<s>", "a"): 0.75}
    (tmp_path / "lm.arpa").write_text(plain.arpa(plain.Plain(2, probs, {("<s>",): 0.5, ("a",): 0.5})))
    db = ngramdb.create(tmp_path / "db")
    db.import_arpa(tmp_path / "lm.arpa")
    assert db.check().select("contexts", "failures").rows() == [(3, ["[a] sums to 0.5"])]


def test_a_missing_file_is_named(db):
    path = db.path / plain.entry_of(db, "lm").backoffs[1][0].path
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ngramdb.NgramdbError, match=f"{path.name} is missing or damaged"):
        db.check()


def test_the_command_fails_with_the_model(db):
    command = [sys.executable, "-m", "ngramdb", "check", db.path, "--format", "json"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    corrupt(db, plain.entry_of(db, "lm").probabilities[1], "prob", lambda x: x + 0.25)
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "the empty context sums to 1.25" in result.stderr
    assert json.loads(result.stdout)[0]["ok"] is False
