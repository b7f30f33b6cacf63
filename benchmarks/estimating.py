"""What each method costs beside modified Kneser-Ney, and what tuning gains over lmplz."""

import re
import subprocess
from pathlib import Path
from statistics import median

import click

import ngramdb as library
from benchmarks.building import lmplz
from benchmarks.measure import FILE, duration, order_option, print_table, program, rounds_option, timed, workspace
from ngramdb.estimating.methods import DEFAULT_METHOD, METHODS
from ngramdb.storage import sweeping


@click.command()
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
@order_option
@rounds_option
def methods(train: Path, dev: Path, order: int, rounds: int) -> None:
    """Estimate every method from one set of counts, and fit those that can be fitted to DEV."""
    jobs = [(name, None) for name in METHODS] + [(name, dev) for name, method in METHODS.items() if method.fitter]
    seconds = {job: [] for job in jobs}
    # Nobody else reads this database, so a dropped model's files can go at once.
    sweeping.GRACE_SECONDS = -1
    with workspace() as folder:
        db = library.create(folder / "db")
        db.ingest(train)
        db.count(order)
        for _ in range(rounds):
            for method, held_out in jobs:
                seconds[method, held_out].append(timed(db.estimate, method, name="timed", dev=held_out).seconds)
                db.drop("timed")
    rows = []
    for (method, held_out), times in seconds.items():
        ratio = median(time / base for time, base in zip(times, seconds[DEFAULT_METHOD, None], strict=True))
        rows.append([f"`{method}{' --dev' * bool(held_out)}`", duration(median(times)), f"{ratio:.2f}"])
    print_table(["method", "time", "times modified Kneser-Ney's"], rows)


@click.command()
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
@click.argument("test", type=FILE)
@order_option
def tuning(train: Path, dev: Path, test: Path, order: int) -> None:
    """The perplexity of TEST under lmplz's model and ours tuned on DEV, both measured by KenLM's query."""
    with workspace() as folder:
        lmplz(train, order, folder / "lmplz.arpa")
        library.build(folder / "db", train, order=order, dev=dev).export_arpa(folder / "tuned.arpa")
        peer, ours = (query(folder / f"{name}.arpa", test) for name in ("lmplz", "tuned"))
    rows = [
        [f"{kind} OOVs", f"{peer[kind]:.2f}", f"{ours[kind]:.2f}", f"{1 - ours[kind] / peer[kind]:.1%}"]
        for kind in peer
    ]
    print_table(["perplexity", "lmplz", "tuned", "lower by"], rows)


def query(model: Path, text: Path) -> dict[str, float]:
    with text.open("rb") as source:
        output = subprocess.run(
            [program("query"), "-v", "summary", model], stdin=source, capture_output=True, check=True
        )
    return {kind: float(value) for kind, value in re.findall(r"Perplexity (\w+) OOVs:\s+(\S+)", output.stdout.decode())}
