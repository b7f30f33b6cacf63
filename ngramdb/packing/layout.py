"""The container of a packed model: a signature, columns of numbers, a JSON header, its length, and a checksum."""

import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import xxhash
from msgspec import Struct

from ngramdb.errors import NgramdbError
from ngramdb.storage.manifest import TokenizerSettings

MAGIC = b"ngramdb packed\n"
VERSION = 2
SIGNATURE = MAGIC + bytes([VERSION])
ALIGNMENT = 64

# The columns of a trie's level n, of the lexicon, which is level 0, and of a Bloom model's level 1.
RECORDS, PROBS, BACKOFFS, CHILDREN = range(4)
TEXT, TEXT_OFFSETS, SLOTS, TOKENIZER = range(4)
COUNTS, FILTER = range(2)
# What a kernel knows of a column.
ADDRESS, WIDTH, COUNT, SIDE = range(4)
# The log probability of a node that is not a row of the model.
ABSENT = np.inf


class Column(Struct, frozen=True, array_like=True):
    """`count` fields of `width` bits. `side` is the offset of its palette or its block index, if it has one."""

    offset: int
    width: int
    count: int
    side: int = 0


Levels = dict[int, dict[int, Column]]


class Bloom(Struct, frozen=True):
    """`total` is the number of tokens counted, and `types` the number of distinct ones."""

    hashes: int
    total: int
    types: int
    vocabulary_size: int


class Header(Struct, frozen=True):
    """`recipe` is the fingerprint of the model and the options that the file was made from."""

    recipe: str
    method: str
    order: int
    normalized: bool
    miss: float
    ngram_count: int
    tokenizer: TokenizerSettings
    levels: Levels
    bloom: Bloom | None = None


class Writer:
    """Appends columns to a new file."""

    def __init__(self, file: BinaryIO) -> None:
        self.levels: Levels = {}
        self._file = file
        self._checksum = xxhash.xxh3_64()
        self.append([SIGNATURE])

    def append(self, pieces: Iterable[Any]) -> int:
        """Write buffers end to end and return the offset of the first."""
        offset = self._file.tell()
        for piece in pieces:
            self._write(piece)
        # Kernels load eight bytes at a time, even for the last field.
        self._write(bytes(8 + -(self._file.tell() + 8) % ALIGNMENT))
        return offset

    def add(self, n: int, name: int, column: Column) -> None:
        self.levels.setdefault(n, {})[name] = column

    def add_array(self, n: int, name: int, values: np.ndarray) -> None:
        self.add(n, name, Column(self.append([values]), values.itemsize * 8, len(values)))

    def written(self) -> np.ndarray:
        """The bytes so far."""
        self._file.flush()
        return _map(self._file)

    def finish(self, header: Header) -> None:
        encoded = msgspec.json.encode(header)
        self._write(encoded + len(encoded).to_bytes(8, "little"))
        self._file.write(self._checksum.digest())

    def _write(self, piece: Any) -> None:
        self._checksum.update(piece)
        self._file.write(piece)


def has_signature(path: Path) -> bool:
    """Whether this is a packed file in the current layout. Its content is not checked."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def read(path: Path) -> tuple[Header, np.ndarray]:
    """The header and the mapped bytes of a file, every one of which has been checked: kernels trust them."""
    with path.open("rb") as file:
        signature = file.read(len(SIGNATURE))
        if signature[:-1] != MAGIC:
            raise NgramdbError(
                f"{path} is not a packed model: `ngramdb pack` makes one from a database, "
                "and `ngramdb import-arpa` makes a database from an ARPA file"
            )
        if signature != SIGNATURE:
            raise NgramdbError(
                f"{path} has layout version {signature[-1]}, and this ngramdb reads version {VERSION}: pack it again"
            )
        data = _map(file)
    if xxhash.xxh3_64_digest(data[:-8].data) != data[-8:].tobytes():
        raise NgramdbError(f"{path} is damaged or cut short, as its checksum does not match: copy or pack it again")
    length = int.from_bytes(data[-16:-8].tobytes(), "little")
    return msgspec.json.decode(data[-16 - length : -16].tobytes(), type=Header), data


def addresses(levels: Levels, data: np.ndarray) -> np.ndarray:
    """The `table` that kernels take: [level, column, ADDRESS | WIDTH | COUNT | SIDE]. It points into `data`."""
    base = data.ctypes.data
    table = np.zeros((max(levels) + 1, 4, 4), np.int64)
    for n, columns in levels.items():
        for name, column in columns.items():
            table[n, name] = base + column.offset, column.width, column.count, column.side and base + column.side
    return table


def view(data: np.ndarray, column: Column) -> np.ndarray:
    """The bytes of a column."""
    return data[column.offset : column.offset + -(-column.count * column.width // 8)]


def _map(file: BinaryIO) -> np.ndarray:
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
