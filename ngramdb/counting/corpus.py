"""Counting the corpus, or some of its documents."""

from functools import partial
from itertools import accumulate
from typing import Any

from ngramdb.counting import selection
from ngramdb.counting.lexicon import Lexicon
from ngramdb.counting.pipeline import Batches, count_batches, settle_capacity, sum_counts_of_counts
from ngramdb.counting.shard import ShardCounter
from ngramdb.counting.vocabulary import require_memory
from ngramdb.counting.windows import batches_of, encode, load_windows, window_type
from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import once
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import CountSet, File, Vocabulary
from ngramdb.storage.transaction import Transaction


class NothingToCount(NgramdbError):
    pass


def count_corpus(tx: Transaction, vocabulary: Vocabulary, order: int, settings: dict[str, Any]) -> CountSet:
    """`settings` may hold `where`, a SQL condition on documents, or `by`, the columns that group them."""
    require_memory(tx.runner, vocabulary)
    set_id = fingerprint(tx.manifest.source, settings)
    job = tx.job("counts", set_id, order)
    counts = once(job.work / "done.json", _count, tx, job, set_id, vocabulary, order, settings)
    job.clear_scratch()
    return counts


def _count(
    tx: Transaction, job: Job, set_id: str, vocabulary: Vocabulary, order: int, settings: dict[str, Any]
) -> CountSet:
    where, by = settings.get("where"), settings.get("by")
    # Saved, because a condition such as random() < 0.1 would choose differently when the job resumes.
    chosen, groups = once(job.work / "selection.json", selection.choose, tx, job, where, by)
    counter = ShardCounter(job, order, grouped=groups is not None, imported=False)
    counted = count_batches(tx.runner, counter, _encode(tx, counter, vocabulary, chosen))
    if not counted:
        raise NothingToCount(f"no document with any text has {where}")
    shards = [each.shard for each in counted]
    counts_of_counts = sum_counts_of_counts(tx.runner, job, counted)
    return CountSet(set_id, tx.manifest.source, order, settings, vocabulary, shards, counts_of_counts, groups)


def _encode(tx: Transaction, counter: ShardCounter, vocabulary: Vocabulary, chosen: File | None) -> Batches:
    job, parts = counter.job, tx.manifest.parts
    rows = sum(part.word_count + part.sentences.rows for part in parts)
    capacity = settle_capacity(tx.runner, counter, rows)
    with tx.runner.alone():
        lexicon = Lexicon.write(tx.root, vocabulary, job.scratch / "lexicon.arrow")
    dtype = window_type(counter.order, counter.grouped)
    first_documents = accumulate((part.documents.rows for part in parts), initial=0)
    paths = [job.scratch / str(number) for number in range(len(parts))]
    tasks = [
        (tx.root, part, lexicon, chosen and (tx.root / chosen.path, first - part.continues), dtype, capacity, path)
        for part, first, path in zip(parts, first_documents, paths, strict=False)
    ]
    encoded = tx.runner.map("numbering words", encode, tasks)
    # Shuffling a row takes half the memory that counting it does.
    loaders = [partial(load_windows, spans, dtype) for spans in batches_of(encoded, 2 * capacity)]
    return Batches(loaders, dtype, [each.file("sample") for each in encoded], capacity)
