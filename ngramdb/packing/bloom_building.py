"""Filling a Bloom filter from a model's counts: one pass to size it, and one to set its bits."""

import math
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import Runner
from ngramdb.markers import BOS_ID, EOS_ID
from ngramdb.packing.bits import atomic_or, kernel, prefetch
from ngramdb.packing.bloom import BATCH, OF_COUNT, OF_FOLLOWERS, extend, hash_of, level_of, position
from ngramdb.packing.layout import COUNTS, FILTER, Bloom
from ngramdb.packing.rows import batches, oldest_first
from ngramdb.packing.writing import drafting, header_of
from ngramdb.storage.manifest import CountSet, Manifest, ModelEntry


def write_bloom(
    root: Path, manifest: Manifest, entry: ModelEntry, path: Path, runner: Runner, recipe: str, error_rate: float
) -> None:
    """A stupid backoff model stays one. Any other becomes Witten-Bell, which needs only counts."""
    counts = _count_set(manifest, entry)
    witten_bell = entry.normalized
    files = [(root / file.path, n) for n in range(2, entry.order + 1) for file in counts.files(n)]
    hash_count = max(1, round(-math.log2(error_rate)))
    with drafting(root, entry, path, runner) as (writer, local, workspace):

        def count_keys(file: Path, n: int) -> int:
            return sum(int(levels.sum()) for _, _, levels in _keys(file, n, witten_bell))

        def insert_keys(file: Path, n: int) -> None:
            for hashes, kind, levels in _keys(file, n, witten_bell):
                _insert(bits, hash_count, hashes, kind, levels)

        keys = sum(local.map("sizing the filter", count_keys, files))
        bits = workspace.zeros(max(1, math.ceil(-keys * math.log(error_rate) / math.log(2) ** 2 / 8)), np.uint8)
        local.map("filling the filter", insert_keys, files)
        unigrams = _unigram_counts(root, counts)
        bloom = Bloom(hash_count, int(unigrams.clip(min=0).sum()), int((unigrams > 0).sum()), counts.vocabulary.size)
        unigrams[BOS_ID] = unigrams[EOS_ID]
        writer.add_array(1, COUNTS, unigrams)
        writer.add_array(1, FILTER, bits)
        changes = {
            "method": "witten-bell" if witten_bell else entry.method,
            "ngram_count": bloom.vocabulary_size
            + sum(f.rows for n in range(2, entry.order + 1) for f in counts.files(n)),
        }
        writer.finish(msgspec.structs.replace(header_of(entry, recipe, writer), bloom=bloom, **changes))


def _count_set(manifest: Manifest, entry: ModelEntry) -> CountSet:
    if entry.counts is None:
        raise NgramdbError("--bloom stores counts, and this model was not estimated from any: use --bits")
    if "thresholds" in entry.settings:
        raise NgramdbError("--bloom stores all the counts, which would undo this model's pruning: use --bits")
    for counts in manifest.counts.values():
        if counts.id == entry.counts and counts.order >= entry.order:
            return counts
    raise NgramdbError("--bloom stores counts, and this model's have been replaced: estimate it again, or use --bits")


def _unigram_counts(root: Path, counts: CountSet) -> np.ndarray:
    unigrams = np.full(counts.vocabulary.id_limit + 1, -1, np.int64)
    for batch in batches(root / counts.vocabulary.file.path, ["word_id"]):
        unigrams[batch["word_id"]] = 0
    for file in counts.files(1):
        for batch in batches(root / file.path, ["w", "count"]):
            unigrams[batch["w"]] = batch["count"]
    return unigrams


def _keys(file: Path, n: int, followers: bool) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
    """Hashes, their kind and their levels, for one file of counts."""
    # A context's rows are together, but may go on in the next batch.
    last, length = np.zeros(0, np.int64), 0
    for batch in batches(file, [*oldest_first(n - 1), "w", "count"]):
        contexts = hash_of([batch[name] for name in oldest_first(n - 1)])
        yield extend(contexts, batch["w"]), OF_COUNT, level_of(batch["count"])
        if followers:
            contexts = np.concatenate([last, contexts])
            starts = np.flatnonzero(np.append(True, contexts[1:] != contexts[:-1]))
            lengths = np.diff(starts, append=len(contexts))
            lengths[0] += length - len(last)
            yield contexts[starts[:-1]], OF_FOLLOWERS, level_of(lengths[:-1])
            last, length = contexts[-1:], lengths[-1]
    if length:
        yield last, OF_FOLLOWERS, level_of(np.array([length]))


@kernel()
def _insert(bits: np.ndarray, hash_count: int, hashes: np.ndarray, kind: int, levels: np.ndarray) -> None:
    """Tasks share the filter. Each bit waits its turn in a queue while its byte is fetched."""
    address = np.int64(bits.ctypes.data)
    queue, size = np.empty(BATCH + 64 * hash_count, np.int64), 0
    for i in range(len(hashes)):
        for level in range(1, levels[i] + 1):
            for number in range(hash_count):
                queue[size] = position(hashes[i], kind, level, number, len(bits))
                prefetch(address + (queue[size] >> 3))
                size += 1
        if size >= BATCH or i == len(hashes) - 1:
            for bit in queue[:size]:
                atomic_or(address + (bit >> 3), np.uint8(1 << (bit & 7)))
            size = 0
