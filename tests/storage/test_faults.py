import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import ngramdb
from ngramdb import NgramdbError
from tests.support import cli, contents, zipf_lines

INTERRUPTED = [sys.executable, Path(__file__).with_name("interrupted.py")]
SHARES = [0.01, 0.06, 0.15, 0.3, 0.45, 0.6, 0.75, 0.85, 0.92, 0.95, 0.98]


def rebuild(db, text, moment=0, name="SIGKILL", *more):
    command = [*INTERRUPTED, moment, name, "build", db, text, "--overwrite", *more]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    """A database, a build that replaces all of it, and what it holds before and after."""
    folder = tmp_path_factory.mktemp("change")
    text = folder / "new.txt"
    text.write_text("\n".join(zipf_lines(300)))
    old = ngramdb.build(folder / "old", ["the old corpus"]).path
    new = shutil.copytree(old, folder / "new")
    moments = int(rebuild(new, text).stdout)
    return SimpleNamespace(old=old, text=text, moments=moments, before=contents(old), after=contents(new))


@pytest.mark.parametrize(("name", "share"), [*(("SIGKILL", s) for s in SHARES), ("SIGINT", 0.2), ("SIGINT", 0.7)])
def test_an_interrupted_build_changes_all_or_nothing_and_resumes(name, share, change, tmp_path):
    db, temp = shutil.copytree(change.old, tmp_path / "db"), tmp_path / "temp"
    temp.mkdir()
    result = rebuild(db, change.text, max(1, round(share * change.moments)), name, "--temp-dir", temp)
    assert result.returncode == (-signal.SIGKILL if name == "SIGKILL" else 130)
    assert "Traceback" not in result.stderr
    assert contents(db) in ([change.before, change.after] if share > 0.8 else [change.before])
    finished = len(list(db.glob("work/*/*ing-*.json")))
    assert finished > 0 or not 0.25 < share < 0.8
    resumed = rebuild(db, change.text, 0, name, "--temp-dir", temp)
    assert resumed.returncode == 0
    assert int(resumed.stdout) <= change.moments - 2 * finished + 10
    assert contents(db) == change.after
    assert not (db / "work").exists()
    assert not list(temp.iterdir())


def test_a_killed_first_build_resumes(change, tmp_path):
    for moment in (1, 2, change.moments // 2):
        assert rebuild(tmp_path / "db", change.text, moment).returncode == -signal.SIGKILL
    assert rebuild(tmp_path / "db", change.text).returncode == 0
    assert contents(tmp_path / "db") == change.after


def test_work_is_not_reused_once_the_input_has_changed(change, tmp_path):
    db, text = shutil.copytree(change.old, tmp_path / "db"), tmp_path / "new.txt"
    text.write_text(change.text.read_text().replace("w1 ", "w2 "))
    assert rebuild(db, text, change.moments * 3 // 4).returncode == -signal.SIGKILL
    shutil.copy(change.text, text)
    assert rebuild(db, text).returncode == 0
    assert contents(db) == change.after


def test_work_from_before_a_restart_is_not_trusted(change, tmp_path):
    db = shutil.copytree(change.old, tmp_path / "db")
    assert rebuild(db, change.text, change.moments * 3 // 4).returncode == -signal.SIGKILL
    for path in db.glob("work/*-*/*"):
        if path.is_file():
            path.write_bytes(b"")
            os.utime(path, (0, 0))
    assert rebuild(db, change.text).returncode == 0
    assert contents(db) == change.after


@pytest.mark.parametrize("limit", [200, 9_000, 20_000])
def test_a_failed_write_is_reported_and_loses_nothing(limit, change, tmp_path):
    db = shutil.copytree(change.old, tmp_path / "db")
    result = cli(
        *("build", db, change.text, "--overwrite"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1
    assert "too large" in result.stderr
    assert "Traceback" not in result.stderr
    assert contents(db) == change.before


@pytest.mark.external
@pytest.mark.parametrize("free_kilobytes", [0, 20, 60, 150, 300])
def test_a_full_disk_loses_nothing_and_the_build_resumes_with_more_room(free_kilobytes, change, tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "small", tmp_path], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        db = shutil.copytree(change.old, tmp_path / "db")
        (tmp_path / "filler").write_bytes(bytes(shutil.disk_usage(tmp_path).free - 1024 * free_kilobytes))
        result = rebuild(db, change.text)
        assert result.returncode == 1
        assert "No space left" in result.stderr
        assert "Traceback" not in result.stderr
        assert contents(db) == change.before
        (tmp_path / "filler").unlink()
        assert rebuild(db, change.text).returncode == 0
        assert contents(db) == change.after
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_second_writer_is_refused_while_readers_go_on(change, tmp_path):
    db = shutil.copytree(change.old, tmp_path / "db")
    command = [*INTERRUPTED, change.moments // 2, "SIGSTOP", "build", db, change.text, "--overwrite"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as writer:
        os.waitpid(writer.pid, os.WUNTRACED)
        try:
            with pytest.raises(NgramdbError, match="another process is writing"):
                ngramdb.open(db).drop("modified-kneser-ney")
            assert contents(db) == change.before
            opened_before = ngramdb.open(db).sql("select ngram, count, continuation_count from ngrams order by all")
        finally:
            writer.send_signal(signal.SIGCONT)
    assert writer.returncode == 0
    assert contents(db) == change.after
    assert opened_before.fetchall() == change.before["ngrams"]
