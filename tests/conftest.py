import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ngramdb.sharding import plan

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def tiny_shards(monkeypatch):
    """Shards of a few rows, so that a toy corpus has many of them, and frequent contexts to split."""
    monkeypatch.setattr(plan, "BEST_ROWS", 6)


@pytest.fixture(scope="session")
def corpora():
    """The folder that `python -m benchmarks corpora` wrote."""
    folder = Path(os.environ.get("NGRAMDB_CORPORA", "corpora")).resolve()
    if not (folder / "brown.train.txt").exists():
        pytest.fail(f"{folder} has no corpora: run `python -m benchmarks corpora FOLDER` and set NGRAMDB_CORPORA")
    return folder
