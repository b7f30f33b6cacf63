import dataclasses
import math

import numpy as np
import pytest
from pytest import approx

import ngramdb
from ngramdb import NgramdbError, NgramdbWarning
from ngramdb.scoring import batch
from ngramdb.scoring.perplexity import Perplexity, perplexity
from ngramdb.scoring.tally import Tally
from tests import reference
from tests.support import DATA

SAM = ["I am Sam", "Sam I am", "I do not like green eggs and ham"]


def test_toy_model_scores_as_kenlm_does(toy):
    result = toy.perplexity(["a b x a"])
    assert dict(result) == {
        "model": "modified-kneser-ney",
        "sentences": 1,
        "token_count": 5,
        "oov_count": 1,
        "log10_prob": approx(-3.826375, abs=1e-6),
        "perplexity": approx(5.824718, abs=1e-6),
        "perplexity_excluding_oov": approx(3.804575, abs=1e-6),
        "cross_entropy_bits": approx(math.log2(5.824718), abs=1e-6),
        "zero_prob_count": 0,
    }
    assert float(result) == result.perplexity == result["perplexity"]
    assert f"{result:.2f}" == "5.82"
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.perplexity = 1


def test_published_figures():
    # Jurafsky and Martin's `red red red red blue`, and SRILM's ppl for its own Good-Turing test.
    assert perplexity(5 * math.log10(1 / 3), 5) == approx(3)
    assert perplexity(math.log10(0.8**4 * 0.1), 5) == approx(1.894646, abs=1e-6)
    srilm = Tally(sentences=5290, tokens=38238 + 5290, oovs=681, log10_prob=-9e4, known_log10_prob=-87336.6)
    assert Perplexity.of("", srilm).perplexity_excluding_oov == approx(109.229, abs=1e-3)


def test_mle_on_its_own_text_and_with_zeros(tmp_path, route):
    model = ngramdb.build(tmp_path / "db", SAM, order=2, method="mle").model()
    result = model.perplexity(SAM)
    assert (result.log10_prob, result.perplexity) == approx((-2.862727528, 1.473654712))
    with pytest.warns(NgramdbWarning, match="probability 0 to 1 token"):
        result = model.perplexity(["I Sam"])
    assert (result.perplexity, result.perplexity_excluding_oov, result.zero_prob_count) == (math.inf, math.inf, 1)
    # Only the OOV has probability 0 here: P(I|<s>) P(am|I) P(</s>) remain.
    result = model.perplexity(["I am zzz"])
    assert result.perplexity == math.inf
    assert result.perplexity_excluding_oov == approx((2 / 3 * 2 / 3 * 3 / 17) ** (-1 / 3))


def test_scores_that_are_not_probabilities_have_no_perplexity(tmp_path):
    db = ngramdb.build(tmp_path / "db", SAM, order=2, method="stupid-backoff")
    with pytest.raises(NgramdbError, match="no perplexity"):
        db.perplexity(SAM)
    row = db.score(["I Sam"]).row(0, named=True)
    assert (row["perplexity"], row["log10_prob"]) == (None, approx(math.log10(2 / 3 * 4 / 85 / 2)))


def test_equals_the_reference_however_the_text_is_cut(english, monkeypatch):
    train, test = ((DATA / f"english.{part}.txt").read_text().splitlines() for part in ("train", "test"))
    expected = reference.estimate("modified-kneser-ney", [line.split() for line in train], 3)
    monkeypatch.setattr(batch, "MAX_CHUNK_BYTES", 100)
    result = english.perplexity(DATA / "english.test.txt")
    assert result.perplexity == approx(expected.perplexity(test))
    assert result.perplexity_excluding_oov == approx(expected.perplexity(test, excluding_oov=True))
    assert result.oov_count > 0


def test_a_messy_file_gives_the_clean_one_s_result(toy, tmp_path):
    (tmp_path / "messy.txt").write_bytes("\ufeff<s> a b </s>\r\n\r\n  b\ta\u00a0a ".encode())
    assert dict(toy.perplexity(tmp_path / "messy.txt")) == approx(dict(toy.perplexity(["a b", "b a a"])))


def test_a_literal_unk_and_a_stray_marker_are_oovs(toy):
    expected = toy.perplexity(["a zzz b"])
    assert toy.perplexity(["a <unk> b"]) == expected
    with pytest.warns(NgramdbWarning, match="1 stray"):
        assert toy.perplexity(["a <s> b"]) == expected


def test_warns_of_text_that_is_mostly_unknown(toy, recwarn):
    toy.perplexity(["a zzz"])
    assert not [each for each in recwarn if each.category is NgramdbWarning]
    with pytest.warns(NgramdbWarning, match="2 of the text's 3 words.*--tokenizer"):
        toy.perplexity(["a yyy zzz"])


def test_refuses_an_empty_text(toy, tmp_path):
    (tmp_path / "blank.txt").write_text("\n \n")
    with pytest.raises(NgramdbError, match=r"no sentence.*blank\.txt"):
        toy.perplexity(tmp_path / "blank.txt")


def test_a_perplexity_too_large_for_a_float_is_infinite():
    assert perplexity(np.array([-4000.0]), np.array([2]))[0] == math.inf


def test_inputs_of_different_kinds_add_up(toy, tmp_path):
    (tmp_path / "1.txt").write_text("a b")
    (tmp_path / "2.txt").write_text("b x\n")
    (tmp_path / "3.jsonl").write_text('{"tokens": ["a", "a"]}\n')
    assert dict(toy.perplexity(tmp_path)) == approx(dict(toy.perplexity(["a b", "b x", "a a"])))


def test_refuses_a_document_that_memory_cannot_hold(toy_path):
    with pytest.raises(NgramdbError, match=r"longest document.*--memory"):
        ngramdb.load(toy_path, memory="400M").perplexity(["a " * 10_000_000])
