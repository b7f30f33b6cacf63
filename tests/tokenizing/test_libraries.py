import io
import json
import string
from pathlib import Path

import pyarrow as pa
import pytest
import sentencepiece
import tokenizers

import ngramdb
from ngramdb.errors import NgramdbError
from ngramdb.storage.jobs import Job
from ngramdb.tokenizing import Tokenizer, adopt

LINES = (Path(__file__).parents[2] / "data" / "english.train.txt").read_text().splitlines()


@pytest.fixture
def adopted(tmp_path):
    job = Job.start(tmp_path / "db", "tokenizer", "key", tmp_path / "scratch")
    return lambda name, sentences=None: Tokenizer(adopt(name, False, sentences, job), job.root)


def lists(tokenizer, texts):
    found = tokenizer.tokenize(pa.array(texts, pa.string()))
    assert sorted(found.words.to_pylist()) == sorted(set(found.to_lists().flatten().to_pylist()))
    return found.to_lists().to_pylist()


def tiny_bpe(path, normalizer=None, pre_tokenizer=None):
    merges = [["t", "h"], ["th", "e"], [" ", "the"], ["▁", "the"]]
    vocabulary = ["[UNK]", *string.ascii_letters, *" ▁.,?", *map("".join, merges)]
    model = {"type": "BPE", "unk_token": "[UNK]", "vocab": {t: i for i, t in enumerate(vocabulary)}, "merges": merges}
    parts = {"added_tokens": [], "normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "model": model}
    path.write_text(json.dumps({"version": "1.0", **parts}))
    return tokenizers.Tokenizer.from_file(str(path)).compile()


@pytest.mark.parametrize("scheme", [None, "always", "first"])
def test_hugging_face_equals_the_library_after_its_file_is_gone(adopted, tmp_path, scheme):
    metaspace = scheme and {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": True}
    library = tiny_bpe(tmp_path / "t.json", pre_tokenizer=metaspace)
    tokenizer = adopted(f"hf:{tmp_path / 't.json'}")
    (tmp_path / "t.json").unlink()
    expected = [library.tokenize(line) for line in LINES]
    assert ("▁the" if scheme else " the") in expected[0]
    assert lists(tokenizer, ["", *LINES]) == expected == list(map(tokenizer.words, LINES))
    assert lists(tokenizer, [f"<s> {LINES[0]} </s>\r\n", LINES[1]]) == expected[:2]
    assert lists(tokenizer, []) == lists(tokenizer, [""]) == []


def test_sentencepiece_equals_the_library(adopted, tmp_path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES), model_writer=model, vocab_size=200, minloglevel=2, num_threads=1
    )
    (tmp_path / "m.model").write_bytes(model.getvalue())
    tokenizer = adopted(f"sentencepiece:{tmp_path / 'm.model'}")
    texts = [*LINES[:50], "the 中文 offer", "a < b 中", "文 and 中文 or 字", *LINES[50:60]]
    expected = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode(texts, out_type=str)
    assert lists(tokenizer, texts) == expected == list(map(tokenizer.words, texts))
    assert lists(tokenizer, [f"<s> {texts[0]} <unk> </s>"]) == [[*expected[0], "<unk>"]]
    assert lists(tokenizer, []) == []


def test_jieba_cuts_words_and_drops_spaces(adopted):
    tokenizer = adopted("jieba", "auto")
    expected = [["我们", "喜欢", "学习", "。"], ["你", "呢", "<unk>", "？"]]
    assert lists(tokenizer, ["我们喜欢 学习。你呢 <unk> ？"]) == expected
    assert tokenizer.words("<s> 我们喜欢学习。") == expected[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("spaces", "no tokenizer 'spaces'"),
        ("hf:", "no tokenizer"),
        ("sentencepiece:missing.model", "missing.model"),
        ("hf:missing.json", "missing.json"),
        (f"sentencepiece:{__file__}", "cannot load"),
        (f"hf:{__file__}", "cannot load"),
    ],
)
def test_bad_tokenizers(adopted, name, cause):
    with pytest.raises(NgramdbError, match=cause):
        adopted(name)


@pytest.mark.external
def test_a_model_from_the_hub(adopted):
    library = tokenizers.Tokenizer.from_pretrained("openai-community/gpt2").compile()
    assert lists(adopted("hf:openai-community/gpt2"), LINES) == list(map(library.tokenize, LINES))


def test_a_phrase_is_read_as_it_stands_within_a_sentence(tmp_path):
    tiny_bpe(tmp_path / "t.json")
    db = ngramdb.build(tmp_path / "db", ["the a the the", "a the"], tokenizer=f"hf:{tmp_path / 't.json'}")
    assert (db.ngram_count("the"), db.ngram_count("<s> the"), len(db.concordance("the the").fetchall())) == (3, 1, 1)
    model = db.model()
    assert model.predict("the", top=None).equals(model.predict([" the"], top=None))
    assert model.prob("  the", "the") == model.prob(" the", [" the"]) != model.prob("the", [" the"])
