import gzip

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ngramdb
from ngramdb import NgramdbError
from ngramdb.reading.locations import locate
from ngramdb.scoring import batch, publishing
from tests.support import DATA

LINES = (DATA / "english.test.txt").read_text().splitlines()


@pytest.fixture
def crawl(tmp_path):
    """One large file and several small ones."""
    for number, lines in enumerate([LINES * 5, *([line] for line in LINES[:5])]):
        folder = tmp_path / "crawl" / f"year={2020 + number}"
        folder.mkdir(parents=True)
        pl.DataFrame({"text": lines}).with_row_index("id").write_parquet(folder / "part.parquet")
    return tmp_path / "crawl"


def versions(folder):
    return {str(path.relative_to(folder)): path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("per", ["document", "token"])
def test_a_file_holds_what_the_frame_does(english, tmp_path, monkeypatch, per):
    expected = english.score(DATA / "english.test.txt", per=per)
    monkeypatch.setattr(batch, "MAX_CHUNK_BYTES", 100)
    monkeypatch.setattr(publishing, "ROW_GROUP_BYTES", 500)
    assert english.score(DATA / "english.test.txt", tmp_path / "out.parquet", per=per) is None
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), expected)


def test_one_file_takes_the_columns_of_all_inputs(english, tmp_path):
    (tmp_path / "a.txt").write_text("one\n\ntwo\n")
    (tmp_path / "b.jsonl").write_text('{"text": "three", "year": 2020}\n')
    inputs = [tmp_path / "a.txt", tmp_path / "b.jsonl"]
    english.score(inputs, tmp_path / "out.parquet")
    scored = pl.read_parquet(tmp_path / "out.parquet")
    assert scored.select("text", "year").rows() == [("one", None), ("", None), ("two", None), ("three", 2020)]
    assert [name[-5:] for name in scored["source_file"]] == ["a.txt"] * 3 + ["jsonl"]
    assert_frame_equal(english.score(inputs), scored)
    assert english.score(inputs, per="sentence")["document_index"].to_list() == [0, 2, 3]


def test_a_folder_mirrors_the_inputs_and_resumes(english, crawl, tmp_path):
    out = tmp_path / "out"
    english.score(crawl, f"{out}/")
    before = versions(out)
    assert sorted(before) == sorted(versions(crawl))
    scored = pl.concat(pl.read_parquet(out / name, hive_partitioning=False) for name in sorted(before))
    assert_frame_equal(scored, english.score(crawl).drop("source_file"))
    (out / "year=2021/part.parquet").rename(tmp_path / "lost")
    english.score(crawl, out)
    assert [name for name, inode in versions(out).items() if inode != before[name]] == ["year=2021/part.parquet"]


def test_nothing_stale_is_reused_or_silently_replaced(english, crawl, tmp_path):
    out = tmp_path / "out"
    english.score(crawl, f"{out}/")
    before = versions(out)
    other = ngramdb.build(tmp_path / "db", LINES).model()
    for model, options in (other, {}), (english, {"per": "token"}), (english, {"prefix": "x"}):
        with pytest.raises(NgramdbError, match="--overwrite"):
            model.score(crawl, out, **options)
    pl.DataFrame({"text": ["changed"]}).write_parquet(crawl / "year=2022/part.parquet")
    with pytest.raises(NgramdbError, match=r"year=2022.*--overwrite"):
        english.score(crawl, out)
    assert versions(out) == before
    english.score(crawl, out, overwrite=True)
    assert [name for name, inode in versions(out).items() if inode != before[name]] == ["year=2022/part.parquet"]
    assert pl.read_parquet(out / "year=2022/part.parquet")["text"].to_list() == ["changed"]


def test_a_user_s_file_is_safe(english, tmp_path):
    mine = tmp_path / "mine.parquet"
    pl.DataFrame({"text": ["a"]}).write_parquet(mine)
    content = mine.read_bytes()
    with pytest.raises(NgramdbError, match="--overwrite"):
        english.score(["a"], mine)
    for output in mine, tmp_path:
        with pytest.raises(NgramdbError, match="is also an input"):
            english.score(mine, output, overwrite=True)
    assert mine.read_bytes() == content


def test_a_failure_leaves_the_old_file_and_no_draft(english, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MAX_CHUNK_BYTES", 100)
    monkeypatch.setattr(publishing, "ROW_GROUP_BYTES", 1)
    out = tmp_path / "out/scores.parquet"
    english.score(["a"], out)
    before = versions(out.parent)
    (tmp_path / "bad.txt").write_bytes("\n".join(LINES).encode() + b"\n\xff")
    with pytest.raises(NgramdbError, match=r"bad\.txt"):
        english.score(tmp_path / "bad.txt", out, overwrite=True)
    assert versions(out.parent) == before


def test_small_files_that_came_before_a_bad_one_are_kept(english, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(40):
        (tmp_path / f"in/{number:02}.txt").write_bytes(b"the \xff" if number == 39 else b"the bank")
    with pytest.raises(NgramdbError, match=r"39\.txt"):
        english.score(tmp_path / "in", f"{tmp_path}/out/")
    assert sorted(versions(tmp_path / "out")) == [f"{number:02}.parquet" for number in range(39)]


def test_a_killed_attempt_s_draft_is_cleared(english, tmp_path):
    out = tmp_path / "out.parquet"
    (tmp_path / f"{publishing._draft_name(locate(out))}-0123456789ab").write_text("half")
    english.score(["a"], out)
    assert list(versions(tmp_path)) == ["out.parquet"]


@pytest.mark.parametrize("name", ["scores/", "scores.parquet"])
def test_an_output_within_the_input_folder_is_not_scored_again(english, tmp_path, name):
    (tmp_path / "a.txt").write_text("one\n")
    english.score(tmp_path, f"{tmp_path}/{name}")
    before = versions(tmp_path)
    english.score(tmp_path, f"{tmp_path}/{name}")
    assert versions(tmp_path) == before


def test_inputs_that_differ_only_in_suffix_get_their_own_files(english, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "a.txt.gz", "b.txt.gz":
        (tmp_path / "in" / name).write_bytes(gzip.compress(b"one\n"))
    (tmp_path / "in/a.txt").write_text("two\n")
    english.score(tmp_path / "in", f"{tmp_path}/out/")
    assert sorted(versions(tmp_path / "out")) == ["a.txt.gz.parquet", "a.txt.parquet", "b.parquet"]


def test_refuses_outputs_that_it_cannot_write(english, tmp_path):
    with pytest.raises(NgramdbError, match=r"must end with \.parquet"):
        english.score(["a"], tmp_path / "out.csv")
    with pytest.raises(NgramdbError, match="one file for each input file"):
        english.score(["a"], tmp_path)
    (tmp_path / "file").write_text("")
    with pytest.raises(NgramdbError, match="cannot write"):
        english.score(["a"], tmp_path / "file/out.parquet")
