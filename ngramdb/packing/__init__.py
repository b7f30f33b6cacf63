"""Models as memory-mapped files, for scoring and predicting at speed. docs/packing.md describes the layout."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ngramdb.errors import NgramdbError
from ngramdb.packing import layout

if TYPE_CHECKING:
    from ngramdb.packing.model import PackedModel


def open_packed(path: str | os.PathLike[str]) -> "PackedModel":
    """The model in a packed file. A file that was opened lately, and has not changed, is not checked again."""
    path = Path(path).resolve()
    if not path.is_file():
        raise NgramdbError(f"{path} is not a packed model: there is no such file")
    status = path.stat()
    return _open(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=8)
def _open(path: Path, _version: tuple[int, ...]) -> "PackedModel":
    # The checksum is computed while the kernels load.
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(layout.read, path)
        from ngramdb.packing.trie import TrieModel

    header, data = reading.result()
    if header.bloom:
        from ngramdb.packing.bloom import BloomModel

        return BloomModel(path, header, data)
    return TrieModel(path, header, data)


def close_unused() -> None:
    """Stop keeping files open for the next caller. Models that are in use stay open."""
    _open.cache_clear()
