import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.counting import vocabulary
from ngramdb.execution import resources
from ngramdb.execution.resources import Resources


@pytest.mark.parametrize(("text", "size"), [("1G", 2**30), ("1.5 GiB", 3 * 2**29), ("512mb", 2**29), (2**31, 2**31)])
def test_sizes(text, size):
    assert Resources.of(text).memory == size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "lots"}, "write it like 512M"),
        ({"memory": "10M"}, "at least 350M"),
        ({"threads": 0}, "1 or more"),
        ({"temp_dir": "no/such/folder"}, "not a folder"),
    ],
)
def test_bad_resources_are_refused(options, message):
    with pytest.raises(NgramdbError, match=message):
        Resources.of(**options)


@pytest.mark.parametrize(
    "name", ["memory.max", "job/step/memory.max", "job/memory.max", "memory/job/memory.limit_in_bytes"]
)
def test_the_default_keeps_within_the_limit_of_a_container_or_a_batch_job(name, tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "memory/job").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / name).write_text(f"{600 << 20}\n")
    (tmp_path / "own").write_text("4:memory:/job\n0::/job/step\n")
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "OWN_CGROUPS", tmp_path / "own")
    assert Resources.of().memory == 450 << 20


def test_fewer_tasks_run_at_once_in_little_memory():
    assert [Resources.of(memory, threads=8).workers for memory in ("350M", "600M", "4G")] == [1, 3, 8]


def test_a_bound_too_small_for_the_vocabulary_is_refused_with_one_that_works(tmp_path, monkeypatch):
    monkeypatch.setattr(vocabulary, "BYTES_PER_WORD", 50 << 20)
    with pytest.raises(NgramdbError, match="vocabulary of 5 words: give at least --memory 500M"):
        ngramdb.build(tmp_path, ["a b c"], memory="400M")
    assert ngramdb.build(tmp_path, ["a b c"], memory="500M").model().order == 3
