"""P(h), the weight of a context in the cost of pruning its rows: from the counts, or from a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ngramdb.arrays import to_numpy
from ngramdb.editing.rows import Rows
from ngramdb.editing.tables import Piece, Table
from ngramdb.editing.translating import Translated
from ngramdb.errors import warn
from ngramdb.markers import BOS_ID, EOS_ID
from ngramdb.packing.cache import packed
from ngramdb.packing.model import powers_of_ten
from ngramdb.storage import parquet
from ngramdb.storage.manifest import CountSet, File, ModelEntry
from ngramdb.storage.transaction import Transaction

KNESER_NEY = ("kneser-ney", "modified-kneser-ney")


def wanted_counts(entry: ModelEntry) -> str | None:
    """The id of the counts to weigh a model by. Kneser-Ney's lower orders do not say how common a context is."""
    return entry.counts if entry.method in KNESER_NEY else entry.settings.get("history_counts")


def default_history(tx: Transaction, name: str) -> CountSet | ModelEntry:
    """The counts that the model wants, if it does and they are still there. Otherwise the model itself."""
    entry = tx.manifest.models[name]
    wanted = wanted_counts(entry)
    for counts in tx.manifest.counts.values():
        if counts.id == wanted and counts.order >= entry.order:
            return counts
    if wanted:
        warn(
            f"the counts of {name!r} have been replaced, and Kneser-Ney prunes less well without them: "
            "estimate it again, or give a --history-model such as witten-bell"
        )
    return entry


@dataclass(frozen=True)
class CountedHistory:
    """P(h) = C(h) / N. `totals` has C(h), the sum of the counts of the n-grams h w, by the length of h."""

    totals: dict[int, Table]
    tokens: float

    @classmethod
    def of(cls, tx: Transaction, counts: CountSet, order: int, folder: Path, capacity: int) -> Self:
        totals = {}
        for length in range(1, order):
            pieces = Table(tx.root, counts.files(length + 1), "count").pieces(capacity)
            tasks = [(piece, folder / f"totals-{length}-{i}.parquet") for i, piece in enumerate(pieces)]
            files = tx.runner.map(f"weighing order {length + 1}", _save_totals, tasks)
            totals[length] = Table(folder, [file for file in files if file], "count")
        unigrams = (parquet.read(tx.root / file.path, ["count"])["count"] for file in counts.files(1))
        return cls(totals, float(sum(to_numpy(each).sum() for each in unigrams)))

    def probs(self, contexts: Rows) -> np.ndarray:
        return self.totals[len(contexts.contexts)].look_up(contexts.contexts)[0] / self.tokens


def _save_totals(piece: Piece, path: Path) -> File | None:
    rows = piece.read()
    if not len(rows):
        return None
    totals = Rows(rows.contexts[:, rows.starts], None, np.add.reduceat(rows.values, rows.starts))
    return File(path.name, parquet.write_numbers(path, totals.columns("count")))


@dataclass(frozen=True)
class ModelledHistory:
    """P(h) by the chain rule. Sentences start as often as they end, so </s> stands in for <s>."""

    history: Translated

    @classmethod
    def of(cls, tx: Transaction, history: ModelEntry, entry: ModelEntry, folder: Path) -> Self:
        model = packed(tx.root, history, tx.runner)
        vocabulary = parquet.read(tx.root / entry.vocabulary.file.path, ["word_id", "word"])
        ids = np.zeros(entry.vocabulary.id_limit, np.int32)
        ids[to_numpy(vocabulary["word_id"])] = model.word_ids(vocabulary["word"])
        return cls(Translated.of(model, ids, folder / "history.npy"))

    def probs(self, contexts: Rows) -> np.ndarray:
        ids, model = self.history.own_ids(contexts.ngrams()), self.history.model
        logs = model.score_ngrams(np.where(ids[:, :1] == BOS_ID, EOS_ID, ids[:, :1]))[0]
        for length in range(2, ids.shape[1] + 1):
            logs = logs + model.score_ngrams(ids[:, :length])[0]
        return powers_of_ten(logs)


History = CountedHistory | ModelledHistory
