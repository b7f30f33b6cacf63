"""Checking where the user asked for a model's file to go."""

import os
from pathlib import Path

from ngramdb.errors import NgramdbError


def destination(path: str | os.PathLike[str]) -> Path:
    """The file to write, with links followed."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise NgramdbError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a regular file'}")
    target = path.resolve()
    if not target.parent.is_dir():
        raise NgramdbError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK):
        raise NgramdbError(f"cannot write {path}: the folder {target.parent} is read-only")
    return target


def in_the_way(path: Path) -> NgramdbError:
    return NgramdbError(f"{path} exists and holds something else: choose another name, or replace it with --overwrite")
