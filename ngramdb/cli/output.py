"""Printing rows as a table, CSV or JSON."""

import re
import sys
from typing import Any

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def print_rows(rows: Any, output_format: str) -> None:
    """Print a DuckDB relation, an Arrow table or a polars frame."""
    print(rows, file=sys.stdout)
