"""Merging models into one, whose rows are all of theirs and have the probabilities of the true mixture."""

import filecmp
import functools
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_numpy
from ngramdb.editing import sorting, vocabulary
from ngramdb.editing import weights as weighting
from ngramdb.editing.renormalizing import NewModel
from ngramdb.editing.requirements import require_smoothed, task_rows, tolerance_of
from ngramdb.editing.rows import Rows
from ngramdb.editing.tables import Piece, Table
from ngramdb.editing.translating import NO_WORD, Translated
from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.markers import BOS_ID, MARKERS, UNK_ID
from ngramdb.packing.cache import packed
from ngramdb.packing.model import PackedModel, powers_of_ten
from ngramdb.reading import ReadOptions, resolve
from ngramdb.sharding.ordering import changes
from ngramdb.sharding.shuffle import LoadRows
from ngramdb.storage import parquet
from ngramdb.storage.files import save_array
from ngramdb.storage.jobs import Job, fingerprint
from ngramdb.storage.manifest import ModelEntry, Parameter, TokenizerSettings, Vocabulary
from ngramdb.storage.transaction import Transaction
from ngramdb.tokenizing import Tokenizer


def mix(
    tx: Transaction,
    names: Sequence[str],
    name: str,
    *,
    weights: Sequence[float] | None,
    dev: object,
    reading: ReadOptions,
    overwrite: bool,
) -> None:
    """Give either `weights` or `dev`."""
    entries = {each: tx.manifest.models[each] for each in names}
    if len(entries) < max(2, len(names)):
        raise NgramdbError("mixing needs two or more models, each named once")
    for each, entry in entries.items():
        require_smoothed(each, entry, "mix")
    tokenizer = _shared_tokenizer(tx.root, entries)
    shares = None if weights is None else weighting.given(weights, len(names))
    sources = [] if shares else resolve(dev, reading, tokenizer, tx.scratch)
    ids = [(each, entry.id) for each, entry in entries.items()]
    model_id = fingerprint("mixture", ids, shares, [source.fingerprint() for source in sources])
    if not tx.needs_model(name, model_id, overwrite):
        return

    if shares is None:
        models = [packed(tx.root, entry, tx.runner) for entry in entries.values()]
        shares = weighting.fit(tx.runner, models, Tokenizer(tokenizer, tx.root), sources)
    # A model of weight 0 would only add words of probability 0.
    used = [entry for entry, share in zip(entries.values(), shares, strict=True) if share]
    words, merged = _merge(tx, model_id, used, [share for share in shares if share])
    corpora = {entry.source for entry in used} - {None}
    tx.manifest.models[name] = ModelEntry(
        id=model_id,
        method="mixture",
        order=len(merged.probabilities),
        vocabulary=words,
        tokenizer=tokenizer,
        probabilities=merged.probabilities,
        backoffs=merged.backoffs,
        parameters=[Parameter(None, f"weight:{each}", share) for each, share in zip(names, shares, strict=True)],
        settings={"models": list(names), "tolerance": tolerance_of(*used)},
        # A mixture is stale if any of its models is.
        source=next(iter(sorted(map(str, corpora - {tx.manifest.source} or corpora))), None),
    )


def _shared_tokenizer(root: Path, entries: dict[str, ModelEntry]) -> TokenizerSettings:
    """KenLM's rule is `whitespace` for a narrower set of spaces, and gives way to it."""
    (first, ours), *others = sorted(
        ((name, entry.tokenizer) for name, entry in entries.items()), key=lambda each: each[1].name == "kenlm"
    )
    for other, theirs in others:
        if ours.file and theirs.file:
            same = filecmp.cmp(root / ours.file.path, root / theirs.file.path, shallow=False)
        else:
            same = ours.name == theirs.name or (ours.name, theirs.name) == ("whitespace", "kenlm")
        if not same or ours.lowercase != theirs.lowercase:
            described = [f"{each.name}{' with --lowercase' * each.lowercase}" for each in (ours, theirs)]
            raise NgramdbError(
                f"cannot mix {first!r} and {other!r}, whose tokenizers differ: {described[0]}, and {described[1]}. "
                "import-arpa takes --tokenizer and --lowercase"
            )
    return ours


