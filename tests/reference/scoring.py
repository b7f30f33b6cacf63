"""Scoring sentences, and the backoff rule over a stored model's tables."""

import math
from pathlib import Path

import pyarrow.parquet as pq

from tests.reference.counts import BOS, EOS, UNK


class Scorer:
    """A subclass has `order`, `words`, and `conditional(word, context)` for known words and a context that fits."""

    def prob(self, word, context=()):
        """Adds no <s>. Words outside the vocabulary are <unk>."""
        context = context.split() if isinstance(context, str) else context
        known = [each if each in self.words or each == BOS else UNK for each in context]
        return self.conditional(
            word if word in self.words else UNK, tuple(known[max(0, len(known) - self.order + 1) :])
        )

    def token_log10_probs(self, sentence):
        """One for each word, and one for </s>."""
        tokens = [BOS, *(sentence.split() if isinstance(sentence, str) else sentence), EOS]
        probs = [self.prob(tokens[i], tokens[:i]) for i in range(1, len(tokens))]
        return [math.log10(prob) if prob else -math.inf for prob in probs]

    def log10_prob(self, sentence):
        return sum(self.token_log10_probs(sentence))

    def perplexity(self, sentences, excluding_oov=False):
        logs = []
        for sentence in sentences:
            words = sentence.split() if isinstance(sentence, str) else sentence
            scored = zip([*words, EOS], self.token_log10_probs(words), strict=True) if words else ()
            logs += [log for word, log in scored if not excluding_oov or (word in self.words and word != UNK)]
        return 10 ** (-sum(logs) / len(logs))


class Table(Scorer):
    """`probs` and `backoffs` are dicts keyed by tuples of words, oldest first."""

    def __init__(self, order, probs, backoffs, miss=1.0):
        self.order, self.probs, self.backoffs, self.miss = order, probs, backoffs, miss
        self.words = {ngram[0] for ngram in probs if len(ngram) == 1}

    @classmethod
    def read(cls, root, entry):
        """The model of a manifest's entry, straight from its Parquet files."""

        def rows(files):
            return [row for file in files for row in pq.ParquetFile(Path(root) / file.path).read().to_pylist()]

        words = {row["word_id"]: row["word"] for row in rows([entry.vocabulary.file])}

        def context(row, length):
            return tuple(words[row[f"h{i}"]] for i in range(length, 0, -1))

        probs = {
            (*context(row, n - 1), words[row["w"]]): row["prob"]
            for n, files in entry.probabilities.items()
            for row in rows(files)
        }
        backoffs = {context(row, k): row["backoff"] for k, files in entry.backoffs.items() for row in rows(files)}
        return cls(entry.order, probs, backoffs, entry.miss)

    def conditional(self, word, context):
        if (*context, word) in self.probs or not context:
            return self.probs[(*context, word)]
        return self.backoffs.get(context, self.miss) * self.conditional(word, context[1:])
