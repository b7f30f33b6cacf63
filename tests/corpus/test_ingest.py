import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngramdb
from ngramdb.corpus import ingest as ingesting
from ngramdb.errors import NgramdbError, NgramdbWarning
from ngramdb.execution.resources import Resources
from ngramdb.reading import ReadOptions
from ngramdb.storage.store import Store


class Corpus:
    def __init__(self, root):
        self.store = Store(root, Resources.of(), lambda *_: None)

    def ingest(self, inputs, tokenizer=None, sentences=None, overwrite=False, replace_all=False, **options):
        with self.store.write() as tx:
            ingesting.settle_tokenizer(tx, tokenizer, None, sentences, replace_all)
            ingesting.ingest(tx, inputs, ReadOptions(**options), overwrite=overwrite or replace_all, whole=replace_all)
        return self

    def rows(self, file):
        rows = pq.ParquetFile(self.store.root / file.path).read().to_pylist()
        assert len(rows) == file.rows
        return rows

    def documents(self):
        """Each document's row, with its sentences. Checks that each part's files agree."""
        found = []
        for part in self.store.read().parts:
            first = len(found) - part.continues
            for row in self.rows(part.documents):
                assert (row.pop("_part"), row.pop("_document")) == (part.number, len(found) - first)
                found.append({**row, "sentences": []})
            words = Counter()
            for number, row in enumerate(self.rows(part.sentences)):
                assert (row["_part"], row["sentence"]) == (part.number, number)
                found[first + row["_document"]]["sentences"].append(" ".join(row["tokens"]))
                words.update(row["tokens"])
            assert sorted((row["word"], row["count"]) for row in self.rows(part.words)) == sorted(words.items())
            assert part.word_count == words.total()
        return found

    def texts(self):
        return ["|".join(document["sentences"]) for document in self.documents()]


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path / "db")


@pytest.fixture
def save(tmp_path):
    def write(name, text):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


