"""The views and macros that users query."""

from pathlib import Path

from ngramdb.storage.manifest import Manifest


def derive(root: Path, manifest: Manifest, changed: bool) -> None:
    """Bring catalog.duckdb up to date."""
