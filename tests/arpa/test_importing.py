import gzip
import math
import random
import re
import shutil
import subprocess
import sys

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ngramdb
from ngramdb import NgramdbError, NgramdbWarning
from ngramdb.arpa import fields, sections
from tests.editing import plain

PROBS = {("<unk>",): 0.125, ("</s>",): 0.375, ("tea",): 0.5, ("<s>", "tea"): 0.8, ("tea", "</s>"): 0.75}
BACKOFFS = {("<s>",): 0.4, ("tea",): 0.4}
ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-0.90309\t<unk>\t0
-99\t<s>\t-0.39794
-0.425969\t</s>\t0
-0.30103\ttea\t-0.39794

\\2-grams:
-0.09691\t<s> tea
-0.124939\ttea </s>

\\end\\
"""


@pytest.fixture
def load(tmp_path):
    def load(content, file="lm.arpa", **options):
        (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        db = ngramdb.create(tmp_path / "db")
        db.import_arpa(tmp_path / file, "lm", **options)
        return db

    return load


def test_scores_worked_by_hand(load):
    db = load(ARPA)
    model = db.model()
    assert model.log10_prob("tea") == pytest.approx(math.log10(0.8 * 0.75), abs=1e-5)
    result = model.perplexity(["tea milk"])
    assert result.perplexity == pytest.approx((0.8 * 0.4 * 0.125 * 0.375) ** (-1 / 3), rel=1e-5)
    assert result.perplexity_excluding_oov == pytest.approx((0.8 * 0.375) ** (-1 / 2), rel=1e-5)
    assert db.check().select("ok", "tolerance").row(0) == (True, 1e-4)
    assert not db.check(tolerance=1e-9)["ok"].any()


VARIANTS = {
    "spaces": ARPA.replace("\t", "  "),
    "padded header": ARPA.replace("ngram 1=", "ngram  1=  ").replace("2=2", "2 = 2 "),
    "prose": "Made by a tool\\ of \xe9arlier days, with a \\data\\ line below\n\n" + ARPA,
    "windows": "\ufeff" + ARPA.replace("\n", "\r\n"),
    "padded lines": ARPA.replace("\n", " \t\n "),
    "no blank lines": ARPA.replace("\n\n", "\n").strip(),
    "more blank lines": ARPA.replace("\n", "\n\n"),
    "exponents": ARPA.replace("-0.30103", "-3.0103E-01").replace("-0.09691", "-.0009691e+2"),
    "zero backoffs": ARPA.replace("<unk>\t0", "<unk>").replace("<s> tea", "<s> tea\t-0.0"),
    "start": ARPA.replace("-99", "-inf"),
    "capital unk": ARPA.replace("<unk>", "<UNK>"),
    "empty order": ARPA.replace("2=2", "2=2\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"),
    "a.gz": gzip.compress(ARPA.encode()),
    "unnamed gzip": gzip.compress(ARPA.encode()),
    "a.zst": pa.compress(ARPA.encode(), "zstd", asbytes=True),
    "a.csv": ARPA,
}


@pytest.mark.parametrize("name", VARIANTS)
def test_as_other_toolkits_write_it(load, name):
    model = plain.read(load(VARIANTS[name], name), "lm")
    assert model.probs == pytest.approx(PROBS, rel=1e-5)
    assert model.backoffs == pytest.approx(BACKOFFS, rel=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.09691", "0.09691", "line 12: the log10 probability 0.09691 is positive"),
        ("-0.30103", "-0,30103", "line 9: '-0,30103' is not a log10 probability"),
        ("-0.30103", "nan", "line 9: 'nan' is not"),
        ("tea\t-0.39794", "tea\tinf", "line 9: 'inf' is not a log10 backoff"),
        ("tea\t-0.39794", "tea\t-1 -2", "line 9: '-2' is one field too many"),
        ("<s> tea", "<s>", "line 12: a line of the 2-grams needs"),
        ("<s> tea", "<s> tea tea", "line 12: 'tea' is not a log10 backoff"),
        ("<s> tea", "<s> tea 7", "line 12: a 2-gram has a backoff or a word too many"),
        ("<s> tea", "<s> milk!", "line 12: the word 'milk!' is not among the unigrams"),
        ("<s> tea", "tea </s>", "line 13: the n-gram 'tea </s>' is on line 12 too"),
        ("<unk>", "tea", "line 9: the unigram 'tea' is there twice"),
        ("1=4", "1=5", "line 2: the header counts 5 1-grams, but the file has 4"),
        ("2=2", "2=1", "line 3: the header counts 1 2-grams, but the file has 2"),
        ("2=2", "2=2\nngram 3=1", "line 4: the header counts 1 3-grams, but the file has 0"),
        ("2=2", "3=2", "line 3: expected the count of the 2-grams"),
        ("2=2", "2=two", "line 3: expected a count"),
        ("ngram 2=2\n", "", "line 10: the 2-grams are out of place"),
        ("\\2-grams", "\\1-grams", "line 11: the 1-grams are out of place"),
        ("\n\\end\\\n", "", "line 13: the file stops without \\end\\"),
        ("\\end\\\n", "\\end\\\n" + ARPA, "line 16: expected nothing after \\end\\"),
        ("\t</s>", "\tend", "has no unigram </s>"),
        ("2=2", "".join(f"{n}=0\nngram " for n in range(2, 21)) + "21=0", "line 22: the order is above the limit"),
        (ARPA, "", "is not an ARPA file"),
        (ARPA, "mmap lm http://kheafield.com/code format version 5\n\0", "a KenLM binary model"),
        ("\\data", "iARPA\n\n\\data", "compile-lm"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(load, tmp_path, old, new, message):
    with pytest.raises(NgramdbError, match=r"lm\.arpa.*" + re.escape(message)):
        load(ARPA.replace(old, new))
    assert not (tmp_path / "db").exists()


def test_a_cut_archive_is_refused(load):
    with pytest.raises(NgramdbError, match=r"lm\.gz"):
        load(gzip.compress(ARPA.encode())[:-20], "lm.gz")


def test_another_encoding_must_be_named(load):
    content = ARPA.replace("tea", "thé").encode("latin-1")
    with pytest.raises(NgramdbError, match=r"line 9: .*--encoding"):
        load(content)
    assert "thé" in plain.read(load(content, encoding="latin-1"), "lm").words


def test_without_unk_an_unknown_word_scores_as_in_kenlm(load):
    with pytest.warns(NgramdbWarning, match="no <unk>"):
        db = load(ARPA.replace("-0.90309\t<unk>\t0\n", "").replace("1=4", "1=3"))
    assert db.model().log10_prob("milk") == pytest.approx(-0.39794 - 100 - 0.425969)


def test_a_backoff_may_be_positive_or_zero(load):
    model = plain.read(load(ARPA.replace("tea\t-0.39794", "tea\t+2").replace("-0.39794", "-Infinity")), "lm")
    assert model.backoffs == pytest.approx({("<s>",): 0, ("tea",): 100})


def test_rows_that_no_text_reaches_are_left_out(load):
    with pytest.warns(NgramdbWarning, match="left out 2 n-grams"):
        db = load(ARPA.replace("2=2", "2=4").replace("\\end", "-1 <s> <s>\n-1 </s> tea\n\\end"))
    assert set(plain.read(db, "lm").probs) == set(PROBS)


def test_any_word_in_any_order_across_blocks_and_shards(load, monkeypatch):
    plain.shrink(monkeypatch)
    monkeypatch.setattr(sections, "BLOCK_BYTES", 300)
    words = ["nan", "null", "NULL", '"', "'", "-1.5", "0", "\\end\\", "\\2-grams:", "a\xa0b", "a\x0bb", "a", "a\0"]
    words += ["<unk>", "<UNK>", "é", "e\u0301", "茶", *("x" * size + end for size in (7, 14, 15, 16) for end in "ab")]
    rng = random.Random(0)
    longer = sorted({tuple(rng.choices(words, [30, *[1] * 25], k=rng.randint(2, 4))) for _ in range(400)})
    rng.shuffle(longer)
    probs = {ngram: rng.random() for ngram in [("</s>",), *zip(words), *longer]}
    backoffs = {ngram: rng.uniform(0.1, 3) for ngram in list(probs)[1::2] if len(ngram) < 4}
    model = plain.read(load(plain.arpa(plain.Plain(4, probs, backoffs))), "lm")
    assert model.probs == pytest.approx(probs, rel=1e-13)
    assert model.backoffs == pytest.approx(backoffs, rel=1e-13)
    assert model.words[2:] == sorted(model.words[2:], key=lambda word: -probs[word,])


@settings(max_examples=400)
@given(st.text("-+.eE0123456789", min_size=1, max_size=7) | st.floats(-200, 200).map(repr))
def test_numbers_are_read_as_python_reads_them(number):
    try:
        expected = float(number)
    except ValueError:
        expected = math.inf
    if expected < 308:
        parsed = fields.split(f"-1 a {number}".encode(), 1).log10_backoff[0]
        assert parsed == pytest.approx(expected, rel=1e-14, abs=1e-290)
    else:
        with pytest.raises(fields.BadLine):
            fields.split(f"-1 a {number}".encode(), 1)


def test_text_is_split_as_kenlm_does_unless_a_tokenizer_is_given(load):
    assert load(ARPA).model().perplexity(["tea\xa0tea"]).oov_count == 1
    model = load(ARPA, tokenizer="whitespace", lowercase=True, overwrite=True).model()
    assert model.perplexity(["tea\xa0TEA"]).oov_count == 0


def test_repeating_changes_nothing_and_replacing_needs_overwrite(load):
    manifest = load(ARPA).path / "manifest.json"
    before = manifest.read_bytes()
    load(ARPA)
    with pytest.raises(NgramdbError, match="--overwrite"):
        load(ARPA.replace("-0.09691", "-0.1"))
    assert manifest.read_bytes() == before


def test_the_command_reads_standard_input(tmp_path):
    command = [sys.executable, "-m", "ngramdb", "import-arpa", tmp_path / "db", "-", "--name", "lm"]
    subprocess.run(command, input=ARPA.encode(), check=True)
    assert plain.read(ngramdb.open(tmp_path / "db"), "lm").probs == pytest.approx(PROBS, rel=1e-5)


TOOLKITS = {
    "lmplz": "lmplz -o 4 -S 50M --discount_fallback < train.txt > lm.arpa",
    "irstlm": "sed 's|.*|<s> & </s>|' train.txt > marked.txt && irstlm tlm -tr=marked.txt -n=3 -lm=wb -o=lm.arpa",
    "ngrammake": "ngramsymbols train.txt symbols && farcompilestrings --symbols=symbols --keep_symbols train.txt far"
    " && ngramcount --order=3 far | ngrammake | ngramprint --ARPA > lm.arpa",
}


@pytest.mark.external
@pytest.mark.parametrize("program", TOOLKITS)
def test_real_files_score_as_in_kenlm(tmp_path, program):
    kenlm = pytest.importorskip("kenlm")
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    words = [f"w{i}" for i in range(300)]
    (tmp_path / "train.txt").write_text("\n".join(plain.text(1, words, 3000)) + "\n")
    subprocess.run(TOOLKITS[program], shell=True, cwd=tmp_path, check=True, capture_output=True)
    db = ngramdb.create(tmp_path / "db")
    ours, theirs = db.import_arpa(tmp_path / "lm.arpa"), kenlm.Model(str(tmp_path / "lm.arpa"))
    lines = plain.text(2, ["unseen", *words], 300)
    assert [ours.log10_prob(line) for line in lines] == pytest.approx([theirs.score(line) for line in lines], rel=1e-5)
    # IRSTLM spends some probability on predicting <s>.
    assert db.check()["ok"].all() == (program != "irstlm")
    db.prune("small", max_ngrams=2000)
    assert db.check("small", tolerance=1e-9)["ok"].all()
