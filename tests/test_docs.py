"""The examples of each page run, top to bottom, in a folder that holds a copy of data/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ngramdb
from ngramdb.cli.app import app
from tests.support import DATA

ROOT = DATA.parent
BLOCK = re.compile(r"^```(sh|python|sql)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    # The README's set-up commands are run by CI.
    return [(kind, code) for kind, code in BLOCK.findall(page.read_text("utf-8")) if "python3 -m venv" not in code]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    variables = {}
    for kind, code in examples(page):
        if kind == "sh":
            result = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True, text=True, input="")
            assert result.returncode == 0, f"{code}\n{result.stderr}"
        elif kind == "python":
            exec(code, variables)
        else:
            first_database = re.search(r"ngramdb(?: build |\.build\(\")([\w-]+)", page.read_text("utf-8"))[1]
            assert ngramdb.open(first_database).sql(code).fetchall(), f"no rows from\n{code}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", app.commands)
def test_each_command_has_a_method_an_example_and_a_place_in_the_reference(name):
    method = name.replace("-", "_")
    assert hasattr(ngramdb.Database, method) or hasattr(ngramdb, method)
    assert f"ngramdb {name} " in app.commands[name].epilog
    assert f"| `{name}" in (ROOT / "docs/reference.md").read_text("utf-8")
