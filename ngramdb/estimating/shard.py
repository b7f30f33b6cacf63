"""Estimating one shard: all its orders, lowest first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ngramdb.arrays import Columns, to_columns, to_numpy
from ngramdb.estimating.ngrams import Ngrams
from ngramdb.markers import BOS_ID
from ngramdb.storage import parquet
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import File, Shard, Vocabulary


@dataclass(frozen=True)
class Estimator:
    """`queries` run in turn on each order's n-grams, with that order's `parameters`, to give `prob` and `backoff`."""

    job: Job
    order: int
    vocabulary: Vocabulary
    queries: tuple[str, ...]
    parameters: dict[int, dict[str, Any]]

    def head_file(self, prefix: tuple[int, ...], column: str) -> Path:
        """Where a head leaves its words and probabilities for the shards below it."""
        return self.job.work / f"head-{fingerprint(prefix)}-{column}.npy"


class Estimated(msgspec.Struct):
    probabilities: dict[int, File] = {}
    backoffs: dict[int, File] = {}


def estimate_shard(estimator: Estimator, number: int, shard: Shard) -> Estimated:
    job, result = estimator.job, Estimated()
    lower = np.empty(0)
    for n in sorted(n for n in shard.counts if n <= estimator.order):
        stored = to_columns(parquet.read(job.root / shard.counts[n].path))
        ngrams = Ngrams(stored, n, estimator.order)
        if n == 1:
            ngrams.columns["lower_prob"] = np.full(len(ngrams.w), 1 / estimator.vocabulary.size)
        elif "suffix_row" in stored:
            ngrams.columns["lower_prob"] = lower.take(stored["suffix_row"])
        else:
            ngrams.columns["lower_prob"] = _from_head(estimator, shard.prefix[: n - 1], ngrams.w)
        for query in estimator.queries:
            ngrams.run(query, estimator.parameters[n])
        lower, backoff = ngrams.columns["prob"], ngrams.columns["backoff"].take(ngrams.starts)
        rows = ngrams.context | {"w": ngrams.w, "prob": lower}
        if n == 1:
            rows = _with_unseen_words(estimator, ngrams.w, lower, backoff[0])
        else:
            contexts = {name: column.take(ngrams.starts) for name, column in ngrams.context.items()}
            result.backoffs[n - 1] = job.write_numbers(
                f"backoffs-{n - 1}-{number}.parquet", contexts | {"backoff": backoff}
            )
        result.probabilities[n] = job.write_numbers(f"probabilities-{n}-{number}.parquet", rows)
        if shard.is_head:
            for column in ("w", "prob"):
                np.save(estimator.head_file(shard.prefix, column), rows[column])
    return result


def _from_head(estimator: Estimator, prefix: tuple[int, ...], w: np.ndarray) -> np.ndarray:
    words, probs = (np.load(estimator.head_file(prefix, column), mmap_mode="r") for column in ("w", "prob"))
    if len(words) == words[-1]:
        # The head has every id but <s>, as the unigrams do, so there is no need to search.
        return np.asarray(probs).take(w - (w > BOS_ID))
    return np.asarray(probs).take(np.searchsorted(words, w))


def _with_unseen_words(estimator: Estimator, w: np.ndarray, prob: np.ndarray, backoff: float) -> Columns:
    """Every word of the vocabulary has a unigram row. One that was never seen backs off to 1/V."""
    vocabulary = estimator.vocabulary
    words = to_numpy(parquet.read(estimator.job.root / vocabulary.file.path, ["word_id"])["word_id"])
    words = words[words != BOS_ID]
    by_id = np.full(vocabulary.id_limit, backoff / vocabulary.size)
    by_id[w] = prob
    return {"w": words, "prob": by_id.take(words)}
