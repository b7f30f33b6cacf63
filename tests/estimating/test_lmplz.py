"""Modified Kneser-Ney against KenLM's lmplz, row by row. NGRAMDB_TEST_CORPUS may name a larger text to use."""

import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import ngramdb
from tests.estimating.support import random_lines, table

pytestmark = [pytest.mark.external, pytest.mark.skipif(not shutil.which("lmplz"), reason="lmplz is not on PATH")]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    if path := os.environ.get("NGRAMDB_TEST_CORPUS"):
        return Path(path)
    path = tmp_path_factory.mktemp("corpus") / "train.txt"
    path.write_text("\n".join(random_lines(1, 20_000, 30_000, 15)) + "\n")
    return path


@pytest.mark.parametrize("thresholds", [[0], [0, 0, 1], [0, 1, 2], [1, 2]])
def test_pruned_tables(corpus, tmp_path, thresholds):
    command = ["lmplz", "-o", "3", "-S", "100M", "-T", tmp_path, "--text", corpus, "--prune", *map(str, thresholds)]
    arpa = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = {tuple(row[1].split(" ")): row for line in arpa.split("\n") if len(row := line.split("\t")) > 1}

    db = ngramdb.build(tmp_path / "db", corpus, order=3)
    stored = table(db, db.prune(name="pruned", counts=thresholds))
    assert stored.probs.keys() == rows.keys() - {("<s>",)}
    assert max(abs(math.log10(prob) - float(rows[ngram][0])) for ngram, prob in stored.probs.items()) < 1e-4
    backoffs = {ngram: float(row[2]) for ngram, row in rows.items() if len(row) > 2}
    assert max(abs(math.log10(stored.backoffs.get(ngram, 1)) - log) for ngram, log in backoffs.items()) < 1e-4
