"""The one place that runs the files in sql/. A file is one query; its caller binds the tables it names."""

import logging
import os
import re
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ngramdb.arrays import to_table
from ngramdb.execution import forking
from ngramdb.execution.resources import MIN_TASK_BYTES

log = logging.getLogger("ngramdb.sql")
ONE_BATCH = 1 << 30


@dataclass(frozen=True)
class Allowance:
    """What the SQL of the running task may use."""

    memory: int = MIN_TASK_BYTES
    threads: int = 1
    temp_dir: Path | None = None


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)
# Opening a connection takes longer than most queries on a shard, so finished ones are kept.
_idle: list[tuple[duckdb.DuckDBPyConnection, Allowance | None, Path]] = []
os.register_at_fork(after_in_child=lambda: forking.abandon(_idle))


@cache
def text(name: str) -> str:
    """The text of sql/NAME.sql."""
    return (files("ngramdb") / "sql" / f"{name}.sql").read_text("utf-8")


def run(name: str, parameters: Mapping[str, Any] | None = None, /, **tables: Any) -> pa.Table:
    """The rows of sql/NAME.sql. See `query` for the arguments."""
    with query(name, parameters, **tables) as relation:
        return relation.to_arrow_table(ONE_BATCH)


@contextmanager
def query(
    name: str, parameters: Mapping[str, Any] | None = None, /, **tables: Any
) -> Iterator[duckdb.DuckDBPyRelation]:
    """sql/NAME.sql as a relation to stream from.

    A table is an Arrow table or reader, a dict of columns, or the text of a query. Unused parameters are ignored.
    """
    log.debug("sql/%s.sql %s", name, parameters or "")
    with connection() as con, ExitStack() as bound:
        for alias, table in tables.items():
            if isinstance(table, str):
                _execute(con, f"create temp view {alias} as {table}")
                bound.callback(_execute, con, f"drop view {alias}")
            else:
                con.register(alias, to_table(table) if isinstance(table, dict) else table)
                bound.callback(con.unregister, alias)
        used = {key: value for key, value in (parameters or {}).items() if key in _parameter_names(name)}
        yield con.sql(text(name), params=used or None)


@cache
def _parameter_names(name: str) -> set[str]:
    return set(re.findall(r"\$(\w+)", re.sub(r"--.*", "", text(name))))


@contextmanager
def allow(allowance: Allowance) -> Iterator[None]:
    """Run this thread's SQL within the allowance."""
    token = _allowance.set(allowance)
    try:
        yield
    finally:
        _allowance.reset(token)


@contextmanager
def connection() -> Iterator[duckdb.DuckDBPyConnection]:
    """Borrow a connection that keeps to the running task's allowance."""
    wanted = _allowance.get() or Allowance()
    try:
        con, allowance, spill = _idle.pop()
    except IndexError:
        con, allowance = connect(), None
    if allowance != wanted:
        # Setting the limit makes DuckDB give back its buffers, which the next query would have to fault in again.
        spill = apply(con, wanted)
    # Only a connection that is as good as new is kept: one that spilled holds on to its folder and its memory.
    with ExitStack() as cleanup:
        cleanup.callback(con.close)
        yield con
        if not spill.exists():
            cleanup.pop_all()
            _idle.append((con, wanted, spill))


def connect() -> duckdb.DuckDBPyConnection:
    """A new in-memory database that downloads nothing and prints nothing."""
    con = duckdb.connect(config={"autoinstall_known_extensions": "false", "threads": "1"})
    _execute(con, "set enable_external_file_cache = false")
    # In Jupyter without ipywidgets the bar is off, and DuckDB refuses to set it at all. A cursor's is always off.
    if con.execute("select current_setting('enable_progress_bar')").fetchall()[0][0]:
        _execute(con, "set enable_progress_bar = false")
    return con


def apply(con: duckdb.DuckDBPyConnection, allowance: Allowance) -> Path:
    """Hold a connection to the allowance. Returns the folder that it makes if it spills."""
    spill = (allowance.temp_dir or Path(tempfile.gettempdir())) / f"ngramdb-spill-{uuid.uuid4().hex}"
    _execute(
        con,
        f"set threads = {allowance.threads}; set memory_limit = '{allowance.memory}B'; "
        f"set temp_directory = {literal(str(spill))}",
    )
    return spill


def _execute(con: duckdb.DuckDBPyConnection, statements: str) -> None:
    # A result that is left open blocks the next query.
    con.execute(statements).fetchall()


def literal(value: str) -> str:
    """Text as a SQL string."""
    return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    """Text as a SQL column or table name."""
    return '"' + name.replace('"', '""') + '"'
