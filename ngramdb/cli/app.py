"""The `ngramdb` program: its help, and how errors and warnings reach the terminal."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable
from io import TextIOWrapper
from typing import Any, cast

import click

import ngramdb
from ngramdb.cli.output import printable
from ngramdb.errors import NgramdbError, NgramdbWarning

EXAMPLE = """\b
Example:
  ngramdb build lm train.txt --order 3
  ngramdb sql lm "from ngrams where n = 2 order by count desc limit 10"
  ngramdb perplexity lm test.txt"""


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            _say("interrupted: the same command will resume the work")
            ctx.exit(128 + signal.SIGINT)


@click.group(
    cls=_Program, epilog=EXAMPLE, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(ngramdb.__version__, prog_name="ngramdb")
def app() -> None:
    """N-gram counts and language models as Parquet tables that you can query in SQL.

    DB is a database folder. INPUT is a file, a glob, a folder, an s3:// address, or - for standard input.
    """


def command(name: str, example: str) -> Callable[[Callable[..., Any]], click.Command]:
    """Add a command whose help ends with an example of its arguments."""
    return app.command(name, epilog=f"\b\nExample:\n  ngramdb {name} {example}")


def main() -> None:
    # Our tasks are the parallelism; idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries' imports make many lasting objects, which are not worth searching for garbage, now or at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Results are UTF-8 whatever the locale, as inputs are.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
    warnings.simplefilter("always", NgramdbWarning)
    try:
        app(prog_name="ngramdb")
    except Exception as error:
        if not isinstance(error, _expected_errors()):
            raise
        _say(f"error: {error or type(error).__name__}")
        sys.exit(1)


def _expected_errors() -> tuple[type[BaseException], ...]:
    import duckdb

    return NgramdbError, OSError, MemoryError, duckdb.Error


def _say(message: str) -> None:
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)
