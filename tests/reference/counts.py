"""Counting n-grams in dictionaries. An n-gram is a tuple of words, oldest first."""

from collections import Counter, defaultdict

UNK, BOS, EOS = "<unk>", "<s>", "</s>"


class Counts:
    """`after[h][w]` is c(h w), and `adjusted[h][w]` is Kneser-Ney's count. `words` are the V that can be predicted."""

    def __init__(self, sentences, order, vocabulary=None):
        sentences = [each.split() if isinstance(each, str) else list(each) for each in sentences]
        self.order = order
        self.words = {UNK, EOS, *(vocabulary if vocabulary is not None else (w for s in sentences for w in s))}
        self.ngrams = Counter()
        for sentence in filter(None, sentences):
            tokens = (BOS, *(word if word in self.words else UNK for word in sentence), EOS)
            for end in range(2, len(tokens) + 1):
                self.ngrams.update(tokens[end - n : end] for n in range(1, min(order, end) + 1))
        words_before = Counter(ngram[1:] for ngram in self.ngrams)
        self.after, self.adjusted = defaultdict(dict), defaultdict(dict)
        for ngram, count in self.ngrams.items():
            context, word = ngram[:-1], ngram[-1]
            self.after[context][word] = count
            self.adjusted[context][word] = count if self.is_full(context) else words_before[ngram]
        self.after, self.adjusted = dict(self.after), dict(self.adjusted)

    def is_full(self, context):
        return len(context) == self.order - 1 or context[:1] == (BOS,)

    def freq_of_freq(self, n, adjusted=False):
        table = self.adjusted if adjusted else self.after
        return Counter(count for context, seen in table.items() if len(context) == n - 1 for count in seen.values())
