"""One Parquet file of scores, local or remote. It appears whole or not at all.

Its metadata holds a stamp of all that determines it. That is how a repeated job knows what is done.
"""

import os
import posixpath
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from ngramdb.reading.locations import Location, explained
from ngramdb.storage.files import DRAFT_PREFIX, sync
from ngramdb.storage.jobs import fingerprint

STAMP = b"ngramdb.scores"
ROW_GROUP_BYTES = 16 << 20


def kind_of(location: Location) -> fs.FileType:
    with explained(location, "write"):
        return location.filesystem.get_file_info(location.path).type


def stamp_of(location: Location) -> str | None:
    """None if there is no such file, and the empty string if it is not one of ours."""
    if kind_of(location) == fs.FileType.NotFound:
        return None
    with explained(location), location.open() as file, suppress(pa.ArrowInvalid):
        return (pq.read_metadata(file).metadata or {}).get(STAMP, b"").decode()
    return ""


def write_draft(tables: Iterable[pa.Table], location: Location, stamp: str, scratch: Path) -> Path:
    """A local file for `publish`. Its name keeps it out of `*.parquet`, should a kill leave it behind."""
    folder = scratch if location.is_remote else Path(location.path).parent
    draft = folder / f"{_draft_name(location)}-{uuid.uuid4().hex[:12]}"
    groups = _row_groups(tables)
    group = next(groups)
    with explained(location, "write"):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with pa.OSFile(os.fsencode(draft), "wb") as sink, pq.ParquetWriter(sink, group.schema) as writer:
                writer.add_key_value_metadata({STAMP: stamp})
                writer.write_table(group)
                for group in groups:
                    writer.write_table(group)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
    return draft


def publish(draft: Path, location: Location) -> None:
    with explained(location, "write"):
        try:
            if location.is_remote:
                filesystems = {"source_filesystem": fs.LocalFileSystem(), "destination_filesystem": location.filesystem}
                fs.copy_files(str(draft), location.path, **filesystems)
            else:
                sync(draft)
                draft.replace(location.path)
        finally:
            draft.unlink(missing_ok=True)


def remove_drafts(written: list[Location]) -> None:
    """Clear away what killed attempts at these files left."""
    ours = {(Path(each.path).parent, _draft_name(each)) for each in written if not each.is_remote}
    for folder in {folder for folder, _ in ours}:
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):
            if (folder, draft.name.rpartition("-")[0]) in ours:
                draft.unlink(missing_ok=True)


def _draft_name(location: Location) -> str:
    return DRAFT_PREFIX + fingerprint(os.fsencode(posixpath.basename(location.path)))[:12]


def _row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for table in tables:
        held.append(table)
        size += table.nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)
