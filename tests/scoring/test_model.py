"""Single questions, prediction and generation."""

import math
from collections import Counter

import pytest
from pytest import approx

import ngramdb
from ngramdb import NgramdbError
from ngramdb.scoring.choosing import DatabaseScorers


def test_prob_and_log10_prob(toy):
    assert math.log10(toy.prob("b", context="a a")) == approx(-0.20102891)
    assert toy.prob("b", "zzz b a a") == toy.prob("b", ["a", "a"])
    assert math.log10(toy.prob("a")) == approx(-0.46943438)
    assert math.log10(toy.prob("a", "<s>")) == approx(-0.37712017)
    assert math.log10(toy.prob("</s>", "a b")) == approx(-0.397617)
    assert toy.prob("zzz") == toy.prob("<unk>") == approx(10**-0.90309)
    assert toy.prob("<s>", "a") == 0
    assert toy.log10_prob("a b x a") == toy.log10_prob("<s> a b x a </s>") == approx(-3.826375)
    assert toy.log10_prob("") == approx(-0.30103 - 0.5720968)
    with pytest.raises(NgramdbError, match="one token"):
        toy.prob("a b")


def test_a_word_is_tokenized_unless_it_is_a_token(tmp_path, route):
    model = ngramdb.build(tmp_path / "db", [["x y", "Z", "q", "q"]], order=1, method="mle", lowercase=True).model()
    assert [model.prob(word) for word in ("x y", "Z", "Q")] == approx([1 / 5, 1 / 5, 2 / 5])


@pytest.mark.parametrize("method", ["add-one", "add-k", "good-turing"])
def test_methods_without_lower_orders_need_a_full_context(tmp_path, method):
    model = ngramdb.build(tmp_path / "db", ["a b", "b c"], order=3, method=method).model()
    assert model.prob("b", "c a") == approx(1 / 5)
    assert model.predict("<s>", top=None)["prob"].sum() == approx(1)
    for ask in lambda: model.prob("b", "a"), lambda: model.predict("a"):
        with pytest.raises(NgramdbError, match="give 2 words, or begin with <s>"):
            ask()


def test_predict_includes_backed_off_words(toy):
    everything = toy.predict("a a", top=None)
    assert everything["word"].to_list() == ["b", "a", "</s>", "<unk>"]
    assert everything["prob"].to_list() == approx([toy.prob(word, "a a") for word in everything["word"]])
    assert everything["prob"].sum() == approx(1)
    assert toy.predict("a a", top=2).equals(everything.head(2))
    assert toy.predict("a a", top=10**12).equals(everything)
    with pytest.raises(NgramdbError, match="--top"):
        toy.predict("a", top=0)


def test_a_seed_gives_the_same_text_by_either_route(english_path, monkeypatch):
    texts = []
    for cost in math.inf, 0:
        monkeypatch.setattr(DatabaseScorers, "_packing_seconds", lambda self, cost=cost: cost)
        texts.append(ngramdb.open(english_path).generate("The", seed=3, count=2, max_words=5))
    assert texts[0] == texts[1] != ngramdb.open(english_path).generate("The", seed=4, count=2, max_words=5)
    assert [line.split()[0] for line in texts[0].splitlines()] == ["The", "The"]
    assert max(len(line.split()) for line in texts[0].splitlines()) <= 6


@pytest.mark.parametrize(("temperature", "share"), [(1, 3 / 4), (0.5, 9 / 10), (1e-9, 1), (0, 1), (1e9, 1 / 2)])
def test_words_are_drawn_by_their_tempered_probability(tmp_path, temperature, share):
    db = ngramdb.build(tmp_path / "db", ["a"] * 3 + ["b"], order=2, method="mle")
    db.pack(tmp_path / "m.pack")
    drawn = Counter(ngramdb.load(tmp_path / "m.pack").generate(seed=0, count=1500, temperature=temperature).split("\n"))
    assert drawn.keys() <= {"a", "b"} and drawn["a"] / 1500 == approx(share, abs=0.03)


def test_a_seed_draws_the_same_words_whatever_the_blocks(english, monkeypatch):
    expected = english.generate(seed=3, count=3)
    monkeypatch.setattr("ngramdb.scoring.generating.BLOCK_WORDS", 7)
    assert english.generate(seed=3, count=3) == expected


def test_tokens_may_be_numbers_or_empty_but_not_bytes(tmp_path):
    model = ngramdb.build(tmp_path / "db", [["1", "2"], ["1", ""]], order=2, method="mle").model()
    assert model.prob(2, [1]) == model.prob("", [1]) == approx(0.5)
    with pytest.raises(NgramdbError, match="not bytes"):
        model.log10_prob(b"1 2")


def test_generates_unk_only_as_a_last_resort(tmp_path, route):
    model = ngramdb.build(tmp_path / "db", ["a <unk>", *["<unk>"] * 50], order=2, method="mle").model()
    assert model.generate(seed=0) == "a <unk>"


def test_generates_chinese_without_spaces(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["你好。"], order=2, method="mle", tokenizer="chars")
    assert db.generate("你", seed=0) == "你好。"


@pytest.mark.parametrize("options", [{"temperature": -1}, {"temperature": math.nan}, {"count": 0}, {"seed": -1}])
def test_generate_refuses_bad_settings(english, options):
    with pytest.raises(NgramdbError, match=f"--{next(iter(options))} must be"):
        english.generate(**options)


def test_a_packed_file_stands_for_its_database(english, tmp_path):
    english.pack(tmp_path / "small.pack")
    packed = ngramdb.load(tmp_path / "small.pack")
    assert (packed.name, packed.method, packed.order, packed.stale) == ("small", english.method, 3, False)
    assert packed.log10_prob("The bank zzz .") == approx(english.log10_prob("The bank zzz ."), rel=1e-6)
    assert packed.predict("The", top=1)["word"].equals(english.predict("The", top=1)["word"])
    with pytest.raises(NgramdbError, match="packed file lacks"):
        packed.export_arpa(tmp_path / "m.arpa")


def test_describes_itself(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a a b a", "b a a b"], name="<b>")
    model = db.model()
    assert repr(model) == "<Model '<b>': modified-kneser-ney, order 3, 18 n-grams>"
    assert model.fallbacks and not model.stale
    assert [each.value for each in model.parameters if each.n == 3] == [0.5, 1, 1.5]
    db.ingest(["c"])
    assert model.stale
    assert "&lt;b&gt;" in model._repr_html_() and "<b>" not in model._repr_html_() and "stale" in model._repr_html_()


def test_a_vocabulary_too_large_for_sql_is_ranked_in_the_packed_form(tmp_path):
    words = [[f"w{i}" for i in range(first, first + 100)] for first in range(0, 500_000, 100)]
    ngramdb.build(tmp_path / "db", words, order=2)
    ranked = ngramdb.load(tmp_path / "db", memory="350M").predict("w1", top=None)
    assert (ranked["word"][0], len(ranked)) == ("w2", 500_002)
