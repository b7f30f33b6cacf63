"""The memory bound under skew, and a Dask cluster beside local threads."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import psutil

from benchmarks.measure import FILE, Comparison, duration, ngramdb, order_option, print_table, rounds_option, workspace
from ngramdb.estimating.methods import DEFAULT_METHOD, METHODS


@click.command()
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
@order_option
@click.option("--memory", default="500M", show_default=True)
@click.option("--only", default="", help="Run only the jobs whose names hold this.")
def memory(train: Path, dev: Path, order: int, memory: str, only: str) -> None:
    """The peak of every kind of command under --memory, sampled each 2 ms. Linux only.

    The last column leaves out pages of mapped files, which are the libraries' code and any packed model.
    """
    with workspace() as folder:
        db, arpa, repeated = folder / "db", folder / "lm.arpa", folder / "repeated.txt"
        repeated.write_text("one line that is said over again\n" * 10_000_000)
        lm = ("--model", "lm")
        jobs = {
            "build": ("build", db, train, "--order", order, "--name", "lm"),
            "build, characters": ("build", folder / "a", train, "--order", order, "--tokenizer", "chars"),
            "build, 100 words and `<unk>`": ("build", folder / "b", train, "--order", order, "--vocab-size", 100),
            "build, one line 10M times": ("build", folder / "c", repeated, "--order", order),
            **{f"estimate {name}": ("estimate", db, "--method", name) for name in METHODS if name != DEFAULT_METHOD},
            "estimate, tuned": ("estimate", db, "--name", "tuned", "--dev", dev),
            "perplexity": ("perplexity", db, train, *lm),
            "score": ("score", db, train, "-o", folder / "scores.parquet", "--per", "token", *lm),
            "check": ("check", db, *lm),
            "pack": ("pack", db, "-o", folder / "8.pack", "--bits", 8, *lm),
            "pack, Bloom": ("pack", db, "-o", folder / "bloom.pack", "--bloom", *lm),
            "export-arpa": ("export-arpa", db, arpa, *lm),
            "import-arpa": ("import-arpa", folder / "d", arpa, "--name", "lm"),
            "prune by counts": ("prune", db, "--name", "counts", "--counts", "0,0,1", *lm),
            "prune by entropy": ("prune", db, "--name", "entropy", "--threshold", 1e-8, *lm),
            "mix": ("mix", db, "lm", "counts", "--name", "mixed", "--dev", dev),
        }
        rows = [
            [name, *_watch(*job, "--memory", memory)] for name, job in jobs.items() if only in name or name == "build"
        ]
    print_table([f"job, with `--memory {memory}`", "time", "peak MiB", "without mapped files"], rows)


def _watch(*arguments: Any) -> tuple[str, int, int]:
    start, resident, private = time.perf_counter(), 0, 0
    command = [sys.executable, "-m", "ngramdb", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                now = child.memory_info()
                resident, private = max(resident, now.rss), max(private, now.rss - now.shared)
            time.sleep(0.002)
    if child.returncode:
        raise click.ClickException(f"{' '.join(command)} failed")
    return duration(time.perf_counter() - start), resident >> 20, private >> 20


@click.command()
@click.argument("text", type=FILE)
@order_option
@rounds_option
def cluster(text: Path, order: int, rounds: int) -> None:
    """Build on two one-thread Dask workers on this machine, and on two threads."""
    from distributed import LocalCluster

    comparison = Comparison()
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    # Dask leaves its workers' allocator settings in the environment, where they would slow the threads.
    with patch.dict(os.environ):
        workers = LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="1GiB", **loopback)
    with workers:
        for _ in range(rounds):
            costs = []
            for options in ("--threads", 2), ("--scheduler", workers.scheduler_address):
                with workspace() as folder:
                    costs.append(ngramdb("build", folder, text, "--order", order, *options))
            comparison.add("build on two workers", "two threads", *costs)
    comparison.print()
