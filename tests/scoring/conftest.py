import math

import pytest

import ngramdb
from ngramdb.scoring.choosing import DatabaseScorers
from tests.support import DATA


@pytest.fixture(params=["sql", "packed"])
def route(request, monkeypatch):
    """Run the test once for each way of scoring."""
    cost = math.inf if request.param == "sql" else 0
    monkeypatch.setattr(DatabaseScorers, "_packing_seconds", lambda self: cost)
    return request.param


@pytest.fixture(scope="session")
def toy_path(tmp_path_factory):
    """The trigram model that KenLM's tests call toy0."""
    return ngramdb.build(tmp_path_factory.mktemp("toy") / "db", ["a a b a", "b a a b"], order=3).path


@pytest.fixture
def toy(toy_path, route):
    return ngramdb.open(toy_path).model()


@pytest.fixture(scope="session")
def english_path(tmp_path_factory):
    return ngramdb.build(tmp_path_factory.mktemp("english") / "db", DATA / "english.train.txt", order=3).path


@pytest.fixture
def english(english_path, monkeypatch):
    monkeypatch.setattr(DatabaseScorers, "_packing_seconds", lambda self: 0)
    return ngramdb.open(english_path).model()
