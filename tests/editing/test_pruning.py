import math

import pytest

import ngramdb
from ngramdb import NgramdbError
from tests.editing import plain


def history_prob(model, context):
    first = ("</s>",) if context[0] == "<s>" else context[:1]
    return model.score(first) * math.prod(model.score(context[:end]) for end in range(2, len(context) + 1))


def cost(model, ngram, history):
    """P(h) times the divergence between h's distributions with and without this one row."""
    context = ngram[:-1]
    before = {word: model.score((*context, word)) for word in model.words}
    lower = {word: model.score((*context[1:], word)) for word in model.words}
    backed_off = [word for word in before if (*context, word) not in model.probs or word == ngram[-1]]
    backoff = sum(before[word] for word in backed_off) / sum(lower[word] for word in backed_off)
    divergence = sum(before[word] * math.log(before[word] / (backoff * lower[word])) for word in backed_off)
    return history_prob(history, context) * divergence


def survivors(model, threshold, history=None):
    kept = {ngram for ngram in model.probs if len(ngram) == 1}
    for n in range(model.order, 1, -1):
        contexts = {ngram[:-1] for ngram in kept}
        kept |= {
            ngram
            for ngram in model.probs
            if len(ngram) == n and (ngram in contexts or math.expm1(cost(model, ngram, history or model)) >= threshold)
        }
    return kept


def frequencies(db):
    """A model whose chain rule gives each context's counted frequency."""
    return plain.read(db, db.estimate("mle").name)


@pytest.fixture
def db(tmp_path):
    return ngramdb.build(tmp_path / "db", plain.text(2), order=4, name="lm")


@pytest.mark.parametrize("method", ["modified-kneser-ney", "katz", "witten-bell", "add-one"])
def test_drops_the_rows_whose_divergence_is_below_the_threshold(db, method):
    db.estimate(method)
    model = plain.read(db, method)
    history = frequencies(db) if method == "modified-kneser-ney" else model
    sizes = set()
    for threshold in (1e-4, 3e-3):
        db.prune("small", model=method, threshold=threshold, overwrite=True)
        pruned = plain.read(db, "small")
        assert pruned.probs == {ngram: model.probs[ngram] for ngram in survivors(model, threshold, history)}
        assert pruned.worst_error() < 1e-12
        sizes.add(len(pruned.probs))
    assert len(sizes) == 2 and min(sizes) < len(model.probs)


def test_a_pruned_model_is_pruned_again_in_small_pieces(tmp_path, monkeypatch):
    history = frequencies(ngramdb.build(tmp_path / "whole", plain.text(3), order=4))
    plain.shrink(monkeypatch)
    db = ngramdb.build(tmp_path / "db", plain.text(3), order=4, name="lm")
    for source, name, threshold in (("lm", "once", 3e-4), ("once", "twice", 2e-3)):
        db.prune(name, model=source, threshold=threshold)
        assert set(plain.read(db, name).probs) == survivors(plain.read(db, source), threshold, history)
        assert plain.read(db, name).worst_error() < 1e-12
    once = plain.read(db, "once")
    assert any(ngram[1:] not in once.probs for ngram in once.probs if len(ngram) > 2)
    assert db.check()["ok"].all()


def test_another_model_can_weigh_the_contexts(db):
    model, other = plain.read(db, "lm"), plain.read(db, db.estimate("katz").name)
    for name, history in (("lm", model), ("katz", other)):
        db.prune("small", model="lm", threshold=1e-3, history_model=name, overwrite=True)
        assert set(plain.read(db, "small").probs) == survivors(model, 1e-3, history)
    assert survivors(model, 1e-3) != survivors(model, 1e-3, other)


def test_kneser_ney_is_weighed_by_all_its_counts_and_leaves_nothing_else(db):
    db.prune("frequent", counts=[0, 1])
    db.prune("small", model="frequent", threshold=1e-3)
    assert set(db._store.read().models) == {"lm", "frequent", "small"} and not list(db.path.glob("cache/*"))
    assert set(plain.read(db, "small").probs) == survivors(plain.read(db, "frequent"), 1e-3, frequencies(db))


def test_kneser_ney_without_its_counts_weighs_the_contexts_itself(db):
    db.prune("earlier", threshold=1e-3)
    earlier = plain.entry_of(db, "earlier")
    db.ingest(["f e d c b a"])
    db.count()
    db.prune("earlier", threshold=1e-3)
    assert plain.entry_of(db, "earlier") == earlier
    with pytest.warns(UserWarning, match="counts of 'lm' have been replaced"):
        db.prune("small", model="lm", threshold=1e-3)
    assert set(plain.read(db, "small").probs) == survivors(plain.read(db, "lm"), 1e-3)


