"""Plotting beside the user's own: in a real Jupyter kernel, and from threads."""

import os
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import nbformat
from nbclient import NotebookClient

SET_UP = """import numpy as np, causaltoolkit as toolkit
result = toolkit.run("gc_var", toolkit.example("radiation").head(300))"""
PICTURES = {
    SET_UP: 0,
    "result.plot('graph')": 1,
    "figure = result.plot('response')": 1,
    "result.plot('heatmap');": 1,
    "from matplotlib import pyplot\npyplot.plot([1, 2]);": 1,
    "result.save('links.png')\nresult": 0,
    "pyplot.plot([2, 1])\nresult.plot('graph')": 2,
    "figure": 1,
}


def test_each_plot_shows_once_and_the_users_own_still_show(tmp_path, monkeypatch):
    monkeypatch.delitem(os.environ, "MPLBACKEND")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in PICTURES])
    NotebookClient(
        notebook, timeout=300, startup_timeout=300, resources={"metadata": {"path": tmp_path}}
    ).execute()
    shown = [sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in notebook.cells]
    assert shown == list(PICTURES.values())
    assert not [
        output for cell in notebook.cells for output in cell.outputs if output.get("name") == "stderr"
    ]


def test_saving_from_threads_leaves_the_global_settings_alone(chain, tmp_path):
    result, before = chain(["a", "b"]), dict(matplotlib.rcParams)
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(result.save, [tmp_path / f"{number}.svg" for number in range(4)]))
    assert dict(matplotlib.rcParams) == before
    assert len({path.read_bytes() for path in paths}) == 1
