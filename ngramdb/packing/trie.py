"""The scoring rule over a trie: score(w|h) is p(h w) if that is a row, else B(h) score(w|h')."""

import math
from functools import cached_property
from pathlib import Path

import numpy as np
from numba import types

from ngramdb.packing.bits import (
    Bytes,
    Ids,
    Table,
    children,
    column,
    field,
    inline,
    kernel,
    keys_of,
    links_of,
    prefetch_field,
    value,
)
from ngramdb.packing.layout import ABSENT, BACKOFFS, COUNT, PROBS, Header
from ngramdb.packing.lexicon import look_up
from ngramdb.packing.model import PackedModel, Scores, add_markers
from ngramdb.packing.search import BATCH, descend, select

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


@inline
def _gather(table: np.ndarray, n: int, name: int, nodes: np.ndarray, chosen: np.ndarray, logs: np.ndarray) -> None:
    """Fetch the value of each node that is not -1."""
    address, width, palette = column(table, n, name)
    count = select(nodes, chosen)
    for j in range(count):
        prefetch_field(address, width, nodes[chosen[j]])
    for j in range(count):
        logs[chosen[j]] = value(address, width, palette, nodes[chosen[j]])


@kernel(Table, types.float64, Ids, Bytes, types.int64)
def score_stream(table: np.ndarray, log_miss: float, words: np.ndarray, history: np.ndarray, least: int) -> Scores:
    order, id_limit = len(table) - 1, table[1, PROBS, COUNT]
    total = 0
    for t in range(len(words)):
        total += history[t] >= least
    logs, matched = np.empty(total, np.float64), np.empty(total, np.uint8)
    # nodes[n, t] is the n-gram that ends at word t of the batch, and orders[t] is 0 while that word waits for a row.
    span = min(BATCH, len(words))
    nodes, floats = np.empty((order + 3, span), np.int64), np.empty((2, span), np.float64)
    chosen, orders, sums, fetched = nodes[0].view(np.uint64), nodes[order + 1], floats[0], floats[1]
    done = place = 0
    while done < len(words):
        first = max(0, done - order + 1)
        size = min(BATCH, len(words) - first)
        batch, lengths, asked = words[first : first + size], history[first : first + size], nodes[order + 2, :size]
        for t in range(size):
            nodes[1, t] = batch[t] if np.uint32(batch[t]) < id_limit else -1
            orders[t], sums[t] = -np.int64((lengths[t] < least) | (first + t < done)), 0.0
        for n in range(2, order + 1):
            asked[0] = -1
            for t in range(size - 1):
                asked[t + 1] = nodes[n - 1, t] | -np.int64(lengths[t + 1] < n - 1)
            descend(table, n, asked, batch, nodes[n, :size])
        for n in range(order, 0, -1):
            for t in range(size):
                asked[t], fetched[t] = nodes[n, t] | -np.int64(orders[t] != 0), ABSENT
            _gather(table, n, PROBS, asked, chosen, fetched)
            for t in range(size):
                log = fetched[t]
                sums[t] += log if log != ABSENT else 0.0
                orders[t] += n if log != ABSENT else 0
            if n == 1:
                break
            asked[0], fetched[0] = -1, 0.0
            for t in range(size - 1):
                backs_off = (orders[t + 1] == 0) & (lengths[t + 1] >= n - 1)
                asked[t + 1], fetched[t + 1] = nodes[n - 1, t] | (np.int64(backs_off) - 1), log_miss * backs_off
            _gather(table, n - 1, BACKOFFS, asked, chosen, fetched)
            for t in range(size):
                sums[t] += fetched[t]
        count = select(orders[:size], chosen)
        for j in range(count):
            logs[np.uint64(place + j)] = sums[chosen[j]] if orders[chosen[j]] else -np.inf
            matched[np.uint64(place + j)] = orders[chosen[j]]
        done, place = first + size, place + count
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
        links, (keys, key_width, shift) = links_of(table, k), keys_of(table, k + 1)
        address, width, palette = column(table, k + 1, PROBS)
        start, stop = children(links, nodes[k])
        for child in range(start, stop):
            log, word = value(address, width, palette, child), field(keys, key_width, child) >> shift
            if log != ABSENT and not np.isnan(unigrams[word]):
                logs[word] = weights[k] + log
    return logs
