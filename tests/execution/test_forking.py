"""Databases and models in other processes."""

import pickle
import subprocess
import sys

import pytest

import ngramdb
from tests.support import DATA

FORK = """
import multiprocessing, sys
import ngramdb

db = ngramdb.open(sys.argv[1], threads=2)
model = db.model()

def ask(text):
    db.estimate("katz", name=text, k=len(text))
    return model.log10_prob(text), model.perplexity([text]).perplexity, db.ngram_count("the")

def predict(text):
    return model.predict(text)

expected = ask("denied the")
predict("the")
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(ask, ["denied  the"]) == expected
    try:
        pool.apply(predict, ["the"])
    except ngramdb.NgramdbError as error:
        print(error)
"""


@pytest.fixture
def db(tmp_path):
    return ngramdb.build(tmp_path / "db", DATA / "english.train.txt")


def test_a_forked_worker_answers_or_refuses_and_never_hangs(db):
    result = subprocess.run([sys.executable, "-c", FORK, db.path], capture_output=True, text=True, timeout=100)
    assert "get_context('spawn')" in result.stdout, result.stderr


def test_a_used_database_and_its_model_pickle(db):
    model = db.model()
    expected = model.log10_prob("denied the"), db.ngram_count("the")
    model, db = pickle.loads(pickle.dumps((model, db)))
    assert (model.log10_prob("denied the"), db.ngram_count("the")) == expected
