"""The exact packed form of a database's model, made on first use and kept beside the tables."""

import atexit
import os
import shutil
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import Runner
from ngramdb.packing import layout, open_packed
from ngramdb.storage.files import DRAFT_PREFIX, replacing
from ngramdb.storage.manifest import ModelEntry
from ngramdb.storage.sweeping import CACHE

if TYPE_CHECKING:
    from ngramdb.packing.model import PackedModel

ABANDONED_SECONDS = 24 * 3600

_building = threading.Lock()
# Where this process packed the models of folders that it cannot write to.
_elsewhere: dict[Path, Path] = {}


def is_packed(root: Path, entry: ModelEntry) -> bool:
    """Whether `packed` has a file to open."""
    return layout.has_signature(_path(root, entry))


def packed(root: Path, entry: ModelEntry, runner: Runner) -> "PackedModel":
    """The model with 64-bit values. A file that is missing, damaged or in another layout is made again."""
    if model := _open(root, entry):
        return model
    with _building:
        return _open(root, entry) or _build(root, entry, runner)


def _path(root: Path, entry: ModelEntry) -> Path:
    path = root / CACHE / f"{entry.id}.pack"
    return _elsewhere.get(path, path)


def _open(root: Path, entry: ModelEntry) -> "PackedModel | None":
    with suppress(NgramdbError, OSError):
        model = open_packed(_path(root, entry))
        if model.header.recipe == entry.id:
            return model
    return None


def _build(root: Path, entry: ModelEntry, runner: Runner) -> "PackedModel":
    from ngramdb.packing.writing import write_trie

    path = _path(root, entry)
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        _remove_abandoned_drafts(path.parent)
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        _elsewhere[path] = _temporary_folder(runner.resources.temp_dir) / path.name
        path = _elsewhere[path]
    with replacing(path) as draft:
        write_trie(root, entry, draft, runner, entry.id)
    return open_packed(path)


def _remove_abandoned_drafts(folder: Path) -> None:
    """What a killed process left. Readers hold no lock, so only age tells it from work under way."""
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        if draft.stat().st_mtime < time.time() - ABANDONED_SECONDS:
            (shutil.rmtree if draft.is_dir() else Path.unlink)(draft)


@cache
def _temporary_folder(parent: Path | None) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="ngramdb-cache-", dir=parent))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
