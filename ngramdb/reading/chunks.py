"""What reading hands to its callers: sources, their chunks, and a chunk's documents."""

import dataclasses
import pickle
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from ngramdb.reading.locations import explained


@dataclass(frozen=True)
class Documents:
    """`table` has a row for each document, with all of the input's columns in their order."""

    table: pa.Table
    text_column: str

    def __len__(self) -> int:
        return self.table.num_rows

    @cached_property
    def text(self) -> pa.Array:
        """Strings, or lists of tokens."""
        text = self.table[self.text_column]
        return text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()

    @property
    def columns(self) -> pa.Table:
        """The input's other columns."""
        return self.table.drop_columns(self.text_column)


class Content(Protocol):
    """Bytes or rows, or the way to fetch them."""

    def load(self) -> Any: ...


@dataclass(frozen=True)
class Spooled:
    """Content that waits in a scratch file."""

    path: Path

    def load(self) -> Any:
        return pickle.loads(self.path.read_bytes())


@dataclass(frozen=True)
class Held:
    """Content of an input that can only be read in order. It stays in memory unless it is sent to another process."""

    value: Any
    scratch: Path

    def load(self) -> Any:
        return self.value

    @cached_property
    def spooled(self) -> Spooled:
        value = self.value
        if isinstance(value, pa.Table):
            # A slice would be pickled with all of the table that it was cut from.
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, value.schema) as writer:
                writer.write_table(value)
            value = pa.ipc.open_stream(sink.getvalue()).read_all()
        path = self.scratch / f"chunk-{uuid.uuid4().hex}"
        path.write_bytes(pickle.dumps(value))
        return Spooled(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spooled, (self.spooled.path,)


@dataclass(frozen=True)
class Chunk:
    """A few megabytes of a source. It pickles small, whatever it holds.

    `parse` makes a table of the content, if that is not one. `partitions` are the columns that the file's path gives.
    A chunk that `continues` begins within the last document of the one before, which is then `unfinished`.
    """

    name: str
    size: int
    content: Content
    text_column: str
    parse: Callable[[Any], pa.Table] | None = None
    partitions: dict[str, pa.Scalar] = field(default_factory=dict)
    continues: bool = False
    unfinished: bool = False

    def read(self) -> Documents:
        with explained(self.name):
            content = self.content.load()
            table = self.parse(content) if self.parse else content
        for name, value in self.partitions.items():
            if name not in table.column_names:
                table = table.append_column(name, pa.repeat(value, table.num_rows))
        return Documents(table, self.text_column)

    def spooled(self) -> "Chunk":
        """The same chunk, holding nothing in memory."""
        return dataclasses.replace(self, content=self.content.spooled) if isinstance(self.content, Held) else self


class Source(ABC):
    """One file or frame. It can be read any number of times, for as long as its scratch folder lasts.

    `size` is in bytes, as stored. `path` is where a file is, and None for a frame or standard input.
    """

    name: str
    size: int
    path: str | None = None
    is_text = False

    @abstractmethod
    def fingerprint(self) -> str:
        """A digest of the content and of how it is read."""

    @abstractmethod
    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        """At least one chunk, in order. A chunk may hold its content, so take them only as they are needed.

        Each has whole documents and the same columns, unless `loose` waives that to save memory and a pass.
        """
