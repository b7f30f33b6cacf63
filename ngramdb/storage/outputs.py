"""Writing to a file that the user named: whole or not at all, and never over something else unasked."""

import filecmp
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ngramdb.errors import NgramdbError
from ngramdb.storage.files import replacing
from ngramdb.storage.jobs import TABLES, WORK
from ngramdb.storage.store import CATALOG, LOCK, MANIFEST
from ngramdb.storage.sweeping import CACHE


def destination(path: str | os.PathLike[str]) -> Path:
    """The file to write, with links followed."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise NgramdbError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a regular file'}")
    refuse_database_file(target := path.resolve())
    if not target.parent.is_dir():
        raise NgramdbError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK):
        raise NgramdbError(f"cannot write {path}: the folder {target.parent} is read-only")
    return target


def refuse_database_file(target: Path) -> None:
    """Writing there would damage a database, or be swept away by it."""
    for place in target, *target.parents:
        if place.name in (MANIFEST, LOCK, CATALOG, TABLES, WORK, CACHE) and (place.parent / LOCK).exists():
            raise NgramdbError(f"cannot write {target}: {place.name} belongs to the database {place.parent}")


def in_the_way(path: Path) -> NgramdbError:
    return NgramdbError(f"{path} exists and holds something else: choose another name, or replace it with --overwrite")


@contextmanager
def saving(path: Path, overwrite: bool, are_alike: Callable[[Path, Path], bool] | None = None) -> Iterator[Path]:
    """A draft that becomes `path`, unless that would replace different content."""
    with replacing(destination(path)) as draft:
        yield draft
        is_free = overwrite or not path.exists() or filecmp.cmp(draft, path, shallow=False)
        if not (is_free or (are_alike and are_alike(draft, path))):
            raise in_the_way(path)
