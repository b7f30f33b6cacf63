"""Asking questions of a database: SQL, corpus statistics and charts."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from duckdb import DuckDBPyRelation

from ngramdb.api.base import Base
from ngramdb.catalog import Session


class Exploring(Base):
    def sql(
        self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None, **tables: Any
    ) -> DuckDBPyRelation:
        """Run SQL on the views and macros. Read the relation with `.pl()`, `.df()` or `.fetchall()`.

        `params` fills `?` or `$name`. Each further keyword is a frame or Arrow table that the query can name.
        A statement that has no rows, such as `create table`, gives None. What it creates stays in memory.
        """
        return self._session.sql(self._store.read(), query, params, tables)

    @cached_property
    def _session(self) -> Session:
        return Session(self.path, self.resources)
