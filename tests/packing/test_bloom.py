import random
from collections import Counter

import msgspec
import numpy as np
import pytest

import ngramdb
from ngramdb.errors import NgramdbError
from ngramdb.markers import BOS, BOS_ID, EOS, UNK
from ngramdb.packing import bloom, open_packed, rows
from ngramdb.packing.pack import pack
from ngramdb.storage.manifest import Manifest
from ngramdb.tokenizing.strings import from_list
from tests.packing.tables import flat, random_tables, runner

ORDER, WORDS = 3, [f"w{i}" for i in range(60)]


def text(seed, count):
    rng = random.Random(seed)
    return [rng.choices(WORDS, [1 / (i + 1) for i in range(60)], k=rng.randrange(1, 9)) for _ in range(count)]


TRAIN = text(1, 1500)
MARKED = [(BOS, *sentence, EOS) for sentence in TRAIN]
COUNTS = Counter(s[i : i + n] for s in MARKED for n in range(1, ORDER + 1) for i in range(len(s) - n + 1))
FOLLOWERS = Counter(ngram[:-1] for ngram in COUNTS if ngram != (BOS,))
TOTAL = sum(len(sentence) + 1 for sentence in TRAIN)


def rounded(count):
    level = count.bit_length()
    return (2 ** (level - 1) + 2**level - 1) / 2 if count else 0


def count_and_total(ngram):
    total = COUNTS[ngram[:-1]] if len(ngram) == 2 else rounded(COUNTS[ngram[:-1]])
    return min(rounded(COUNTS[ngram]), total), total


def witten_bell(ngram):
    if len(ngram) == 1:
        return (COUNTS[ngram] + FOLLOWERS[()] / (len(WORDS) + 2)) / (TOTAL + FOLLOWERS[()])
    (count, total), followers = count_and_total(ngram), rounded(FOLLOWERS[ngram[:-1]])
    return (count + followers * witten_bell(ngram[1:])) / (total + followers) if followers else witten_bell(ngram[1:])


def stupid_backoff(ngram):
    if len(ngram) == 1:
        return (COUNTS[ngram] or 0.4) / TOTAL
    count, total = count_and_total(ngram)
    return count / total if count else 0.4 * stupid_backoff(ngram[1:])


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    database = ngramdb.build(tmp_path_factory.mktemp("bloom") / "db", TRAIN, order=ORDER)
    database.estimate("stupid-backoff")
    return database


def pack_bloom(database, folder, error_rate, model="modified-kneser-ney"):
    database.pack(folder / "model.pack", model=model, bloom=True, error_rate=error_rate)
    return open_packed(folder / "model.pack")


def ids_of(model, ngrams):
    return model.word_ids(from_list([word for ngram in ngrams for word in ngram])).reshape(len(ngrams), -1)


@pytest.mark.parametrize(("name", "rule"), [("modified-kneser-ney", witten_bell), ("stupid-backoff", stupid_backoff)])
def test_without_false_positives_scores_follow_the_rounded_counts(database, tmp_path, monkeypatch, name, rule):
    monkeypatch.setattr(bloom, "CHUNK", 50)
    monkeypatch.setattr(rows.parquet, "ROW_GROUP", 17)
    model = pack_bloom(database, tmp_path, 1e-9, name)
    assert (model.method, model.normalized) == (rule.__name__.replace("_", "-"), rule is witten_bell)
    sentences = [*text(2, 200), [UNK, "w1", UNK], []]
    marked = [(BOS, *sentence, EOS) for sentence in sentences]
    expected = [rule(each[max(0, end - ORDER) : end]) for each in marked for end in range(2, len(each) + 1)]
    logs, _ = model.score(*flat([model.word_ids(from_list(sentence)) for sentence in sentences]))
    np.testing.assert_allclose(10**logs, expected, rtol=1e-12)
    assert model.score_words(sentences[0]) == pytest.approx(logs[: len(sentences[0]) + 1].sum())

    context = model.word_ids(from_list(["w0", "w3"]))
    probs = [rule(("w0", "w3", word)) * (word != BOS) for word in model.vocabulary.to_pylist()]
    np.testing.assert_allclose(model.distribution(context), probs, rtol=1e-12)
    ids, best = model.top(context, 1000)
    assert BOS_ID not in ids
    np.testing.assert_allclose(best, sorted(probs, reverse=True)[:-1], rtol=1e-12)
    assert model.score_ngrams(np.array([[3, -1], [3, 10**6], [3, BOS_ID]]))[0].tolist() == [-np.inf] * 3


@pytest.mark.parametrize("error_rate", [0.2, 0.01])
def test_levels_are_never_too_low_and_false_positives_come_at_the_chosen_rate(database, tmp_path, error_rate):
    model = pack_bloom(database, tmp_path, error_rate)
    for n in (2, 3):
        seen = [ngram for ngram in COUNTS if len(ngram) == n]
        assert (model.levels(ids_of(model, seen)) >= [COUNTS[ngram].bit_length() for ngram in seen]).all()
    unseen = ids_of(model, [(a, b, c) for a in WORDS for b in WORDS for c in WORDS if (a, b, c) not in COUNTS])
    rate = (model.levels(unseen, capped=False) > 0).mean()
    assert rate == pytest.approx(error_rate, rel=0.15)
    assert (model.levels(unseen) > 0).mean() < rate / 2


def test_a_pruned_model_is_refused(database, tmp_path):
    database.prune(name="pruned", model="modified-kneser-ney", counts=[20, 20, 20])
    with pytest.raises(NgramdbError, match="pruning"):
        pack_bloom(database, tmp_path, 0.01, "pruned")


@pytest.mark.parametrize(("counts", "cause"), [(None, "not estimated from any"), ("gone", "have been replaced")])
def test_a_model_without_its_counts_is_refused(tmp_path, counts, cause):
    entry = msgspec.structs.replace(random_tables(1, 2).write(tmp_path), counts=counts)
    with runner() as tasks, pytest.raises(NgramdbError, match=cause):
        pack(tmp_path, Manifest(), entry, tmp_path / "model.pack", tasks, bloom=True)
    assert not (tmp_path / "model.pack").exists()
