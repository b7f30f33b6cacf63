"""The one place that turns a path or an s3:// address into a file system and a path within it.

A location holds no credentials: each process takes them from its own AWS settings.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from ngramdb.errors import NgramdbError

S3 = "s3://"
_LOCAL = fs.LocalFileSystem()


@dataclass(frozen=True)
class Location:
    """`path` is absolute, or is `bucket/key` on S3."""

    path: str
    is_remote: bool = False

    def __str__(self) -> str:
        return S3 + self.path if self.is_remote else self.path

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.path.rstrip('/')}/{name}", self.is_remote)

    @property
    def filesystem(self) -> fs.FileSystem:
        if not self.is_remote:
            return _LOCAL
        settings = tuple(sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))
        return _s3(self.path.partition("/")[0], settings)

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path) if self.is_remote else pa.OSFile(os.fsencode(self.path))


def locate(address: str | os.PathLike[str]) -> Location:
    """Where an input or an output is. Nothing is opened."""
    address = os.fspath(address)
    scheme = re.match(r"([a-zA-Z][a-zA-Z0-9+]+)://", address)
    if not scheme:
        path = Path(address)
        return Location(str((path if path.exists() else path.expanduser()).absolute()))
    # Neither message repeats the address, which may hold a secret.
    if scheme[1].lower() != "s3":
        raise NgramdbError(f"cannot open {scheme[1]}:// addresses: give a local path or an s3:// address")
    path_in_s3 = address[scheme.end() :].rstrip("/")
    if not re.fullmatch(r"[\w.-]+", path_in_s3.partition("/")[0]) or re.search(r"\?[\w-]+=", path_in_s3):
        raise NgramdbError(
            "write an S3 address as s3://BUCKET/KEY, and put credentials and settings in "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL"
        )
    return Location(path_in_s3, is_remote=True)


@contextmanager
def explained(name: object, action: str = "read") -> Iterator[None]:
    """Report a failure of the file system or of a decoder as an error that names the file."""
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
        for setting in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN":
            if secret := os.environ.get(setting):
                cause = cause.replace(secret, f"${setting}")
        raise NgramdbError(f"cannot {action} {name}: {cause.strip()}") from None


@cache
def _s3(bucket: str, settings: tuple[tuple[str, str], ...]) -> fs.FileSystem:
    env = dict(settings)
    endpoint = env.get("AWS_ENDPOINT_URL_S3") or env.get("AWS_ENDPOINT_URL")
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
    return fs.S3FileSystem(
        region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)), endpoint_override=endpoint
    )
