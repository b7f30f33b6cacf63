"""Whether a model is asked through SQL, which starts at once, or packed, which is far faster once it is ready."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import start
from ngramdb.packing import cache
from ngramdb.scoring.scorer import PackedScorer, Scorer
from ngramdb.storage.manifest import ModelEntry
from ngramdb.tokenizing import Tokenizer

if TYPE_CHECKING:
    from ngramdb.scoring.sql_scorer import SqlScorer

# Rough costs in seconds. They decide only when to pack, never a result.
LOAD_KERNELS = 0.5
PACK_FIXED, PACK_PER_NGRAM = 0.5, 1e-7
SQL_FIXED, SQL_PER_BYTE, SQL_PER_NGRAM = 0.03, 5e-7, 5e-8
# Text of about this size draws on every part of the tables.
SQL_FULL_SCAN_BYTES = 500


class Scorers(Protocol):
    """`packed` is the packed scorer once it is in use. `folder` is a place that a cluster's workers can see."""

    packed: Scorer | None
    tokenizer: Tokenizer
    folder: Path

    def choose(self, text_bytes: int = 0, calls: int = 1, portable: bool = False) -> Scorer: ...


class FileScorers:
    """A packed file has no tables to ask."""

    def __init__(self, scorer: PackedScorer) -> None:
        self.packed: Scorer | None = scorer
        self.tokenizer, self.folder, self._scorer = scorer.tokenizer, scorer.model.path.parent, scorer

    def choose(self, text_bytes: int = 0, calls: int = 1, portable: bool = False) -> Scorer:
        return self._scorer


class DatabaseScorers:
    def __init__(self, root: Path, entry: ModelEntry, resources: Resources) -> None:
        self.packed: Scorer | None = None
        self.tokenizer, self.folder, self.entry = Tokenizer(entry.tokenizer, root), root, entry
        self._resources = resources
        self._sql: SqlScorer | None = None

    def choose(self, text_bytes: int = 0, calls: int = 1, portable: bool = False) -> Scorer:
        if self.packed is None:
            with start(self._resources) as runner:
                self.packed = PackedScorer(cache.packed(self.folder, self.entry, runner))
        return self.packed
