"""Timing a peer and ngramdb in turn, and printing the medians."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
rounds_option = click.option("--rounds", default=3, show_default=True, help="How many times each side runs.")
order_option = click.option("--order", default=5, show_default=True)


@dataclass(frozen=True)
class Cost:
    """Memory is a process's peak resident size, and disk is what it left behind, both in bytes."""

    seconds: float
    memory: int = 0
    disk: int = 0

    def then(self, step: "Cost") -> "Cost":
        return Cost(self.seconds + step.seconds, max(self.memory, step.memory), step.disk)


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise click.ClickException(f"{name} is not on PATH. docs/performance.md says where to get it.")


def run(*command: Any, stdin: Path | None = None, output: Path | None = None) -> Cost:
    """The cost of a whole process. `output` is the file or folder that it makes."""
    # No process should pay for writing out the one before it.
    os.sync()
    with tempfile.TemporaryFile() as log, (stdin or Path(os.devnull)).open("rb") as source:
        start = time.perf_counter()
        # A child's peak would count this process's size at the fork, so a small process starts it and reports.
        child = subprocess.run(
            [sys.executable, "-S", "-c", _REPORT_PEAK, *map(str, command)],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=log,
        )
        seconds = time.perf_counter() - start
        if child.returncode:
            log.seek(0)
            raise click.ClickException(f"{' '.join(map(str, command))} failed:\n{log.read().decode()[-2000:]}")
    return Cost(seconds, int(child.stdout), disk_use(output) if output else 0)


_REPORT_PEAK = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(bool(status))
"""


def ngramdb(*arguments: Any, output: Path | None = None) -> Cost:
    return run(sys.executable, "-m", "ngramdb", *arguments, output=output)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> Cost:
    start = time.perf_counter()
    function(*arguments, **options)
    return Cost(time.perf_counter() - start)


def disk_use(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


@contextmanager
def workspace() -> Iterator[Path]:
    """A temporary folder here, since the system's may be in memory."""
    with tempfile.TemporaryDirectory(prefix="ngramdb-benchmark-", dir=Path.cwd()) as folder:
        yield Path(folder)


class Comparison:
    """Costs by job. A job's ratio is the median over the rounds of the peer's time over ngramdb's."""

    def __init__(self) -> None:
        self._rounds: dict[tuple[str, str], list[tuple[Cost, Cost]]] = {}

    def add(self, job: str, peer_name: str, peer: Cost, ours: Cost) -> None:
        self._rounds.setdefault((job, peer_name), []).append((peer, ours))

    def print(self) -> None:
        rows = []
        for (job, peer_name), rounds in self._rounds.items():
            ratios = [peer.seconds / ours.seconds for peer, ours in rounds]
            speed = f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
            sides = list(zip(*rounds, strict=True))
            times = " / ".join(duration(median(cost.seconds for cost in side)) for side in sides)
            memory = " / ".join(f"{max(cost.memory for cost in side) / 2**20:.0f}" for side in sides)
            disk = " / ".join(f"{side[-1].disk / 2**20:.0f}" for side in sides)
            rows.append([job, peer_name, speed, times, *("" if text == "0 / 0" else text for text in (memory, disk))])
        print_table(["job", "peer", "speed", "time, peer / ours", "peak MiB", "disk MiB"], rows)


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """As Markdown, leaving out columns that are empty."""
    used = [i for i in range(len(header)) if any(row[i] != "" for row in rows)]
    for row in [header, ["---"] * len(header), *rows]:
        click.echo(f"| {' | '.join(str(row[i]) for i in used)} |")
    click.echo()
