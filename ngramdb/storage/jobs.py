"""A job is one step of a write, with its own folders. Running the same step again finds the same folders."""

import shutil
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import pyarrow as pa
import xxhash

from ngramdb.storage import parquet
from ngramdb.storage.files import replacing, start_sync
from ngramdb.storage.manifest import File

TABLES, WORK = "tables", "work"
FOLDER_RECORD = "folder"


def fingerprint(*values: Any) -> str:
    """A stable digest of settings and other digests."""
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(values, order="deterministic"))


def output_folder(work: Path) -> str:
    """A job's folder has a random name, so that no two databases or attempts share a file name."""
    return f"{TABLES}/{work.name.rpartition('-')[0]}-{int((work / FOLDER_RECORD).read_text(), 16):016x}"


@dataclass(frozen=True)
class Job:
    """`folder` holds what will be published, `work` what a resumed job needs, and `scratch` what it can redo."""

    root: Path
    folder: str
    work: Path
    scratch: Path

    @classmethod
    def start(cls, root: Path, kind: str, key: str, scratch: Path) -> Self:
        work = root / WORK / f"{kind}-{key}"
        work.mkdir(parents=True, exist_ok=True)
        record = work / FOLDER_RECORD
        if not record.exists():
            with replacing(record) as draft:
                draft.write_text(uuid.uuid4().hex[:16])
        job = cls(root, output_folder(work), work, scratch / work.name)
        (root / job.folder).mkdir(parents=True, exist_ok=True)
        job.scratch.mkdir(parents=True, exist_ok=True)
        return job

    def path(self, name: str) -> Path:
        return self.root / self.folder / name

    def file(self, name: str, rows: int) -> File:
        return File(f"{self.folder}/{name}", rows)

    def write_numbers(self, name: str, columns: Mapping[str, Any]) -> File:
        with replacing(self.path(name)) as draft:
            rows = parquet.write_numbers(draft, columns)
            start_sync(draft)
        return self.file(name, rows)

    def write_batches(self, name: str, batches: pa.RecordBatchReader) -> File:
        with replacing(self.path(name)) as draft:
            return self.file(name, parquet.write_batches(draft, batches))

    def write_work(self, name: str, columns: Mapping[str, Any]) -> File:
        """As `write_numbers`, for a table that only the job's later tasks read."""
        with replacing(self.work / name) as draft:
            return File(f"{WORK}/{self.work.name}/{name}", parquet.write_numbers(draft, columns))

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch)
