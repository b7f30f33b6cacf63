"""Scoring by the rule behind the SQL macros, straight from a model's tables."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_numpy, to_table
from ngramdb.catalog import Session
from ngramdb.execution import queries
from ngramdb.scoring.scorer import Distribution, TokenScores, one_sentence, predicted_words
from ngramdb.storage.manifest import Manifest, ModelEntry
from ngramdb.tokenizing import Sentences, Tokenizer


class SqlScorer:
    """`seconds` is the time that its queries have taken so far."""

    def __init__(self, session: Callable[[], Session], entry: ModelEntry, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.seconds = tokenizer, 0.0
        # The queries see this very model, whatever its name has come to mean in the database.
        self._session, self._manifest = session, Manifest(models={"model": entry})

    def score(self, sentences: Sentences) -> TokenScores:
        words = predicted_words(sentences)
        numbers = np.repeat(np.arange(len(sentences)), np.diff(sentences.offsets) + 1)
        rows = self._run(
            "tokens", None, _tokens=to_table({"id": np.arange(len(words)), "sentence": numbers, "word": words})
        )
        oov = np.flatnonzero(to_numpy(rows["is_oov"]))
        return TokenScores(sentences, to_numpy(rows["log10_prob"]), to_numpy(rows["matched_order"]), oov)

    def log10_prob(self, words: list[str]) -> float:
        return float(self.score(one_sentence(words)).log10_prob.sum())

    def prob(self, context: list[str], word: str) -> float:
        return self._run("word", {"context": context, "word": word})["prob"][0].as_py()

    def top(self, context: list[str], k: int) -> Distribution:
        return _words(self._run("top_words", {"context": context, "k": k}))

    def distribution(self, context: list[str]) -> Distribution:
        return _words(self._run("all_words", {"context": context}))

    def _run(self, name: str, parameters: dict[str, Any] | None, **tables: pa.Table) -> pa.Table:
        start = time.perf_counter()
        rows = self._session().sql(self._manifest, queries.text(f"scoring/{name}"), parameters, tables).to_arrow_table()
        self.seconds += time.perf_counter() - start
        return rows


def _words(rows: pa.Table) -> Distribution:
    return rows["word"].combine_chunks(), to_numpy(rows["prob"])
