"""The views and macros in memory, for ngramdb's own queries and those of `Database.sql`."""

import difflib
import os
import re
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import duckdb

from ngramdb.catalog import sources
from ngramdb.catalog.definitions import definitions, with_needs
from ngramdb.catalog.scans import Scanner
from ngramdb.execution import forking, queries
from ngramdb.execution.resources import Resources
from ngramdb.storage.manifest import Manifest

SETUP = """
    create schema internal;
    create macro internal.sources() as getvariable('ngramdb_sources');
    set global parquet_metadata_cache = true;
    -- A join skips row groups by its keys, if it has at most this many: enough for the look-ups of a long sentence.
    set global dynamic_or_filter_threshold = 500;
"""
# A query that looks at the catalog, or names its tables in a string, may need anything.
NEEDS_ALL = re.compile(r"show|describe|information_schema|(duckdb|pg|sqlite|pragma)_\w+|query(_table)?")
# DuckDB's limit leaves out its Parquet readers and the rows on their way to Python.
ACCOUNTED_SHARE = 0.75


class Session:
    """One in-memory DuckDB database. Each macro is created when a query first names it."""

    def __init__(self, root: Path, resources: Resources) -> None:
        self._scanner, self._resources = Scanner.at(root), resources
        self._open()

    def _open(self) -> None:
        self._database, self._process, resources = queries.connect(), os.getpid(), self._resources
        memory = int(resources.working_memory * ACCOUNTED_SHARE)
        queries.apply(self._database, queries.Allowance(memory, resources.workers, resources.temp_dir))
        self._lock = threading.Lock()
        self._thread = threading.local()
        self._created: set[str] = set()
        self._published: set[str] = set()
        self._described: Manifest | None = None
        self._database.execute(SETUP).fetchall()
        # Creating a macro plans it, for which an empty database is enough, and quickest.
        self._show(self._database, Manifest())

    def sql(self, manifest: Manifest, query: str, params: Any, tables: Mapping[str, Any]) -> duckdb.DuckDBPyRelation:
        if self._process != os.getpid():
            forking.abandon([self._database, self._thread])
            self._open()
        words = set(re.findall(r"\w+", query.lower()))
        with self._lock:
            if any(NEEDS_ALL.fullmatch(word) for word in words):
                self._describe(manifest)
            self._define(words & definitions().keys())
        try:
            return _run(self._cursor(manifest), query, params, tables)
        except duckdb.CatalogException as error:
            raise _with_suggestion(error) from None

    def _cursor(self, manifest: Manifest) -> duckdb.DuckDBPyConnection:
        """This thread's connection to this manifest's files. Earlier relations keep theirs, and so their rows."""
        if getattr(self._thread, "manifest", None) is not manifest or _is_busy(self._thread.cursor):
            with self._lock:
                cursor = self._database.cursor()
            self._show(cursor, manifest)
            self._thread.cursor, self._thread.manifest = cursor, manifest
        return self._thread.cursor

    def _define(self, names: Iterable[str]) -> None:
        wanted = [name for name in names if name not in self._published]
        for definition in with_needs(wanted):
            if definition.name not in self._created:
                self._database.execute(";".join(definition.create())).fetchall()
                self._created.add(definition.name)
        for name in wanted:
            if definitions()[name].is_public:
                self._database.execute(";".join(definitions()[name].publish())).fetchall()
            self._published.add(name)

    def _describe(self, manifest: Manifest) -> None:
        """Create everything, and the views anew, so that they list this manifest's columns with their comments."""
        self._define(definitions())
        if self._described is not manifest:
            views = [each for each in definitions().values() if each.is_view]
            statements = [text for view in views for text in (*view.create(), *view.comments(sources.width(manifest)))]
            with self._database.cursor() as cursor:
                self._show(cursor, manifest)
                cursor.execute(";".join(statements)).fetchall()
            self._described = manifest

    def _show(self, cursor: duckdb.DuckDBPyConnection, manifest: Manifest) -> None:
        cursor.execute("set variable ngramdb_sources = ?", [sources.encode(manifest, self._scanner)]).fetchall()


def _is_busy(cursor: duckdb.DuckDBPyConnection) -> bool:
    """Whether an earlier result is still being read from it."""
    try:
        cursor.sql("select 1").fetchall()
    except duckdb.ResourceInUseException:
        return True
    return False


def _with_suggestion(error: duckdb.CatalogException) -> duckdb.CatalogException:
    """DuckDB suggests only names that exist, and a view or macro does not until a query names it."""
    missing = re.search(r"with name (\w+) does not exist!", str(error))
    names = [name for name, each in definitions().items() if each.is_view or each.is_public]
    close = difflib.get_close_matches(missing[1].lower(), names, 1, cutoff=0.75) if missing else []
    if missing and close and close[0] != missing[1].lower():
        return duckdb.CatalogException(f'{str(error)[: missing.end()]}\nDid you mean "{close[0]}"?')
    return error


def _run(cursor: duckdb.DuckDBPyConnection, query: str, params: Any, tables: Mapping[str, Any]) -> Any:
    """Run the query from a frame whose only variables are the tables. The text evaluated is a constant.

    DuckDB takes an unknown table from its caller's variables, and the relation keeps it. A registered table would be
    replaced, under earlier relations too, by the next one of its name.
    """
    return eval("_sql(_query, params=_params)", {"_sql": cursor.sql, "_query": query, "_params": params}, dict(tables))
