"""Removing what a database no longer needs, late enough for open readers to finish."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import psutil

from ngramdb.storage.files import DRAFT_PREFIX
from ngramdb.storage.jobs import FOLDER_RECORD, TABLES, WORK, output_folder
from ngramdb.storage.manifest import File, Manifest

# Files derived from one model, named `<model id>.*`. Anyone may write or delete them.
CACHE = "cache"
GRACE_SECONDS = 3600
SCRATCH_PREFIX = "ngramdb-scratch-"


def listed_files(value: Any) -> set[str]:
    """The paths of all files in a manifest, or in any piece of one."""
    if isinstance(value, File):
        return {value.path}
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.astuple(value)
    elif isinstance(value, dict):
        value = list(value.values())
    return set().union(*map(listed_files, value)) if isinstance(value, list | tuple) else set()


def retire(root: Path, before: Manifest, after: Manifest) -> None:
    """Start the grace period of the files that are about to be unlisted."""
    for path in listed_files(before) - listed_files(after):
        if (root / path).exists():
            os.utime(root / path)


def sweep(root: Path, manifest: Manifest) -> None:
    """Remove abandoned work, and unlisted files whose grace period is over. The caller holds the lock."""
    if (root / WORK).exists():
        _forget(root, root / WORK)
    for draft in root.glob(f"{DRAFT_PREFIX}*"):
        _remove(draft)
    listed = listed_files(manifest)
    for folder in root.glob(f"{TABLES}/*/"):
        for path in folder.iterdir():
            is_listed = f"{TABLES}/{folder.name}/{path.name}" in listed
            if not is_listed and path.stat().st_mtime < time.time() - GRACE_SECONDS:
                _remove(path)
        if not any(folder.iterdir()):
            folder.rmdir()
    models = {model.id for model in manifest.models.values()}
    for path in root.glob(f"{CACHE}/[!.]*"):
        if path.name.partition(".")[0] not in models:
            _remove(path)


@contextmanager
def scratch_folder(root: Path, temp_dir: Path | None) -> Iterator[Path]:
    """A temporary folder for one write. Its place is recorded, so that the next write can clean up after a kill."""
    record = root / WORK / "scratch"
    record.parent.mkdir(exist_ok=True)
    if record.exists() and (left := Path(os.fsdecode(record.read_bytes()))).name.startswith(SCRATCH_PREFIX):
        shutil.rmtree(left, ignore_errors=True)
    scratch = (temp_dir or record.parent) / f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:12]}"
    record.write_bytes(os.fsencode(scratch))
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def unfinished_jobs(root: Path) -> set[Path]:
    return {record.parent for record in root.glob(f"{WORK}/*/{FOLDER_RECORD}")}


def forget_unsafe_jobs(root: Path, manifest: Manifest) -> None:
    """Drop the checkpoints of jobs that must not resume.

    One that was killed just after publishing would write among listed files. One from before the machine last
    started may have met a power cut, and vouch for files that never reached the disk.
    """
    jobs = unfinished_jobs(root)
    published = {path.rpartition("/")[0] for path in listed_files(manifest)} if jobs else set()
    for work in jobs:
        if (work / FOLDER_RECORD).stat().st_mtime < psutil.boot_time() or output_folder(work) in published:
            _forget(root, work)


def _forget(root: Path, work: Path) -> None:
    # One rename forgets every checkpoint, so none can outlive the files that it vouches for.
    _remove(work.rename(root / f"{DRAFT_PREFIX}{uuid.uuid4().hex}"))


def abandon(root: Path, jobs: set[Path]) -> None:
    """Remove what these jobs have written."""
    for work in jobs:
        folder = root / output_folder(work)
        _forget(root, work)
        _remove(folder)
    if not unfinished_jobs(root):
        _remove(root / WORK)


def empty(root: Path, keep_folder: bool) -> None:
    """Undo the creation of a database that never held anything."""
    for entry in root.iterdir():
        _remove(entry)
    if not keep_folder:
        root.rmdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
