"""Commands that import, check, prune and mix models."""

from typing import TYPE_CHECKING, Any

import click

from ngramdb.cli import options
from ngramdb.cli.app import command
from ngramdb.cli.output import print_rows, printable
from ngramdb.errors import NgramdbError

if TYPE_CHECKING:
    from ngramdb import Database

new_name = click.option("--name", metavar="NAME", required=True, help="The new model's name.")


@command("import-arpa", "lm wiki.arpa.gz --name wiki")
@options.database("create")
@click.argument("file")
@click.option("--name", metavar="NAME", default="imported", show_default=True, help="The new model's name.")
@click.option("--encoding", metavar="NAME", default="utf-8", help="The file's encoding.  [default: utf-8]")
@options.tokenizing
@options.overwrite
def import_arpa(db: "Database", **given: Any) -> None:
    """Load a model from an ARPA file.

    Unless --tokenizer is given, the model splits text as KenLM does: on ASCII spaces, with no normalizing.
    """
    db.import_arpa(**given)


@command("check", "lm --model katz")
@options.database()
@click.option("--model", metavar="NAME", help="The model to check.  [default: all]")
@click.option(
    "--tolerance", type=float, help="How far from 1 a sum may be.  [default: 1e-9, or the ARPA file's rounding]"
)
@click.option("--limit", type=int, default=10, show_default=True, help="How many failed contexts of a model to name.")
@click.option("--format", "output_format", type=click.Choice(["table", "csv", "json"]), default="table")
def check(db: "Database", output_format: str, **given: Any) -> None:
    """Prove that every context sums to 1.

    Names the contexts that do not, shortest first, and then exits with status 1.
    """
    report = db.check(**given)
    print_rows(report if output_format == "json" else report.drop("failures"), output_format)
    lines = []
    for row in report.filter(~report["ok"]).iter_rows(named=True):
        lines.append(f"in {row['model']!r}, {row['failed']:,} of {row['contexts']:,} contexts do not sum to 1")
        lines += [f"  {printable(failure)}" for failure in row["failures"]]
    if lines:
        raise NgramdbError("\n".join(lines))


@command("prune", "lm --name small --max-ngrams 1000000")
@options.database()
@new_name
@options.model
@click.option(
    "--counts",
    metavar="C1,C2,..",
    callback=options.comma_separated(int),
    help="Drop n-grams seen at most this often, by order; the last value repeats.",
)
@click.option("--threshold", type=float, help="Drop n-grams whose loss raises perplexity by less than this share.")
@click.option("--max-ngrams", type=int, metavar="K", help="Keep the K n-grams that matter most, unigrams included.")
@click.option(
    "--history-model",
    metavar="NAME",
    help="The model that says how likely a context is.  [default: the counts for Kneser-Ney, else --model]",
)
@options.overwrite
def prune(db: "Database", **given: Any) -> None:
    """Make a smaller copy of a model."""
    db.prune(**given)


@command("mix", "lm news talk --name both --dev dev.txt")
@options.database()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@new_name
@click.option(
    "--weights", metavar="W1,W2,..", callback=options.comma_separated(float), help="One for each model, adding up to 1."
)
@click.option("--dev", metavar="INPUT", multiple=True, callback=options.as_paths, help="Fit the weights to this text.")
@options.reading
@options.overwrite
def mix(db: "Database", **given: Any) -> None:
    """Merge models into their weighted mixture."""
    db.mix(**given)
