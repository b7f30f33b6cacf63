import gzip
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.execution import cluster as on_dask
from ngramdb.execution.resources import Resources
from ngramdb.sharding import plan
from tests.support import cli, contents, wait_until, zipf_lines

pytestmark = pytest.mark.external


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/a.txt").write_text("\n".join(zipf_lines(4000)))
    (tmp_path / "text/b.txt.gz").write_bytes(gzip.compress("\n".join(zipf_lines(2000, seed=1)).encode()))
    return tmp_path / "text"


def test_a_worker_killed_mid_build_changes_nothing_in_the_tables(cluster, text, tmp_path, monkeypatch):
    ngramdb.build(tmp_path / "local", text, order=4)
    monkeypatch.setattr(plan, "BEST_ROWS", 600)
    victim, _ = cluster.add_workers(2)
    with ThreadPoolExecutor() as background:
        build = background.submit(ngramdb.build, tmp_path / "db", text, order=4, scheduler=cluster.client)
        wait_until(lambda: build.done() or len(list(tmp_path.glob("db/work/counts-*/counting-*.json"))) > 5)
        assert not build.done()
        victim.kill()
        build.result()
    assert len(cluster.client.nthreads()) == 1
    assert contents(tmp_path / "db") == contents(tmp_path / "local")


def test_the_command_line_builds_and_scores_on_a_cluster(cluster, text, tmp_path):
    cluster.add_workers(2)
    results = []
    for name, options in ("local", []), ("dask", ["--scheduler", cluster.address]):
        db, scores = tmp_path / name, tmp_path / f"{name}.parquet"
        for command in ("build", db, text, "--method", "katz"), ("score", db, text, "-o", scores):
            result = cli(*command, *options)
            assert result.returncode == 0, result.stderr
        results.append(pl.read_parquet(scores)["log10_prob"].to_list())
    assert results[1] == pytest.approx(results[0], rel=1e-10)
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("ngramdb.__version__ = '0.0.1'", r"worker .* has ngramdb 0\.0\.1"),
        # To this worker, the database's folder is not there.
        ("seen = Path.exists; Path.exists = lambda path: 'unshared' not in path.parts and seen(path)", "cannot see"),
    ],
)
def test_an_unfit_worker_is_named(fault, message, cluster, text, tmp_path):
    cluster.add_workers(1)
    cluster.client.run(lambda: exec(f"import ngramdb; from pathlib import Path; {fault}", {}))
    with pytest.raises(NgramdbError, match=message):
        ngramdb.build(tmp_path / "unshared", text, scheduler=cluster.address)


def test_a_worker_with_too_little_memory_is_refused_with_the_figure(cluster, text, tmp_path):
    cluster.add_workers(1, "--memory-limit", "400MiB")
    with pytest.raises(NgramdbError, match=r"--memory-limit.* at least \d+M"):
        ngramdb.build(tmp_path / "db", text, scheduler=cluster.address)


def test_a_worker_paused_for_memory_is_an_error_and_no_hang(cluster, text, tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "STALL_SECONDS", 1)
    cluster.add_workers(1)
    cluster.client.run(lambda dask_worker: setattr(dask_worker, "ballast", b"x" * (760 << 20)))
    wait_until(lambda: "paused" in str(cluster.client.scheduler_info()["workers"]))
    with pytest.raises(NgramdbError, match="paused for lack of memory"):
        ngramdb.build(tmp_path / "db", text, scheduler=cluster.address)


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_losing_the_cluster_is_an_error_and_the_build_resumes_locally(lost, cluster, text, tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "STALL_SECONDS", 1)
    monkeypatch.setattr(plan, "BEST_ROWS", 600)
    (worker,) = cluster.add_workers(1)
    with ThreadPoolExecutor() as background:
        build = background.submit(ngramdb.build, tmp_path / "db", text, scheduler=cluster.address)
        wait_until(lambda: build.done() or any(tmp_path.glob("db/work/counts-*/counting-*.json")))
        (worker if lost == "workers" else cluster.scheduler).kill()
        with pytest.raises(NgramdbError, match="Dask"):
            build.result(timeout=60)
    worker.kill()
    assert any(tmp_path.glob("db/work/counts-*/counting-*.json"))
    assert contents(ngramdb.build(tmp_path / "db", text).path) == contents(ngramdb.build(tmp_path / "local", text).path)


def test_a_client_that_closes_under_a_job_is_an_error(cluster):
    cluster.add_workers(1)
    resources = Resources.of(scheduler=cluster.client)
    with pytest.raises(NgramdbError, match="scheduler went away"), on_dask.ClusterRunner(resources, []) as runner:
        steps = iter(runner.stream("waiting", time.sleep, [(0.1,)] * 50))
        next(steps)
        cluster.client.close()
        list(steps)
