"""Summing every context's distribution over the whole vocabulary, from the stored tables."""

import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngramdb.arrays import Columns, to_columns
from ngramdb.editing import vocabulary
from ngramdb.editing.renormalizing import context_sums
from ngramdb.editing.requirements import task_rows
from ngramdb.editing.rows import Rows
from ngramdb.editing.tables import Piece, Table, Tables
from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner
from ngramdb.storage import parquet
from ngramdb.storage.manifest import File, ModelEntry

NO_ROWS = ("prob_sum", "lower_sum", "least_prob")


@dataclass(frozen=True)
class Finding:
    """`named` has the first of the failed contexts, shortest first: ids in the order of the text, and the total."""

    contexts: int = 0
    failed: int = 0
    max_error: float = 0.0
    named: tuple[tuple[tuple[int, ...], float], ...] = ()

    def plus(self, other: "Finding", limit: int) -> "Finding":
        return Finding(
            self.contexts + other.contexts,
            self.failed + other.failed,
            float(np.maximum(self.max_error, other.max_error)),
            (self.named + other.named)[:limit],
        )


@dataclass(frozen=True)
class _Step:
    """Checks the contexts of one length. `totals` has the sums of the shorter ones, by length."""

    tables: Tables
    totals: list[Table]
    folder: Path
    tolerance: float
    limit: int

    def with_rows(self, piece: Piece) -> tuple[Finding, File | None, int]:
        """Also returns the file of the totals, and how many of the backoffs were met."""
        rows = piece.read()
        if not len(rows):
            return Finding(), None, 0
        contexts = rows.contexts[:, rows.starts]
        backoffs, found = np.ones(1), np.zeros(1, bool)
        if len(contexts):
            backoffs, found = self.tables.backoffs[len(contexts)].look_up(contexts)
        sums = context_sums(rows, self.tables.lower_scores(rows))
        return *self._judge(contexts, sums, np.where(found, backoffs, self.tables.miss)), int(found.sum())

    def without_rows(self, piece: Piece, done: Table) -> tuple[Finding, File | None]:
        """The contexts that have only a backoff."""
        rows = piece.read()
        rows = rows[~done.look_up(rows.contexts)[1]]
        if not len(rows):
            return Finding(), None
        return self._judge(rows.contexts, dict.fromkeys(NO_ROWS, np.zeros(len(rows))), rows.values)

    def _judge(self, contexts: np.ndarray, sums: Columns, backoffs: np.ndarray) -> tuple[Finding, File]:
        given = {**sums, "backoff": backoffs, "lower_total": self._lower_totals(contexts)}
        totals = Rows(contexts, None, to_columns(queries.run("editing/totals", contexts=given))["total"])
        errors = np.abs(totals.values - 1)
        failed = np.flatnonzero(~(errors <= self.tolerance))
        named = tuple((tuple(contexts[::-1, i].tolist()), float(totals.values[i])) for i in failed[: self.limit])
        name = f"{uuid.uuid4().hex}.parquet"
        file = File(name, parquet.write_numbers(self.folder / name, totals.columns("total")))
        return Finding(len(totals), len(failed), float(errors.max()), named), file

    def _lower_totals(self, contexts: np.ndarray) -> np.ndarray:
        """S(h'). A context with neither rows nor a backoff has `miss` times the total of its own suffix."""
        totals = np.zeros(contexts.shape[1])
        left, weight = Rows(contexts, None, np.arange(len(totals))), 1.0
        for length, table in reversed(list(enumerate(self.totals))):
            values, found = table.look_up(left.contexts[:length])
            totals[left.values] = weight * values
            left, weight = left[~found], weight * self.tables.miss
        return totals


def check(root: Path, entry: ModelEntry, runner: Runner, tolerance: float, limit: int) -> Finding:
    """Judge the contexts that have rows or a backoff. Any other has the distribution of one of these."""
    tables, capacity = Tables.of(root, entry), task_rows(runner, entry.order, entry.vocabulary.size)
    finding = Finding()
    totals: list[Table] = []
    with tempfile.TemporaryDirectory(prefix="ngramdb-check-", dir=runner.resources.temp_dir) as name:
        for n, table in tables.probabilities.items():
            step = _Step(tables, totals.copy(), Path(name), tolerance, limit)
            first = runner.map(f"checking order {n}", step.with_rows, [(each,) for each in table.pieces(capacity)])
            results = [result[:2] for result in first]
            if n > 1 and sum(result[2] for result in first) < tables.backoffs[n - 1].rows:
                done = Table(step.folder, [file for _, file in results if file], "total")
                tasks = [(piece, done) for piece in tables.backoffs[n - 1].pieces(capacity)]
                results += runner.map(f"checking order {n}", step.without_rows, tasks)
            totals.append(Table(step.folder, [file for _, file in results if file], "total"))
            for each, _ in results:
                finding = finding.plus(each, limit)
    # Without a single unigram, the empty context sums to 0.
    return finding if totals[0].rows else Finding(1, 1, 1.0, (((), 0.0),)).plus(finding, limit)


def name_contexts(root: Path, entry: ModelEntry, finding: Finding) -> list[str]:
    """Each named context as its words, and what it sums to."""
    words = vocabulary.words_of(root, entry.vocabulary, [word for ids, _ in finding.named for word in ids])
    contexts = [" ".join(words.get(word, f"#{word}") for word in ids) for ids, _ in finding.named]
    return [
        f"{f'[{context}]' if context else 'the empty context'} sums to {total:.12g}"
        for context, (_, total) in zip(contexts, finding.named, strict=True)
    ]
