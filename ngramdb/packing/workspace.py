"""Room for the arrays of a job: memory while the budget lasts, then mapped temporary files."""

import os
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ngramdb.execution.resources import MIB, Resources

# What one task holds: a row group, decoded, and what is computed from it.
TASK_BYTES = 60 * MIB


class Workspace:
    def __init__(self, resources: Resources, folder: Path) -> None:
        self.folder = folder
        self._left = resources.working_memory - resources.workers * TASK_BYTES

    def zeros(self, count: int, dtype: DTypeLike) -> np.ndarray:
        size = count * np.dtype(dtype).itemsize
        if size <= max(self._left, MIB):
            self._left -= size
            return np.zeros(count, dtype)
        with tempfile.TemporaryFile(dir=self.folder) as file:
            if hasattr(os, "posix_fallocate"):
                # A full disk is then an error here, not a signal when a page is first written.
                os.posix_fallocate(file.fileno(), 0, size)
            return np.asarray(np.memmap(file, dtype, "r+", shape=count))
