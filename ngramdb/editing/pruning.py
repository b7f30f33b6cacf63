"""Pruning by relative entropy.

A row's worth is what removing it would cost, or the worth of a row whose context it is, if that is more. Keeping the
rows above any cut therefore keeps the context of each.
"""

import dataclasses
import functools
import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from ngramdb.arrays import to_columns, to_numpy
from ngramdb.editing import cutting, sorting
from ngramdb.editing.histories import CountedHistory, History, ModelledHistory, default_history, wanted_counts
from ngramdb.editing.renormalizing import NewModel, context_sums
from ngramdb.editing.requirements import require_smoothed, task_rows, tolerance_of
from ngramdb.editing.rows import Rows
from ngramdb.editing.tables import Piece, Table, Tables
from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.storage import parquet
from ngramdb.storage.files import save_array
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import CountSet, ModelEntry, Parameter
from ngramdb.storage.transaction import Transaction


def prune(
    tx: Transaction,
    source: str,
    name: str,
    *,
    threshold: float | None,
    max_ngrams: int | None,
    history_model: str | None,
    overwrite: bool,
) -> None:
    """Give either `threshold` or `max_ngrams`. `history_model`, if given, says how likely each context is."""
    entry = tx.manifest.models[source]
    require_smoothed(source, entry, "prune by entropy")
    if history_model and not tx.manifest.models[history_model].normalized:
        raise NgramdbError(f"--history-model needs probabilities, and {history_model!r} gives scores")
    if threshold is not None and not 0 <= threshold < math.inf:
        raise NgramdbError(f"--threshold must be 0 or more, such as 1e-7, not {threshold}")
    words = entry.vocabulary.size
    if max_ngrams is not None and max_ngrams < words:
        raise NgramdbError(f"--max-ngrams must be at least {words}, since every word of {source!r} keeps its unigram")
    made_with = functools.partial(fingerprint, "pruned", entry.id, threshold, max_ngrams)
    held = tx.manifest.models.get(name)
    if held and not history_model and held.id == made_with(wanted_counts(entry)):
        # The job is done, even if those counts have since been replaced.
        return
    basis = tx.manifest.models[history_model] if history_model else default_history(tx, source)
    model_id = made_with(basis.id)
    if not tx.needs_model(name, model_id, overwrite):
        return

    capacity = task_rows(tx.runner, entry.order, words)
    job = tx.job("prune", model_id, capacity, [*entry.probabilities.values()])
    history: History
    if isinstance(basis, CountSet):
        history = CountedHistory.of(tx, basis, entry.order, job.scratch, capacity)
        weighed_by = {"history_counts": basis.id}
    else:
        history = ModelledHistory.of(tx, basis, entry, job.scratch)
        weighed_by = {"history_model": history_model or source}
    pieces = _rate_rows(tx, job, entry, history, capacity)
    worths = [path for rated in pieces.values() for _, path in rated]
    if threshold is not None:
        cuts = cutting.at_least(tx.runner, worths, math.log1p(threshold))
    else:
        assert max_ngrams is not None
        cuts = cutting.largest(tx.runner, worths, max_ngrams - words)

    unigrams = to_columns(parquet.read(tx.root / entry.probabilities[1][0].path, ["w", "prob"]))
    model = NewModel(tx.runner, job, unigrams, tolerance_of(entry))
    for rated in pieces.values():
        batches = sorting.batched((((piece, cuts[path]), cuts[path].kept) for piece, path in rated), capacity)
        model.add_order([functools.partial(_survivors, batch) for batch in batches])
    job.clear_scratch()

    if threshold is None:
        threshold = math.expm1(min((cut.least for cut in cuts.values()), default=0))
    tx.manifest.models[name] = msgspec.structs.replace(
        entry,
        id=model_id,
        method="pruned",
        probabilities=model.probabilities,
        backoffs=model.backoffs,
        parameters=[Parameter(None, "threshold", threshold)] if math.isfinite(threshold) else [],
        settings={"model": source, **weighed_by, "tolerance": tolerance_of(entry)},
        counts=None,
        prior=None,
    )


@dataclass(frozen=True)
class _Rater:
    """`needed` has the worth of the best row that each row of this order is the context of."""

    tables: Tables
    history: History
    needed: Table
    folder: Path
    capacity: int

    def rate(self, piece: Piece, path: Path) -> sorting.Run | None:
        """Save the worth of each row. Returns the best of each context, keyed as a row of the order below."""
        rows = piece.read()
        if not len(rows):
            save_array(path, rows.values)
            return None
        contexts = Rows(rows.contexts[:, rows.starts], None, rows.starts)
        # The floor is for rounding, which can take a cost of 0 just below it.
        worth = np.maximum(self._costs(rows, contexts), self.needed.look_up(rows.contexts, rows.words)[0]) + 0.0
        save_array(path, worth)
        if len(rows.contexts) == 1:
            return None
        best = Rows(contexts.contexts[1:], contexts.contexts[0], np.maximum.reduceat(worth, rows.starts))
        return sorting.spill(best, self.folder, self.capacity)

    def _costs(self, rows: Rows, contexts: Rows) -> np.ndarray:
        lower_scores = self.tables.lower_scores(rows)
        if not (rows.values.min() > 0 and lower_scores.min() > 0):
            raise NgramdbError("cannot prune by entropy a model that gives some n-grams probability 0")
        by_context = {**context_sums(rows, lower_scores), "history_prob": self.history.probs(contexts)}
        ngrams = {name: rows.for_each_row(by_context[name]) for name in by_context if name != "least_prob"}
        ngrams |= {"prob": rows.values, "lower_score": lower_scores}
        size = self.tables.probabilities[1].rows
        return to_numpy(queries.run("editing/entropy", {"size": size}, ngrams=ngrams)["delta"])


def _rate_rows(
    tx: Transaction, job: Job, entry: ModelEntry, history: History, capacity: int
) -> dict[int, list[tuple[Piece, Path]]]:
    """For each order from 2 up, its pieces and the files of their rows' worths."""
    rater = _Rater(Tables.of(tx.root, entry), history, Table(job.scratch, [], sorting.VALUE), job.scratch, capacity)
    rated = {}
    for n in range(entry.order, 1, -1):
        pieces = rater.tables.probabilities[n].pieces(capacity)
        rated[n] = [(piece, job.scratch / f"worth-{n}-{i}.npy") for i, piece in enumerate(pieces)]
        runs = [run for run in tx.runner.map(f"rating order {n}", rater.rate, rated[n]) if run]
        shutil.rmtree(job.scratch / f"needed-{n}", ignore_errors=True)
        folder = job.scratch / f"needed-{n - 1}"
        rater = dataclasses.replace(rater, needed=sorting.to_table(tx.runner, runs, capacity, folder))
    return dict(reversed(rated.items()))


def _survivors(pieces: Sequence[tuple[Piece, cutting.Cut]]) -> Rows:
    return sorting.in_order(Rows.joined([piece.read()[cut.keeps()] for piece, cut in pieces]))
