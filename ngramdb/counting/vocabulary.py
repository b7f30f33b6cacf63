"""Choosing the words and numbering them."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner
from ngramdb.limits import MAX_VOCABULARY
from ngramdb.sharding.merging import merge_down
from ngramdb.storage import parquet
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File, Vocabulary

# The unigrams are counted and estimated in one task, which takes about this much for each word.
BYTES_PER_WORD = 150


def make_vocabulary(
    runner: Runner,
    job: Job,
    word_files: Sequence[File],
    totals: tuple[int, int],
    settings: dict[str, Any],
    listed: pa.Array | None,
) -> Vocabulary:
    """`totals` are the corpus's words and sentences. `settings` may hold vocab_size and min_count."""
    word_files = merge_down(runner, job, "counting/word_counts", [file for file in word_files if file.rows])
    parameters = {
        "is_listed": listed is not None,
        "max_size": settings.get("vocab_size", 2**62),
        "min_count": settings.get("min_count", 0),
        "word_total": totals[0],
        "sentence_total": totals[1],
    }
    with (
        runner.alone(),
        queries.query(
            "counting/vocabulary",
            parameters,
            partial_counts=parquet.scan(job.root, word_files),
            word_counts=queries.text("counting/word_counts"),
            listed_words={"word": pa.nulls(0, pa.string()) if listed is None else listed},
        ) as rows,
    ):
        file = job.write_batches("vocabulary.parquet", rows.to_arrow_reader())
    size = file.rows
    if size > MAX_VOCABULARY:
        raise NgramdbError(f"the corpus has {size:,} different words; the limit is {MAX_VOCABULARY:,}: use --min-count")
    return Vocabulary(file, size - 1, size)


def require_memory(runner: Runner, vocabulary: Vocabulary) -> None:
    runner.resources.require(vocabulary.size * BYTES_PER_WORD, f"a vocabulary of {vocabulary.size:,} words")
