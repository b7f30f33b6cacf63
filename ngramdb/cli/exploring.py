"""Commands that ask questions of a database: SQL, corpus statistics and charts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from ngramdb.cli import options
from ngramdb.cli.app import command

if TYPE_CHECKING:
    from ngramdb import Database


@command("sql", 'lm "from ngrams where n = 2 order by count desc limit 10"')
@options.database()
@click.argument("query", required=False)
@click.option("-f", "--file", type=click.File(encoding="utf-8-sig"), help="Read the query from this file.")
@options.prints_rows
def sql(db: "Database", query: str | None, file: TextIO | None) -> Any:
    """Run SQL on the views and macros."""
    return db.sql(query or (file or sys.stdin).read())
