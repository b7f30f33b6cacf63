import pickle
import unicodedata
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.storage.manifest import TokenizerSettings
from ngramdb.tokenizing import SQL_TOKENIZERS, Tokenizer

PIECES = [*"ab  \n\t\r\0\x0b\x1c\x85\xa0\u2000\u3000ÀàİΣJ中文。.,'’1_\u0300\u030c\u200d\u1100\u1161\uf900😀🏽"]
PIECES += ["<s>", "</s>", "<unk>", " <s> ", " </s> ", "<S>"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
quick = settings(derandomize=True, deadline=None, max_examples=80)


def make(name="whitespace", lowercase=False, sentences="line"):
    return Tokenizer(TokenizerSettings(name, lowercase, sentences), Path())


def lists(texts, **options):
    return make(**options).tokenize(pa.array(texts)).to_lists().to_pylist()


@pytest.mark.parametrize("name", SQL_TOKENIZERS)
@quick
@given(st.lists(st.none() | TEXTS, max_size=6), st.booleans(), st.sampled_from([pa.string(), pa.large_string()]))
def test_a_column_equals_its_lines_one_at_a_time(name, texts, lowercase, kind):
    tokenizer = make(name, lowercase)
    found = tokenizer.tokenize(pa.array(["sliced off", *texts], kind)[1:])
    lines = [(row, tokenizer.words(line)) for row, text in enumerate(texts) for line in (text or "").split("\n")]
    expected = [(row, words) for row, words in lines if words]
    assert list(zip(found.documents, found.to_lists().to_pylist(), strict=True)) == expected
    assert sorted(found.words.to_pylist()) == sorted({word for _, words in expected for word in words})


@pytest.mark.parametrize("name", SQL_TOKENIZERS)
def test_sql_equals_python(name):
    con = queries.connect()
    con.execute(queries.text(f"tokenizing/{name}")).fetchall()

    @quick
    @given(TEXTS)
    def check(text):
        # DuckDB's nfc_normalize stops at a NUL.
        plain = text.replace("\0", "")
        found = con.execute("select tokenize($1), tokenize(lower(nfc_normalize($2)))", [text, plain]).fetchall()[0]
        assert found == (make(name).split(text), make(name, lowercase=True).split(plain))

    check()


def test_whitespace_is_nfc_and_unicode_white_space_for_every_character():
    text = "x".join(chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000)
    spaced = " ".join(text[start : start + 2] for start in range(0, len(text), 2))
    assert lists([spaced], sentences="document") == [unicodedata.normalize("NFC", spaced).split()]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("whitespace", "a\xa0b\u3000c\x0bd voila\u0300 ", "a|b|c|d|voilà"),
        ("kenlm", "a\xa0b\0c\td\x0be a\u0300", "a\xa0b|c|d\x0be|a\u0300"),
        ("words", "Don't pay $1,200.50 (now).", "Don't|pay|$|1,200.50|(|now|)|."),
        ("words", "用Python写。नमस्ते 👩🏽‍💻! <unk>", "用|Python|写|。|नमस्ते|👩🏽‍💻|!|<unk>"),
        ("chars", "<s> 你好 ab <unk> </s>", "你|好|a|b|<unk>"),
    ],
)
def test_examples(name, text, expected):
    assert lists([text], name=name) == [expected.split("|")]


def test_markers_are_never_doubled_and_strays_are_counted():
    found = make().tokenize(pa.array(["<s> a b </s>", "use <s> for </s> it", "<s> </s>", "a <unk> b"]))
    assert found.to_lists().to_pylist() == [["a", "b"], ["use", "<unk>", "for", "<unk>", "it"], ["a", "<unk>", "b"]]
    assert (found.stray_markers, found.documents.tolist()) == (2, [0, 1, 3])
    assert make().words("<s> a <s> </s>", keep_markers=True) == ["<s>", "a", "<unk>", "</s>"]


def test_token_lists_are_used_as_given():
    assert lists([["New York", "A\u0300", "\n"], None, []], lowercase=True) == [["New York", "A\u0300", "\n"]]
    assert lists([[7, 50256], [7]]) == [["7", "50256"], ["7"]]
    with pytest.raises(NgramdbError, match="NULL"):
        lists([["a", None]])


def test_auto_finds_sentences_in_wrapped_prose():
    prose = "It cost 3.5 pounds, said\nMr. Baker. Why?\n\nA heading\n\n今天天\n气很好。你呢？"
    expected = ["It cost 3.5 pounds, said Mr. Baker.", "Why?", "A heading", "今天天气很好。", "你呢？"]
    assert [" ".join(words) for words in lists([prose], sentences="auto")] == expected


@pytest.mark.parametrize(("opening", "sentence", "closing"), [("“", "今天很好。", "”"), ("(", "It is late. ", ")")])
def test_an_open_quote_does_not_swallow_the_document(opening, sentence, closing):
    assert len(lists([opening + sentence * 100 + "End" + closing], sentences="auto")) == 101


def test_pickles():
    assert pickle.loads(pickle.dumps(make("chars", True))).words("Ab") == ["a", "b"]
