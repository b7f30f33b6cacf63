import os

import pytest

from ngramdb.errors import NgramdbError, NgramdbWarning
from ngramdb.reading import Paths
from ngramdb.reading.finding import matches
from ngramdb.reading.locations import Location, explained, locate


def test_folders_globs_and_lists(read, save, tmp_path):
    for name in "b.txt", "a.txt", "sub/c.txt", ".hidden", "_SUCCESS", "lm/ngramdb.lock", "lm/manifest.json":
        save(name, name)
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert read(tmp_path)["text"] == ["a.txt", "b.txt", "sub/c.txt"]
    assert read(f"{tmp_path}/*.txt")["text"] == ["a.txt", "b.txt"]
    assert read(Paths([f"{tmp_path}/b.txt", f"{tmp_path}/a.*"]))["text"] == ["b.txt", "a.txt"]
    assert read(tmp_path.glob("a.*"))["text"] == ["a.txt"]
    with pytest.warns(NgramdbWarning, match="list of Path objects"):
        assert read([f"{tmp_path}/a.txt"])["text"] == [f"{tmp_path}/a.txt"]


@pytest.mark.parametrize("name", ["x[1].txt", "it's *.txt", "中文 %20#?.txt", os.fsdecode(b"caf\xe9.txt")])
def test_a_name_is_only_a_name(read, save, name):
    save("x1.txt", "wrong")
    assert read(str(save(name, "right")))["text"] == ["right"]


def test_partitions_become_columns_and_a_readme_is_left_out(read, save, tmp_path):
    save("year=2020/genre=a%2Fb/part.jsonl", '{"text": "one"}')
    save("year=__HIVE_DEFAULT_PARTITION__/genre=7/part.jsonl", '{"text": "two"}')
    save("README.md", "About this dataset")
    with pytest.warns(NgramdbWarning, match="README.md"):
        assert read(tmp_path) == {"text": ["one", "two"], "year": [2020, None], "genre": ["a/b", "7"]}


@pytest.mark.parametrize(
    ("name", "cause"), [("*.txt", r"no file matches .*\*.txt"), ("a.txt", "a.txt: there is no such"), ("", "no files")]
)
def test_nothing_there(read, tmp_path, name, cause):
    with pytest.raises(NgramdbError, match=cause):
        read(tmp_path / name)


def test_globs_over_keys():
    assert matches(["b", "x", "y", "a.txt"], ["b", "**", "*.txt"])
    assert matches(["b", "a.txt"], ["b", "**", "*.txt"])
    assert not matches(["b", "x", "a.txt"], ["b", "*.txt"])


def test_addresses_and_errors_hold_no_credentials(monkeypatch):
    assert locate("s3://bucket/a b/") == Location("bucket/a b", is_remote=True)
    for address in "s3://id:hush@bucket/a", "s3://id:hush/more@bucket/a", "s3://bucket/a?key=hush", "ftp://id:hush@h/a":
        with pytest.raises(NgramdbError) as caught:
            locate(address)
        assert "hush" not in str(caught.value)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hush")
    with pytest.raises(NgramdbError, match=r"cannot read a: bad key \$AWS_SECRET"), explained("a"):
        raise OSError("bad key hush")


def test_what_describes_a_dataset_is_left_out(read, save, tmp_path):
    save("train.jsonl", '{"text": "one"}'), save("README.txt", "no"), save("dataset_info.json", '{"about": "no"}')
    with pytest.warns(NgramdbWarning, match="left out 2"):
        assert read(tmp_path) == {"text": ["one"]}


def test_a_path_that_is_reached_twice_is_read_once(read, save, tmp_path):
    with pytest.warns(NgramdbWarning, match="more than once"):
        assert read([save("a.txt", "a"), tmp_path]) == {"text": ["a"]}
