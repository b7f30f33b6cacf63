"""Commands that make models from counts and judge them."""

import click

from ngramdb.cli import options

estimating_options = options.together(
    click.option("--method", metavar="METHOD", default="modified-kneser-ney", show_default=True),
    click.option("--name", metavar="NAME", help="The model's name.  [default: the method's]"),
)
