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
