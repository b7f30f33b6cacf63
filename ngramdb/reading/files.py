"""What the sources of all file formats share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from ngramdb.reading.chunks import Chunk, Content, Source
from ngramdb.reading.finding import Found
from ngramdb.reading.locations import explained
from ngramdb.reading.options import ReadOptions
from ngramdb.reading.streams import READ_BYTES, TextFile
from ngramdb.storage.jobs import fingerprint


@dataclass
class FileSource(Source):
    """`options` has its format filled in. `sentences` is the tokenizer's rule, which says where text may be cut."""

    file: Found
    options: ReadOptions
    compression: str | None
    sentences: str
    scratch: Path
    partitions: dict[str, pa.Scalar] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.name, self.size = self.file.name, self.file.size
        is_spooled = self.file.location.path.startswith(f"{self.scratch}/")
        self.path = None if is_spooled else str(self.file.location)

    @property
    def text(self) -> TextFile:
        return TextFile(self.file, self.options.codec, self.compression)

    def fingerprint(self) -> str:
        digest = xxhash.xxh3_128()
        with explained(self.name), self.file.location.open() as source:
            for _ in range(0, self.size, READ_BYTES):
                digest.update(source.read_buffer(min(READ_BYTES, self.size)))
        partitions = {key: str(value) for key, value in self.partitions.items()}
        return fingerprint(digest.hexdigest(), self.options.input_format, self.reading(), partitions)

    def reading(self) -> tuple[Any, ...]:
        """The options that decide what this format's documents are."""
        return self.options.codec, self.options.column

    @abstractmethod
    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]: ...

    def chunk(self, size: int, content: Content, text_column: str, **more: Any) -> Chunk:
        return Chunk(self.name, size, content, text_column, partitions=self.partitions, **more)
