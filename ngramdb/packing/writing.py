"""Writing a packed file: the lexicon, then a trie or a Bloom filter, then the header."""

import dataclasses
import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.arrays import to_numpy
from ngramdb.execution.tasks import Runner
from ngramdb.markers import UNK_ID
from ngramdb.packing import lexicon
from ngramdb.packing.bits import kernel
from ngramdb.packing.building import TrieBuilder
from ngramdb.packing.encoding import Encoder
from ngramdb.packing.fillers import with_fillers
from ngramdb.packing.layout import SLOTS, TEXT, TEXT_OFFSETS, TOKENIZER, Header, Writer
from ngramdb.packing.rows import MissingNode
from ngramdb.packing.workspace import Workspace
from ngramdb.storage import parquet
from ngramdb.storage.files import DRAFT_PREFIX
from ngramdb.storage.manifest import File, ModelEntry
from ngramdb.tokenizing import strings

# Memory for each word while the lexicon is built, apart from its text: offsets, lengths and up to three slots.
BYTES_PER_WORD = 48


def write_trie(
    root: Path,
    entry: ModelEntry,
    path: Path,
    runner: Runner,
    recipe: str,
    *,
    precision: type[np.floating] = np.float64,
    bits: int | None = None,
    suffixes: bool = False,
) -> None:
    """With `suffixes`, the suffix of every node is a node too."""

    def write(*, fill: bool) -> None:
        with drafting(root, entry, path, runner) as (writer, local, workspace):
            rows = with_fillers(root, entry, local, workspace.folder, suffixes=suffixes) if fill else entry
            TrieBuilder(root, rows, writer, local, workspace, precision, bits).write()
            writer.finish(header_of(entry, recipe, writer))

    # Most models need no fillers, and trying is the cheapest way to find out.
    if not suffixes:
        with suppress(MissingNode):
            return write(fill=False)
        # The failed tasks' tracebacks hold the first try's arrays.
        gc.collect()
    return write(fill=True)


@contextmanager
def drafting(root: Path, entry: ModelEntry, path: Path, runner: Runner) -> Iterator[tuple[Writer, Runner, Workspace]]:
    """A new file that holds the lexicon, and this machine's threads, which unlike a cluster's workers share arrays."""
    with (
        tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=runner.resources.temp_dir or path.parent) as name,
        path.open("w+b") as file,
        Runner(dataclasses.replace(runner.resources, temp_dir=Path(name), scheduler=None)) as local,
    ):
        writer = Writer(file)
        _write_lexicon(root, entry, writer, local)
        yield writer, local, Workspace(local.resources, Path(name).resolve())


def header_of(entry: ModelEntry, recipe: str, writer: Writer) -> Header:
    tokenizer = entry.tokenizer
    if tokenizer.file:
        tokenizer = msgspec.structs.replace(tokenizer, file=File(Path(tokenizer.file.path).name, tokenizer.file.rows))
    return Header(
        recipe, entry.method, entry.order, entry.normalized, entry.miss, entry.ngram_count, tokenizer, writer.levels
    )


def _write_lexicon(root: Path, entry: ModelEntry, writer: Writer, runner: Runner) -> None:
    path, id_limit = root / entry.vocabulary.file.path, entry.vocabulary.id_limit
    metadata = pq.read_metadata(path)
    stored = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    runner.resources.require(id_limit * BYTES_PER_WORD + 2 * stored, f"a vocabulary of {id_limit:,} words")
    vocabulary = parquet.read(path, ["word_id", "word"])
    ids = to_numpy(vocabulary["word_id"]).astype(np.int32, copy=False)
    text, bounds = strings.unpack(vocabulary["word"].cast(pa.large_string()).combine_chunks())
    offsets = np.zeros(id_limit + 1, np.int64)
    offsets[ids + 1] = np.diff(bounds)
    np.cumsum(offsets, out=offsets)
    writer.add_array(0, TEXT, text)
    writer.add_array(0, TEXT_OFFSETS, offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets)
    slots = _fill_slots(text, bounds, ids, 1 << (len(ids) * 3 // 2).bit_length())
    writer.add(0, SLOTS, Encoder(writer, runner).numbers(slots, id_limit))
    if entry.tokenizer.file:
        writer.add_array(0, TOKENIZER, np.fromfile(root / entry.tokenizer.file.path, np.uint8))


@kernel()
def _fill_slots(text: np.ndarray, bounds: np.ndarray, ids: np.ndarray, slot_count: int) -> np.ndarray:
    """Frequent words go in first, and so are found at the first try."""
    slots = np.zeros(slot_count, np.int32)
    for i in range(len(ids)):
        slot = lexicon.home_slot(np.int64(text.ctypes.data) + bounds[i], bounds[i + 1] - bounds[i], slot_count)
        while slots[slot] != UNK_ID:
            slot = (slot + 1) & (slot_count - 1)
        slots[slot] = ids[i]
    return slots
