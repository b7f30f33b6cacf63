"""The views and macros that users query: in memory for ngramdb, and in catalog.duckdb for other clients.

sql/views, sql/macros and sql/statistics define them, alike for every database. `sources` tells them of its files.
"""

from pathlib import Path

from ngramdb.catalog import sources
from ngramdb.catalog.definitions import definitions
from ngramdb.catalog.file import derive
from ngramdb.catalog.scans import Scanner
from ngramdb.catalog.session import Session
from ngramdb.storage.manifest import Manifest

__all__ = ["Session", "derive", "documents_query"]


def documents_query(root: Path, manifest: Manifest) -> str:
    """The select behind the view `documents`, for any connection."""
    stored = sources.documents(manifest, Scanner.at(root))
    return definitions()["documents"].body.replace("internal.stored('documents')", f"({stored})")
