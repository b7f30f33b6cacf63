"""Adding inputs to a database's corpus."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ngramdb.corpus import holdings
from ngramdb.corpus.parts import Written, write_part
from ngramdb.corpus.retyping import settle_types
from ngramdb.errors import NgramdbError, warn
from ngramdb.execution.resources import MIB
from ngramdb.reading import Chunk, ReadOptions, Source, resolve
from ngramdb.reading.cutting import FILES_A_TASK, cut, fingerprints
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import Member, TokenizerSettings
from ngramdb.storage.transaction import Transaction
from ngramdb.tokenizing import Tokenizer, adopt
from ngramdb.tokenizing.settings import has_changed

PART_BYTES, MAX_PART_BYTES = 4 * MIB, 512 * MIB
# Past this many parts they grow instead, while memory allows.
BEST_PARTS = 1024


@dataclass
class Batch:
    """What becomes one part: a chunk of one source, or several whole sources. `sources` has their positions."""

    sources: list[int]
    chunks: list[Chunk]
    is_text: bool
    size: int


def ingest(
    tx: Transaction,
    inputs: Any,
    options: ReadOptions,
    *,
    overwrite: bool,
    whole: bool = False,
    check: Callable[[bool], None] | None = None,
) -> None:
    """Append the inputs that are not held yet, with the database's tokenizer.

    `overwrite` replaces a file whose content has changed. With `whole` they are all of the corpus, and `overwrite`
    also removes any other.
    `check` can refuse before any text is tokenized. It is told whether there is any to add.
    """
    settings = tx.manifest.tokenizer or settle_tokenizer(tx)
    sources = resolve(inputs, options, settings, tx.scratch)
    prints = fingerprints(sources, tx.runner)
    offered = [Member(each.name, each.path, digest) for each, digest in zip(sources, prints, strict=True)]
    new = holdings.reconcile(tx, offered, overwrite, whole)
    if check:
        check(bool(new))
    written = _append(tx, [sources[i] for i in new], [offered[i] for i in new], Tokenizer(settings, tx.root))
    is_all_new = len(new) == len(sources)
    if not any(part.word_count for part in ([each.part for each in written] if is_all_new else tx.manifest.parts)):
        others = f" or the {len(sources) - 1} other inputs" if len(sources) > 1 else ""
        raise NgramdbError(f"the corpus is empty: there are no words in {sources[0].name}{others}")
    if written:
        settle_types(tx)
    _report(written)


def settle_tokenizer(
    tx: Transaction,
    name: str | None = None,
    lowercase: bool | None = None,
    sentences: str | None = None,
    replace_all: bool = False,
) -> TokenizerSettings:
    """Fix the database's tokenizer. An option that is None stays as it was. Only `replace_all` lets one change."""
    if not isinstance(name, str | None):
        raise NgramdbError(f"tokenizer takes a name such as 'words', not {name!r}: to use your own, give token lists")
    held = tx.manifest.tokenizer
    old = held or TokenizerSettings()
    wanted = TokenizerSettings(
        old.name if name is None else name,
        old.lowercase if lowercase is None else lowercase,
        old.sentences if sentences is None else sentences,
    )
    is_same = wanted == replace(old, file=None)
    if held and is_same and (name is None or not has_changed(held, tx.root)):
        return held
    if tx.manifest.inputs and not replace_all:
        if is_same:
            raise NgramdbError(f"the file of {name} has changed: leave --tokenizer out to use the copy in {tx.root}")
        raise NgramdbError(
            f"{tx.root} was tokenized with --tokenizer {old.name} --sentences {old.sentences} and "
            f"{'with' if old.lowercase else 'without'} --lowercase, and all of its text must be: "
            "leave these options out, or use a new database"
        )
    tx.manifest.inputs = []
    tx.manifest.tokenizer = adopt(wanted.name, wanted.lowercase, wanted.sentences, tx.job("tokenizer", wanted))
    return tx.manifest.tokenizer


def _append(tx: Transaction, sources: list[Source], members: list[Member], tokenizer: Tokenizer) -> list[Written]:
    if not sources:
        return []
    runner, settings = tx.runner, tokenizer.settings
    expansion = tokenizer.memory_per_byte
    total = sum(source.size for source in sources)
    wanted = max(PART_BYTES, total // BEST_PARTS)
    # A power of two, so that a little more or less free memory does not keep a job from resuming.
    size = 1 << min(wanted, MAX_PART_BYTES, runner.task_memory // expansion).bit_length() - 1
    first = max((part.number + 1 for part in tx.manifest.parts), default=0)
    model = settings.file and fingerprint((tx.root / settings.file.path).read_bytes())
    job = tx.job("corpus", members, settings, model, size, first)
    owners: list[list[int]] = []

    def tasks() -> Iterator[tuple[Any, ...]]:
        for number, batch in enumerate(_batches(sources, cut(sources, size, runner, loose=True), size), first):
            if batch.size > 2 * size:
                runner.resources.require(batch.size * expansion, f"the longest document of {batch.chunks[0].name}")
            owners.append(batch.sources)
            yield job, number, batch.chunks, batch.is_text, tokenizer

    written = list(runner.stream("tokenizing", write_part, tasks(), checkpoints=job.work, expected=total // size + 1))
    for positions, run in itertools.groupby(zip(owners, written, strict=True), lambda pair: pair[0]):
        results = [each for _, each in run]
        counts = map(sum, zip(*(each.documents for each in results), strict=True))
        counted = [replace(members[i], documents=count) for i, count in zip(positions, counts, strict=True)]
        tx.manifest.inputs.append(holdings.gather(counted, [each.part for each in results]))
    return written


def _batches(sources: list[Source], cuts: Iterator[Iterable[Chunk]], size: int) -> Iterator[Batch]:
    """A batch for each chunk, except that sources of one small chunk share a batch."""
    shared: Batch | None = None
    for position, (source, pieces) in enumerate(zip(sources, cuts, strict=True)):
        chunks = iter(pieces)
        opening = list(itertools.islice(chunks, 2))
        first = opening[0]
        if shared and (
            len(opening) > 1
            or shared.size + first.size > size
            or len(shared.chunks) == FILES_A_TASK
            or (shared.is_text, shared.chunks[0].text_column) != (source.is_text, first.text_column)
        ):
            yield shared
            shared = None
        if len(opening) > 1:
            for chunk in itertools.chain(opening, chunks):
                yield Batch([position], [chunk], source.is_text, chunk.size)
        else:
            shared = shared or Batch([], [], source.is_text, 0)
            shared.sources.append(position)
            shared.chunks.append(first)
            shared.size += first.size
    if shared:
        yield shared


def _report(written: list[Written]) -> None:
    if stray := sum(each.stray_markers for each in written):
        warn(f"{stray:,} <s> or </s> stood within a sentence and became <unk>")
    for old, new in {old: new for each in written for old, new in each.renamed.items()}.items():
        warn(f"the input's column {old!r} is kept as {new!r}, since documents has another of that name")
    if any(each.is_unsegmented for each in written):
        warn(
            "the text looks like Chinese or Japanese with no spaces between words, so whole clauses count as words: "
            "use --tokenizer jieba or --tokenizer chars"
        )
