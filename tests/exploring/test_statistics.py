import math
from collections import Counter

import duckdb
import polars as pl
import pytest
from nltk.metrics import BigramAssocMeasures as nltk

import ngramdb
from ngramdb import NgramdbError
from tests.support import zipf_lines

LINES = zipf_lines(90, words=20)
SENTENCES = [line.split() for line in LINES]
GENRES = ["news", "fiction", None] * 30


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    frame = pl.DataFrame({"text": LINES, 'the "genre"': GENRES, "width": range(90)})
    return ngramdb.build(tmp_path_factory.mktemp("statistics") / "db", frame)


def words_of(*genres):
    return Counter(word for words, genre in zip(SENTENCES, GENRES, strict=True) if genre in genres for word in words)


@pytest.mark.parametrize("span", [1, 3])
def test_collocations_equal_nltk_on_the_same_table(db, span):
    pairs = Counter((a, b) for words in SENTENCES for i, a in enumerate(words) for b in words[i + 1 : i + 1 + span])
    firsts, seconds = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    rows = db.collocations(span=span).fetchall()
    assert {(a, b): count for a, b, count, *_ in rows} == pairs
    for a, b, count, _, *measures in rows:
        table = count, (firsts[a], seconds[b]), pairs.total()
        wanted = nltk.pmi(*table), nltk.student_t(*table), nltk.likelihood_ratio(*table)
        assert measures == pytest.approx([*wanted, 14 + math.log2(nltk.dice(*table))], abs=1e-9)
    chosen = db.collocations("w1", span=span, min_count=2).fetchall()
    assert chosen == [row for row in rows if "w1" in row[:2] and row[2] >= 2]
    ids = dict(db.sql("select word, word_id from vocabulary").fetchall())
    for measure, column in ("count", 2), ("pmi", 4), ("t_score", 5), ("log_dice", 7):
        ranked = sorted(rows, key=lambda row, column=column: (-row[column], ids[row[0]], ids[row[1]]))
        assert db.collocations(span=span, measure=measure, top=50).fetchall() == ranked[:50]


@pytest.mark.parametrize("order", [1, 2])
def test_marginals_come_by_position(tmp_path, order):
    db = ngramdb.build(tmp_path / "db", ["x x x x x y"], order=order)
    rows = db.collocations().select("w2, count, expected, pmi, log_likelihood").fetchall()
    assert rows == [("x", 4, 4, 0, 0), ("y", 1, 1, 0, 0)]


@pytest.mark.parametrize(("reference", "others"), [("fiction", ["fiction"]), (None, ["fiction", None])])
def test_keyness(db, reference, others):
    ours, theirs = words_of("news"), words_of(*others)
    rows = db.keyness('the "genre"', "news", reference).fetchall()
    assert {row[0] for row in rows} == set(ours + theirs)
    for word, a, b, _, _, log_likelihood, log_ratio in rows:
        assert (a, b) == (ours[word], theirs[word])
        table = a, (a + b, ours.total()), ours.total() + theirs.total()
        assert log_likelihood == pytest.approx(nltk.likelihood_ratio(*table), abs=1e-9)
        assert log_ratio == pytest.approx(math.log2((a or 0.5) / ours.total() / ((b or 0.5) / theirs.total())))
    assert rows[0][-1] > 0 > rows[-1][-1]


def test_concordance_finds_every_hit_with_its_document(db):
    expected = [
        (" ".join(words[max(0, i - 2) : i]), "w0 w0", " ".join(words[i + 2 : i + 4]), number, i + 1, GENRES[number])
        for number, words in enumerate(SENTENCES)
        for i in range(len(words))
        if words[i : i + 2] == ["w0", "w0"]
    ]
    assert [(*row[:5], row[-2]) for row in db.concordance("w0 w0", width=2).fetchall()] == expected
    for phrase in "<s> w0", "w0 </s>", "<s> w0 </s>":
        assert len(db.concordance(phrase).fetchall()) == db.ngram_count(phrase) > 0