@dataclass(frozen=True)
class _Mixture:
    """The models, asked in the ids of the mixture's vocabulary."""

    models: list[Translated]
    weights: list[float]

    def rows(self, shard: LoadRows) -> Rows:
        rows = sorting.load(shard)
        rows = rows[changes(rows.key, len(rows))]
        if not len(rows):
            return rows
        ngrams = rows.ngrams()
        return Rows(rows.contexts, rows.words, _weigh([model.probs(ngrams) for model in self.models], self.weights))


def _merge(
    tx: Transaction, model_id: str, entries: Sequence[ModelEntry], weights: list[float]
) -> tuple[Vocabulary, NewModel]:
    order, most_words = max(entry.order for entry in entries), sum(entry.vocabulary.size for entry in entries)
    tx.runner.resources.require(most_words * vocabulary.BYTES_PER_WORD, f"vocabularies of {most_words:,} words")
    capacity = task_rows(tx.runner, order, most_words)
    job = tx.job("mix", model_id, weights, capacity, [[*entry.probabilities.values()] for entry in entries])
    models = [packed(tx.root, entry, tx.runner) for entry in entries]
    words, own_ids, probs = _unite(job, entries, models, weights)
    pa.default_memory_pool().release_unused()
    ids = np.flatnonzero(np.arange(len(probs)) != BOS_ID).astype(np.int32)
    merged = NewModel(tx.runner, job, {"w": ids, "prob": probs[ids]}, tolerance_of(*entries))

    mixture = _Mixture([], weights)
    renumberings = []
    for j, (model, own) in enumerate(zip(models, own_ids, strict=True)):
        mixture.models.append(Translated.of(model, own, job.scratch / f"own-{j}.npy"))
        united = np.zeros(model.id_limit, np.int32)
        united[own[own != NO_WORD]] = np.flatnonzero(own != NO_WORD)
        renumberings.append(job.scratch / f"united-{j}.npy")
        save_array(renumberings[-1], united)

    for n in range(2, order + 1):
        tasks = [
            (piece, renumbering, job.scratch, capacity)
            for entry, renumbering in zip(entries, renumberings, strict=True)
            for piece in Table(tx.root, entry.probabilities.get(n, []), "prob").pieces(capacity)
        ]
        folder = job.scratch / f"order-{n}"
        shards = sorting.gather(tx.runner, tx.runner.map(f"renumbering order {n}", _renumber, tasks), capacity, folder)
        merged.add_order([functools.partial(mixture.rows, shard) for shard in shards])
        shutil.rmtree(folder, ignore_errors=True)
    return words, merged


def _unite(
    job: Job, entries: Sequence[ModelEntry], models: Sequence[PackedModel], weights: list[float]
) -> tuple[Vocabulary, np.ndarray, np.ndarray]:
    """Write the vocabulary. Also returns, by its ids, each model's own ids and the mixture's unigrams."""
    columns = [parquet.read(job.root / entry.vocabulary.file.path, ["word"])["word"] for entry in entries]
    # Each vocabulary starts with the markers, so their union does.
    words = pa.chunked_array([chunk for each in columns for chunk in each.cast(pa.large_string()).chunks]).unique()
    own_ids = np.array([model.word_ids(words) for model in models])
    own_ids[(own_ids == UNK_ID) & (np.arange(len(words)) != UNK_ID)] = NO_WORD
    logs = [model.score_ngrams(own[:, None])[0] for model, own in zip(models, own_ids, strict=True)]
    probs = _weigh([powers_of_ten(each) for each in logs], weights)
    united, by_id = vocabulary.write(job, words, probs, range(len(MARKERS)))
    return united, own_ids[:, by_id], probs[by_id]


def _weigh(probs: Sequence[np.ndarray], weights: list[float]) -> np.ndarray:
    scores = weighting.score_columns(probs)
    return to_numpy(queries.run("editing/mixture", {"weights": weights}, scores=scores)["prob"])


def _renumber(piece: Piece, renumbering: Path, folder: Path, capacity: int) -> sorting.Run:
    rows, united = piece.read(), np.load(renumbering, mmap_mode="r")
    keys = Rows(united.take(rows.contexts), united.take(rows.key[-1]), np.zeros(len(rows), np.int8))
    return sorting.spill(keys, folder, capacity)
