"""The scoring rule over a trie: score(w|h) is p(h w) if that is a row, else B(h) score(w|h')."""

import math
from functools import cached_property
from pathlib import Path

import numpy as np
from numba import types

from ngramdb.packing.bits import Bytes, Ids, Table, column, field, first_child, kernel, prefetch, value
from ngramdb.packing.layout import ABSENT, BACKOFFS, CHILDREN, COUNT, PROBS, WORDS, Header
from ngramdb.packing.lexicon import look_up
from ngramdb.packing.model import PackedModel, Scores, add_markers
from ngramdb.packing.search import BATCH, descend

SPACE = ord(" ")


class TrieModel(PackedModel):
    """Level n holds the n-grams in order of their words, so a node's children are a range of the next level."""

    def __init__(self, path: Path, header: Header, data: np.ndarray) -> None:
        super().__init__(path, header, data)
        self._log_miss = math.log10(header.miss)

    def _score_stream(self, words: np.ndarray, history: np.ndarray, least: int) -> Scores:
        return score_stream(self.table, self._log_miss, words, history, least)

    def score_words(self, words: list[str]) -> float:
        total = _score_line(self.table, self._log_miss, " ".join(words).encode(), len(words))
        return super().score_words(words) if math.isnan(total) else total

    @cached_property
    def _unigrams(self) -> np.ndarray:
        logs = values(self.table, 1, PROBS, 0, self.id_limit)
        logs[logs == ABSENT] = np.nan
        return logs

    def _log_distribution(self, context: np.ndarray) -> np.ndarray:
        return _log_distribution(self.table, self._log_miss, context, self._unigrams)


@kernel(Table, types.float64, Ids, Bytes, types.int64)
def score_stream(table: np.ndarray, log_miss: float, words: np.ndarray, history: np.ndarray, least: int) -> Scores:
    order, id_limit = len(table) - 1, table[1, PROBS, COUNT]
    total = 0
    for t in range(len(words)):
        total += history[t] >= least
    logs, matched = np.zeros(total, np.float64), np.zeros(total, np.uint8)
    # nodes[n, t] is the n-gram that ends at word t of the batch. Row 0 lists the words that have no score yet.
    span = min(BATCH, len(words))
    nodes, places = np.empty((order + 1, span), np.int64), np.empty(span, np.int64)
    pending = nodes[0]
    done = place = 0
    while done < len(words):
        first = max(0, done - order + 1)
        size = min(BATCH, len(words) - first)
        batch, lengths = words[first : first + size], history[first : first + size]
        for t in range(size):
            nodes[1, t] = batch[t] if 0 <= batch[t] < id_limit else -1
        for n in range(2, order + 1):
            nodes[n, 0] = -1
            for t in range(1, size):
                nodes[n, t] = nodes[n - 1, t - 1] if lengths[t] >= n - 1 else -1
            descend(table, n, nodes[n, :size], batch, nodes[n, :size])
        live = 0
        for t in range(done - first, size):
            pending[live], places[t] = t, place + live
            live += lengths[t] >= least
        place += live
        for n in range(order, 0, -1):
            probs, prob_width, prob_palette = column(table, n, PROBS)
            backoffs, backoff_width, backoff_palette = column(table, n - 1, BACKOFFS)
            for j in range(live):
                t = pending[j]
                prefetch(probs + (nodes[n, t] * prob_width >> 3))
                prefetch(backoffs + ((nodes[n - 1, t - 1] if nodes[n, t] < 0 else 0) * backoff_width >> 3))
            count, live = live, 0
            for j in range(count):
                t = pending[j]
                log = value(probs, prob_width, prob_palette, nodes[n, t]) if nodes[n, t] >= 0 else ABSENT
                if log != ABSENT:
                    logs[places[t]] += log
                    matched[places[t]] = n
                    continue
                if n == 1:
                    logs[places[t]] = -np.inf
                elif lengths[t] >= n - 1:
                    context = nodes[n - 1, t - 1]
                    weight = value(backoffs, backoff_width, backoff_palette, context) if context >= 0 else log_miss
                    logs[places[t]] += weight
                pending[live] = t
                live += 1
        done = first + size
    return logs, matched


@kernel()
def _score_line(table: np.ndarray, log_miss: float, line: bytes, count: int) -> float:
    """The log10 probability of `count` words joined by spaces, or NaN if a word holds a space itself."""
    text = np.frombuffer(line, np.uint8)
    spans = np.zeros((2, count + 2), np.int64)
    word = 0
    for i in range(len(text)):
        spans[1, word] = i
        spans[0, word + 1] = i + 1
        word += text[i] == SPACE
        if word == count:
            return np.nan
    spans[1, word] = len(text)
    ids = look_up(table, text, spans[0, :count], spans[1, :count])
    spans[0, 1] = count
    words, history = add_markers(ids, spans[0, :2])
    total = 0.0
    for log in score_stream(table, log_miss, words, history, 1)[0]:
        total += log
    return total


@kernel()
def values(table: np.ndarray, n: int, name: int, start: int, stop: int) -> np.ndarray:
    """The log10 probabilities or backoff weights of a range of nodes."""
    address, width, palette = column(table, n, name)
    logs = np.empty(stop - start, np.float64)
    for i in range(len(logs)):
        logs[i] = value(address, width, palette, start + i)
    return logs


@kernel()
def _log_distribution(table: np.ndarray, log_miss: float, context: np.ndarray, unigrams: np.ndarray) -> np.ndarray:
    # nodes[k] is the context's last k words, and weights[k] what it costs to back off to them.
    nodes, weights = np.empty(len(context) + 1, np.int64), np.zeros(len(context) + 1, np.float64)
    for k in range(len(context), 0, -1):
        start = len(context) - k
        nodes[k] = context[start] if 0 <= context[start] < len(unigrams) else -1
        for i in range(1, k):
            descend(table, i + 1, nodes[k : k + 1], context[start + i : start + i + 1], nodes[k : k + 1])
        address, width, palette = column(table, k, BACKOFFS)
        weights[k - 1] = weights[k] + (value(address, width, palette, nodes[k]) if nodes[k] >= 0 else log_miss)
    logs, weight = np.empty(len(unigrams), np.float64), weights[0]
    for word in range(len(logs)):
        logs[word] = weight + unigrams[word]
    for k in range(1, len(nodes)):
        if nodes[k] < 0:
            continue
        offsets, _, blocks = column(table, k, CHILDREN)
        keys, key_width, _ = column(table, k + 1, WORDS)
        address, width, palette = column(table, k + 1, PROBS)
        for child in range(first_child(offsets, blocks, nodes[k]), first_child(offsets, blocks, nodes[k] + 1)):
            log, word = value(address, width, palette, child), field(keys, key_width, child)
            if log != ABSENT and not np.isnan(unigrams[word]):
                logs[word] = weights[k] + log
    return logs
