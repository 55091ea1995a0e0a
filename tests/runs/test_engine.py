"""A notebook in our own engine, against a Jupyter kernel; and the line that shows the work."""

import os
import pty
import subprocess
import sys
import time

import nbformat
import papermill
import pytest
from IPython import get_ipython

import lsmlib as lsm
from lsmlib.runs.engine import execute_notebook

CELLS = [
    "n = 1",
    "import sys\nprint('a', n)\nprint('b', file=sys.stderr)",
    "import pandas as pd",
    "pd.Series([1, n]).to_frame()",
    "import lsmlib as lsm\nlsm.say('<b>')",
]


def written(folder, cells):
    spec = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = nbformat.v4.new_notebook(
        cells=[*map(nbformat.v4.new_code_cell, cells)], metadata=spec
    )
    notebook.cells[0].metadata.tags = ["parameters"]
    nbformat.write(notebook, path := folder / "own.ipynb")
    return path


def command(notebook, study):
    words = "run", notebook, "--study", study, "--out", notebook.with_name("out")
    return [sys.executable, "-m", "lsmlib", *words]


def shown(notebook):
    return [
        [out.get("text") or (sorted(out.data), out.data.get("text/html")) for out in cell.outputs]
        for cell in notebook.cells
    ]


def test_it_shows_what_a_kernel_shows(tmp_path):
    path = written(tmp_path, CELLS)
    ours = execute_notebook(path, {"n": 5})
    nbformat.validate(nbformat.reads(nbformat.writes(ours), 4))
    assert shown(ours) == shown(papermill.execute_notebook(path, None, {"n": 5}))
    assert get_ipython() is None


def test_what_a_cell_raises_is_raised(tmp_path):
    with pytest.raises(lsm.InputError, match=r"^No"):
        execute_notebook(written(tmp_path, ["import lsmlib\nraise lsmlib.InputError('No.')"]), {})


def test_a_notebook_of_ones_own_may_start_processes_and_must_finish(planted, tmp_path):
    cell = "import joblib, os\nos.chdir('..')\njoblib.Parallel(2)([joblib.delayed(abs)(1)] * 4)"
    line = command(written(tmp_path, ["study = ''\noutput_dir = ''", cell]), planted())
    said = subprocess.run(line, capture_output=True, text=True).stderr
    assert said == "lsmlib: own.ipynb wrote no results. End it with `run.finish(...)`.\n"


def test_a_command_works_with_its_streams_closed(planted, tmp_path):
    line = f"{sys.executable} -m lsmlib factors {planted()} --out {tmp_path} <&- >&- 2>&-"
    assert subprocess.run(line, shell=True).returncode == 0 and (tmp_path / "slope.tif").exists()


def test_a_terminal_is_shown_the_time_of_a_cell_that_says_nothing(planted, tmp_path):
    gate = tmp_path / "seen"
    wait = f"import os, time\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.1)"
    path = written(tmp_path, ["study = ''\noutput_dir = ''", wait, "raise SystemExit"])
    line = command(path, planted())
    screen, terminal = pty.openpty()
    with subprocess.Popen(line, stderr=terminal):
        os.close(terminal)
        try:
            text, end = b"", time.monotonic() + 120
            while text.count(b"lsmlib run 00:") < 8 and time.monotonic() < end:
                text += os.read(screen, 1000)
        finally:
            gate.touch()
    assert text.count(b"lsmlib run 00:") >= 8
