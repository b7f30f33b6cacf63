"""Building the trie a level at a time, with no sort.

The levels already written say which node each row's context is. Counting each node's children gives every row its
place, since one context's rows lie in one file, in order of their words. Tasks therefore never write the same element.
"""

import math
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import numpy as np

from ngramdb.execution.tasks import Runner
from ngramdb.packing import layout, quantizing
from ngramdb.packing.bits import kernel, prefetch
from ngramdb.packing.encoding import Encoder
from ngramdb.packing.layout import ABSENT, BACKOFFS, CHILDREN, PROBS, RECORDS, Writer
from ngramdb.packing.rows import MissingNode, batches, oldest_first
from ngramdb.packing.search import find
from ngramdb.packing.workspace import Workspace
from ngramdb.storage.manifest import File, ModelEntry

# How many rows ahead a scattered write is prefetched.
AHEAD = 32


class TrieBuilder:
    """Values are floats of the given precision, or above order 1 codes of `bits` bits."""

    def __init__(
        self,
        root: Path,
        entry: ModelEntry,
        writer: Writer,
        runner: Runner,
        workspace: Workspace,
        precision: type[np.floating],
        bits: int | None,
    ) -> None:
        self._root, self._entry, self._writer, self._runner = root, entry, writer, runner
        self._encoder, self._precision, self._bits = Encoder(writer, runner), precision, bits
        self._sizes = {n: sum(file.rows for file in entry.probabilities.get(n, [])) for n in range(2, entry.order + 1)}
        self._sizes[1] = entry.vocabulary.id_limit
        # Every level reuses these. Those written at random come first, to get what memory there is.
        largest = max(self._sizes.values())
        index = np.uint32 if largest < 2**32 else np.int64
        self._offsets = workspace.zeros(largest + 1, index)
        self._words = workspace.zeros(largest + 2, np.int32)
        self._logs = workspace.zeros(largest, np.float64)
        self._places = workspace.zeros(largest, index)
        self._sorted = workspace.zeros(largest if bits else 0, np.float64)

    def write(self) -> None:
        order = self._entry.order
        self._logs[: self._sizes[1]] = ABSENT
        self._write_values(1, PROBS, self._entry.probabilities[1], ["w"], "prob")
        for n in range(2, order + 1):
            self._logs[: self._sizes[n - 1]] = math.log10(self._entry.miss)
            self._write_values(n - 1, BACKOFFS, self._entry.backoffs.get(n - 1, []), oldest_first(n - 1), "backoff")
            self._write_level(n)
        if order > 1:
            self._writer.add(order, RECORDS, self._encoder.numbers(self._words[: self._sizes[order]], self._sizes[1]))

    def _write_values(self, n: int, name: int, files: list[File], key: list[str], source: str) -> None:
        """Give values to nodes that exist already."""
        find_nodes = self._finder(n)

        def assign(file: File) -> None:
            for batch in batches(self._root / file.path, [*key, source]):
                _scatter(find_nodes([batch[each] for each in key]), _log10(batch[source]), self._logs)

        self._runner.map(f"packing order {n}", assign, [(file,) for file in files])
        self._encode(n, name)

    def _write_level(self, n: int) -> None:
        """Write the records of level n - 1, which point to level n, and leave level n's words in their array."""
        find_nodes, context = self._finder(n - 1), oldest_first(n - 1)
        files = self._entry.probabilities.get(n, [])
        tasks = list(zip(files, accumulate((file.rows for file in files), initial=0), strict=False))
        # Node i counts its children in offsets[i], which then runs from its first child's place to past its last.
        offsets = self._offsets[: self._sizes[n - 1] + 1]
        offsets[:] = 0

        def count(file: File, at: int) -> None:
            for batch in batches(self._root / file.path, context):
                parents = find_nodes([batch[each] for each in context])
                self._places[at : at + len(parents)] = parents
                _take_turns(self._places[at : at + len(parents)], offsets)
                at += len(parents)

        def place(file: File, at: int) -> None:
            for batch in batches(self._root / file.path, ["w", "prob"]):
                places = _take_turns(self._places[at : at + len(batch["w"])], offsets)
                _scatter(places, batch["w"], self._words)
                _scatter(places, _log10(batch["prob"]), self._logs)
                at += len(places)

        self._runner.map(f"packing order {n}", count, tasks)
        _sum_before(offsets)
        # A unigram's position is its word.
        words, limit = (self._words[: self._sizes[n - 1]], self._sizes[1]) if n > 2 else (self._words[:0], 0)
        records, children = self._encoder.records(words, limit, offsets)
        self._writer.add(n - 1, RECORDS, records)
        self._writer.add(n - 1, CHILDREN, children)
        self._runner.map(f"packing order {n}", place, tasks)
        self._encode(n, PROBS)

    def _finder(self, n: int) -> Callable[[list[np.ndarray]], np.ndarray]:
        """A function from n-grams to their nodes in level n, whose words are not yet in the file."""
        data = self._writer.written()

        def find_nodes(words: list[np.ndarray]) -> np.ndarray:
            if n == 1:
                return words[0].astype(np.int64)
            table = layout.addresses(self._writer.levels, data)
            table[n, RECORDS] = self._words.ctypes.data, 32, self._sizes[n], 0
            nodes = find(table, words)
            if nodes.min() < 0:
                raise MissingNode
            return nodes

        return find_nodes

    def _encode(self, n: int, name: int) -> None:
        logs = self._logs[: self._sizes[n]]
        if self._bits and n > 1:
            arguments = logs, self._bits, self._sorted[: len(logs)], name == BACKOFFS
            [book] = self._runner.map("quantizing", quantizing.codebook, [arguments])
            self._writer.add(n, name, self._encoder.coded(logs, book.palette, book.encode))
        else:
            self._writer.add(n, name, self._encoder.exact(logs, self._precision))


def _log10(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log10(values)


@kernel()
def _take_turns(parents: np.ndarray, counters: np.ndarray) -> np.ndarray:
    """For each row, the value of its parent's counter, which then goes up by one."""
    turns = np.empty(len(parents), np.int64)
    for i in range(len(parents)):
        prefetch(np.int64(counters.ctypes.data) + counters.itemsize * parents[min(i + AHEAD, len(parents) - 1)])
        turns[i] = counters[parents[i]]
        counters[parents[i]] += 1
    return turns


@kernel()
def _scatter(places: np.ndarray, values: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(places)):
        if places[i] >= len(target):
            raise IndexError("a word id is beyond the vocabulary")
        prefetch(np.int64(target.ctypes.data) + target.itemsize * places[min(i + AHEAD, len(places) - 1)])
        target[places[i]] = values[i]


@kernel()
def _sum_before(counts: np.ndarray) -> None:
    """Replace each count by the sum of those before it."""
    total = 0
    for i in range(len(counts)):
        counts[i], total = total, total + counts[i]
