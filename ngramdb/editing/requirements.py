"""What checking, pruning and mixing ask of a model and of the memory."""

from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import Runner
from ngramdb.sharding.plan import shard_capacity
from ngramdb.storage.manifest import ModelEntry

EXACT = 1e-9
# One context can have a row for every word, and a task holds a context whole.
BYTES_PER_WORD = 150


def tolerance_of(*entries: ModelEntry) -> float:
    """How far from 1 the sums of these models, or of one made from them, may be. ARPA files are rounded."""
    return max(entry.settings.get("tolerance", EXACT) for entry in entries)


def task_rows(runner: Runner, order: int, words: int) -> int:
    """How many rows a task should take."""
    runner.resources.require(words * BYTES_PER_WORD, f"a vocabulary of {words:,} words")
    # The rest is for the row groups that a task reads as it looks up the lower orders.
    return shard_capacity(0, order, runner.task_memory * 2 // 3)


def require_smoothed(name: str, entry: ModelEntry, action: str) -> None:
    if not entry.normalized:
        raise NgramdbError(f"cannot {action} {name!r}: {entry.method} gives scores, not probabilities")
    if entry.method == "mle":
        raise NgramdbError(f"cannot {action} {name!r}: mle gives unseen n-grams probability 0, so use a smoothed model")
