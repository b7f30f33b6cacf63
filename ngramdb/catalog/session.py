"""The views and macros in memory, for ngramdb's own queries and those of `Database.sql`."""

import re
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb

from ngramdb.catalog import sources
from ngramdb.catalog.definitions import definitions, with_needs
from ngramdb.catalog.scans import Scanner
from ngramdb.execution import queries
from ngramdb.execution.resources import Resources
from ngramdb.storage.manifest import Manifest

SETUP = """
    create schema internal;
    create macro internal.sources() as getvariable('ngramdb_sources');
    set global parquet_metadata_cache = true;
"""
# A query that looks at the catalog, or names its tables in a string, may need anything.
NEEDS_ALL = re.compile(r"show|describe|information_schema|(duckdb|pg|sqlite|pragma)_\w+|query(_table)?")
# DuckDB's limit leaves out its Parquet readers and the rows on their way to Python.
ACCOUNTED_SHARE = 0.75


class Session:
    """One in-memory DuckDB database. Each macro is created when a query first names it."""

    def __init__(self, root: Path, resources: Resources) -> None:
        self._scanner = Scanner.at(root)
        self._database = queries.connect()
        memory = int(resources.working_memory * ACCOUNTED_SHARE)
        queries.apply(self._database, queries.Allowance(memory, resources.workers, resources.temp_dir))
        self._lock = threading.Lock()
        self._thread = threading.local()
        self._created: set[str] = set()
        self._published: set[str] = set()
        self._database.execute(SETUP).fetchall()

    def sql(self, manifest: Manifest, query: str, params: Any, tables: Mapping[str, Any]) -> duckdb.DuckDBPyRelation:
        with self._lock:
            self._define(set(re.findall(r"\w+", query.lower())), manifest)
        try:
            return _run(self._cursor(manifest), query, params, tables)
        except duckdb.ResourceInUseException:
            # An earlier result is still being read, and keeps that cursor.
            del self._thread.cursor
            return _run(self._cursor(manifest), query, params, tables)

    def _cursor(self, manifest: Manifest) -> duckdb.DuckDBPyConnection:
        """This thread's connection, which knows of this manifest's files."""
        if not hasattr(self._thread, "cursor"):
            with self._lock:
                self._thread.cursor, self._thread.manifest = self._database.cursor(), None
            self._thread.cursor.execute("set enable_progress_bar = false").fetchall()
        if self._thread.manifest is not manifest:
            encoded = sources.encode(manifest, self._scanner)
            self._thread.cursor.execute("set variable ngramdb_sources = ?", [encoded]).fetchall()
            self._thread.manifest = manifest
        return self._thread.cursor

    def _define(self, words: set[str], manifest: Manifest) -> None:
        known = definitions()
        needs_all = any(NEEDS_ALL.fullmatch(word) for word in words)
        wanted = [name for name in known if (needs_all or name in words) and name not in self._published]
        if not wanted:
            return
        if not self._created:
            # Creating a macro plans it, for which an empty database is enough, and quickest.
            empty = sources.encode(Manifest(), self._scanner)
            self._database.execute("set variable ngramdb_sources = ?", [empty]).fetchall()
        for definition in with_needs(wanted):
            if definition.name not in self._created:
                self._database.execute(";".join(definition.create())).fetchall()
                self._created.add(definition.name)
        for name in wanted:
            if known[name].is_public:
                self._database.execute(";".join(known[name].publish())).fetchall()
            self._published.add(name)


def _run(cursor: duckdb.DuckDBPyConnection, query: str, params: Any, tables: Mapping[str, Any]) -> Any:
    # DuckDB takes an unknown table from the caller's variables, and the relation keeps it. So these are the only ones.
    return eval("_sql(_query, params=_params)", {"_sql": cursor.sql, "_query": query, "_params": params}, dict(tables))
