"""Helpers that tests of several packages share."""

import random
import subprocess
import sys
import time
from pathlib import Path

import ngramdb

DATA = Path(__file__).parent.parent / "data"
NGRAMDB = [sys.executable, "-m", "ngramdb"]


def cli(*arguments, **options):
    return subprocess.run([*NGRAMDB, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def zipf_lines(count, words=300, seed=0):
    generator = random.Random(seed)
    weights = [1 / rank for rank in range(1, words + 1)]
    names = [f"w{rank}" for rank in range(words)]
    return [" ".join(generator.choices(names, weights, k=generator.randint(1, 12))) for _ in range(count)]


def contents(path):
    """Everything that a user can see of a database's counts and models, in a fixed order."""
    db = ngramdb.open(path)
    queries = {
        "vocabulary": "word_id, word, count",
        "ngrams": "ngram, count, continuation_count",
        "freq_of_freq": "n, r, n_r",
        "parameters": "model, n, name, value",
        "probabilities": "model, ngram, prob",
        "backoffs": "model, context, log10_backoff",
    }
    return {view: db.sql(f"select {columns} from {view} order by all").fetchall() for view, columns in queries.items()}