def test_a_threshold_of_0_changes_nothing(db):
    db.prune("same", threshold=0)
    model, same = plain.read(db, "lm"), plain.read(db, "same")
    assert same.probs == model.probs
    assert same.backoffs == pytest.approx(model.backoffs, rel=1e-11)


def test_max_ngrams_keeps_the_same_rows_as_the_threshold_of_that_size(db):
    wanted = survivors(plain.read(db, "lm"), 1e-3, frequencies(db))
    db.prune("small", model="lm", max_ngrams=len(wanted))
    assert set(plain.read(db, "small").probs) == wanted


@pytest.mark.parametrize("size", [14, 15, 27, 40, 10**12])
def test_max_ngrams_is_met_exactly_among_ties(tmp_path, size):
    db = ngramdb.build(tmp_path / "db", ["a b c", "d e f", "g h i", "j k l"], order=3, name="lm")
    db.prune("small", max_ngrams=size)
    small = plain.read(db, "small")
    assert len(small.probs) == min(size, len(plain.read(db, "lm").probs))
    assert all(ngram[:-1] in small.probs for ngram in small.probs if len(ngram) > 2)
    assert small.worst_error() < 1e-12


def test_a_context_with_every_word_is_spared(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a a", "a b", "b a"], order=2, vocab=["a"], method="witten-bell")
    db.prune("small", threshold=1000)
    small = plain.read(db, "small")
    assert {ngram for ngram in small.probs if ngram[0] == "a"} == {("a",), ("a", "a"), ("a", "<unk>"), ("a", "</s>")}
    assert small.worst_error() < 1e-12


def test_a_pruned_model_exports_and_an_imported_one_prunes(db, tmp_path):
    db.prune("small", threshold=5e-4)
    db.export_arpa(tmp_path / "small.arpa", model="small")
    db.import_arpa(tmp_path / "small.arpa", "back")
    db.prune("smaller", model="back", max_ngrams=40)
    small, back = plain.read(db, "small"), plain.read(db, "back")
    assert {ngram: back.score(ngram) for ngram in small.probs} == pytest.approx(small.probs, rel=1e-5)
    assert plain.read(db, "smaller").worst_error() < 1e-12


def test_a_unigram_model_has_nothing_to_lose(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a b"], order=1, name="lm")
    db.prune("small", max_ngrams=10)
    assert plain.read(db, "small") == plain.read(db, "lm")


def test_repeating_changes_nothing_and_replacing_needs_overwrite(db):
    db.prune("small", threshold=1e-3)
    before = (db.path / "manifest.json").read_bytes()
    db.prune("small", threshold=1e-3)
    assert (db.path / "manifest.json").read_bytes() == before
    with pytest.raises(NgramdbError, match="--overwrite"):
        db.prune("small", threshold=1e-2)


def test_a_pruned_model_outlives_its_source(db, monkeypatch):
    monkeypatch.setattr("ngramdb.storage.sweeping.GRACE_SECONDS", -1)
    db.prune("small", threshold=1e-3)
    db.drop("lm")
    assert db.model().prob("a", context="b") == pytest.approx(plain.read(db, "small").score(("b", "a")))


def test_pruning_by_counts_is_wired_in(db):
    lines = [["<s>", *line.split(), "</s>"] for line in plain.text(2)]
    trigrams = [tuple(line[i : i + 3]) for line in lines for i in range(len(line) - 2)]
    db.prune("small", counts=[0, 0, 1])
    kept = {ngram for ngram in plain.read(db, "small").probs if len(ngram) == 3}
    assert kept == {ngram for ngram in trigrams if trigrams.count(ngram) > 1}


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("mle", {"threshold": 1e-7}, "probability 0"),
        ("stupid-backoff", {"threshold": 1e-7}, "scores"),
        ("katz", {}, "exactly one"),
        ("katz", {"threshold": 1e-7, "max_ngrams": 100}, "exactly one"),
        ("katz", {"threshold": -1}, "0 or more"),
        ("katz", {"threshold": math.nan}, "0 or more"),
        ("katz", {"max_ngrams": 7}, "at least 8"),
    ],
)
def test_refusals(db, method, options, message):
    db.estimate(method)
    with pytest.raises(NgramdbError, match=message):
        db.prune("small", model=method, **options)
