"""The perplexity of a whole text, with tokens counted as KenLM counts them."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ngramdb.errors import NgramdbError, warn
from ngramdb.reading import Chunk
from ngramdb.scoring.batch import Batch, grouped
from ngramdb.scoring.scorer import Scorer
from ngramdb.scoring.tally import Tally


@dataclass(frozen=True)
class Perplexity(Mapping[str, Any]):
    """Read a field as an attribute or by key. As a float, this is `perplexity`.

    `token_count` counts the words, OOVs included, and one </s> a sentence. `zero_prob_count` counts the tokens that
    have probability 0: one is enough to make the perplexity infinite.
    """

    model: str
    sentences: int
    token_count: int
    oov_count: int
    log10_prob: float
    perplexity: float
    perplexity_excluding_oov: float
    cross_entropy_bits: float
    zero_prob_count: int

    @classmethod
    def of(cls, model: str, tally: Tally) -> Self:
        return cls(
            model=model,
            sentences=tally.sentences,
            token_count=tally.tokens,
            oov_count=tally.oovs,
            log10_prob=tally.log10_prob,
            perplexity=float(perplexity(tally.log10_prob, tally.tokens)),
            perplexity_excluding_oov=float(perplexity(tally.known_log10_prob, tally.tokens - tally.oovs)),
            cross_entropy_bits=-tally.log10_prob / tally.tokens * math.log2(10),
            zero_prob_count=tally.zeros,
        )

    def __getitem__(self, field: str) -> Any:
        return vars(self)[field]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __float__(self) -> float:
        return self.perplexity

    def __format__(self, spec: str) -> str:
        return format(self.perplexity, spec) if spec else repr(self)


def perplexity(log10_prob: float | np.ndarray, tokens: int | np.ndarray) -> np.ndarray:
    """10^(-L / tokens), which is NaN where there are no tokens."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.power(10.0, np.divide(-log10_prob, tokens))


def measure(model: str, scorer: Scorer, batch: Batch) -> Perplexity:
    groups = grouped(batch.chunks(batch.sources, loose=True), batch.cutter.size)
    tally = sum(batch.runner.stream("score", _tally, ((scorer, group) for group in groups)), Tally())
    if not tally.sentences:
        others = " or in the other inputs" * (len(batch.sources) > 1)
        raise NgramdbError(f"there is no sentence to score in {batch.sources[0].name}{others}: the text is empty")
    tally.report(scorer.tokenizer.settings)
    if tally.zeros:
        warn(f"{model} gives probability 0 to {tally.zeros:,} tokens, so the perplexity is infinite")
    return Perplexity.of(model, tally)


def _tally(scorer: Scorer, chunks: list[Chunk]) -> Tally:
    runs = itertools.groupby((chunk.read().text for chunk in chunks), lambda text: text.type)
    texts = (pa.chunked_array(list(run)) for _, run in runs)
    return sum((Tally.of(scorer.score(scorer.tokenizer.tokenize(text))) for text in texts), Tally())
