"""Commands that make models from counts and judge them."""

from typing import TYPE_CHECKING, Any

import click

from ngramdb.cli import options
from ngramdb.cli.app import command
from ngramdb.estimating.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from ngramdb import Database


def _named_values(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    named: dict[str, str] = {}
    for each in values:
        name, equals, value = (part.strip() for part in each.partition("="))
        if not equals:
            raise click.BadParameter(f"write {each!r} as NAME=VALUE, such as k=5")
        if name in named:
            raise click.BadParameter(f"{name} is given twice")
        named[name] = value
    return named


dev = click.option(
    "--dev",
    metavar="INPUT",
    multiple=True,
    callback=options.as_paths,
    help="Held-out text to tune on, for add-k, interpolation and modified-kneser-ney.",
)
estimating_options = options.together(
    click.option(
        "--method", metavar="METHOD", default=DEFAULT_METHOD, show_default=True, help=", ".join(METHODS) + "."
    ),
    click.option("--name", metavar="NAME", help="The model's name.  [default: the method's]"),
    click.option(
        "--param",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_named_values,
        help="A parameter of the method, such as k=5 or weights=0.1,0.3,0.6.",
    ),
    dev,
    click.option("--where", metavar="SQL", help="Use only the documents that meet this condition."),
    click.option("--by", metavar="COLUMN", help="Make one model for each value of this column of the documents."),
)


@command("estimate", "lm --method katz --param k=5")
@options.database()
@estimating_options
@click.option("--order", type=int, metavar="N", help="The longest n-gram.  [default: as counted]")
@options.reading
@options.overwrite
def estimate(db: "Database", **given: Any) -> None:
    """Make a model from the counts."""
    db.estimate(**given)


@command("compare", "lm test.txt --dev dev.txt --orders 2,3")
@options.database()
@options.inputs
@click.option(
    "--methods",
    "--method",
    metavar="LIST",
    callback=options.comma_separated(str),
    help="The methods to try, such as katz,kneser-ney.  [default: all]",
)
@click.option(
    "--orders",
    "--order",
    metavar="LIST",
    callback=options.comma_separated(int),
    help="The orders to try, such as 2,3.  [default: as counted]",
)
@dev
@click.option(
    "--models",
    "--model",
    metavar="LIST",
    callback=options.comma_separated(str),
    help="Models of the database to rank, alone or beside --methods.",
)
@options.reading
@options.prints_rows
def compare(db: "Database", **given: Any) -> Any:
    """Rank smoothing methods by their perplexity on a text.

    The ranking leaves out OOVs, which methods treat too differently to compare. The models made are not kept.
    """
    return db.compare(**given)
