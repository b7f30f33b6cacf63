import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngramdb.arpa import export
from ngramdb.arpa.export import export_arpa
from ngramdb.errors import NgramdbError
from ngramdb.markers import BOS_ID, MARKERS
from ngramdb.storage.manifest import TokenizerSettings
from tests.packing.tables import Tables, log10, random_tables, random_text, runner

BIGRAMS = Tables(
    order=2,
    words=dict(enumerate(MARKERS)) | {4: "a"},
    probs={(0,): 0.25, (2,): 0.25, (4,): 0.5, (1, 4): 0.75, (4, 2): 0.625},
    backoffs={(1,): 0.5, (4,): 0.5},
)
BIGRAMS_ARPA = (
    "\\data\\\nngram 1=4\nngram 2=2\n\n"
    "\\1-grams:\n-0.6020600\t<unk>\t0\n-99\t<s>\t-0.3010300\n-0.6020600\t</s>\t0\n-0.3010300\ta\t-0.3010300\n\n"
    "\\2-grams:\n-0.1249387\t<s> a\n-0.2041200\ta </s>\n\n\\end\\\n"
)
# Complete, pruned, nearly empty, of order 1, and stupid backoff at order 2.
SHAPES = [(4, 1.0, 1.0), (5, 0.4, 1.0), (3, 0.0, 1.0), (1, 1.0, 1.0), (2, 0.6, 0.4)]


def export_tables(tables, folder, name="model.arpa", shards=3, tokenizer=None, **options):
    root = folder / f"db-{shards}"
    with runner() as tasks:
        export_arpa(root, tables.write(root, shards, tokenizer), folder / name, tasks, **options)
    return folder / name


def parse(path, words):
    """The file as `Tables`, checking its counts on the way."""
    ids = {word: i for i, word in words.items()}
    head, *sections, end = path.read_text().split("\n\n")
    assert end == "\\end\\\n"
    tables = Tables(len(sections), words, {}, {})
    for n, section in enumerate(sections, 1):
        title, *lines = section.split("\n")
        assert (title, head.split("\n")[n]) == (f"\\{n}-grams:", f"ngram {n}={len(lines)}")
        for prob, text, *backoff in (line.split("\t") for line in lines):
            ngram = tuple(ids[word] for word in text.split(" "))
            assert len(ngram) == n and ngram not in tables.probs
            tables.probs[ngram] = 10 ** float(prob)
            tables.backoffs[ngram] = 10 ** float(backoff[0]) if backoff else 1.0
    return tables


def test_a_dash_is_standard_output(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    assert not export_tables(BIGRAMS, Path(), "-").exists()
    assert capsysbinary.readouterr().out.decode() == BIGRAMS_ARPA


def test_a_bigram_model_to_the_byte(tmp_path):
    assert export_tables(BIGRAMS, tmp_path).read_text() == BIGRAMS_ARPA


@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), shape=st.sampled_from(SHAPES), zeros=st.sampled_from([0.0, 0.2]))
def test_the_file_scores_as_the_model_and_lists_every_context_and_suffix(tmp_path_factory, seed, shape, zeros):
    order, keep, miss = shape
    tables = random_tables(seed, order, keep=keep, miss=miss, zeros=zeros)
    read = parse(export_tables(tables, tmp_path_factory.mktemp("export")), tables.words)
    assert all(ngram[1:] in read.probs and ngram[:-1] in read.probs for ngram in read.probs if len(ngram) > 1)
    for sentence in random_text(tables, seed, 60):
        expected, found = ([prob for prob, _ in each.score(sentence)] for each in (tables, read))
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-98)


def test_numbers_of_every_size(tmp_path):
    logs = [0, -1e-9, -0.00000012, -0.99999999, -9.5, -12.0000001, -100, -307.25]
    words = dict(enumerate([*MARKERS, "a", "sixteen-byte-word", "c", "d", "e", "f"]))
    probs = {(i,): 10**log for i, log in zip(sorted(set(words) - {BOS_ID}), logs, strict=True)}
    lines = export_tables(Tables(2, words, probs, {(3,): 200.0, (4,): 0.0}), tmp_path).read_text().split("\n")[5:14]
    assert lines == [
        "0\t<unk>\t0",
        "-99\t<s>\t0",
        "0\t</s>\t0",
        "-0.0000001\ta\t2.3010300",
        "-1\tsixteen-byte-word\t-99",
        "-9.5000000\tc\t0",
        "-12.0000001\td\t0",
        "-100\te\t0",
        "-307.2500000\tf\t0",
    ]


