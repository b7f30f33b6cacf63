"""Arguments and options that several commands share. Each passes the keyword that the Python method takes."""

import functools
from collections.abc import Callable
from typing import Any

import click

import ngramdb
from ngramdb.cli.output import print_rows

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda result, each: each(result), reversed(decorators), command)


def as_paths(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> Any:
    """A click callback that marks strings as paths, since in Python a list of strings is a list of texts."""
    from ngramdb.reading import Paths

    return Paths(values) if values else None


def comma_separated(kind: Callable[[str], Any]) -> Callable[..., list[Any] | None]:
    """A click callback for a list such as 0,0,1."""

    def parse(context: click.Context, parameter: click.Parameter, value: str | None) -> list[Any] | None:
        try:
            return None if value is None else [kind(item.strip()) for item in value.split(",")]
        except ValueError:
            raise click.BadParameter(f"cannot read {value!r} as values with commas between them") from None

    return parse


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, callback=as_paths)
model = click.option("--model", metavar="NAME", help="The model to use, if there are several.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace what is there, if it differs.")

reading = together(
    click.option("--column", metavar="NAME", help="The column of text or of token lists, if it is not obvious."),
    click.option("--encoding", metavar="NAME", default="utf-8", help="The text's encoding.  [default: utf-8]"),
    click.option(
        "--input-format",
        type=click.Choice(["text", "parquet", "jsonl", "csv", "tsv", "arrow"]),
        help="The input's format, if its name does not say.",
    ),
    click.option(
        "--documents",
        type=click.Choice(["line", "paragraph", "file"]),
        help="What one document of a text file is.  [default: follows --sentences]",
    ),
)

tokenizing = together(
    click.option(
        "--tokenizer",
        metavar="NAME",
        help="whitespace, words, chars, jieba, hf:NAME or sentencepiece:PATH.  [default: whitespace]",
    ),
    click.option(
        "--sentences",
        type=click.Choice(["line", "document", "auto"]),
        help="What one sentence is; auto finds sentence ends in prose.  [default: line]",
    ),
    click.option("--lowercase/--no-lowercase", default=None, help="Lowercase the text.  [default: as before, or no]"),
)

resources = together(
    click.option(
        "--memory", metavar="SIZE", help="The most memory to use, such as 1G.  [default: 3/4 of what is free]"
    ),
    click.option("--threads", type=int, help="How many cores to use.  [default: all]"),
    click.option("--temp-dir", metavar="FOLDER", help="Where temporary files go."),
    click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster."),
)


def database(opener: str = "open") -> Decorator:
    """Take DB and the resource options, and call the command with `ngramdb.<opener>(DB)` as its first argument.

    `open` needs a database, `create` also takes a new folder, and `load` takes --model and gives a model.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(db: str, **options: Any) -> Any:
            names = ["memory", "threads", "temp_dir", "scheduler", *["model"] * (opener == "load")]
            opened = getattr(ngramdb, opener)(db, **{name: options.pop(name) for name in names})
            return command(opened, **options)

        decorated = together(click.argument("db"), *[model] * (opener == "load"), resources)(run)
        # Help lists a command's own options first. Click keeps them in reverse.
        decorated.__click_params__.sort(key=_is_not_resource)  # type: ignore[attr-defined]
        return decorated

    return decorate


def prints_rows(command: Command) -> Command:
    """Take --format, and print the rows that the command returns."""

    @click.option("--format", "output_format", type=click.Choice(["table", "csv", "json"]), default="table")
    @functools.wraps(command)
    def run(*arguments: Any, output_format: str, **options: Any) -> None:
        if (rows := command(*arguments, **options)) is not None:
            print_rows(rows, output_format)

    return run


def _is_not_resource(parameter: click.Parameter) -> bool:
    return parameter.name not in ("memory", "threads", "temp_dir", "scheduler")
