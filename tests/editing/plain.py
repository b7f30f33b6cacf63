"""A stored model as dictionaries of words, with the scoring rule and its sums by brute force."""

import itertools
import math
import random
from dataclasses import dataclass

import pyarrow.parquet as pq

from ngramdb.editing import tables
from ngramdb.sharding import plan
from ngramdb.storage import parquet


@dataclass
class Plain:
    """N-grams are tuples of words, in the order of the text."""

    order: int
    probs: dict
    backoffs: dict

    @property
    def words(self):
        return [ngram[0] for ngram in self.probs if len(ngram) == 1]

    def score(self, ngram):
        if ngram in self.probs or len(ngram) == 1:
            return self.probs.get(ngram, 0.0)
        return self.backoffs.get(ngram[:-1], 1.0) * self.score(ngram[1:])

    def total(self, context):
        return math.fsum(self.score((*context, word)) for word in self.words)

    def every_context(self):
        """Seen or not."""
        inner = [word for word in self.words if word != "</s>"]
        for length in range(self.order):
            yield from itertools.product(inner, repeat=length)
            yield from (("<s>", *rest) for rest in itertools.product(inner, repeat=length - 1)) if length else ()

    def worst_error(self):
        return max(abs(self.total(context) - 1) for context in self.every_context())


def entry_of(db, name):
    return db._store.read().models[name]


def read(db, name):
    """Also asserts what the format promises of a model's files."""
    entry = entry_of(db, name)
    vocabulary = pq.read_table(db.path / entry.vocabulary.file.path).to_pydict()
    words = dict(zip(vocabulary["word_id"], vocabulary["word"], strict=True))
    assert vocabulary["word"][:3] == ["<unk>", "<s>", "</s>"]
    assert len(set(words.values())) == entry.vocabulary.size + 1

    def rows(files_by_order, has_word):
        table, home = {}, {}
        for file in itertools.chain(*files_by_order.values()):
            stored = [tuple(row.values()) for row in pq.read_table(db.path / file.path).to_pylist()]
            assert 0 < len(stored) == file.rows
            assert all(a[:-1] < b[:-1] for a, b in itertools.pairwise(stored))
            for *ids, value in stored:
                context = tuple(ids[: len(ids) - has_word])
                assert home.setdefault(context, file) == file
                table[tuple(words[i] for i in (*context[::-1], *ids[len(context) :]))] = value
        return table

    model = Plain(entry.order, rows(entry.probabilities, True), rows(entry.backoffs, False))
    assert set(model.words) == set(words.values()) - {"<s>"}
    return model


def text(seed, words="abcdef", lines=60):
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, 7))) for _ in range(lines)]


def shrink(monkeypatch):
    """Make row groups, pieces and shards so small that contexts cross their edges."""
    monkeypatch.setattr(parquet, "ROW_GROUP", 4)
    monkeypatch.setattr(tables, "ROW_GROUP", 4)
    monkeypatch.setattr(plan, "BEST_ROWS", 24)


def arpa(model):
    lines = ["\\data\\"]
    rows = {("<s>",): 1e-99, **model.probs}
    by_order = [[ngram for ngram in rows if len(ngram) == n] for n in range(1, model.order + 1)]
    lines += [f"ngram {n}={len(ngrams)}" for n, ngrams in enumerate(by_order, 1)]
    for n, ngrams in enumerate(by_order, 1):
        lines += ["", f"\\{n}-grams:"]
        for ngram in ngrams:
            backoff = [repr(math.log10(model.backoffs[ngram]))] if ngram in model.backoffs else []
            lines.append("\t".join([repr(math.log10(rows[ngram])), " ".join(ngram), *backoff]))
    return "\n".join([*lines, "", "\\end\\", ""])
