"""Small models as dictionaries, the scoring rule over them in plain Python, and their files."""

import math
import random
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import Runner
from ngramdb.markers import BOS_ID, EOS_ID, MARKERS
from ngramdb.storage import parquet
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import File, ModelEntry, TokenizerSettings, Vocabulary


def runner(memory=None):
    return Runner(Resources.of(memory, threads=2))


@dataclass
class Tables:
    """N-grams are tuples of ids, oldest first."""

    order: int
    words: dict
    probs: dict
    backoffs: dict
    miss: float = 1.0

    def rule(self, ngram):
        """The probability of the last word, and the order that matched."""
        ngram = tuple(ngram)[-self.order :]
        weight = 1.0
        while ngram not in self.probs:
            if len(ngram) == 1:
                return 0.0, 0
            weight *= self.backoffs.get(ngram[:-1], self.miss)
            ngram = ngram[1:]
        return weight * self.probs[ngram], len(ngram)

    def score(self, sentence):
        marked = [BOS_ID, *sentence, EOS_ID]
        return [self.rule(marked[: end + 1]) for end in range(1, len(marked))]

    def write(self, root, shards=3, tokenizer=None):
        root.mkdir(exist_ok=True)
        ids = sorted(self.words)
        columns = {"word_id": pa.array(ids, pa.int32()), "word": [self.words[i] for i in ids], "count": [1] * len(ids)}
        pq.write_table(pa.table(columns), root / "vocabulary.parquet")
        return ModelEntry(
            id=fingerprint(repr(self), shards),
            method="stupid-backoff" if self.miss != 1 else "imported",
            order=self.order,
            vocabulary=Vocabulary(File("vocabulary.parquet", len(ids)), len(ids) - 1, ids[-1] + 1),
            tokenizer=tokenizer or TokenizerSettings(),
            probabilities={n: _files(root, self.probs, n, "prob", shards) for n in range(1, self.order + 1)},
            backoffs={n: _files(root, self.backoffs, n, "backoff", shards) for n in range(1, self.order)},
            miss=self.miss,
            normalized=self.miss == 1,
        )


def _files(root, table, n, name, shards):
    has_word = name == "prob"
    key = [*parquet.context_columns(n - has_word), *["w"] * has_word]
    rows = sorted(((*g[-2::-1], g[-1]) if has_word else g[::-1], value) for g, value in table.items() if len(g) == n)
    files = []
    for shard in range(shards):
        mine = [(ids, value) for ids, value in rows if sum(ids[: n - has_word]) % shards == shard]
        if mine:
            columns = {column: np.array([ids[i] for ids, _ in mine], np.int32) for i, column in enumerate(key)}
            path = f"{name}-{n}-{shard}.parquet"
            parquet.write_numbers(root / path, {**columns, name: np.array([value for _, value in mine])})
            files.append(File(path, len(mine)))
    return files


def random_tables(seed, order, *, size=8, sentences=30, keep=0.7, miss=1.0, zeros=0.0):
    """A model over random text, with gaps in its ids. Unless `keep` is 1 it lacks some contexts and suffixes."""
    rng = random.Random(seed)
    words = dict(enumerate(MARKERS)) | {i: f"w{i}é" for i in sorted(rng.sample(range(3, 3 + size * 2), size))}
    tables = Tables(order, words, {}, {}, miss)

    def draw(scale):
        return 0.0 if rng.random() < zeros else scale * rng.choice([0.25, 0.5, rng.uniform(1e-6, 1)])

    tables.probs = {(i,): draw(1) for i in words if i != BOS_ID}
    for sentence in random_text(tables, seed, sentences):
        marked = (BOS_ID, *sentence, EOS_ID)
        for end in range(2, len(marked) + 1):
            for n in range(2, min(order, end) + 1):
                if rng.random() < keep:
                    tables.probs[marked[end - n : end]] = draw(1)
                if rng.random() < keep:
                    tables.backoffs[marked[end - n : end - 1]] = draw(1.0)
    return tables


def random_text(tables, seed, count):
    """Sentences of ids. The seed that made the tables gives the text that they hold."""
    rng = random.Random(seed)
    ids = [i for i in tables.words if i not in (BOS_ID, EOS_ID)]
    weights = [1 / rank for rank in range(1, len(ids) + 1)]
    return [rng.choices(ids, weights, k=rng.randrange(2 * tables.order + 3)) for _ in range(count)]


def flat(sentences):
    return np.array([i for each in sentences for i in each], np.int32), np.cumsum([0, *map(len, sentences)])


def log10(prob):
    return math.log10(prob) if prob else -math.inf
