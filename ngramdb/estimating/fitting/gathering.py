"""Looking up held-out tokens in the count shards."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.arrays import Columns
from ngramdb.errors import warn
from ngramdb.estimating.fitting.held_out import HeldOut
from ngramdb.estimating.ngrams import Ngrams
from ngramdb.estimating.parameters import Chosen
from ngramdb.estimating.shard import Estimator, for_higher, read_counts, with_lower
from ngramdb.estimating.stages import map_shards
from ngramdb.storage.files import save_array
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import CountSet, Shard
from ngramdb.storage.transaction import Transaction

# A fit holds about this many times the bytes of its statistics, with what gathering them leaves behind.
FITTING_COPIES = 5
# On Brown, a model tuned on fewer tokens is worse than one that is not tuned.
FEW_TOKENS = 400


@dataclass(frozen=True)
class Wanted:
    """Columns of a token's n-gram, which are 0 if it was never seen, and of its context."""

    of_ngram: list[str]
    of_context: list[str]
    add_columns: Callable[[Ngrams], None] | None = None


@dataclass(frozen=True)
class Statistics:
    """`by_order[n]` has the wanted columns, and the `token`'s number, for each token whose context was seen."""

    tokens: int
    order: int
    vocabulary_size: int
    by_order: dict[int, Columns]


@dataclass(frozen=True)
class _Search:
    estimator: Estimator
    wanted: Wanted
    windows: Path


def gather(
    tx: Transaction,
    job: Job,
    counts: CountSet,
    order: int,
    full_only: bool,
    text: HeldOut,
    wanted: Wanted,
) -> Statistics:
    path = job.scratch / "held-out.npy"
    save_array(path, windows := text.windows(tx, counts.vocabulary, order, job.scratch))
    pa.default_memory_pool().release_unused()
    # The heads' files must not be mistaken for those of the estimate that follows.
    scratch_job = Job(job.root, job.folder, job.scratch, job.scratch)
    estimator = Estimator(
        scratch_job, order, counts.vocabulary, [], Chosen([], {}), full_only, also_read=tuple(wanted.of_ngram)
    )
    found = map_shards(
        tx.runner, "looking up", _search_shard, _Search(estimator, wanted, path), counts.shards, estimator
    )
    pa.default_memory_pool().release_unused()
    size = sum(path.stat().st_size for files in found for path in files.values())
    tx.runner.resources.require(FITTING_COPIES * size, "tuning on this held-out text")
    by_order = {}
    for n in range(1, order + 1):
        if pieces := [np.load(files[n]) for files in found if n in files]:
            table = np.hstack(pieces)
            table = table.take(np.argsort(table[0], kind="stable"), axis=1)
            by_order[n] = dict(zip([*wanted.of_ngram, *wanted.of_context], table[1:], strict=True))
            by_order[n]["token"] = table[0].astype(np.int64)
    return Statistics(windows.shape[1], order, counts.vocabulary.size, by_order)


def warn_if_unfit(statistics: Statistics, wanted: Wanted, name: str) -> None:
    """The first of the wanted columns is a count."""
    counts = [columns[wanted.of_ngram[0]] for columns in statistics.by_order.values()]
    if statistics.order > 1 and counts and all(each.all() for each in counts):
        warn(
            f"every n-gram of {name} is in the training text. If it is part of that text, the tuned model will be "
            "poor on any other: hold text out with `ngramdb split`"
        )
    elif statistics.tokens < FEW_TOKENS:
        warn(f"{name} has only {statistics.tokens} tokens, so tuning on it may make the model worse: give thousands")


def _search_shard(search: _Search, number: int, shard: Shard) -> dict[int, Path]:
    estimator, files = search.estimator, {}
    windows = np.asarray(np.load(search.windows, "r"))
    tokens = _within(shard, windows)
    lower: Columns = {}
    for n in sorted(n for n in shard.counts if n <= estimator.order):
        if not len(tokens):
            break
        stored = read_counts(estimator, shard, n)
        low, high = np.zeros(len(tokens), np.int64), np.full(len(tokens), len(stored["w"]))
        for i in range(1, n):
            low, high = _narrow(stored[f"h{i}"], windows[i].take(tokens), low, high)
        if not len(seen := np.flatnonzero(low < high)):
            continue
        matched, low, high = tokens[seen], low[seen], high[seen]
        first, last = _narrow(stored["w"], windows[0].take(matched), low, high)

        # Only the contexts that the text has are worked out.
        starts, which, context = np.unique(low, return_index=True, return_inverse=True)
        sizes = high[which] - starts
        shift = starts - (np.cumsum(sizes) - sizes)
        rows = np.repeat(shift, sizes) + np.arange(sizes.sum())
        ngrams = with_lower(estimator, shard, n, {name: column.take(rows) for name, column in stored.items()}, lower)
        if search.wanted.add_columns:
            search.wanted.add_columns(ngrams)
        lower = {}
        for name, column in for_higher(estimator, shard, ngrams).items():
            lower[name] = np.zeros(len(stored["w"]), column.dtype)
            lower[name][rows] = column

        row = first - shift[context]
        columns = [_column(ngrams, name).take(row, mode="clip") * (first < last) for name in search.wanted.of_ngram]
        columns += [ngrams.of_contexts(name).take(context) for name in search.wanted.of_context]
        files[n] = estimator.job.scratch / f"found-{n}-{number}.npy"
        save_array(files[n], np.array([matched, *columns], np.float64))
        tokens = tokens if estimator.full_only else matched
    return files


def _within(shard: Shard, windows: np.ndarray) -> np.ndarray:
    """The tokens whose context may be in the shard. The first id of a prefix is the group's, which is always 0."""
    depth, inside = len(shard.prefix), np.ones(windows.shape[1], bool)
    for i in range(1, depth):
        inside &= windows[i] == shard.prefix[i]
    if shard.low is not None and shard.high is not None and 0 < depth < len(windows):
        inside &= (windows[depth] >= shard.low) & (windows[depth] <= shard.high - 1)
    return np.flatnonzero(inside)


def _narrow(column: np.ndarray, ids: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    """Where each id's rows begin and end, within its own sorted range of the column: binary searches, all at once."""
    bounds = []
    for is_before in np.less, np.less_equal:
        place, step = low.copy(), 1 << int((high - low).max()).bit_length()
        while step := step >> 1:
            probe = place + (step - 1)
            place += step * ((probe < high) & is_before(column.take(probe, mode="clip"), ids))
        bounds.append(place)
    return bounds


def _column(ngrams: Ngrams, name: str) -> np.ndarray:
    column = ngrams.column(name)
    assert column is not None, name
    return column
