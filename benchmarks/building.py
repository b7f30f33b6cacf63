"""From text to a model, against lmplz and build_binary."""

from pathlib import Path

import click

import ngramdb as library
from benchmarks.measure import FILE, Comparison, Cost, ngramdb, order_option, program, rounds_option, run, workspace


def lmplz(text: Path, order: int, arpa: Path, memory: str = "1G") -> Cost:
    options = ["-o", order, "-S", memory, "-T", arpa.parent, "--discount_fallback"]
    return run(program("lmplz"), *options, "--text", text, "--arpa", arpa, output=arpa)


def build_binary(arpa: Path, binary: Path, *layout: str) -> Cost:
    return run(program("build_binary"), *layout, arpa, binary, output=binary)


@click.command()
@click.argument("text", type=FILE)
@order_option
@rounds_option
@click.option("--memory", default="1G", show_default=True, help="lmplz's -S and ngramdb's --memory.")
@click.option("--formats", is_flag=True, help="Also go on to an ARPA file and a packed model, and import the ARPA.")
def build(text: Path, order: int, rounds: int, memory: str, formats: bool) -> None:
    """Build a modified Kneser-Ney model of TEXT. lmplz writes ARPA text; ngramdb writes Parquet tables."""
    comparison = Comparison()
    for _ in range(rounds):
        with workspace() as folder:
            db, arpa, bound = folder / "db", folder / "lmplz.arpa", ("--memory", memory)
            peer = lmplz(text, order, arpa, memory)
            ours = ngramdb("build", db, text, "--order", order, *bound, output=db)
            comparison.add("text to tables", "lmplz", peer, ours)
            ngrams = library.open(db).sql("select sum(types) from totals").fetchall()[0][0]
            if not formats:
                continue
            binary = build_binary(arpa, folder / "probing")
            pack = ngramdb("pack", db, "-o", folder / "packed", *bound, output=folder / "packed")
            comparison.add("text to packed model", "lmplz, build_binary", peer.then(binary), ours.then(pack))
            comparison.add("pack", "build_binary", binary, pack)
            export = ngramdb("export-arpa", db, folder / "ours.arpa", *bound, output=folder / "ours.arpa")
            comparison.add("text to ARPA file", "lmplz", peer, ours.then(export))
            imported = ngramdb("import-arpa", folder / "new", arpa, "--name", "lm", *bound, output=folder / "new")
            comparison.add("import-arpa", "build_binary", binary, imported)
    click.echo(f"{text.name}, order {order}, {ngrams:,} n-grams, {rounds} rounds\n")
    comparison.print()
