"""Writing a model as ARPA. The packed trie already has a node for every line, in the order that readers want."""

import bz2
import gzip
import lzma
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_numpy
from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import Runner
from ngramdb.markers import BOS_ID, EOS_ID
from ngramdb.packing import layout, listing
from ngramdb.packing.cache import packed
from ngramdb.packing.layout import ABSENT, BACKOFFS, COUNT, PROBS
from ngramdb.packing.rows import MissingNode
from ngramdb.packing.search import find
from ngramdb.packing.trie import TrieModel, values
from ngramdb.storage import parquet
from ngramdb.storage.files import DRAFT_PREFIX, replacing
from ngramdb.storage.manifest import ModelEntry
from ngramdb.storage.outputs import destination, in_the_way

LOG_ZERO = -99.0
# A task formats at most this many lines and bytes, whatever the resources, so that compressed files do not vary.
TASK_LINES, TASK_BYTES = 1 << 16, 16 << 20
# Each task compresses its own text. In all these formats, streams end to end are one stream.
Compress = Callable[[Any], Any]
COMPRESSORS: dict[str, Compress] = {
    ".gz": lambda text: gzip.compress(text, 3, mtime=0),
    ".zst": lambda text: pa.compress(text, "zstd", asbytes=True),
    ".bz2": bz2.compress,
    ".xz": lambda text: lzma.compress(text, preset=1),
}


def export_arpa(root: Path, entry: ModelEntry, path: Path, runner: Runner, *, overwrite: bool = False) -> None:
    """Write the model, compressed if the suffix says so, or refuse if ARPA cannot hold it exactly."""
    compress = COMPRESSORS.get(Path(path).suffix.lower(), memoryview)
    target = None if str(path) == "-" else destination(path)
    if entry.miss != 1 and entry.order > 2:
        raise NgramdbError(
            f"ARPA cannot hold {entry.method} above order 2: it backs off for free from a context that it does not "
            f"list, where this model multiplies by {entry.miss:g}. `ngramdb pack` writes it exactly"
        )
    longest = _longest_word(root, entry)

    def write(trie: Any) -> None:
        with Runner(runner.resources.local()) as local:
            _save(_pieces(trie, local, longest, compress), target, overwrite)

    with suppress(MissingNode):
        return write(packed(root, entry, runner))
    # KenLM has room for only a few n-grams whose suffix is not listed, so they all get one.
    from ngramdb.packing.writing import write_trie

    parent = runner.resources.temp_dir or (target and target.parent)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=parent) as folder:
        filled = Path(folder) / "filled.pack"
        write_trie(root, entry, filled, runner, entry.id, suffixes=True)
        return write(TrieModel(filled, *layout.read(filled)))


def _longest_word(root: Path, entry: ModelEntry) -> int:
    """The bytes of the longest word, once it is certain that readers will see each word as one."""
    words = parquet.read(root / entry.vocabulary.file.path, ["word"])["word"]
    # An imported model may keep the kinds of space that its own file had inside words.
    spaces = r"\x00\t\n\r " if entry.tokenizer.name == "kenlm" else r"\x00\t-\r\x1c-\x1f\x{85}\pZ"
    unfit = words.filter(pc.match_substring_regex(words, f"^$|[{spaces}]"))
    if len(unfit):
        word = unfit[0].as_py()
        raise NgramdbError(
            f"ARPA separates words by white space, so it cannot hold the token {word[:100]!r}"
            + (f" and {len(unfit) - 1:,} more" if len(unfit) > 1 else "")
            + ". `ngramdb pack` keeps any token"
        )
    return int(to_numpy(pc.binary_length(words)).max())


def _save(pieces: Iterator[Any], path: Path | None, overwrite: bool) -> None:
    """To standard output, if there is no path."""
    if path is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    elif path.exists() and not overwrite:
        # Unlike `saving`, this needs no room for a second copy, and stops at the first difference.
        with path.open("rb") as file:
            if any(file.read(len(piece)) != bytes(piece) for piece in pieces) or file.read(1):
                raise in_the_way(path)
    else:
        with replacing(path) as draft, draft.open("wb") as file:
            file.writelines(pieces)


def _pieces(trie: TrieModel, runner: Runner, longest: int, compress: Compress) -> Iterator[Any]:
    sizes = {n: int(trie.table[n, PROBS, COUNT]) for n in range(1, trie.order + 1)}
    steps = {n: max(1, min(TASK_LINES, TASK_BYTES // (n * longest))) for n in sizes}
    ranges = {
        n: [(trie, n, at, min(at + steps[n], size)) for at in range(0, size, steps[n])] for n, size in sizes.items()
    }
    runner.map("checking", _require_suffixes, [each for n in sizes if n > 2 for each in ranges[n]])
    # Level 1 has a node for every id, in use or not. <s> is listed though it has no probability.
    counts = sizes | {1: np.count_nonzero(values(trie.table, 1, PROBS, 0, sizes[1]) != ABSENT) + 1}
    if trie.order == 1:
        counts[2] = 1
    yield compress("".join(["\\data\\\n", *(f"ngram {n}={count}\n" for n, count in counts.items())]).encode())
    for n in counts:
        yield compress(f"\n\\{n}-grams:\n".encode())
        if n in ranges:
            yield from runner.stream(f"writing order {n}", lambda *each: compress(_lines(*each)), ranges[n])
        else:
            # KenLM loads no model of order 1, so it gets a bigram that changes no score.
            ids = np.array([[BOS_ID], [EOS_ID]], np.int32)
            yield compress(listing.lines(trie.table, ids, _finite(trie.score_ngrams(ids.T)[0]), np.zeros(0)).data)
    yield compress(b"\n\\end\\\n")


def _require_suffixes(trie: TrieModel, n: int, start: int, stop: int) -> None:
    if find(trie.table, listing.node_words(trie.table, n, start, stop)[1:]).min() < 0:
        raise MissingNode


def _lines(trie: TrieModel, n: int, start: int, stop: int) -> memoryview:
    ids, probs = listing.node_words(trie.table, n, start, stop), values(trie.table, n, PROBS, start, stop)
    backoffs = values(trie.table, n, BACKOFFS, start, stop) if n < trie.order else np.zeros(0)
    if n == 1:
        if len(backoffs) and trie.header.miss != 1:
            # Nothing follows </s>, and OpenGrm refuses a weight on it.
            backoffs[ids[0] == EOS_ID] = 0
        used = (probs != ABSENT) | (ids[0] == BOS_ID)
        ids, probs, backoffs = ids[:, used].copy(), probs[used], backoffs[used[: len(backoffs)]]
    if len(fillers := np.flatnonzero(probs == ABSENT)):
        probs[fillers] = trie.score_ngrams(ids[:, fillers].T)[0]
    return listing.lines(trie.table, ids, _finite(np.minimum(probs, 0)), _finite(backoffs)).data


def _finite(logs: np.ndarray) -> np.ndarray:
    return np.where(np.isneginf(logs), LOG_ZERO, logs)
