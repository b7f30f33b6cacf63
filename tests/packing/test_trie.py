import pickle

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngramdb.markers import BOS_ID, EOS_ID, MARKERS, UNK_ID
from ngramdb.packing import encoding, model, rows
from ngramdb.packing.cache import packed
from tests.packing.tables import Tables, flat, log10, random_tables, random_text, runner


def pack_tables(tables, root, memory=None):
    with runner(memory) as tasks:
        return packed(root, tables.write(root), tasks)


def assert_scores_follow_the_rule(tables, trie, sentences):
    expected = [each for sentence in sentences for each in tables.score(sentence)]
    logs, matched = trie.score(*flat(sentences))
    np.testing.assert_allclose(logs, [log10(prob) for prob, _ in expected], rtol=0, atol=1e-12)
    assert matched.tolist() == [n for _, n in expected]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    order=st.integers(1, 6),
    keep=st.sampled_from([1.0, 0.7, 0.2, 0.0]),
    miss=st.sampled_from([1.0, 0.4]),
    zeros=st.sampled_from([0.0, 0.2]),
)
def test_every_query_follows_the_scoring_rule(tmp_path_factory, seed, order, keep, miss, zeros):
    tables = random_tables(seed, order, keep=keep, miss=miss, zeros=zeros)
    trie = pack_tables(tables, tmp_path_factory.mktemp("db"))
    sentences = random_text(tables, seed, 60)
    assert_scores_follow_the_rule(tables, trie, sentences)
    for sentence in sentences[::6]:
        total = sum(log10(prob) for prob, _ in tables.score(sentence))
        assert trie.score_words([tables.words[i] for i in sentence]) == pytest.approx(total, abs=1e-10)
        for context in (sentence, [BOS_ID, *sentence[:2]], [*sentence[:1], -1], [10**6, *sentence[:1]]):
            expected = [tables.rule([*context, word]) for word in range(trie.id_limit)]
            probs = trie.distribution(context)
            np.testing.assert_allclose(probs, [prob for prob, _ in expected], rtol=1e-12)
            logs, matched = trie.score_ngrams(np.array([[*context, word] for word in range(trie.id_limit)]))
            np.testing.assert_allclose(10**logs, probs, rtol=1e-12)
            assert matched.tolist() == [n for _, n in expected]


@pytest.mark.parametrize("k", [0, 1, 5, 40, 1000])
def test_top_is_the_head_of_the_distribution_with_ties_by_id(tmp_path, monkeypatch, k):
    monkeypatch.setattr(model, "FREQUENT_WORDS", 8)
    tables = random_tables(1, 3, size=100, sentences=200)
    trie = pack_tables(tables, tmp_path)
    for context in random_text(tables, 1, 20):
        probs = trie.distribution(context)
        expected = sorted(set(tables.words) - {BOS_ID}, key=lambda word: (-probs[word], word))[:k]
        ids, found = trie.top(context, k)
        assert ids.tolist() == expected
        assert found.tolist() == probs[expected].tolist()


def test_the_highest_order(tmp_path):
    tables = random_tables(2, 20, size=2, sentences=10, keep=0.5)
    assert_scores_follow_the_rule(tables, pack_tables(tables, tmp_path), random_text(tables, 2, 30))


@pytest.mark.parametrize("keep", [1.0, 0.8])
def test_levels_of_many_batches_and_slices_in_the_least_memory(tmp_path, monkeypatch, keep):
    monkeypatch.setattr(encoding, "SLICE", 256)
    monkeypatch.setattr(rows.parquet, "ROW_GROUP", 100)
    monkeypatch.setattr("ngramdb.packing.workspace.MIB", 0)
    monkeypatch.setattr("ngramdb.packing.workspace.TASK_BYTES", 1 << 40)
    tables = random_tables(3, 4, size=700, sentences=1500, keep=keep)
    assert_scores_follow_the_rule(tables, pack_tables(tables, tmp_path, "350M"), random_text(tables, 3, 2000))


def test_words_and_ids(tmp_path):
    odd = ["a", "", "a b", "a\0", "aa", "语", "\n", *(f"word{i}" for i in range(500))]
    words = dict(enumerate(MARKERS)) | {3 + 2 * i: word for i, word in enumerate(odd)}
    probs = {(i,): 0.5 ** (i + 1) for i in words if i != BOS_ID}
    trie = pack_tables(Tables(1, words, probs, {}), tmp_path)
    assert trie.word_ids(pa.array(["skipped", *words.values(), "b", "word"])[1:]).tolist() == [*words, UNK_ID, UNK_ID]
    assert trie.word_ids(pa.array([], pa.string())).tolist() == []
    assert trie.words(list(words)).to_pylist() == list(words.values())
    for sentence, ids in [([], []), ([""], [5]), (["a b", "a"], [7, 3]), (["a", "", "<s>", "b"], [3, 5, 0, 0])]:
        assert trie.score_words(sentence) == pytest.approx(sum(log10(probs[i,]) for i in [*ids, EOS_ID]))


def test_no_sentences_and_offsets_that_do_not_fit(tmp_path):
    trie = pack_tables(random_tables(4, 3), tmp_path)
    assert len(trie.score(*flat([]))[0]) == len(trie.score_ngrams(np.zeros((0, 3), np.int32))[0]) == 0
    with pytest.raises(ValueError, match="offsets"):
        trie.score(np.zeros(2, np.int32), np.array([0, 3]))


def test_a_model_pickles_as_its_path(tmp_path):
    trie = pack_tables(random_tables(5, 3, sentences=300), tmp_path)
    assert len(pickle.dumps(trie)) < 400
    assert pickle.loads(pickle.dumps(trie)).path == trie.path