@pytest.mark.parametrize("size", [4, 16, 64, 1 << 20])
@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ("line", ["a b"] * 9 + ["c", "d e f"]),
        ("paragraph", ["|".join(["a b"] * 9 + ["c"]), "d e f"]),
        ("file", ["|".join(["a b"] * 9 + ["c", "d e f"])]),
    ],
)
def test_documents_do_not_depend_on_the_size_of_parts(corpus, save, monkeypatch, size, documents, expected):
    monkeypatch.setattr(ingesting, "PART_BYTES", size)
    path = save("a.txt", "\n" * 20 + "a b\n" * 9 + "c\n" + " \n" * 20 + "d\te  f \n\n")
    assert corpus.ingest([path, save("b.txt", path.read_text())], documents=documents).texts() == expected * 2
    assert max(part.sentences.rows for part in corpus.store.read().parts) <= max(3, size // 2)


def test_every_format_gives_the_same_corpus(save, tmp_path):
    lines = ["a b c", "b , c"]
    pq.write_table(pa.table({"tokens": [line.split() for line in lines]}), tmp_path / "a.parquet")
    inputs = [
        save("a.txt", "\n".join(lines)),
        save("a.csv", 'text\na b c\n"b , c"\n'),
        save("a.tsv", "text\na b c\nb , c\n"),
        save("a.jsonl", "\n".join(json.dumps({"body": line}) for line in lines)),
        tmp_path / "a.parquet",
        lines,
        pa.table({"text": lines}).to_pandas(),
    ]
    for number, each in enumerate(inputs):
        assert Corpus(tmp_path / f"db{number}").ingest(each).texts() == lines
    assert Corpus(tmp_path / "all").ingest(inputs).texts() == lines * len(inputs)


def test_columns_are_kept_and_never_shadowed(corpus):
    frame = pa.table({"Doc_ID": [7, 8], "text": ["a\nb", None], "input_doc_id": [1, 2], "part": ["x", "y"]})
    with pytest.warns(NgramdbWarning, match="'Doc_ID' is kept as 'input_input_Doc_ID'"):
        corpus.ingest(frame)
    assert corpus.documents() == [
        {"source_file": "<frame>", "input_input_Doc_ID": 7, "input_doc_id": 1, "part": "x", "sentences": ["a", "b"]},
        {"source_file": "<frame>", "input_input_Doc_ID": 8, "input_doc_id": 2, "part": "y", "sentences": []},
    ]


def test_appends_skip_what_is_held(corpus, save):
    first, twin = save("x/a.txt", "one"), save("y/a.txt", "one")
    before = corpus.ingest([first, twin]).store.read()
    assert corpus.ingest([twin, first]).store.read() == before
    with pytest.warns(NgramdbWarning, match="skipped 1"):
        corpus.ingest(save("moved/a.txt", "one"))
    corpus.ingest([first, save("b.txt", "one")]).ingest(["two"]).ingest(["three"]).ingest(["two"])
    assert corpus.texts() == ["one", "one", "one", "two", "three"]


def test_partitions_with_equal_files_are_different_inputs(corpus, save):
    corpus.ingest(save("year=1/a.txt", "one")).ingest(save("year=2/a.txt", "one"))
    assert [document["year"] for document in corpus.documents()] == [1, 2]


def test_small_files_share_a_part_and_one_can_be_replaced(corpus, save):
    paths = [save(f"{n:02}.txt", f"file {n}\n\nend {n}" if n else "") for n in range(30)]
    assert len(corpus.ingest(paths).store.read().parts) == 1
    save("02.txt", "changed")
    with pytest.raises(NgramdbError, match=r"02.txt with other content.*--overwrite"):
        corpus.ingest(paths)
    kept = [f"{word} {n}" for n in range(1, 30) if n != 2 for word in ("file", "end")]
    assert corpus.ingest(paths[2], overwrite=True).texts() == [*kept, "changed"]
    assert [document["source_file"] for document in corpus.documents()[1:3]] == [str(paths[1]), str(paths[3])]
    assert corpus.ingest([paths[5], save("new.txt", "new")], replace_all=True).texts() == ["file 5", "end 5", "new"]


def test_the_tokenizer_is_the_databases(corpus):
    assert corpus.ingest(["ab"], tokenizer="chars").ingest(["cd"]).texts() == ["a b", "c d"]
    with pytest.raises(NgramdbError, match="--tokenizer chars"):
        corpus.ingest(["ef"], tokenizer="words")
    assert corpus.ingest(["ab"], tokenizer="words", replace_all=True).texts() == ["ab"]


def test_an_interrupted_ingest_resumes(corpus, save, monkeypatch):
    monkeypatch.setattr(ingesting, "PART_BYTES", 4)
    path = save("a.txt", "one two\n" * 5)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ingesting, "_report", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        corpus.ingest(path)
    assert corpus.store.read().parts == []
    monkeypatch.setattr(ingesting.Tokenizer, "tokenize", None)
    assert corpus.ingest(path).texts() == ["one two"] * 5


def test_an_empty_corpus_names_its_file_and_leaves_nothing(corpus, save):
    with pytest.raises(NgramdbError, match=r"empty.*blank\.txt"):
        corpus.ingest(save("blank.txt", " \n\n"))
    assert not corpus.store.root.exists()


def test_warnings(corpus, recwarn):
    corpus.ingest(["我们 今天 去 公园 散步 。", "an extraordinarily incomprehensibilities"])
    assert not [each for each in recwarn if each.category is NgramdbWarning]
    with pytest.warns(NgramdbWarning, match="--tokenizer jieba"):
        corpus.ingest(["我们今天去公园散步。"])
    with pytest.warns(NgramdbWarning, match="^2 <s> or </s>"):
        corpus.ingest(["use <s> for </s> strikeout"])


def test_small_files_whose_columns_differ(corpus, save):
    inputs = [save("a.jsonl", '{"text": "a", "year": 1, "meta": {}}'), save("b.csv", "text,Year\nb,old\n")]
    assert [(row["year"], row["meta"]) for row in corpus.ingest(inputs).documents()] == [("1", "{}"), ("old", None)]


def test_a_changed_tokenizer_file_is_noticed(corpus, save):
    def model(word):
        words = {"type": "WordLevel", "vocab": {"?": 0, word: 1}, "unk_token": "?"}
        return f"hf:{save('t.json', json.dumps({'version': '1.0', 'added_tokens': [], 'model': words}))}"

    corpus.ingest(["a"], tokenizer=model("a")).ingest(["b"], tokenizer=model("a"))
    with pytest.raises(NgramdbError, match="has changed"):
        corpus.ingest(["b"], tokenizer=model("b"))
    assert corpus.texts() == ["a", "?"]
    assert corpus.ingest(["b"], tokenizer=model("b"), replace_all=True).texts() == ["b"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_long_paragraph_of_prose_is_cut_between_sentences(corpus, save, monkeypatch, ending):
    monkeypatch.setattr(ingesting, "PART_BYTES", 512)
    path = save("a.txt", "It rained. The\nroad was closed.\n今天下\n雨。\n".replace("\n", ending) * 100)
    expected = ["It rained.", "The road was closed.", "今天下雨。"] * 100
    assert corpus.ingest(path, sentences="auto").texts() == ["|".join(expected)]
    assert len(corpus.store.read().parts) > 5


def test_a_column_whose_types_do_not_mix_becomes_text_everywhere(corpus, save):
    corpus.ingest(save("a.csv", "text,day,n\na,2020-01-02,1\n")).ingest(pa.table({"text": ["b"], "day": [[3]]}))
    corpus.ingest(save("b.csv", "text,day,n\nc,4,1.5\n"))
    found = [(row["day"], row.get("n")) for row in corpus.documents()]
    assert found == [("2020-01-02", 1), ("[3]", None), ("4", 1.5)]


def test_a_build_never_counts_text_that_it_was_not_given(tmp_path):
    kept, removed = tmp_path / "kept.txt", tmp_path / "removed.txt"
    kept.write_text("a"), removed.write_text("b")
    ngramdb.build(tmp_path / "db", [kept, removed])
    with pytest.raises(NgramdbError, match=r"other inputs, such as .*removed\.txt"):
        ngramdb.build(tmp_path / "db", kept)
    assert ngramdb.build(tmp_path / "db", kept, overwrite=True).ngram_count("b") == 0
