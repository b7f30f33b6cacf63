"""The command line. Each command parses its options, calls the method of the same name and prints.

Nothing here imports DuckDB or Arrow until a command runs.
"""

from ngramdb.cli import building, editing, estimating, exploring, scoring  # noqa: F401
from ngramdb.cli.app import main

__all__ = ["main"]