def test_a_phrase_goes_through_the_tokenizer(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["Well, no. Not well, no."], tokenizer="words", lowercase=True)
    expected = [("", "well ,", "no . not"), ("no . not", "well ,", "no .")]
    for rows in db.concordance("WELL,", width=3), db.sql("from concordance('WELL,', 3)"):
        assert [row[:3] for row in rows.fetchall()] == expected


def test_trend(db):
    rows = db.trend("w1", 'the "genre"').fetchall()
    assert [row[0] for row in rows] == ["fiction", "news", None]
    for genre, count, size, per_million, documents in rows:
        words = words_of(genre)
        assert (count, size, per_million) == (words["w1"], words.total(), 1e6 * words["w1"] / words.total())
        assert documents == sum("w1" in words for words in SENTENCES[GENRES.index(genre) :: 3])


@pytest.mark.parametrize("by", ["doc_id", 'the "genre"'])
def test_dispersion(db, by):
    parts = list(map(Counter, SENTENCES)) if by == "doc_id" else [words_of(genre) for genre in GENRES[:3]]
    whole = words_of(*GENRES[:3])
    rows = db.dispersion(by=by).fetchall()
    assert {row[0]: row[1] for row in rows} == whole
    for word, count, frequency, share, dp in rows:
        assert frequency == sum(word in part for part in parts) == round(share * len(parts))
        assert dp == pytest.approx(sum(abs(part[word] / count - part.total() / whole.total()) for part in parts) / 2)
    assert db.dispersion(rows[3][0], by=by).fetchall() == [pytest.approx(rows[3])]


def test_coverage(db):
    texts = zipf_lines(30, words=25, seed=5)
    expected = []
    for n in 1, 2, 3:
        seen = {tuple(words[i : i + n]) for words in SENTENCES for i in range(len(words))}
        ngrams = [tuple(words[i : i + n]) for words in map(str.split, texts) for i in range(len(words) - n + 1)]
        unseen = sum(ngram not in seen for ngram in ngrams)
        expected.append((n, len(ngrams), unseen, unseen / len(ngrams)))
    assert db.coverage(texts).fetchall() == expected


def test_refusals(db):
    with pytest.raises(NgramdbError, match="no column 'year': choose from doc_id"):
        db.trend("w0", "year")
    with pytest.raises(NgramdbError, match="has no words"):
        db.concordance(" ")
    with pytest.raises(NgramdbError, match="give one word"):
        db.collocations("w0 w1")
    with pytest.raises(duckdb.Error, match="no document with any text has width = 500"):
        db.keyness("width", 500).fetchall()


@pytest.mark.parametrize(("phrase", "width"), [("w0", 0), ("w0 w1", 3), ("w1 w0 w0", 200), ("<s> a", 2), ("a </s>", 2)])
def test_a_very_long_sentence_has_the_same_hits(tmp_path, phrase, width):
    words = ["a", *" a ".join(zipf_lines(300, words=4)).split(), "a"]
    db, marked, sought = ngramdb.build(tmp_path, [words]), ["<s>", *words, "</s>"], phrase.split()
    starts = [i + (sought[0] == "<s>") - 1 for i in range(len(marked)) if marked[i : i + len(sought)] == sought]
    size = len([word for word in sought if word in words])
    expected = [(" ".join(words[max(0, i - width) : i]), " ".join(words[i + size :][:width]), i + 1) for i in starts]
    assert expected
    assert db.concordance(phrase, width=width).select("before, after, position").fetchall() == expected


def test_a_corpus_on_one_line_needs_little_memory(tmp_path):
    words = " ".join(zipf_lines(10_000)).split()
    db = ngramdb.build(tmp_path, [words], memory="400M")
    assert len(db.concordance("w0").fetchall()) == words.count("w0")
    assert db.collocations(span=2).sum("count").fetchall() == [(2 * len(words) - 3,)]


def test_an_integer_id_is_a_word(tmp_path):
    assert ngramdb.build(tmp_path, [[7, 8, 7]]).ngram_count(7) == 2
