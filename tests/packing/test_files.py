"""`pack`, the cache, and what happens to files that are damaged or in the way."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest

from ngramdb.errors import NgramdbError
from ngramdb.packing import layout, open_packed
from ngramdb.packing.cache import is_packed, packed
from ngramdb.packing.pack import pack
from ngramdb.storage.files import DRAFT_PREFIX
from ngramdb.storage.manifest import File, Manifest, TokenizerSettings
from tests.packing.tables import flat, log10, random_tables, random_text, runner

TABLES = random_tables(1, 4, size=40, sentences=400, zeros=0.01)
TEXT = random_text(TABLES, 1, 500)
EXPECTED = np.array([log10(prob) for sentence in TEXT for prob, _ in TABLES.score(sentence)])


def pack_tables(folder, name="model.pack", shards=3, **options):
    with runner() as tasks:
        pack(folder / "db", Manifest(), TABLES.write(folder / "db", shards), folder / name, tasks, **options)
    return folder / name


def test_fewer_bits_give_a_smaller_file_and_a_larger_error(tmp_path):
    errors, sizes, finite = [], [], np.isfinite(EXPECTED)
    for bits in (None, 8, 4):
        path = pack_tables(tmp_path, f"{bits}.pack", bits=bits)
        logs, matched = open_packed(path).score(*flat(TEXT))
        assert (np.isfinite(logs) == finite).all()
        assert matched.tolist() == [n for sentence in TEXT for _, n in TABLES.score(sentence)]
        errors.append(np.abs(logs[finite] - EXPECTED[finite]).mean())
        sizes.append(path.stat().st_size)
    assert errors[0] < 1e-7 < errors[1] < 0.01 < errors[2] < 0.1
    assert sizes[0] > sizes[1] > sizes[2]


def test_the_columns_do_not_depend_on_sharding(tmp_path):
    one, many = (open_packed(pack_tables(tmp_path, f"{shards}.pack", shards, bits=8)) for shards in (1, 5))
    end = one.header.levels[4][layout.RECORDS].offset
    assert one.header.levels == many.header.levels
    assert one.path.read_bytes()[:end] == many.path.read_bytes()[:end]


def test_packing_again_changes_nothing_and_other_content_needs_overwrite(tmp_path):
    written = pack_tables(tmp_path).stat()
    assert pack_tables(tmp_path).stat().st_ino == written.st_ino
    with pytest.raises(NgramdbError, match="--overwrite"):
        pack_tables(tmp_path, bits=8)
    assert pack_tables(tmp_path, bits=8, overwrite=True).stat().st_size < written.st_size
    assert sorted(path.name for path in tmp_path.iterdir()) == ["db", "model.pack"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bits": 1}, "from 2 to 25"),
        ({"bits": 26}, "from 2 to 25"),
        ({"bits": 8.5}, "whole"),
        ({"error_rate": 0.1}, "goes with --bloom"),
        ({"bits": 8, "bloom": True}, "not both"),
        ({"bloom": True, "error_rate": 0}, "--error-rate"),
        ({"name": "db"}, "is a folder"),
        ({"name": "missing/model.pack"}, "no folder"),
    ],
)
def test_bad_options(tmp_path, options, cause):
    with pytest.raises(NgramdbError, match=cause):
        pack_tables(tmp_path, **options)


def test_any_damage_is_an_error(tmp_path):
    content = pack_tables(tmp_path).read_bytes()
    places = [*range(20), *range(20, len(content), 499), *range(len(content) - 20, len(content))]
    cut = [content[:at] for at in places]
    flipped = [content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in places]
    for number, damaged in enumerate([*cut, *flipped, content + b"\0"]):
        (path := tmp_path / f"damaged-{number}").write_bytes(damaged)
        with pytest.raises(NgramdbError, match=path.name):
            open_packed(path)


def test_the_file_carries_the_tokenizer_and_its_model(tmp_path):
    root = tmp_path / "db"
    entry = TABLES.write(root, tokenizer=TokenizerSettings("hf:some", True, "line", File("tables/t/model.json", 0)))
    (root / "tables/t").mkdir(parents=True)
    (root / "tables/t/model.json").write_text("the model")
    with runner() as tasks:
        pack(root, Manifest(), entry, tmp_path / "model.pack", tasks)
    (root / "tables/t/model.json").unlink()
    tokenizer = open_packed(tmp_path / "model.pack").tokenizer
    assert (tokenizer.settings.name, tokenizer.settings.lowercase) == ("hf:some", True)
    assert (tokenizer.root / tokenizer.settings.file.path).read_text() == "the model"


def test_the_cache_is_made_once_by_many_readers(tmp_path):
    entry = TABLES.write(tmp_path)
    assert not is_packed(tmp_path, entry)
    with runner() as tasks, ThreadPoolExecutor(4) as readers:
        models = list(readers.map(lambda _: packed(tmp_path, entry, tasks), range(4)))
        written = models[0].path.stat()
        assert packed(tmp_path, entry, tasks).path.stat().st_ino == written.st_ino
    assert is_packed(tmp_path, entry)
    assert [path.name for path in (tmp_path / "cache").iterdir()] == [f"{entry.id}.pack"]


@pytest.mark.parametrize("damage", ["cut", "flipped", "version", "another model"])
def test_a_bad_cache_is_made_again(tmp_path, damage):
    entry = TABLES.write(tmp_path)
    with runner() as tasks:
        path = packed(tmp_path, entry, tasks).path
        content = path.read_bytes()
        other = packed(tmp_path, msgspec.structs.replace(entry, id="other", miss=0.5), tasks).path.read_bytes()
        path.unlink()
        at = len(layout.MAGIC) if damage == "version" else len(content) // 2
        flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
        path.write_bytes({"cut": content[:at], "another model": other}.get(damage, flipped))
        np.testing.assert_allclose(packed(tmp_path, entry, tasks).score(*flat(TEXT))[0], EXPECTED, atol=1e-12)
    assert path.read_bytes() == content


def test_packing_removes_old_drafts_and_spares_those_in_use(tmp_path):
    entry = TABLES.write(tmp_path)
    old, new = (tmp_path / "cache" / f"{DRAFT_PREFIX}{name}.pack" for name in ("old", "new"))
    old.parent.mkdir()
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    with runner() as tasks:
        packed(tmp_path, entry, tasks)
    assert (old.exists(), new.exists()) == (False, True)


def test_a_damaged_table_is_named(tmp_path):
    entry = TABLES.write(tmp_path)
    (damaged := tmp_path / entry.probabilities[3][0].path).write_bytes(b"PAR1")
    with runner() as tasks, pytest.raises(NgramdbError, match=damaged.name):
        packed(tmp_path, entry, tasks)
    assert not any((tmp_path / "cache").iterdir())


def test_a_read_only_database_is_packed_elsewhere(tmp_path, monkeypatch):
    entry = TABLES.write(tmp_path)
    # Permission bits would not stop a superuser.
    monkeypatch.setattr(os, "access", lambda path, _: tmp_path not in path.parents)
    with runner() as tasks:
        model = packed(tmp_path, entry, tasks)
    assert tmp_path not in model.path.parents and is_packed(tmp_path, entry)
    np.testing.assert_allclose(model.score(*flat(TEXT))[0], EXPECTED, atol=1e-12)


def test_asking_about_the_cache_does_not_load_numba():
    subprocess.run(
        [sys.executable, "-c", "import sys, ngramdb.packing.cache; sys.exit('numba' in sys.modules)"], check=True
    )


def test_a_later_process_scores_with_the_kept_kernels_and_without_the_compiler(tmp_path):
    path = pack_tables(tmp_path)
    expected = open_packed(path).score_words(["w3é", "unknown"])
    program = (
        "import sys; from ngramdb.packing import open_packed;"
        "print(open_packed(sys.argv[1]).score_words(['w3é', 'unknown']), 'numba.np.linalg' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", program, path], check=True, capture_output=True, text=True).stdout
    assert printed.split() == [str(expected), "False"]
