import gzip

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import ngramdb
from ngramdb.scoring import batch
from tests.support import DATA

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
    with LocalCluster(**options, memory_limit="1GiB") as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_local_results(english, english_path, client, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MAX_CHUNK_BYTES", 4000)
    remote = ngramdb.load(english_path, scheduler=client)
    inputs = tmp_path / "in"
    inputs.mkdir()
    (inputs / "large.txt").write_bytes((DATA / "english.train.txt").read_bytes())
    (inputs / "small.txt.gz").write_bytes(gzip.compress((DATA / "english.test.txt").read_bytes()))
    assert dict(remote.perplexity(inputs)) == approx(dict(english.perplexity(inputs)))
    frame = english.score(inputs, per="token")
    remote.score(inputs, tmp_path / "out.parquet", per="token")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), frame)
    remote.score(inputs, f"{tmp_path}/out/")
    frame = english.score(inputs).drop("source_file")
    assert_frame_equal(pl.read_parquet(tmp_path / "out/*.parquet"), frame)
    assert_frame_equal(remote.score(frame.select("text")), frame)
    remote.pack(tmp_path / "m.pack")
    remote.export_arpa(tmp_path / "m.arpa")
    assert not list(english_path.glob(".ngramdb-*"))
