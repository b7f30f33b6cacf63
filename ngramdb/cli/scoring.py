"""Commands that put a model to work, or write it out for others to use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ngramdb.cli import options
from ngramdb.cli.app import command
from ngramdb.cli.output import printable

if TYPE_CHECKING:
    from ngramdb import Database, Model


def _as_text(context: click.Context, parameter: click.Parameter, value: str) -> str:
    try:
        value.encode()
    except UnicodeError:
        raise click.BadParameter("it is not valid UTF-8") from None
    return value


adding_columns = options.together(
    click.option(
        "-o",
        "--output",
        metavar="FILE.parquet|FOLDER/",
        help="Write one file, or one for each input, in place of printing. May be an s3:// address.",
    ),
    click.option(
        "--prefix", metavar="TEXT", default="", callback=_as_text, help="Put this before the names of the new columns."
    ),
    options.reading,
    options.overwrite,
    options.prints_rows,
)


@command("perplexity", "lm test.txt")
@options.database("load")
@options.inputs
@options.reading
@options.prints_rows
def perplexity(model: "Model", **given: Any) -> Any:
    """Measure how well a model predicts a text.

    Tokens are the words and one </s> a sentence, as in KenLM. DB may be a packed file.
    """
    return _one_row(model.perplexity(**given))


@command("score", "lm 'crawl/*.parquet' -o scored/")
@options.database("load")
@options.inputs
@click.option("--per", type=click.Choice(["document", "sentence", "token"]), default="document", show_default=True)
@adding_columns
def score(model: "Model", **given: Any) -> Any:
    """Score each document, sentence or token.

    The input's columns and row order are kept. Run it again to resume a folder. DB may be a packed file.
    """
    return _write_or_show(model.score, **given)


@command("classify", "news letters.txt")
@options.database()
@options.inputs
@click.option("--by", metavar="COLUMN", help="As given to estimate, if there are several sets of classes.")
@click.option("--name", metavar="NAME", help="Likewise.")
@click.option("--uniform-priors", is_flag=True, help="Take all classes to be equally common.")
@adding_columns
def classify(db: "Database", **given: Any) -> Any:
    """Give each document its most likely class.

    The classes are the models made by `estimate --by`.
    """
    return _write_or_show(db.classify, **given)


@command("prob", "lm offer --context 'denied the'")
@options.database("load")
@click.argument("word", callback=_as_text)
@click.option("--context", metavar="TEXT", default="", callback=_as_text, help="The words before it. No <s> is added.")
@options.prints_rows
def prob(model: "Model", word: str, context: str) -> Any:
    """Give the probability of a word in a context.

    DB may be a packed file.
    """
    return _one_row({"context": context, "word": word, "prob": model.prob(word, context)})


@command("predict", "lm 'denied the' --top 5")
@options.database("load")
@click.argument("context", default="", callback=_as_text)
@click.option("--top", type=int, metavar="K", default=10, show_default=True, help="How many words to list.")
@click.option("--all", "everything", is_flag=True, help="List the whole vocabulary.")
@options.prints_rows
def predict(model: "Model", context: str, top: int, everything: bool) -> Any:
    """List the likeliest next words.

    Begin CONTEXT with <s> for the start of a sentence. DB may be a packed file.
    """
    return model.predict(context, None if everything else top)


@command("generate", "lm --prompt 'The mayor' --seed 1 --count 5")
@options.database("load")
@click.option("--prompt", metavar="TEXT", default="", callback=_as_text, help="How each sentence begins.")
@click.option("--seed", type=int, metavar="S", help="The same seed gives the same sentences.")
@click.option("--temperature", type=float, default=1.0, show_default=True, help="Lower favours likelier words.")
@click.option("--count", type=int, default=1, show_default=True, help="How many sentences.")
@click.option("--max-words", type=int, default=100, show_default=True, help="Stop a sentence after this many.")
def generate(model: "Model", **given: Any) -> None:
    """Draw random sentences from a model.

    DB may be a packed file.
    """
    click.echo("\n".join(map(printable, model.generate(**given).split("\n"))))


@command("pack", "lm -o lm.pack --bits 8")
@options.database()
@options.model
@click.option("-o", "--output", metavar="FILE", required=True, help="The file to write.")
@click.option("--bits", type=int, metavar="B", help="Quantize probabilities and backoffs to this many bits.")
@click.option("--bloom", is_flag=True, help="Write an approximate Bloom-filter model of the counts.")
@click.option("--error-rate", type=float, help="The Bloom filter's share of false positives.  [default: 0.01]")
@options.overwrite
def pack(db: "Database", **given: Any) -> None:
    """Write a model as one memory-mapped file.

    The file can stand for DB in perplexity, score, prob, predict and generate.
    """
    db.pack(**given)


@command("export-arpa", "lm lm.arpa")
@options.database()
@click.argument("output", metavar="FILE")
@options.model
@options.overwrite
def export_arpa(db: "Database", **given: Any) -> None:
    """Write a model as an ARPA file.

    A FILE that ends with .gz, .zst, .bz2 or .xz is compressed, and - is standard output.
    """
    db.export_arpa(**given)


def _write_or_show(method: Callable[..., Any], output: str | None, **given: Any) -> Any:
    """Rows that are to be printed wait in a file, since they may not fit in memory."""
    if output is not None:
        return method(output=output, **given)
    import tempfile

    import pyarrow as pa
    import pyarrow.parquet as pq

    context = click.get_current_context()
    folder = context.with_resource(tempfile.TemporaryDirectory(prefix="ngramdb-", dir=context.params["temp_dir"]))
    method(output=f"{folder}/rows.parquet", **given)
    file = context.with_resource(pq.ParquetFile(f"{folder}/rows.parquet"))
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(1 << 11))


def _one_row(fields: Any) -> Any:
    import numpy as np

    from ngramdb.arrays import to_table
    from ngramdb.tokenizing import strings

    return to_table(
        {name: strings.from_list([v]) if isinstance(v, str) else np.array([v]) for name, v in fields.items()}
    )