def test_the_output_does_not_depend_on_shards_or_tasks(tmp_path, monkeypatch):
    tables = random_tables(1, 4, size=40, sentences=200)
    whole = export_tables(tables, tmp_path, "one.arpa", shards=1).read_bytes()
    monkeypatch.setattr(export, "TASK_LINES", 7)
    assert export_tables(tables, tmp_path, "many.arpa", shards=5).read_bytes() == whole


@pytest.mark.parametrize("suffix", [".gz", ".zst", ".bz2"])
def test_the_suffix_chooses_the_compression(tmp_path, suffix):
    path = export_tables(BIGRAMS, tmp_path, f"model.arpa{suffix}")
    assert pa.input_stream(path).read().decode() == BIGRAMS_ARPA
    export_tables(BIGRAMS, tmp_path, path.name)


@pytest.mark.parametrize("held", ["", "notes", BIGRAMS_ARPA + "more"])
def test_another_file_is_replaced_only_with_overwrite(tmp_path, held):
    path = tmp_path / "model.arpa"
    path.write_text(held)
    with pytest.raises(NgramdbError, match="--overwrite"):
        export_tables(BIGRAMS, tmp_path)
    assert path.read_text() == held
    written = export_tables(BIGRAMS, tmp_path, overwrite=True).stat()
    assert export_tables(BIGRAMS, tmp_path).stat().st_ino == written.st_ino
    assert path.read_text() == BIGRAMS_ARPA


def test_stupid_backoff_above_order_2_is_refused(tmp_path):
    with pytest.raises(NgramdbError, match="stupid-backoff above order 2"):
        export_tables(random_tables(1, 3, miss=0.4), tmp_path)


@pytest.mark.parametrize("word", ["new york", "a\tb", "\n", "", "a\0", "a\u00a0b"])
def test_a_token_with_white_space_is_refused_by_name(tmp_path, word):
    with pytest.raises(NgramdbError, match=re.escape(repr(word))):
        export_tables(Tables(2, BIGRAMS.words | {4: word}, BIGRAMS.probs, {}), tmp_path)
    assert not (tmp_path / "model.arpa").exists()


def test_an_imported_word_keeps_its_no_break_space(tmp_path):
    tables = Tables(2, BIGRAMS.words | {4: "a\u00a0b"}, BIGRAMS.probs, {})
    assert "<s> a\u00a0b\n" in export_tables(tables, tmp_path, tokenizer=TokenizerSettings("kenlm")).read_text()


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on PATH")
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.external
@pytest.mark.parametrize("structure", ["probing", "trie"])
@pytest.mark.parametrize(("order", "keep", "miss"), SHAPES)
def test_kenlm_gives_our_scores(tmp_path, structure, order, keep, miss):
    kenlm = pytest.importorskip("kenlm")
    tables = random_tables(1, order, size=30, sentences=200, keep=keep, miss=miss)
    run("build_binary", structure, export_tables(tables, tmp_path, "model.arpa.gz"), tmp_path / "model.bin")
    model = kenlm.Model(str(tmp_path / "model.bin"))
    for sentence in random_text(tables, 1, 300):
        found = [log for log, _, _ in model.full_scores(" ".join(tables.words[i] for i in sentence))]
        assert found == pytest.approx([log10(prob) for prob, _ in tables.score(sentence)], abs=1e-5)


@pytest.mark.external
@pytest.mark.parametrize(("order", "keep", "miss"), SHAPES)
def test_irstlm_gives_our_total(tmp_path, order, keep, miss):
    tables = random_tables(1, order, size=30, sentences=200, keep=keep, miss=miss)
    sentences = [[i for i in each if i] for each in random_text(tables, 1, 300)]
    text = "".join(" ".join(["<s>", *(tables.words[i] for i in each), "</s>\n"]) for each in sentences)
    (tmp_path / "test.txt").write_text(text)
    report = run("irstlm", "compile-lm", export_tables(tables, tmp_path), "--eval=test.txt", "--debug=1", cwd=tmp_path)
    expected = sum(log10(prob) for each in sentences for prob, _ in tables.score(each))
    assert float(re.findall(r"logPr=(\S+)", report)[-1]) == pytest.approx(expected, abs=0.02)


@pytest.mark.external
@pytest.mark.parametrize(("order", "keep", "miss"), SHAPES)
def test_opengrm_loads_it(tmp_path, order, keep, miss):
    tables = random_tables(1, order, size=30, sentences=200, keep=keep, miss=miss)
    run("ngramread", "--ARPA", export_tables(tables, tmp_path), tmp_path / "model.fst")
    assert re.search(rf"# of 1-grams +{len(tables.words) - 1}\n", run("ngraminfo", tmp_path / "model.fst"))
