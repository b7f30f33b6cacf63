"""Scoring and packed models, against KenLM's query and its Python module."""

from collections.abc import Callable
from pathlib import Path

import click
import polars as pl

import ngramdb as library
from benchmarks.building import build_binary
from benchmarks.measure import (
    FILE,
    Comparison,
    Cost,
    duration,
    ngramdb,
    order_option,
    program,
    rounds_option,
    run,
    timed,
    workspace,
)
from ngramdb.errors import import_extra

SINGLE_CALLS = 20_000


@click.command()
@click.argument("train", type=FILE)
@click.argument("test", type=FILE)
@click.option("--bulk", type=FILE, help="The text for bulk scoring.  [default: TRAIN]")
@order_option
@rounds_option
def score(train: Path, test: Path, bulk: Path | None, order: int, rounds: int) -> None:
    """Score with one model of TRAIN in both toolkits, once each has its binary form. Single calls use TEST."""
    kenlm = import_extra("kenlm", "peers")
    bulk = bulk or train
    lines, sentences = bulk.read_text("utf-8").splitlines(), test.read_text("utf-8").splitlines()[:SINGLE_CALLS]
    frame, comparison = pl.DataFrame({"text": lines}), Comparison()
    with workspace() as folder:
        db, arpa, probing = folder / "db", folder / "lm.arpa", folder / "probing"
        model = library.build(db, train, order=order).model()
        model.export_arpa(arpa)
        build_binary(arpa, probing)
        tokens = model.perplexity(bulk).token_count
        peer = kenlm.Model(str(probing))
        for _ in range(rounds):
            query = run(program("query"), "-v", "summary", probing, stdin=bulk)
            loop = timed(lambda: [peer.score(line) for line in lines])
            for threads in model._resources.threads, 1:
                ours = ngramdb("perplexity", db, bulk, "--threads", threads)
                comparison.add(
                    f"`perplexity`, whole process, {threads} thread{'s' * (threads > 1)}", "query", query, ours
                )
                ours = timed(library.load(db, threads=threads).score, frame)
                comparison.add(
                    f"`model.score(frame)`, {threads} thread{'s' * (threads > 1)}", "kenlm module", loop, ours
                )
            one_by_one = (_each(function, sentences) for function in (peer.score, model.log10_prob))
            comparison.add("one sentence from Python", "kenlm module", *one_by_one)
        contexts = [" ".join(sentence.split()[: order - 1]) for sentence in sentences[:1000]]
        click.echo(f"{bulk.name}, {tokens:,} tokens, order {order}, {rounds} rounds\n")
        comparison.print()
        click.echo(f"top 10 next words: {duration(_each(model.predict, contexts).seconds)} a call\n")


def _each(function: Callable[[str], object], arguments: list[str]) -> Cost:
    return Cost(timed(lambda: [function(argument) for argument in arguments]).seconds / len(arguments))
