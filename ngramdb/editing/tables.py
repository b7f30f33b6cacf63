"""Reading sorted Parquet tables a piece at a time, and looking rows up in them."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.arrays import to_columns
from ngramdb.editing.rows import Rows
from ngramdb.errors import NgramdbError
from ngramdb.packing.bits import inline, kernel
from ngramdb.storage.manifest import File, ModelEntry
from ngramdb.storage.parquet import ROW_GROUP

LARGEST_ID = 2**31 - 1
KEY_COLUMN = re.compile(r"w|h[1-9]\d*")


@dataclass(frozen=True)
class Piece:
    """The row groups from `first` up to `last`, with both ends moved on to the start of the next context."""

    path: Path
    value: str
    first: int
    last: int

    def read(self) -> Rows:
        with _open(self.path) as file:
            parts = [_read(file, group, self.value) for group in range(self.first, self.last)]
            edge = None
            for group in range(self.last, file.num_row_groups):
                more = _read(file, group, self.value)
                edge = more.contexts[:, :1] if edge is None else edge
                parts.append(more[: _count_of(edge, more)])
                if len(parts[-1]) < len(more):
                    break
        rows = Rows.joined(parts)
        return rows[_count_of(rows.contexts[:, :1], rows) :] if self.first else rows


class Table:
    """Files with the columns h1, h2, .., perhaps w, and `value`. Other columns are not read."""

    def __init__(self, root: Path, files: Sequence[File], value: str) -> None:
        self.value = value
        self.rows = sum(file.rows for file in files)
        self._paths = [root / file.path for file in files]
        groups = [(number, *group) for number, path in enumerate(self._paths) for group in _ranges(path)]
        self._files, self._groups, self._lows, self._highs = np.array(groups, np.int64).reshape(-1, 4).T

    def pieces(self, capacity: int) -> list[Piece]:
        """Pieces of about `capacity` rows, which hold every context whole and once. Some may be empty."""
        step = max(1, capacity // ROW_GROUP)
        return [
            Piece(path, self.value, first, min(first + step, groups))
            for path, groups in zip(
                self._paths, np.bincount(self._files, minlength=len(self._paths)).tolist(), strict=True
            )
            for first in range(0, groups, step)
        ]

    def look_up(self, contexts: np.ndarray, words: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The value of each key, and whether it has a row. The contexts must be sorted; the words need not be."""
        size = contexts.shape[1]
        values, found = np.zeros(size), np.zeros(size, bool)
        wanted = np.zeros(size, np.int64)
        for ids, shift in zip(contexts, (32, 0), strict=False):
            wanted |= ids.astype(np.int64) << shift
        starts, ends = np.searchsorted(wanted, self._lows), np.searchsorted(wanted, self._highs, "right")
        key = np.ascontiguousarray(contexts), _words(words, size)
        for number, overlapping in itertools.groupby(np.flatnonzero(starts < ends), self._files.__getitem__):
            with _open(self._paths[number]) as file:
                for i in overlapping:
                    rows = _read(file, int(self._groups[i]), self.value)
                    places = _merge(rows.contexts, _words(rows.words, len(rows)), *key, starts[i], ends[i])
                    hits = np.flatnonzero(places >= 0)
                    values[starts[i] + hits], found[starts[i] + hits] = rows.values[places[hits]], True
        return values, found


@dataclass
class Tables:
    """A model's tables, by order and by length of context. Scores come from the files themselves, with no cache."""

    probabilities: dict[int, Table]
    backoffs: dict[int, Table]
    miss: float = 1.0

    @classmethod
    def of(cls, root: Path, entry: ModelEntry) -> "Tables":
        return cls(
            {n: Table(root, entry.probabilities.get(n, []), "prob") for n in range(1, entry.order + 1)},
            {k: Table(root, entry.backoffs.get(k, []), "backoff") for k in range(1, entry.order)},
            entry.miss,
        )

    def lower_scores(self, rows: Rows) -> np.ndarray:
        """score(w|h') for each of the sorted rows h w."""
        scores, weights = np.zeros(len(rows)), np.ones(len(rows))
        left = Rows(rows.contexts, rows.words, np.arange(len(rows)))
        for length in reversed(range(len(rows.contexts))):
            probs, found = self.probabilities[length + 1].look_up(left.contexts[:length], left.words)
            scores[left.values] = weights * probs
            left, weights = left[~found], weights[~found]
            if length:
                backoffs, found = self.backoffs[length].look_up(left.contexts[:length])
                weights *= np.where(found, backoffs, self.miss)
        return scores


def _open(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(str(path))
    except (pa.ArrowInvalid, OSError) as error:
        raise NgramdbError(f"{path} is missing or damaged: {error}") from None


def _read(file: pq.ParquetFile, group: int, value: str) -> Rows:
    key = [name for name in file.schema.names if KEY_COLUMN.fullmatch(name)]
    table = file.read_row_group(group, [*key, value], use_threads=False)
    if table[value].null_count:
        table = table.drop_columns(value).append_column(value, table[value].fill_null(np.nan))
    return Rows.of(to_columns(table), value)


def _ranges(path: Path) -> Iterator[tuple[int, int, int]]:
    """Each row group's number, and bounds on its (h1, h2) as one number."""
    with _open(path) as file:
        names, metadata = file.schema.names, file.metadata
    for number in range(metadata.num_row_groups):
        low = high = 0
        for name, shift in (("h1", 32), ("h2", 0)):
            if name in names:
                known = metadata.row_group(number).column(names.index(name)).statistics
                least, most = (known.min, known.max) if known and known.has_min_max else (0, LARGEST_ID)
                low, high = low | least << shift, high | most << shift
        yield number, low, high


def _count_of(context: np.ndarray, rows: Rows) -> int:
    return int(np.count_nonzero((rows.contexts == context).all(axis=0)))


def _words(words: Iterable[int] | None, size: int) -> np.ndarray:
    return np.zeros(size, np.int32) if words is None else np.array(words, np.int32)


@inline
def _compare(left: np.ndarray, i: int, right: np.ndarray, j: int) -> int:
    for column in range(left.shape[0]):
        if left[column, i] != right[column, j]:
            return left[column, i] - right[column, j]
    return 0


@kernel()
def _merge(
    contexts: np.ndarray, words: np.ndarray, wanted: np.ndarray, wanted_words: np.ndarray, start: int, end: int
) -> np.ndarray:
    """The row of each wanted key from `start` up to `end`, or -1."""
    places = np.full(end - start, -1, np.int64)
    first = last = 0
    for i in range(start, end):
        while first < len(words) and _compare(contexts, first, wanted, i) < 0:
            first += 1
        if first == len(words):
            break
        last = max(first, last)
        while last < len(words) and _compare(contexts, last, wanted, i) == 0:
            last += 1
        low, high = first, last
        while low < high:
            middle = (low + high) >> 1
            if words[middle] < wanted_words[i]:
                low = middle + 1
            else:
                high = middle
        if low < last and words[low] == wanted_words[i]:
            places[i - start] = low
    return places
