import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ngramdb.corpus import split as splitting
from ngramdb.errors import NgramdbError
from ngramdb.execution.resources import Resources
from ngramdb.reading import ReadOptions

LINES = [f"line {n:03}" for n in range(200)]


def split(inputs, folder, documents=None, **options):
    splitting.split(inputs, ReadOptions(documents=documents), folder, resources=Resources.of(), **options)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("\n\n".join(LINES))
    return path


@pytest.mark.parametrize("run", [7, 1000])
def test_each_line_goes_to_one_part_in_order(text, tmp_path, monkeypatch, run):
    monkeypatch.setattr(splitting, "RUN", run)
    parts = {name: data.decode().splitlines() for name, data in split(text, tmp_path / "out", dev=0.1).items()}
    assert {name: len(lines) for name, lines in parts.items()} == {"train.txt": 170, "dev.txt": 20, "test.txt": 10}
    assert sorted(line for lines in parts.values() for line in lines) == LINES
    assert all(lines == sorted(lines) for lines in parts.values())


def test_only_the_seed_decides(text, tmp_path, monkeypatch):
    first = split(text, tmp_path / "out")
    monkeypatch.setattr(splitting, "CHUNK_BYTES", 50)
    assert split(text, tmp_path / "out") == first
    with pytest.raises(NgramdbError, match="--overwrite"):
        split(text, tmp_path / "out", seed=1)
    assert split(text, tmp_path / "out") == first != split(text, tmp_path / "out", seed=1, overwrite=True)


def test_paragraphs_stay_whole(tmp_path):
    (tmp_path / "a.txt").write_text("a\nb\n\n" * 2)
    found = split(tmp_path / "a.txt", tmp_path / "out", documents="paragraph", dev=0)
    assert found == {"train.txt": b"a\nb\n\n", "test.txt": b"a\nb\n\n"}


def test_tables_keep_their_columns(tmp_path):
    table = pa.table({"n": range(200), "text": LINES})
    parts = [pq.read_table(tmp_path / name) for name in split(table, tmp_path)]
    assert sorted(map(len, parts)) == [10, 10, 180]
    assert pa.concat_tables(parts).sort_by("n") == table


def test_refusals(text, tmp_path):
    with pytest.raises(NgramdbError, match="between 0 and 1"):
        split(text, tmp_path / "out", dev=0.5, test=0.5)
    with pytest.raises(NgramdbError, match="only 2 documents"):
        split(["a", "b"], tmp_path / "out")
    with pytest.raises(NgramdbError, match="one of the inputs"):
        split(text.rename(tmp_path / "train.txt"), tmp_path, overwrite=True)


def test_a_refusal_leaves_no_mixture_of_two_splits(text, tmp_path):
    first = split(text, tmp_path / "out", test=0)
    with pytest.raises(NgramdbError, match="--overwrite"):
        split(text, tmp_path / "out")
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == first


def test_texts_under_different_names_share_one_column(text, tmp_path):
    names = split([pa.table({"content": ["other"]}), text], tmp_path / "out")
    table = pa.concat_tables(pq.read_table(tmp_path / "out" / name) for name in names)
    assert table.sort_by("content").to_pydict() == {"content": [*LINES, "other"]}


def test_a_part_left_from_another_split_is_refused(text, tmp_path):
    before = split(text, tmp_path / "out")
    with pytest.raises(NgramdbError, match=r"dev\.txt is not part of this split"):
        split(text, tmp_path / "out", dev=0, overwrite=True)
    assert split(text, tmp_path / "out") == before
