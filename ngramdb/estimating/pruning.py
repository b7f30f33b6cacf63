"""Pruning by count: estimating a model again with the same parameters, and without its rare n-grams."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral

import msgspec
import numpy as np
import pyarrow.parquet as pq

from ngramdb.arrays import to_arrow, to_columns, to_numpy
from ngramdb.counting.count_sets import counts_for
from ngramdb.counting.vocabulary import require_memory
from ngramdb.errors import NgramdbError
from ngramdb.estimating.methods import INTERPOLATE, METHODS, Method
from ngramdb.estimating.parameters import Chosen, choose
from ngramdb.estimating.pipeline import Request, fill_tables
from ngramdb.markers import MARKERS
from ngramdb.storage import parquet
from ngramdb.storage.files import replacing
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import WHOLE, CountSet, ModelEntry, Vocabulary
from ngramdb.storage.transaction import Transaction

INSTEAD = "prune it by --threshold or --max-ngrams"


def prune_by_counts(tx: Transaction, entry: ModelEntry, thresholds: Sequence[int], name: str, overwrite: bool) -> None:
    """Add the model without the n-grams seen at most thresholds[n - 1] times. The last threshold repeats."""
    settings = entry.settings
    if entry.counts is None or entry.method not in METHODS:
        raise NgramdbError(f"this model does not come straight from counts, so it has none to prune by: {INSTEAD}")
    method = METHODS[entry.method]
    asked, before = _by_order(thresholds, method, entry.order), settings.get("thresholds", [0] * entry.order)
    limits = [max(pair) for pair in zip(asked, before, strict=True)]
    unpruned = settings.get("unpruned_id", entry.id)
    model_id = fingerprint(unpruned, limits)
    if not tx.needs_model(name, model_id, overwrite):
        return
    counts = _counts_of(tx, entry)
    require_memory(tx.runner, counts.vocabulary)
    job = tx.job("model", model_id, counts.counts_of_counts)
    vocabulary = _frequent_words(job, counts, limits[0]) if limits[0] else counts.vocabulary
    request = Request(counts, method, entry.order, method.read({}, entry.order, False) | settings.get("given", {}))
    if "fitted" in settings:
        chosen = msgspec.convert(settings["fitted"], Chosen, str_keys=True)
    else:
        chosen = choose(tx, counts, method, entry.order, request.given)
    # A pruned copy of a group's model is not one more group to classify into.
    settings = {key: value for key, value in settings.items() if key not in ("by", "group")}
    settings = settings | {"thresholds": limits, "unpruned_id": unpruned}
    tx.manifest.models[name] = fill_tables(tx, job, request, chosen, vocabulary, model_id, settings)


def _by_order(thresholds: Sequence[int], method: Method, order: int) -> list[int]:
    if not len(thresholds) or not all(isinstance(each, Integral) and 0 <= int(each) < 2**62 for each in thresholds):
        raise NgramdbError(f"--counts must be whole numbers of 0 or more, such as 0,0,1, not {thresholds!r}")
    if len(thresholds) > order:
        raise NgramdbError(f"--counts has {len(thresholds)} thresholds, but the model's order is {order}")
    if any(lower > higher for lower, higher in pairwise(thresholds)):
        raise NgramdbError("--counts must not fall from one order to the next, or n-grams would lose their contexts")
    if method.name == "mle":
        raise NgramdbError("mle leaves nothing for unseen n-grams, so it cannot be pruned: use a smoothed method")
    if thresholds[0] and method.recipe != INTERPOLATE:
        raise NgramdbError(f"{method.name} cannot drop words: start --counts with 0, or count with --min-count")
    return [int(thresholds[min(i, len(thresholds) - 1)]) for i in range(order)]


def _counts_of(tx: Transaction, entry: ModelEntry) -> CountSet:
    whole, where = tx.manifest.counts.get(WHOLE), entry.settings.get("where")
    if whole and whole.source == entry.source and whole.order >= entry.order:
        held = [whole] if where is None or tx.manifest.is_stale(whole) else [counts_for(tx, entry.order, where)]
        for counts in [*held, *tx.manifest.counts.values()]:
            if counts.id == entry.counts:
                return counts
    raise NgramdbError(f"the counts that this model came from have been replaced: estimate it again, or {INSTEAD}")


def _frequent_words(job: Job, counts: CountSet, threshold: int) -> Vocabulary:
    """The markers and the words seen more than `threshold` times, with the ids that they had."""
    is_kept = np.arange(counts.vocabulary.id_limit) < len(MARKERS)
    for file in counts.files(1):
        unigrams = to_columns(parquet.read(job.root / file.path, ["w", "count"]))
        is_kept[unigrams["w"][unigrams["count"] > threshold]] = True
    words = parquet.read(job.root / counts.vocabulary.file.path)
    words = words.filter(to_arrow(is_kept.take(to_numpy(words["word_id"]))))
    with replacing(job.path("vocabulary.parquet")) as draft, draft.open("wb") as sink:
        pq.write_table(words, sink, use_dictionary=False)
    return Vocabulary(job.file("vocabulary.parquet", len(words)), len(words) - 1, counts.vocabulary.id_limit)
