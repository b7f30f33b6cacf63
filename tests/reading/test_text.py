import bz2
import gzip
import io
import sys

import pyarrow as pa
import pytest

from ngramdb.errors import NgramdbError
from ngramdb.limits import MAX_LINE_BYTES

LINES = ["the café is open", "", "你好 世界", "it is late"]
CLEAN = "\n".join(LINES) + "\n"


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", CLEAN.rstrip(), "utf-8"),
        ("a.txt", CLEAN.replace("\n", "\r\n"), "UTF8"),
        ("a.txt", CLEAN.replace("\n", "\r"), "utf-8"),
        ("a.txt", "\ufeff" + CLEAN.replace("it is", "\ufeffit is"), "utf-8"),
        ("a.txt", CLEAN.encode("utf-16"), "utf-16"),
        ("a.txt.GZ", gzip.compress(CLEAN.encode("gb18030")), "gb18030"),
        ("a.gz", gzip.compress(CLEAN.encode()[:8]) + gzip.compress(CLEAN.encode()[8:]), "utf-8"),
        ("a.zst", zstd(CLEAN.encode()), "utf-8"),
        ("a.bz2", bz2.compress(CLEAN.encode()), "utf-8"),
        ("unnamed", gzip.compress(CLEAN.encode()), "utf-8"),
    ],
    ids=range(10),
)
def test_saved_another_way(read, save, name, content, encoding):
    assert read(save(name, content), encoding=encoding) == {"text": LINES}


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(zstd(CLEAN.encode()))))
    assert read("-") == {"text": LINES}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_documents_follow_the_sentence_rule(read, save, ending):
    text = "\none two\nthree\n\n\n \nfour five six\n\nseven\n"
    path = save("a.txt", text.replace("\n", ending))
    assert read(path, sentences="auto")["text"] == ["one two\nthree", "four five six", "seven"]
    assert read(path, sentences="document")["text"] == read(path, documents="file")["text"] == [text]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"fine\n" * 7 + b"caf\xe9\n", r"a.txt, line 8: .*--encoding"),
        ("a.gz", gzip.compress(b"fine\n" * 7 + b"caf\xe9\n"), r"a.gz, line 8: .*--encoding"),
        ("a.txt", "plain words here".encode("utf-16-le"), "line 1: .*--encoding"),
        ("a.gz", gzip.compress(CLEAN.encode())[:-12], "a.gz as gzip: Truncated"),
        ("a.zst", zstd(CLEAN.encode())[:-5], "a.zst as zstd: Truncated"),
        ("a.gz", b"", "a.gz as gzip: the file is empty"),
        ("lm", "made by a tool\n\n\\data\\\nngram 1=4\n", "ARPA language model.*import-arpa"),
        ("lm.bin", b"mmap lm http://", "KenLM binary"),
        ("a.docx", b"PK\x03\x04", "zip archive"),
    ],
    ids=range(9),
)
def test_bad_files(read, save, name, content, cause):
    with pytest.raises(NgramdbError, match=cause):
        read(save(name, content))


def test_the_line_of_a_bad_byte_in_a_later_chunk_or_another_encoding(sources, save):
    path = save("a.txt", b"fine\n" * 70 + b"\xff\xff\n")
    for encoding in "utf-8", "gb18030":
        with pytest.raises(NgramdbError, match="line 71"):
            [chunk.read() for chunk in sources(path, encoding=encoding)[0].chunks(20)]


@pytest.mark.parametrize("excess", [1, 1 << 21])
def test_a_line_past_the_limit(read, save, excess):
    path = save("a.zst", zstd(b"short\n" + b"a" * (MAX_LINE_BYTES + excess) + b"\n"))
    with pytest.raises(NgramdbError, match="line 2: the line is longer than the limit of 64 MB"):
        read(path)
