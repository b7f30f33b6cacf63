"""Making a count set from n-grams and counts that were made elsewhere. They go through the same shards as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ngramdb.arrays import to_numpy, to_table
from ngramdb.counting.count_files import BadRow, count_sources, read_counts
from ngramdb.counting.lexicon import Lexicon
from ngramdb.counting.pipeline import Batches, count_batches, settle_capacity, sum_counts_of_counts
from ngramdb.counting.shard import ShardCounter
from ngramdb.counting.vocabulary import make_vocabulary, require_memory
from ngramdb.counting.windows import window_type
from ngramdb.errors import NgramdbError
from ngramdb.execution.resources import MIB
from ngramdb.markers import BOS, BOS_ID, EOS
from ngramdb.reading import Chunk, Source
from ngramdb.sharding.plan import PAD, sample_positions
from ngramdb.storage import parquet
from ngramdb.storage.files import save_array
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import WHOLE, CountSet, File, Vocabulary
from ngramdb.storage.transaction import Transaction

CHUNK_BYTES = 2 * MIB


@dataclass(frozen=True)
class Parsed:
    """A chunk that waits in scratch files for its words to be numbered."""

    words: File
    rows: int
    order: int
    word_total: int
    sentence_total: int


def import_counts(tx: Transaction, inputs: Any, encoding: str, overwrite: bool) -> None:
    if tx.manifest.parts:
        raise NgramdbError(f"{tx.root} holds a corpus, whose counts these are not: import them into a new database")
    sources = count_sources(inputs, encoding, tx.scratch)
    set_id = fingerprint([source.fingerprint() for source in sources])
    if held := tx.manifest.counts.get(WHOLE):
        if held.id == set_id:
            return
        if not overwrite:
            raise NgramdbError(f"{tx.root} has other counts: replace them with --overwrite")
    job = tx.job("counts", set_id)
    chunks = list(_parse_all(tx, job, sources))
    order = max(chunk.order for chunk in chunks)
    totals = sum(chunk.word_total for chunk in chunks), sum(chunk.sentence_total for chunk in chunks)
    if order < 2 and not any(totals):
        raise NgramdbError(f"there are no n-grams in {sources[0].name}")
    vocabulary = make_vocabulary(tx.runner, job, [chunk.words for chunk in chunks], totals, {}, None)
    require_memory(tx.runner, vocabulary)
    counter = ShardCounter(job, order, grouped=False, imported=True)
    counted = count_batches(tx.runner, counter, _encode_all(tx, counter, vocabulary, chunks))
    if missing := next((each.missing for each in counted if each.missing), None):
        words = parquet.read(tx.root / vocabulary.file.path, ["word"])["word"].take(missing).to_pylist()
        raise NgramdbError(
            f"{sources[0].name} has no count for {' '.join(words)!r}, though a longer n-gram ends with it: "
            "import the counts of every order together"
        )
    shards, counts_of_counts = [each.shard for each in counted], sum_counts_of_counts(tx.runner, job, counted)
    tx.manifest.counts = {
        WHOLE: CountSet(set_id, None, order, {"imported": True}, vocabulary, shards, counts_of_counts)
    }


def _parse_all(tx: Transaction, job: Job, sources: Sequence[Source]) -> Iterator[Parsed]:
    for i, source in enumerate(sources):
        chunks = enumerate(source.chunks(CHUNK_BYTES))
        tasks = ((chunk, source.is_text, job.scratch / f"{i}-{j}.parquet") for j, chunk in chunks)
        rows = 0
        try:
            for parsed in tx.runner.stream("reading counts", _parse, tasks):
                rows += parsed.rows
                yield parsed
        except BadRow as error:
            row, cause = error.args
            raise NgramdbError(
                f"{source.name}, {'line' if source.is_text else 'row'} {rows + row + 1}: {cause}"
            ) from None


def _parse(chunk: Chunk, is_text: bool, path: Path) -> Parsed:
    rows = read_counts(chunk, is_text)
    lengths = np.diff(rows.offsets) * (rows.counts > 0)
    unigram_counts = np.zeros(len(rows.words), np.int64)
    np.add.at(unigram_counts, rows.tokens[rows.offsets[:-1][lengths == 1]], rows.counts[lengths == 1])
    with path.open("wb") as sink:
        pq.write_table(to_table({"word": rows.words, "count": unigram_counts}), sink)
    kept = lengths > 0
    np.savez(path.with_suffix(".npz"), rows.tokens, rows.offsets[1:][kept], lengths[kept], rows.counts[kept])
    is_marker = to_numpy(pc.is_in(rows.words, pa.array([BOS, EOS])))
    totals = int(unigram_counts[~is_marker].sum()), int(unigram_counts[to_numpy(pc.equal(rows.words, EOS))].sum())
    return Parsed(File(str(path), len(rows.words)), len(lengths), int(lengths.max(initial=0)), *totals)


def _encode_all(tx: Transaction, counter: ShardCounter, vocabulary: Vocabulary, chunks: Sequence[Parsed]) -> Batches:
    job, rows = counter.job, sum(chunk.rows for chunk in chunks)
    capacity = settle_capacity(tx.runner, counter, rows)
    with tx.runner.alone():
        lexicon = Lexicon.write(tx.root, vocabulary, job.scratch / "lexicon.arrow")
    dtype = np.dtype([*window_type(counter.order, grouped=False).descr, ("count", np.int64)])
    paths = [Path(chunk.words.path) for chunk in chunks]
    tx.runner.map("numbering words", _encode, [(p, lexicon, dtype, capacity, seed) for seed, p in enumerate(paths)])
    loaders = [partial(np.load, path.with_suffix(".rows.npy")) for path in paths]
    return Batches(loaders, dtype, [path.with_suffix(".sample.npy") for path in paths], capacity)


def _encode(path: Path, lexicon: Lexicon, dtype: np.dtype, capacity: int, seed: int) -> None:
    with np.load(path.with_suffix(".npz")) as saved:
        tokens, ends, lengths, counts = saved.values()
    ids = lexicon.ids(parquet.read(path, ["word"])["word"].combine_chunks())[tokens]
    rows = np.empty(len(counts), dtype)
    rows["count"], rows["w"] = counts, ids[ends - 1]
    for i, name in enumerate(parquet.context_columns(len(dtype.names or ()) - 2), 1):
        rows[name] = np.where(i < lengths, ids.take(ends - 1 - i, mode="clip"), PAD)
    # <s> is never predicted, so its own count is not an n-gram's.
    rows = rows[rows["w"] != BOS_ID]
    save_array(path.with_suffix(".rows.npy"), rows)
    save_array(path.with_suffix(".sample.npy"), rows[sample_positions(len(rows), capacity, seed)])
