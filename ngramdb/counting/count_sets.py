"""Keeping a database's count sets in step with its corpus and with what the user asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pyarrow as pa

from ngramdb.counting.corpus import count_corpus
from ngramdb.counting.vocabulary import make_vocabulary
from ngramdb.errors import NgramdbError
from ngramdb.execution.tasks import once
from ngramdb.limits import MAX_ORDER
from ngramdb.storage import parquet
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import GROUPS, WHOLE, CountSet
from ngramdb.storage.transaction import Transaction

DEFAULT_ORDER = 3


def checked_order(order: int) -> int:
    """The order as a plain int, which a NumPy one is not."""
    if isinstance(order, bool) or not (isinstance(order, Integral) and 1 <= order <= MAX_ORDER):
        raise NgramdbError(f"the order must be a whole number from 1 to {MAX_ORDER}, not {order!r}")
    return int(order)


@dataclass(frozen=True)
class WordChoice:
    """How the vocabulary is fixed. With no settings it is open."""

    settings: dict[str, Any]
    listed: pa.Array | None = None


def choose_words(listed: pa.Array | None, vocab_size: int | None, min_count: int | None) -> WordChoice:
    given = {
        "vocab": None if listed is None else fingerprint(sorted(listed.to_pylist())),
        "vocab_size": vocab_size,
        "min_count": min_count,
    }
    settings = {name: value for name, value in given.items() if value is not None}
    if len(settings) > 1:
        raise NgramdbError("give only one of --vocab, --vocab-size and --min-count")
    for name, value in settings.items():
        if name != "vocab":
            if not (isinstance(value, Integral) and 1 <= int(value) < 2**62):
                raise NgramdbError(f"--{name.replace('_', '-')} must be a whole number of 1 or more, not {value!r}")
            settings[name] = int(value)
    return WordChoice(settings, listed)


def count(
    tx: Transaction,
    order: int | None = None,
    by: Sequence[str] | None = None,
    words: WordChoice | None = None,
    overwrite: bool = False,
) -> CountSet:
    """Bring the counts up to date. What is not given stays as it was.

    A higher order and a grown corpus lose nothing, so only other changes need `overwrite`.
    With it, the vocabulary and the groups are only what is given.
    """
    manifest = tx.manifest
    if not manifest.parts:
        raise NgramdbError(f"{tx.root} has no text to count: add some with `ngramdb ingest`")
    held, held_groups = manifest.counts.get(WHOLE), manifest.counts.get(GROUPS)
    order = order or (held.order if held else DEFAULT_ORDER)
    settings, listed = (words.settings, words.listed) if words else ({}, None)
    if not settings and held and held.source and not overwrite:
        settings = held.settings
    by = list(by or (held_groups.settings["by"] if held_groups and not overwrite else ()))
    if not overwrite:
        if held and (held.settings != settings or order < held.order):
            raise NgramdbError(f"{tx.root} has other counts ({describe(held)}): replace them with --overwrite")
        if held_groups and held_groups.settings["by"] != by:
            raise NgramdbError(f"{tx.root} has other groups ({describe(held_groups)}): replace them with --overwrite")
    if not held or manifest.is_stale(held) or (held.order, held.settings) != (order, settings):
        if "vocab" in settings and listed is None and held:
            listed = parquet.read(tx.root / held.vocabulary.file.path, ["word"])["word"]
        parts = manifest.parts
        totals = sum(part.word_count for part in parts), sum(part.sentences.rows for part in parts)
        job = tx.job("vocabulary", manifest.source, settings)
        files = [part.words for part in parts]
        vocabulary = once(job.work / "done.json", make_vocabulary, tx.runner, job, files, totals, settings, listed)
        manifest.counts = {WHOLE: count_corpus(tx, vocabulary, order, settings)}
    whole = manifest.counts[WHOLE]
    if by and (GROUPS not in manifest.counts or manifest.counts[GROUPS].settings["by"] != by):
        manifest.counts[GROUPS] = count_corpus(tx, whole.vocabulary, order, settings | {"by": by})
    return whole


def counts_for(tx: Transaction, order: int | None = None, where: str | None = None) -> CountSet:
    """Up-to-date counts to estimate from, of the whole corpus or of the documents that meet a SQL condition."""
    whole = tx.manifest.counts.get(WHOLE)
    if whole is None or tx.manifest.is_stale(whole):
        whole = count(tx, None if whole else order)
    if order and order > whole.order:
        advice = f"first run `ngramdb count --order {order}`" if whole.source else "import longer n-grams"
        raise NgramdbError(f"{tx.root} has counts up to order {whole.order} only: {advice}")
    if where is None:
        return whole
    if whole.source is None:
        raise NgramdbError(f"{tx.root} has imported counts, which have no documents to choose from")
    name = f"where {where}"
    if name not in tx.manifest.counts:
        tx.manifest.counts[name] = count_corpus(tx, whole.vocabulary, whole.order, whole.settings | {"where": where})
    return tx.manifest.counts[name]


def describe(counts: CountSet) -> str:
    """A count set's settings, in words."""
    words = [f"order {counts.order}"]
    for name, value in counts.settings.items():
        if name in ("vocab", "imported"):
            words.append("listed vocabulary" if name == "vocab" else name)
        else:
            words.append(f"{name.replace('_', ' ')} {', '.join(value) if isinstance(value, list) else value}")
    return ", ".join(words)
