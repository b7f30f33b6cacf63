"""Commands that ask questions of a database: SQL, corpus statistics and charts."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ngramdb.cli import options
from ngramdb.cli.app import command
from ngramdb.cli.output import printable
from ngramdb.errors import NgramdbError

if TYPE_CHECKING:
    from ngramdb import Database

CHARTS = ["zipf", "good-turing", "adjusted-counts", "perplexity", "trend", "surprisal"]
FILE = click.Path(dir_okay=False, path_type=Path)


def top(default: int | None) -> options.Decorator:
    return click.option(
        "--top",
        type=click.IntRange(0),
        metavar="K",
        default=default,
        callback=lambda _context, _parameter, value: value or None,
        help=f"Only the first K rows; 0 for all.  [default: {default or 'all'}]",
    )


@command("sql", 'lm "from ngrams where n = 2 order by count desc limit 10"')
@options.database()
@click.argument("query", required=False)
@click.option("-f", "--file", type=FILE, help="Read the query from this file.")
@click.option("-o", "--output", type=FILE, help="Write the rows to this .parquet, .csv or .tsv file.")
@options.overwrite
@options.prints_rows
def sql(db: "Database", query: str | None, file: Path | None, output: Path | None, overwrite: bool) -> Any:
    """Run SQL on the views and macros.

    The query is QUERY, a .sql file that it names, or standard input. With none, this opens DuckDB's shell.
    `show tables` lists the views.
    """
    from ngramdb.exploring import saving, shell

    if query is not None and file is not None:
        raise click.UsageError("give the query as an argument or with --file, not both")
    if query is None and file is None and output is None and sys.stdin.isatty():
        shell.run_shell(db)
    rows = db.sql(_read_query(query, file))
    if output is None and rows is not None and rows.columns == ["explain_key", "explain_value"]:
        # A plan is a picture of many lines.
        return click.echo("\n".join(printable(line) for _, plan in rows.fetchall() for line in plan.splitlines()))
    if output is None:
        return rows
    if rows is None:
        raise NgramdbError(f"the query gives no table to write to {output}")
    return saving.save_rows(rows, output, overwrite)


def _read_query(query: str | None, file: Path | None) -> str:
    if query is not None and re.fullmatch(r"\S+\.sql", query):
        file = Path(query)
    if file is not None or query in (None, "-"):
        try:
            query = (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise NgramdbError(f"{file or 'standard input'} is not UTF-8, at byte {error.start}") from None
    if not query or query.isspace():
        raise NgramdbError("the query is empty")
    return query


@command("collocations", "lm strong --span 3 --measure log_dice")
@options.database()
@click.argument("word", required=False)
@click.option("--span", "--window", type=int, default=1, show_default=True, help="How far apart the words may be.")
@click.option("--min-count", type=int, default=1, show_default=True, help="Leave out rarer pairs.")
@click.option(
    "--measure",
    metavar="NAME",
    default="log_likelihood",
    help="Rank by log_likelihood, pmi, t_score, log_dice or count.  [default: log_likelihood]",
)
@top(20)
@options.prints_rows
def collocations(db: "Database", **given: Any) -> Any:
    """Rank the pairs of words that go together, or those that hold WORD."""
    return db.collocations(**given)


@command("keyness", "lm news --by genre")
@options.database()
@click.argument("target")
@click.argument("reference", required=False)
@click.option("--by", metavar="COLUMN", required=True, help="The documents' column that TARGET is a value of.")
@top(20)
@options.prints_rows
def keyness(db: "Database", **given: Any) -> Any:
    """Rank the words typical of one group of documents, against another or the rest."""
    return db.keyness(**given)


@command("concordance", 'lm "denied the" --width 8')
@options.database()
@click.argument("phrase")
@click.option("--width", type=int, default=5, show_default=True, help="How many words to show on each side.")
@top(None)
@options.prints_rows
def concordance(db: "Database", **given: Any) -> Any:
    """Show each occurrence of a word or phrase in its context."""
    return db.concordance(**given)


@command("trend", 'lm "climate change" --by year')
@options.database()
@click.argument("phrase")
@click.option("--by", metavar="COLUMN", required=True, help="A column of the documents.")
@options.prints_rows
def trend(db: "Database", **given: Any) -> Any:
    """Show how the use of a word or phrase varies over a column."""
    return db.trend(**given)


@command("dispersion", "lm --by genre")
@options.database()
@click.argument("word", required=False)
@click.option("--by", metavar="COLUMN", default="doc_id", help="Take this column's values as the corpus's parts.")
@top(20)
@options.prints_rows
def dispersion(db: "Database", **given: Any) -> Any:
    """Show words' document frequency, and how evenly they are spread."""
    return db.dispersion(**given)


@command("coverage", "lm test.txt")
@options.database()
@options.inputs
@options.reading
@options.prints_rows
def coverage(db: "Database", **given: Any) -> Any:
    """Show the share of a text's n-grams that the corpus has never seen."""
    return db.coverage(**given)


@command("plot", "lm zipf -o zipf.png")
@options.database()
@click.argument("chart", metavar="CHART", type=click.Choice(CHARTS))
@click.argument("subjects", metavar="[TEXT|INPUT]...", nargs=-1)
@click.option("-o", "--output", type=FILE, required=True, help="A .png, .svg or .html file.")
@options.model
@click.option("--order", type=int, metavar="N", help="For adjusted-counts.  [default: the models']")
@click.option("--by", metavar="COLUMN", help="For trend: a column of the documents.")
@click.option("--methods", metavar="LIST", callback=options.comma_separated(str), help="For perplexity.")
@click.option("--orders", metavar="LIST", callback=options.comma_separated(int), help="For perplexity.")
@click.option("--column", metavar="NAME", help="For perplexity: the input's column of text.")
@click.option("--encoding", metavar="NAME", help="For perplexity: the input's encoding.")
@options.overwrite
def plot(db: "Database", chart: str, subjects: tuple[str, ...], **given: Any) -> None:
    """Draw a chart.

    \b
    zipf                          count against rank, for each order
    good-turing                   frequency of frequencies, with the fit
    adjusted-counts               what each model makes of small counts
    perplexity INPUT...           by method and order
    trend PHRASE... --by COLUMN   use over a column of the documents
    surprisal TEXT                a sentence, coloured by surprisal
    """
    from ngramdb.reading import Paths

    subject = Paths(subjects) if chart == "perplexity" else subjects if chart == "trend" else " ".join(subjects)
    db.plot(chart, *[subject] * bool(subjects), **{name: value for name, value in given.items() if value is not None})
