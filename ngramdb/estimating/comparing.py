"""Ranking models by their perplexity on one text."""

import dataclasses
import math
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ngramdb import packing
from ngramdb.catalog import Session
from ngramdb.errors import warn
from ngramdb.estimating.pipeline import Request, estimate, warn_of_fallbacks
from ngramdb.execution.forking import claim_polars
from ngramdb.execution.resources import MIB, MIN_TASK_BYTES, Resources
from ngramdb.reading import ReadOptions
from ngramdb.scoring.batch import Batch, opened
from ngramdb.scoring.choosing import DatabaseScorers
from ngramdb.scoring.perplexity import measure
from ngramdb.storage import parquet
from ngramdb.storage.manifest import ModelEntry, Vocabulary
from ngramdb.storage.sweeping import CACHE, listed_files
from ngramdb.storage.transaction import Transaction

if TYPE_CHECKING:
    import polars as pl

# Past this much text the models are packed, since loading the kernels once pays over many models.
SQL_BYTES = 50_000
# Numba, SciPy and the buffers that estimating leaves behind are then all held at once.
LIBRARY_BYTES = 300 * MIB
SCHEMA: dict[str, Any] = {
    "model": str,
    "method": str,
    "max_order": int,
    "tuned": bool,
    "perplexity_excluding_oov": float,
    "perplexity": float,
    "cross_entropy_bits": float,
    "oov_rate": float,
    "ngram_count": int,
    "bytes": int,
    "seconds": float,
}


class Comparison(ExitStack):
    """Scores one text, which is opened only once, with one model after another."""

    def __init__(self, root: Path, resources: Resources, inputs: Any, options: ReadOptions) -> None:
        super().__init__()
        self._root, self._resources, self._inputs, self._options = root, resources, inputs, options
        self._session = Session(root, resources)
        self._text: Batch | None = None
        self._rows: list[dict[str, Any]] = []
        self._entries: list[ModelEntry] = []

    def add_method(self, tx: Transaction, name: str, request: Request) -> None:
        """Estimate a model, score it and remove it, so that only one at a time takes up the disk."""
        start = time.perf_counter()
        job = request.job(tx)
        entry = estimate(tx, job, request)
        try:
            warn_of_fallbacks(name, entry)
            self.add_model(name, entry, round(time.perf_counter() - start, 3))
        finally:
            # The checkpoints go first, so that none outlives the files that it vouches for.
            shutil.rmtree(job.work)
            shutil.rmtree(tx.root / job.folder)
            if all(held.id != entry.id for held in tx.manifest.models.values()):
                for path in (tx.root / CACHE).glob(f"{entry.id}.*"):
                    path.unlink(missing_ok=True)
            # A file that is still mapped keeps its disk.
            packing.close_unused()
            pa.default_memory_pool().release_unused()

    def add_model(self, name: str, entry: ModelEntry, seconds: float | None = None) -> None:
        scorers = DatabaseScorers(self._root, entry, self._resources, lambda: self._session)
        self._text = self._text or self.enter_context(opened(self._inputs, self._options, scorers, self._resources))
        is_long = sum(source.size for source in self._text.sources) > SQL_BYTES
        if is_long:
            self._resources.require(LIBRARY_BYTES + MIN_TASK_BYTES, "estimating and scoring in one process")
            rest = dataclasses.replace(self._resources, memory=self._resources.memory - LIBRARY_BYTES)
            scorers = DatabaseScorers(self._root, entry, rest, lambda: self._session)
        scores = measure(name, scorers.choose(portable=True) if is_long else self._text.choose(scorers), self._text)
        files = listed_files([entry.probabilities, entry.backoffs])
        row = {
            "model": name,
            "method": entry.method,
            "max_order": entry.order,
            "tuned": "fitted" in entry.settings,
            "oov_rate": scores.oov_count / scores.token_count,
            "ngram_count": entry.ngram_count,
            "bytes": sum((self._root / path).stat().st_size for path in files),
            "seconds": seconds,
        }
        self._rows.append({**scores, **row} if entry.normalized else row)
        self._entries.append(entry)

    def ranked(self) -> "pl.DataFrame":
        """Best first, by perplexity excluding OOVs: what methods give <unk> differs too much to compare."""
        import polars as pl

        first = self._entries[0]
        others = [
            row["model"]
            for row, entry in zip(self._rows, self._entries, strict=True)
            if not _same_words(self._root, first.vocabulary, entry.vocabulary)
        ]
        if others:
            warn(
                f"the vocabulary of {', '.join(others)} differs from that of {self._rows[0]['model']}, "
                "so their perplexities do not compare"
            )
        claim_polars()
        key = pl.col("perplexity_excluding_oov").fill_nan(math.inf)
        frame = pl.DataFrame([{name: row.get(name) for name in SCHEMA} for row in self._rows], SCHEMA)
        frame = frame.select(key.rank("min").cast(pl.Int64).alias("rank"), pl.all())
        return frame.sort("rank", nulls_last=True, maintain_order=True)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """What is wrong with the text is the same for every model."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    for each in {str(each.message): each for each in caught}.values():
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _same_words(root: Path, one: Vocabulary, other: Vocabulary) -> bool:
    if one.file == other.file or one.size != other.size:
        return one.size == other.size
    words = [parquet.read(root / each.file.path, ["word"]).sort_by("word")["word"] for each in (one, other)]
    return words[0].cast(words[1].type).equals(words[1])
