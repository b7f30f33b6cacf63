"""Whether a model is asked through SQL, which starts at once, or packed, which is far faster once it is ready."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from ngramdb.catalog import Session
from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import Runner
from ngramdb.packing import cache
from ngramdb.scoring.scorer import PackedScorer, Scorer
from ngramdb.scoring.sql_scorer import SqlScorer
from ngramdb.storage.manifest import ModelEntry
from ngramdb.tokenizing import Tokenizer

# Rough costs in seconds. They decide only when to pack, never a result.
LOAD_KERNELS = 0.5  # More than an import takes, since the very first one also compiles.
PACK_PER_CALL, PACK_PER_NGRAM = 0.02, 1.2e-7
SQL_PER_CALL, SQL_PER_BYTE, SQL_PER_NGRAM = 0.025, 6e-7, 3e-8
# Text of about this size draws on every part of the tables.
SQL_FULL_SCAN_BYTES = 100
# What a query that ranks the whole vocabulary needs for each word.
SQL_MEMORY_PER_WORD = 500


class Scorers(Protocol):
    """`packed` is the packed scorer once it is in use. `folder` is a place that a cluster's workers can see."""

    packed: Scorer | None
    tokenizer: Tokenizer
    folder: Path

    def choose(self, text_bytes: int = 0, calls: int = 1, portable: bool = False) -> Scorer:
        """The scorer for this much text in so many calls. One that is `portable` can be sent to a worker."""


class FileScorers:
    """A packed file has no tables to ask."""

    def __init__(self, scorer: PackedScorer) -> None:
        self.packed: Scorer | None = scorer
        self.tokenizer, self.folder, self._scorer = scorer.tokenizer, scorer.model.path.parent, scorer

    def choose(self, text_bytes: int = 0, calls: int = 1, portable: bool = False) -> Scorer:
        return self._scorer


class DatabaseScorers:
    """SQL is used for as long as all its queries together cost less than packing would."""

    def __init__(self, root: Path, entry: ModelEntry, resources: Resources, session: Callable[[], Session]) -> None:
        self.packed: Scorer | None = None
        self.tokenizer, self.folder, self.entry = Tokenizer(entry.tokenizer, root), root, entry
        self._resources = resources
        self.sql = SqlScorer(session, entry, self.tokenizer)

    def choose(self, text_bytes: int = 0, calls: int = 1, portable: bool = False) -> Scorer:
        if self.packed is None:
            fits = self.entry.vocabulary.size * SQL_MEMORY_PER_WORD <= self._resources.working_memory
            seconds = self.sql.seconds + self._sql_seconds(text_bytes, calls)
            if fits and not portable and seconds < self._packing_seconds():
                return self.sql
            with Runner(self._resources) as runner:
                model = cache.packed(self.folder, self.entry, runner)
            self.packed = PackedScorer(model.path, model)
        return self.packed

    def _sql_seconds(self, text_bytes: int, calls: int) -> float:
        scans = min(calls, text_bytes / SQL_FULL_SCAN_BYTES)
        return calls * SQL_PER_CALL + text_bytes * SQL_PER_BYTE + scans * self.entry.ngram_count * SQL_PER_NGRAM

    def _packing_seconds(self) -> float:
        modules = ["ngramdb.packing.trie"]
        seconds = 0.0
        if not cache.is_packed(self.folder, self.entry):
            modules.append("ngramdb.packing.writing")
            seconds = PACK_PER_CALL + self.entry.ngram_count * PACK_PER_NGRAM
        return seconds + LOAD_KERNELS * sum(module not in sys.modules for module in modules)
