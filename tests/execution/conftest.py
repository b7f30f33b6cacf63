"""Real servers, all on the loopback address."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from tests.support import wait_until

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Cluster:
    """A Dask scheduler, to which a test adds worker processes."""

    def __init__(self, folder, stack):
        from distributed import Client

        self._folder, self._stack = folder, stack
        record = folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", 0, "--scheduler-file", record)
        wait_until(lambda: record.exists() and record.read_text().endswith("}"))
        self.address = json.loads(record.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def add_workers(self, count, *options):
        options = ["--nthreads", 1, "--no-nanny", "--memory-limit", "1GiB", "--local-directory", self._folder, *options]
        workers = [self._dask("worker", self.address, *options) for _ in range(count)]
        self.client.wait_for_workers(count, timeout=60)
        return workers

    def _dask(self, role, *options):
        return self._stack.enter_context(running(sys.executable, "-m", "dask", role, *options, *LOOPBACK))


@pytest.fixture
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("dask"), stack)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """The settings for a SeaweedFS server. They are complete, so no client looks for others."""
    weed = shutil.which("weed") or pytest.fail("SeaweedFS's weed is not on PATH")
    folder = tmp_path_factory.mktemp("s3")
    keys = {"accessKey": "test-access-key", "secretKey": "test-secret-key"}
    (folder / "s3.json").write_text(
        json.dumps({"identities": [{"name": "t", "credentials": [keys], "actions": ["Admin"]}]})
    )
    names = [f"{service}.port{kind}" for service in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with ExitStack() as sockets:
        ports = {name: sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
    options = ["-s3", "-ip=127.0.0.1", f"-dir={folder}", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0"]
    options += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0"]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0

    with running(weed, "server", *options, *(f"-{name}={port}" for name, port in ports.items()), cwd=folder):
        wait_until(is_listening)
        yield {
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@pytest.fixture
def s3(s3_server, monkeypatch):
    from pyarrow import fs

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    return fs.S3FileSystem(
        access_key=s3_server["AWS_ACCESS_KEY_ID"],
        secret_key=s3_server["AWS_SECRET_ACCESS_KEY"],
        region=s3_server["AWS_REGION"],
        endpoint_override=s3_server["AWS_ENDPOINT_URL"],
        allow_bucket_creation=True,
    )
