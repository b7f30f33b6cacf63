"""A mixture's weights: checked if given, or fitted to held-out text by EM."""

from collections.abc import Sequence

import numpy as np

from ngramdb.arrays import Columns
from ngramdb.editing.translating import NO_WORD
from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.execution.tasks import Runner
from ngramdb.markers import UNK_ID
from ngramdb.packing.model import PackedModel, powers_of_ten
from ngramdb.reading import Chunk, Source
from ngramdb.tokenizing import Tokenizer

CHUNK_BYTES = 1 << 20
# Thirds written as 0.33 are taken as meant.
ROUNDING = 0.02
MAX_ROUNDS = 500
LEAST_GAIN = 1e-9
# Keeps a word that only a useless model knows from getting probability 0.
LEAST_WEIGHT = 1e-9


def given(weights: Sequence[float], models: int) -> list[float]:
    if len(weights) != models:
        raise NgramdbError(f"--weights needs one weight for each of the {models} models, not {len(weights)}")
    if not (all(weight >= 0 for weight in weights) and abs(sum(weights) - 1) <= ROUNDING):
        raise NgramdbError(f"--weights must be 0 or more and add up to 1, unlike {','.join(map(str, weights))}")
    return [weight / sum(weights) for weight in weights]


def fit(runner: Runner, models: Sequence[PackedModel], tokenizer: Tokenizer, dev: Sequence[Source]) -> list[float]:
    chunks = ((models, tokenizer, chunk) for source in dev for chunk in source.chunks(CHUNK_BYTES, loose=True))
    batches, held = [], 0
    for batch in runner.stream("scoring", _score, chunks):
        batches.append(batch)
        held += batch.nbytes
        runner.resources.require(3 * held, "this much held-out text")
    if not held:
        raise NgramdbError("--dev holds no sentence to fit the weights to")
    scores = score_columns(np.concatenate(batches, axis=1))
    weights, best = np.full(len(models), 1 / len(models)), -np.inf
    with runner.alone():
        for _ in range(MAX_ROUNDS):
            log10_prob, weights = improve(scores, weights)
            if log10_prob - best < LEAST_GAIN:
                break
            best = log10_prob
    return weights.tolist()


def improve(scores: Columns, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean log10 probability under these weights, and weights under which it is no lower."""
    (row,) = queries.run("editing/mixture_weights", {"weights": weights.tolist()}, scores=scores).to_pylist()
    if row["log10_prob"] is None:
        raise NgramdbError("every model gives every token of --dev probability 0")
    better = np.maximum(weights * row["gains"], LEAST_WEIGHT)
    return row["log10_prob"], better / better.sum()


def score_columns(probs: Sequence[np.ndarray] | np.ndarray) -> Columns:
    return {f"p{j}": each for j, each in enumerate(probs)}


def _score(models: Sequence[PackedModel], tokenizer: Tokenizer, chunk: Chunk) -> np.ndarray:
    """Each model's probability of each token. Only a word that no model knows is <unk>."""
    sentences = tokenizer.tokenize(chunk.read().text)
    ids = np.array([model.word_ids(sentences.words) for model in models])
    ids[(ids == UNK_ID) & (ids != UNK_ID).any(axis=0)] = NO_WORD
    logs = [model.score(own[sentences.tokens], sentences.offsets)[0] for model, own in zip(models, ids, strict=True)]
    return powers_of_ten(np.array(logs))
