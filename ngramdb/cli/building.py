"""Commands that take text to counts, and look after a database."""

from typing import TYPE_CHECKING, Any

import click

import ngramdb
from ngramdb.cli import options
from ngramdb.cli.app import command
from ngramdb.cli.estimating import estimating_options

if TYPE_CHECKING:
    from ngramdb import Database

order = click.option("--order", type=int, metavar="N", help="The longest n-gram, 1 to 20.  [default: as before, or 3]")
vocabulary_options = options.together(
    click.option("--vocab", metavar="FILE", help="Keep only the words listed here; the rest become <unk>."),
    click.option("--vocab-size", type=int, metavar="K", help="Keep only the K most frequent words."),
    click.option("--min-count", type=int, metavar="C", help="Keep only words seen at least C times."),
)


@command("build", "lm train.txt --order 5")
@options.database("create")
@options.inputs
@order
@estimating_options
@vocabulary_options
@options.tokenizing
@options.reading
@options.overwrite
def build(db: "Database", **given: Any) -> None:
    """Ingest, count and estimate in one go.

    The corpus is exactly these inputs. A database that holds others needs --overwrite, which removes them.
    """
    db.build(**given)


@command("ingest", "news 'articles/*.parquet' --tokenizer words --sentences auto")
@options.database("create")
@options.inputs
@options.tokenizing
@options.reading
@options.overwrite
def ingest(db: "Database", **given: Any) -> None:
    """Tokenize text and add it to the corpus.

    Input that the database already holds is skipped.
    """
    db.ingest(**given)


@command("count", "news --order 4 --by genre,year")
@options.database()
@order
@click.option(
    "--by",
    metavar="COLUMNS",
    callback=options.comma_separated(str),
    help="Also count within each group of documents, into group_ngrams.",
)
@vocabulary_options
@options.overwrite
def count(db: "Database", **given: Any) -> None:
    """Count the corpus's n-grams."""
    db.count(**given)


@command("import-counts", "lm counts.tsv")
@options.database("create")
@options.inputs
@click.option("--encoding", metavar="NAME", default="utf-8", help="The text's encoding.  [default: utf-8]")
@options.overwrite
def import_counts(db: "Database", **given: Any) -> None:
    """Load n-gram counts, to estimate without the text.

    INPUT has lines of words, a tab and a count, or is a table with the columns ngram and count.
    """
    db.import_counts(**given)


@command("split", "corpus.txt -o splits --seed 1")
@options.inputs
@click.option("-o", "--output", metavar="FOLDER", required=True, help="Where the three files go.")
@click.option("--dev", type=float, default=0.05, show_default=True, help="The share of documents for tuning.")
@click.option("--test", type=float, default=0.05, show_default=True, help="The share of documents for testing.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same split.")
@options.reading
@options.overwrite
@options.resources
def split(**given: Any) -> None:
    """Deal documents into train, dev and test files."""
    ngramdb.split(**given)


@command("info", "lm")
@options.database()
@options.prints_rows
def info(db: "Database") -> Any:
    """List what a database holds."""
    return db.info()


@command("drop", "lm katz")
@options.database()
@click.argument("model")
def drop(db: "Database", model: str) -> None:
    """Remove a model."""
    db.drop(model)
