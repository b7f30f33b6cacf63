"""Estimating one shard: all its orders, lowest first."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from ngramdb.arrays import Columns, to_columns, to_numpy
from ngramdb.estimating import tuning
from ngramdb.estimating.ngrams import LOWER, Ngrams, names_read, only_full
from ngramdb.estimating.parameters import Chosen
from ngramdb.markers import BOS_ID
from ngramdb.storage import parquet
from ngramdb.storage.files import save_array
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import File, Shard, Vocabulary


@dataclass(frozen=True)
class Estimator:
    """`queries` run in turn on each order's n-grams, with that order's parameters, to give `prob` and `backoff`.

    `thresholds` has, for each order, the highest count that is pruned. `also_read` are columns that no query names.
    """

    job: Job
    order: int
    vocabulary: Vocabulary
    queries: list[str]
    chosen: Chosen
    full_only: bool = False
    thresholds: list[int] | None = None
    also_read: tuple[str, ...] = ()

    @property
    def names(self) -> set[str]:
        return names_read(self.queries) | set(self.also_read)

    def memory(self, shard: Shard) -> int:
        """About the most bytes that estimating the shard holds at once."""
        per_row = 50 + 40 * len(self.queries) + 40 * len(self.also_read) + 130 * (tuning.FORMULA in self.queries)
        return max(file.rows * (per_row + 10 * n) for n, file in shard.counts.items() if n <= self.order)

    def head_file(self, prefix: tuple[int, ...], column: str) -> Path:
        """Where a head leaves a column for the shards below it."""
        return self.job.work / f"head-{fingerprint(prefix)}-{column}.npy"

    def word_ids(self) -> np.ndarray:
        return to_numpy(parquet.read(self.job.root / self.vocabulary.file.path, ["word_id"])["word_id"])


class Estimated(msgspec.Struct):
    probabilities: dict[int, File] = {}
    backoffs: dict[int, File] = {}


def estimate_shard(estimator: Estimator, number: int, shard: Shard) -> Estimated:
    job, result = estimator.job, Estimated()
    lower: Columns = {}
    for n in sorted(n for n in shard.counts if n <= estimator.order):
        ngrams = with_lower(estimator, shard, n, read_counts(estimator, shard, n), lower)
        if estimator.thresholds:
            ngrams.columns["is_dropped"] = _is_dropped(estimator, ngrams, estimator.thresholds)
        apply_formulas(estimator, ngrams)
        lower = for_higher(estimator, shard, ngrams)
        rows, contexts = _tables(estimator, ngrams) if n > 1 else (_unigrams(estimator, ngrams), {})
        if len(rows["w"]):
            result.probabilities[n] = job.write_numbers(f"probabilities-{n}-{number}.parquet", rows)
        if contexts:
            result.backoffs[n - 1] = job.write_numbers(f"backoffs-{n - 1}-{number}.parquet", contexts)
        del ngrams, rows, contexts
    return result


def read_counts(estimator: Estimator, shard: Shard, n: int) -> Columns:
    """One order's rows, with only the columns that the formulas need."""
    names, columns = estimator.names, [*parquet.context_columns(n - 1), "w"]
    if "adjusted_count" in names and n < estimator.order:
        columns.append("continuation_count")
    if _lower_names(estimator) and n > len(shard.prefix) and n > min(shard.counts):
        columns.append("suffix_row")
    stored = to_columns(parquet.read(estimator.job.root / shard.counts[n].path, [*columns, "count"]))
    return only_full(stored, n, estimator.order) if estimator.full_only else stored


def with_lower(estimator: Estimator, shard: Shard, n: int, stored: Columns, lower: Columns) -> Ngrams:
    """Add the columns of each row's suffix, which is in `lower` or in a head. Below order 1 each is 1/V."""
    names, w = _lower_names(estimator), stored["w"]
    if n == 1 or estimator.full_only:
        uniform = np.full(len(w), 1 / estimator.vocabulary.size)
        return Ngrams(stored | {LOWER + name: uniform for name in {"prob", *names}}, n, estimator.order)
    if not names:
        return Ngrams(stored, n, estimator.order)
    if (rows := stored.pop("suffix_row", None)) is None:
        lower = {name: np.load(estimator.head_file(shard.prefix[: n - 1], name), "r") for name in ["w", *names]}
        rows = w if n == 2 else np.searchsorted(lower["w"], w)
    return Ngrams(stored | {LOWER + name: np.asarray(lower[name]).take(rows) for name in names}, n, estimator.order)


def apply_formulas(estimator: Estimator, ngrams: Ngrams) -> None:
    parameters = estimator.chosen.of_order(ngrams.n) | {"n": ngrams.n, "vocabulary_size": estimator.vocabulary.size}
    for query in estimator.queries if len(ngrams.w) else ():
        if query == tuning.FORMULA:
            tuning.add_terms(ngrams)
            tuning.add_weights(ngrams, parameters)
        ngrams.run(query, parameters)


def for_higher(estimator: Estimator, shard: Shard, ngrams: Ngrams) -> Columns:
    """The columns that the next order reads. A head saves them; the unigrams' are laid out by word id."""
    columns = {name: column for name in _lower_names(estimator) if (column := ngrams.column(name)) is not None}
    if shard.is_head and columns:
        for name, column in (columns | {"w": ngrams.w}).items():
            saved = column
            if ngrams.n == 1:
                saved = np.zeros(estimator.vocabulary.id_limit, column.dtype)
                saved[ngrams.w] = column
            save_array(estimator.head_file(shard.prefix, name), saved)
    return columns


def _lower_names(estimator: Estimator) -> list[str]:
    names = () if estimator.full_only else estimator.names
    return [name.removeprefix(LOWER) for name in names if name.startswith(LOWER)]


def _is_dropped(estimator: Estimator, ngrams: Ngrams, thresholds: list[int]) -> np.ndarray:
    is_dropped = ngrams.columns["count"] <= (thresholds[ngrams.n - 1] if ngrams.n > 1 else 0)
    if thresholds[0]:
        is_gone = np.ones(estimator.vocabulary.id_limit, bool)
        is_gone[estimator.word_ids()] = False
        for ids in [*ngrams.context.values(), ngrams.w]:
            is_dropped |= is_gone.take(ids)
    return is_dropped


def _tables(estimator: Estimator, ngrams: Ngrams) -> tuple[Columns, Columns]:
    """The rows of the probabilities, and the backoffs of the contexts that have any."""
    if not len(ngrams.w):
        return {"w": ngrams.w}, {}
    rows, starts = ngrams.context | {"w": ngrams.w, "prob": ngrams.columns["prob"]}, ngrams.starts
    if estimator.thresholds:
        survivors = np.flatnonzero(~ngrams.columns["is_dropped"])
        rows = {name: column.take(survivors) for name, column in rows.items()}
        starts = starts[~np.logical_and.reduceat(ngrams.columns["is_dropped"], starts)]
    contexts = ngrams.context | {"backoff": ngrams.columns["backoff"]}
    return rows, {name: column.take(starts) for name, column in contexts.items() if len(starts)}


def _unigrams(estimator: Estimator, ngrams: Ngrams) -> Columns:
    """Every word of the vocabulary has a unigram row. One that was never seen backs off to 1/V."""
    vocabulary, words = estimator.vocabulary, estimator.word_ids()
    by_id = np.full(vocabulary.id_limit, 1 / vocabulary.size)
    if len(ngrams.w):
        by_id *= ngrams.columns["backoff"][0]
        by_id[ngrams.w] = ngrams.columns["prob"]
    words = words[words != BOS_ID]
    return {"w": words, "prob": by_id.take(words)}
