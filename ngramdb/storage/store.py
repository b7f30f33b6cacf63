"""Opening a database folder, and the protocol for changing it: one lock, one replaced manifest."""

import copy
import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import msgspec

from ngramdb.errors import Interrupted, NgramdbError
from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import start
from ngramdb.storage import sweeping
from ngramdb.storage.files import DRAFT_PREFIX, replacing, sync
from ngramdb.storage.manifest import FORMAT, FORMAT_VERSION, Manifest
from ngramdb.storage.transaction import Transaction

MANIFEST, LOCK, CATALOG = "manifest.json", "ngramdb.lock", "catalog.duckdb"


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class Store:
    """`derive` rewrites the files that follow from the manifest, and is told whether the manifest changed."""

    def __init__(self, root: Path, resources: Resources, derive: Callable[[Path, Manifest, bool], None]) -> None:
        self.root = root.resolve()
        self.resources = resources
        self._derive = derive
        self._cached: tuple[bytes, Manifest] | None = None

    def read(self) -> Manifest:
        """The manifest as last published. It is the same object for as long as nothing changes."""
        path = self.root / MANIFEST
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if self.root.exists() else "there is no such folder"
            raise NgramdbError(f"{self.root} is not an ngramdb database: {cause}")
        content = path.read_bytes()
        if self._cached is None or self._cached[0] != content:
            self._cached = content, _decode(path, content)
        return self._cached[1]

    def is_vacant(self) -> bool:
        """Whether a new database can go here: there is nothing, or only what a killed first write left."""
        if not self.root.is_dir():
            return not self.root.exists()
        return all(entry.name == LOCK or entry.name.startswith(DRAFT_PREFIX) for entry in self.root.iterdir())

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction, published if the block succeeds. An interrupted one leaves its finished tasks to resume."""
        existed = self.root.exists()
        if not self.is_vacant():
            self.read()
        self.root.mkdir(parents=True, exist_ok=True)
        with self._lock():
            is_new = self.is_vacant()
            before = Manifest() if is_new else self.read()
            sweeping.forget_unsafe_jobs(self.root, before)
            resumable = sweeping.unfinished_jobs(self.root)
            try:
                if is_new:
                    self._publish(before, derive=False)
                with (
                    sweeping.scratch_folder(self.root, self.resources.temp_dir) as scratch,
                    start(dataclasses.replace(self.resources, temp_dir=scratch), self.root / MANIFEST) as runner,
                ):
                    transaction = Transaction(self.root, copy.deepcopy(before), runner, scratch)
                    yield transaction
                self._commit(before, transaction.manifest)
            except (OSError, duckdb.IOException) as error:
                places = " and ".join(str(place) for place in (self.root, self.resources.temp_dir) if place)
                raise Interrupted(f"cannot finish the work in {places}: {error}") from error
            except Interrupted:
                raise
            except NgramdbError:
                if is_new:
                    sweeping.empty(self.root, keep_folder=existed)
                else:
                    sweeping.abandon(self.root, sweeping.unfinished_jobs(self.root) - resumable)
                raise

    def _commit(self, before: Manifest, after: Manifest) -> None:
        if after == before:
            self._derive(self.root, after, False)
        else:
            for path in sweeping.listed_files(after) - sweeping.listed_files(before):
                sync(self.root / path)
            sweeping.retire(self.root, before, after)
            self._publish(after, derive=True)
        sweeping.sweep(self.root, after)

    def _publish(self, manifest: Manifest, derive: bool) -> None:
        # All that needs room on the disk comes before the renaming.
        with replacing(self.root / MANIFEST) as draft:
            draft.write_bytes(msgspec.json.encode(manifest))
            sync(draft)
            if derive:
                self._derive(self.root, manifest, True)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(self.root / LOCK, blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise NgramdbError(f"another process is writing to {self.root}: try again when it has finished") from None
        try:
            yield
        finally:
            lock.release()


def _decode(path: Path, content: bytes) -> Manifest:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT:
            raise NgramdbError(f"{path.parent} is not an ngramdb database: its {MANIFEST} is another program's")
        if header.version > FORMAT_VERSION:
            raise NgramdbError(
                f"{path.parent} has format version {header.version}, "
                f"and this ngramdb reads up to version {FORMAT_VERSION}: upgrade ngramdb"
            )
        return msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError as error:
        raise NgramdbError(f"{path} is damaged, or is not ngramdb's: {error}") from None
