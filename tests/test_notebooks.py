from pathlib import Path

import pytest

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"


@pytest.mark.external
@pytest.mark.parametrize("name", ["smoothing", "exploring", "filtering"])
def test_runs_from_top_to_bottom(name):
    import nbclient
    import nbformat

    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=NOTEBOOKS, timeout=300)
    silent = [cell.source for cell in notebook.cells if cell.cell_type == "code" and not cell.outputs]
    assert not silent, "each cell should show something"


@pytest.mark.external
def test_long_work_shows_progress_in_a_kernel_that_has_no_widgets(corpora, tmp_path):
    import nbclient
    import nbformat

    cell = nbformat.v4.new_code_cell(f"""
import sys
sys.modules["ipywidgets"] = None
import ngramdb
db = ngramdb.build("lm", {str(corpora / "mixed.train.txt")!r}, order=3, threads=1)
db.sql("select 6 * 7").fetchall()
""")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = notebook.cells[0].outputs
    assert " tasks/s" in "".join(output.get("text", "") for output in outputs)
    assert outputs[-1].data["text/plain"] == "[(42,)]"
