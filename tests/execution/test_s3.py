import gzip
import io

import polars as pl
import pyarrow.parquet as pq
import pytest

import ngramdb
from tests.support import cli, contents, zipf_lines

pytestmark = pytest.mark.external
LINES = zipf_lines(300)


@pytest.fixture
def bucket(s3):
    s3.create_dir("corpus")
    parquet = io.BytesIO()
    pl.DataFrame({"text": LINES[200:]}).write_parquet(parquet)
    objects = {
        "a.txt": "\n".join(LINES[:100]).encode(),
        "b.txt.gz": gzip.compress("\n".join(LINES[100:200]).encode()),
        "year=2001/c.parquet": parquet.getvalue(),
    }
    for name, content in objects.items():
        with s3.open_output_stream(f"corpus/in/{name}", compression=None) as sink:
            sink.write(content)
    return "s3://corpus"


def test_building_and_scoring_through_s3_equals_doing_so_locally(bucket, s3, s3_server, tmp_path):
    local = ngramdb.build(tmp_path / "local", LINES)
    built = cli("build", tmp_path / "db", f"{bucket}/in")
    assert built.returncode == 0, built.stderr
    assert contents(tmp_path / "db") == contents(local.path)
    expected = local.model().score(pl.DataFrame({"text": LINES}))["log10_prob"].to_list()
    for inputs, output, rows in ("in/*.txt", "one.parquet", 100), ("in", "each/", 300):
        for _ in range(2):
            scored = cli("score", tmp_path / "db", f"{bucket}/{inputs}", "-o", f"{bucket}/{output}")
            assert scored.returncode == 0, scored.stderr
        scores = pq.read_table(f"corpus/{output}", filesystem=s3, columns=["log10_prob"], partitioning=None)
        assert sorted(scores["log10_prob"].to_pylist()) == pytest.approx(sorted(expected[:rows]))
    stored = b"".join(path.read_bytes() for path in (tmp_path / "db").rglob("*") if path.is_file())
    for secret in s3_server["AWS_ACCESS_KEY_ID"], s3_server["AWS_SECRET_ACCESS_KEY"]:
        assert secret.encode() not in stored
        assert secret not in built.stderr + scored.stderr


def test_a_missing_object_and_a_wrong_key_are_clear_errors(bucket, tmp_path, monkeypatch):
    missing = cli("build", tmp_path / "db", f"{bucket}/nothing.txt")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    refused = cli("build", tmp_path / "db", f"{bucket}/in/a.txt")
    for result, name in (missing, "nothing.txt"), (refused, "a.txt"):
        assert result.returncode == 1
        assert name in result.stderr
        assert "Traceback" not in result.stderr
        assert "not-the-secret" not in result.stderr
