"""Making a model of an ARPA file, in one pass over its text."""

import itertools
import shutil
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np
import pyarrow as pa
import xxhash

from ngramdb import tokenizing
from ngramdb.arpa import ngrams, sections, unigrams
from ngramdb.arpa.sections import Header, Lines
from ngramdb.editing import sorting, vocabulary
from ngramdb.errors import NgramdbError, warn
from ngramdb.execution.tasks import Runner
from ngramdb.packing import open_packed
from ngramdb.packing.writing import write_trie
from ngramdb.reading import ReadOptions
from ngramdb.reading.finding import Found
from ngramdb.reading.resolving import find_files, identify
from ngramdb.reading.streams import ByteRange, TextFile
from ngramdb.sharding.plan import shard_capacity
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import File, ModelEntry
from ngramdb.storage.transaction import Transaction

DIGEST_BYTES = 8 << 20


def import_arpa(
    tx: Transaction,
    address: str,
    name: str,
    *,
    tokenizer: str | None,
    lowercase: bool | None,
    sentences: str | None,
    encoding: str,
    overwrite: bool,
) -> None:
    text = _open(tx, address, encoding)
    header = sections.read_header(text)
    tx.runner.resources.require(
        min(header.counts[1], text.file.size) * vocabulary.BYTES_PER_WORD, f"a vocabulary of {header.counts[1]:,} words"
    )
    capacity = shard_capacity(max(header.counts.values()), header.order, tx.runner.task_memory)
    recipe = _digest(tx.runner, text.file), text.codec, tokenizer or "kenlm", bool(lowercase), sentences or "line"
    job = tx.job("import", *recipe, capacity)
    settings = tokenizing.adopt(tokenizer or "kenlm", lowercase, sentences, job)
    tokenizer_file = settings.file and xxhash.xxh3_128_hexdigest((tx.root / settings.file.path).read_bytes())
    model_id = fingerprint("imported", *recipe, tokenizer_file)
    if not tx.needs_model(name, model_id, overwrite):
        return

    words, rest = _read_unigrams(job, text, header)
    # The rest of the job allocates with NumPy, which cannot reuse what Arrow has kept.
    pa.default_memory_pool().release_unused()
    entry = ModelEntry(
        id=model_id,
        method="imported",
        order=1,
        vocabulary=words.vocabulary,
        tokenizer=settings,
        probabilities={1: [words.probabilities]},
        backoffs={},
        settings={"tolerance": words.tolerance},
    )
    fallbacks = [] if words.unk else [unigrams.NO_UNK]
    if header.order > 1:
        write_trie(tx.root, entry, job.scratch / "unigrams.pack", tx.runner, model_id)
        reader = ngrams.Reader(text, header.order, open_packed(job.scratch / "unigrams.pack"), words.unk)
        probabilities, backoffs = _read_ngrams(tx, job, reader, header, rest, capacity)
        entry.probabilities.update(probabilities)
        entry.backoffs.update({1: words.backoffs, **backoffs})
        stored = sum(file.rows for files in probabilities.values() for file in files)
        if unreachable := sum(header.counts[n] for n in probabilities) - stored:
            fallbacks.append(f"left out {unreachable:,} n-grams that run past <s> or </s>, as no text does")
    for fallback in fallbacks:
        warn(f"{text.file.name}: {fallback}")
    tx.manifest.models[name] = msgspec.structs.replace(entry, order=header.order, fallbacks=fallbacks)


def _open(tx: Transaction, address: str, encoding: str) -> TextFile:
    files = find_files(address, tx.scratch)
    if len(files) != 1:
        raise NgramdbError(f"{address} is {len(files)} files: import one ARPA file at a time")
    options = ReadOptions(encoding=encoding, input_format="text")
    return TextFile(files[0], options.codec, identify(files[0], options)[1])


def _digest(runner: Runner, file: Found) -> str:
    ranges = [(ByteRange(file, at, min(at + DIGEST_BYTES, file.size)),) for at in range(0, file.size, DIGEST_BYTES)]
    return fingerprint(runner.map("fingerprinting", _digest_range, ranges))


def _digest_range(part: ByteRange) -> str:
    return xxhash.xxh3_128_hexdigest(part.load())


def _read_unigrams(job: Job, text: TextFile, header: Header) -> tuple[unigrams.Unigrams, Iterator[Lines]]:
    """The first section, and the lines that follow it."""
    rest = sections.read_sections(text, header, job.scratch)
    section = [Lines(1, header.end, b"")]
    for lines in rest:
        if lines.n > 1:
            rest = itertools.chain([lines], rest)
            break
        section.append(lines)
    table = unigrams.read(text, section, header.order)
    _check_count(text, header, 1, table.num_rows)
    return unigrams.write(job, text, section, table), rest


def _read_ngrams(
    tx: Transaction, job: Job, reader: ngrams.Reader, header: Header, rest: Iterable[Lines], capacity: int
) -> tuple[dict[int, list[File]], dict[int, list[File]]]:
    """The files of probabilities and of backoffs above order 1."""

    def write(value: str, n: int, runs: list[sorting.Run]) -> list[File]:
        folder = job.scratch / f"{value}-{n}"
        shards = sorting.gather(tx.runner, runs, capacity, folder)
        tasks = [(job, f"{value}-{n}-{number}.parquet", value, shard) for number, shard in enumerate(shards)]
        try:
            files = tx.runner.map(f"sorting {value} {n}", ngrams.write_shard, tasks, checkpoints=job.work)
        except ngrams.Repeated as repeated:
            raise _repetition(job, reader, header, repeated.args[0]) from None
        shutil.rmtree(folder, ignore_errors=True)
        return [file for file in files if file]

    probabilities: dict[int, list[File]] = {}
    backoffs: dict[int, list[File]] = {}
    for n, section in itertools.groupby(rest, lambda lines: lines.n):
        tasks = ((reader, lines, job, capacity) for lines in section)
        spilled = list(tx.runner.stream(f"reading order {n}", ngrams.spill, tasks))
        _check_count(reader.text, header, n, sum(each.lines for each in spilled))
        probabilities[n] = write("prob", n, [each.probabilities for each in spilled])
        backoffs[n] = write("backoff", n, [each.backoffs for each in spilled])
    orders = range(2, header.order + 1)
    for n in sorted(set(orders) - set(probabilities)):
        _check_count(reader.text, header, n, 0)
    return {n: probabilities.get(n, []) for n in orders}, {n: backoffs.get(n, []) for n in orders[:-1]}


def _check_count(text: TextFile, header: Header, n: int, found: int) -> None:
    if found != header.counts[n]:
        raise text.error(
            header.positions[n], f"the header counts {header.counts[n]:,} {n}-grams, but the file has {found:,}"
        )


def _repetition(job: Job, reader: ngrams.Reader, header: Header, ngram: list[int]) -> NgramdbError:
    """Read the file again to find the lines, which rows do not carry."""
    positions: list[int] = []
    for lines in sections.read_sections(reader.text, header, job.scratch):
        if lines.n == len(ngram):
            parsed, ids = reader.read(lines)
            positions += (lines.start + parsed.starts[(ids == np.array(ngram)).all(axis=1), 0]).tolist()
            if len(positions) > 1:
                break
    words = " ".join(reader.words.words(ngram).to_pylist())
    return reader.text.error(positions[1], f"the n-gram {words!r} is on line {reader.text.line_at(positions[0])} too")
