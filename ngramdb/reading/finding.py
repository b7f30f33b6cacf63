"""The files that a path, folder or glob stands for."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from ngramdb.errors import NgramdbError, warn
from ngramdb.reading.locations import Location, explained, locate
from ngramdb.storage.store import LOCK
from ngramdb.tokenizing import strings

COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "bz2": "bz2"}
FORMATS = {
    **dict.fromkeys(("txt", "text"), "text"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "feather"), "arrow"),
    "csv": "csv",
    "tsv": "tsv",
}
# What describes a dataset, in the folder of its tables.
SIDE_FILE = re.compile(r"(?i)/(?:(?:readme|licen[sc]e)\.txt|(?:dataset_infos?|dataset_dict|state)\.json)$")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Found:
    """`name` is the path as the user would write it."""

    name: str
    location: Location
    size: int

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(self.name.rpartition(".")[2].lower())

    @property
    def format(self) -> str | None:
        """The format that the name gives, if any."""
        name = self.name.rpartition(".")[0] if self.compression else self.name
        return FORMATS.get(name.rpartition(".")[2].lower()) if "." in name else None


def find(address: str) -> list[Found]:
    """At least one file, in the order of their names. A file that exists is never taken for a glob."""
    if not address:
        raise NgramdbError("an input's path cannot be empty")
    location = locate(address)
    with explained(address):
        found = _remote(location) if location.is_remote else _local(address, Path(location.path))
    if found:
        return found
    if not glob.has_magic(address):
        is_prose = " " in address and not re.search(r"/|\.\w+$", address)
        hint = " (in Python a string is a path: put texts in a list)" if is_prose else ""
        raise NgramdbError(f"cannot read {address[:300]}: there is no such file{hint}")
    raise NgramdbError(f"no file matches {address}")


def partitions(files: list[Found]) -> list[dict[str, pa.Scalar]]:
    """Each file's columns from folders named key=value. A key whose values are all integers is one."""
    pairs = [dict(re.findall(r"(?:^|(?<=/))([^/=]+)=([^/]*)(?=/)", file.name)) for file in files]
    found: list[dict[str, pa.Scalar]] = [{} for _ in files]
    for key in dict.fromkeys(key for each in pairs for key in each):
        values = {each.get(key, HIVE_NULL) for each in pairs} - {HIVE_NULL}
        kind = pa.int64() if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) for value in values) else pa.string()
        scalars = dict(zip(values, strings.from_list(list(map(unquote, values))).cast(kind), strict=True))
        for each, columns in zip(pairs, found, strict=True):
            columns[unquote(key)] = scalars.get(each.get(key, HIVE_NULL), pa.nulls(1, kind)[0])
    return found


def _local(name: str, path: Path) -> list[Found]:
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path's, this is False for a name that is too long
        return _data_files(name, list(_walk(name.rstrip("/"), str(path.resolve()), ())))
    if os.path.exists(path):  # noqa: PTH110
        return [_file(name, path)]
    found: dict[Location, Found] = {}
    for match in sorted(glob.glob(os.path.expanduser(name), recursive=True)):  # noqa: PTH111, PTH207
        if Path(match).is_dir():
            files = [] if "**" in name else list(_walk(match.rstrip("/"), str(Path(match).resolve()), ()))
        else:
            files = [_file(match, Path(match))]
        found.update((file.location, file) for file in files if not _is_bookkeeping(file))
    return list(found.values())


def _file(name: str, path: Path) -> Found:
    return Found(_printable(name), Location(str(path.parent.resolve() / path.name)), path.stat().st_size)


def _walk(name: str, folder: str, above: tuple[str, ...]) -> Iterator[Found]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    # A database may lie in the folder that it is built from, and a link may lead back up.
    if folder in above or any(entry.name == LOCK for entry in entries):
        return
    for entry in entries:
        if entry.is_dir():
            if not entry.name.startswith(".") and entry.name not in ("__MACOSX", "_temporary", "_delta_log"):
                yield from _walk(f"{name}/{entry.name}", os.path.realpath(entry.path), (*above, folder))
        elif entry.is_file() or entry.is_symlink():
            yield Found(_printable(f"{name}/{entry.name}"), Location(entry.path), entry.stat().st_size)


def _remote(location: Location) -> list[Found]:
    def below(folder: str) -> list[Found]:
        listing = location.filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True))
        return [found(info) for info in sorted(listing, key=lambda info: info.path) if info.is_file]

    def found(info: fs.FileInfo) -> Found:
        place = Location(info.path, is_remote=True)
        return Found(str(place), place, info.size)

    info = location.filesystem.get_file_info(location.path)
    if info.type != fs.FileType.NotFound:
        return [found(info)] if info.is_file else _data_files(str(location), below(location.path))
    if not glob.has_magic(location.path):
        return []
    folder = re.split(r"[*?\[]", location.path)[0].rpartition("/")[0]
    pattern = location.path.split("/")
    return [f for f in below(folder) if matches(f.location.path.split("/"), pattern) and not _is_bookkeeping(f)]


def matches(path: list[str], pattern: list[str]) -> bool:
    """Whether a glob matches a path or one of its folders."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return matches(path, pattern[1:]) or matches(path[1:], pattern)
    return fnmatch.fnmatchcase(path[0], pattern[0]) and matches(path[1:], pattern[1:])


def _data_files(folder: str, files: list[Found]) -> list[Found]:
    files = [file for file in files if not _is_bookkeeping(file)]
    if not files:
        raise NgramdbError(f"the folder {folder} holds no files to read")
    # A dataset's README is no part of its text.
    data = [file for file in files if file.format and not SIDE_FILE.search(file.name)]
    if all(file.format == "text" for file in data):
        return files
    if others := {file.name for file in files} - {file.name for file in data}:
        warn(f"left out {len(others)} of the files in {folder}, such as {min(others)}, whose names show no data")
    return data


def _is_bookkeeping(file: Found) -> bool:
    base = file.name.rpartition("/")[2]
    return base.startswith(".") or base in ("Thumbs.db", "desktop.ini") or (base[0] == "_" and file.format is None)


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
