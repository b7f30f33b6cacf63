"""What a job may use, and each task's share of it."""

import ctypes
import os
import platform
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import psutil

from ngramdb.errors import NgramdbError

MIB = 1 << 20
# The interpreter with DuckDB, Arrow, NumPy and either Numba or SciPy loaded.
PROCESS_BYTES = 250 * MIB
MIN_TASK_BYTES = 100 * MIB
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Resources:
    """`memory` bounds the whole process, in bytes. `scheduler` is a Dask address or client."""

    memory: int
    threads: int
    temp_dir: Path | None = None
    scheduler: Any = None

    @classmethod
    def of(
        cls,
        memory: str | int | None = None,
        threads: int | None = None,
        temp_dir: str | os.PathLike[str] | None = None,
        scheduler: Any = None,
    ) -> Self:
        """Check the user's settings and fill in the defaults."""
        least = PROCESS_BYTES + MIN_TASK_BYTES
        bound = max(least, available_memory() * 3 // 4) if memory is None else parse_size(memory)
        if bound < least:
            raise NgramdbError(f"--memory {memory} is too little: ngramdb needs at least {format_size(least)}")
        if threads is not None and threads < 1:
            raise NgramdbError(f"--threads must be 1 or more, not {threads}")
        if temp_dir is not None and not Path(temp_dir).is_dir():
            raise NgramdbError(f"--temp-dir {temp_dir} is not a folder")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return cls(bound, threads or cores, Path(temp_dir).resolve() if temp_dir else None, scheduler)

    def local(self) -> Self:
        """For work that stays on this machine, even if there is a cluster."""
        return replace(self, scheduler=None)

    @property
    def working_memory(self) -> int:
        """What is left for data once the libraries are loaded."""
        return self.memory - PROCESS_BYTES

    @property
    def workers(self) -> int:
        """How many tasks run at once: one a thread, if memory allows."""
        return max(1, min(self.threads, self.working_memory // MIN_TASK_BYTES))

    @property
    def task_memory(self) -> int:
        return self.working_memory // self.workers

    def require(self, needed: int, purpose: str) -> None:
        """Refuse a job whose data, which cannot be split, does not fit."""
        if needed > self.working_memory:
            raise NgramdbError(
                f"--memory {format_size(self.memory)} is too little for {purpose}: "
                f"give at least --memory {format_size(PROCESS_BYTES + needed)}"
            )


def available_memory() -> int:
    """Free memory, or the limit of the container or batch job if that is lower."""
    lines = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    own = [Path(line.split(":", 2)[2].lstrip("/")) for line in lines]
    groups = {group for each in own for group in (each, *each.parents)}
    files = [CGROUPS / group / "memory.max" for group in groups]
    files += [CGROUPS / "memory" / group / "memory.limit_in_bytes" for group in groups]
    limits = [file.read_text().strip() for file in files if file.exists()]
    return min([psutil.virtual_memory().available, *(int(limit) for limit in limits if limit.isdigit())])


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, and not fault them in again for each array or query result.

    It can reach these thresholds by itself, but late, and never under the settings that Dask gives its workers.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 31 * MIB)
        mallopt(M_TRIM_THRESHOLD, 62 * MIB)


def parse_size(size: str | int) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMGT])I?)?B?", str(size).strip().upper())
    if not match:
        raise NgramdbError(f"cannot read the size {size!r}: write it like 512M or 4G")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def format_size(size: int) -> str:
    return f"{-(-size // MIB)}M"
