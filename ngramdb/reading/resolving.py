"""From whatever the user gave as input to a list of sources."""

import dataclasses
import importlib
import io
import itertools
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ngramdb.errors import NgramdbError, warn
from ngramdb.reading import finding, frames
from ngramdb.reading.chunks import Source
from ngramdb.reading.finding import Found
from ngramdb.reading.locations import Location, explained
from ngramdb.reading.options import Paths, ReadOptions
from ngramdb.reading.streams import TextFile
from ngramdb.storage.manifest import TokenizerSettings

STDIN = "<stdin>"
# A format's module is imported only when a file needs it.
READERS = {
    "text": ("text", "PlainText"),
    "jsonl": ("json_lines", "JsonLines"),
    "csv": ("delimited", "Delimited"),
    "tsv": ("delimited", "Delimited"),
    "parquet": ("columnar", "Parquet"),
    "arrow": ("columnar", "ArrowFile"),
}
MAGIC_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
MAGIC_FORMATS = {rb"PAR1\x15": "parquet", rb"ARROW1\0": "arrow", rb'(?:\xef\xbb\xbf)?\{ ?"[^"\n]+" ?:': "jsonl"}


def resolve(
    inputs: Any, options: ReadOptions, tokenizer_settings: TokenizerSettings | None, scratch: Path
) -> list[Source]:
    """The sources of one input or several, in order. Input that can be read only once is copied to `scratch`.

    A string is a path. A list of strings is texts, unless it is `Paths` or also holds a Path or a frame.
    """
    scratch = scratch.absolute()
    sentences = (tokenizer_settings or TokenizerSettings()).sentences
    if isinstance(inputs, io.IOBase) and not isinstance(inputs, io.TextIOBase):
        return [file_source(_spool("<stream>", inputs, scratch), options, sentences, scratch, {})]  # type: ignore[arg-type]
    if isinstance(inputs, str) or _is_input(inputs):
        inputs = [inputs]
    elif not isinstance(inputs, Iterable) or isinstance(inputs, bytes | dict):
        raise NgramdbError(
            f"cannot read input of type {type(inputs).__name__}: give a path, a frame, or an iterable of texts"
        )
    elif not isinstance(inputs, Paths):
        if not isinstance(inputs, list | tuple):
            items = iter(inputs)
            first = list(itertools.islice(items, 1))
            inputs = [*first, *items] if any(map(_is_input, first)) else itertools.chain(first, items)
        if not isinstance(inputs, list | tuple) or not _holds_inputs(inputs):
            if isinstance(inputs, list | tuple) and inputs and all(map(_names_a_file, inputs)):
                warn(f"a list of strings is read as texts: to read the file {inputs[0]}, give a list of Path objects")
            return [frames.from_items(inputs, scratch)]
    if not inputs:
        raise NgramdbError("no input was given")
    sources: list[Source] = []
    for are_paths, run in itertools.groupby(inputs, lambda each: isinstance(each, str | os.PathLike)):
        if are_paths:
            files = _each_once([file for each in run for file in find_files(os.fspath(each), scratch)])
            for file, partitions in zip(files, finding.partitions(files), strict=True):
                sources.append(file_source(file, options, sentences, scratch, partitions))
        else:
            for each in run:
                if frames.is_frame(each):
                    sources.append(frames.from_frame(each, options.column, scratch))
                else:
                    sources += resolve(each, options, tokenizer_settings, scratch)
    return sources


def find_files(address: str, scratch: Path) -> list[Found]:
    """The files of a path, folder, glob or address. Standard input and pipes are copied to `scratch`."""
    if address == "-":
        return [_spool(STDIN, sys.stdin.buffer, scratch)]
    files = finding.find(address)
    if len(files) == 1 and files[0].size == 0 and not files[0].location.is_remote:
        path = Path(address)
        if path.exists() and not stat.S_ISREG(path.stat().st_mode):
            with path.open("rb") as pipe:
                return [_spool(address, pipe, scratch)]
    return files


def identify(file: Found, options: ReadOptions) -> tuple[str, str | None]:
    """A file's format and compression: as given, else by its name, else by its first bytes."""
    kind, compression = options.input_format or file.format, file.compression
    if compression and file.size == 0:
        raise NgramdbError(f"cannot read {file.name} as {compression}: the file is empty")
    if file.format is None and compression is None:
        with explained(file.name), file.location.open() as source:
            head = source.read(256)
        compression = next((name for magic, name in MAGIC_COMPRESSIONS.items() if head.startswith(magic)), None)
    if kind is None:
        if compression:
            head = TextFile(file, "utf-8", compression).head(256)
        kind = next((name for magic, name in MAGIC_FORMATS.items() if re.match(magic, head)), "text")
    return kind, compression


def file_source(
    file: Found, options: ReadOptions, sentences: str, scratch: Path, partitions: dict[str, pa.Scalar]
) -> Source:
    kind, compression = identify(file, options)
    module, name = READERS[kind]
    reader = getattr(importlib.import_module(f"ngramdb.reading.{module}"), name)
    return reader(file, dataclasses.replace(options, input_format=kind), compression, sentences, scratch, partitions)


def _each_once(files: list[Found]) -> list[Found]:
    firsts: dict[Location, Found] = {}
    if repeats := [file for file in files if firsts.setdefault(file.location, file) is not file]:
        warn(f"{len(repeats)} of the files are given more than once, such as {repeats[0].name}: each is read once")
    return list(firsts.values())


def _spool(name: str, stream: IO[bytes], scratch: Path) -> Found:
    path = scratch / f"input-{uuid.uuid4().hex}"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return Found(name, Location(str(path)), path.stat().st_size)


def _is_input(value: object) -> bool:
    return isinstance(value, os.PathLike) or frames.is_frame(value)


def _names_a_file(item: object) -> bool:
    return isinstance(item, str) and os.path.isfile(item)  # noqa: PTH113 - Path's raises on a long text


def _holds_inputs(items: list[Any] | tuple[Any, ...]) -> bool:
    one_of_each_type = dict(zip(map(type, items), items, strict=True))
    return any(map(_is_input, one_of_each_type.values()))
