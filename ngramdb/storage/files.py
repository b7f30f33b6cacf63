"""Writing files so that nobody sees half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

DRAFT_PREFIX = ".ngramdb-draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` if the block succeeds and is removed if not."""
    draft = path.with_name(f"{DRAFT_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def start_sync(path: Path) -> None:
    """Have the system begin writing a new file out, so that a later `sync` has little to wait for."""
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            # Pages that are not written yet stay in the cache.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def sync(path: Path) -> None:
    """Wait until a file's content is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def save_array(path: Path, array: np.ndarray) -> None:
    """As `np.save`, which can leave a short file on a full disk without raising."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.reshape(-1).view(np.uint8).data)
