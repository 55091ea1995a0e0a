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
    "%env LSMLIB_NOTHING=1\nimport pandas as pd",
    "pd.Series([1, n]).to_frame()",
    "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "import lsmlib as lsm\nlsm.say('<b>')",
]
OWN_STEP = """
import os
from lsmlib.core.parallel import run_tasks

class Mine:
    pass

def task(shared, item):
    return os.getpid(), Mine()

found = list(run_tasks(task, None, range(4), total=4, label="", prefer="processes"))
assert all(type(made) is Mine for _, made in found)
raise lsm.InputError(f"Others: {any(pid != os.getpid() for pid, _ in found)}.")
"""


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


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core has no workers")
def test_a_notebooks_own_classes_reach_the_workers_and_return(planted, tmp_path):
    path = written(tmp_path, ["study = ''\noutput_dir = ''", "import lsmlib as lsm", OWN_STEP])
    line = command(path, planted())
    assert subprocess.run(line, capture_output=True, text=True).stderr == "lsmlib: Others: True.\n"


def test_a_terminal_is_shown_the_step_of_a_cell_that_says_nothing(planted, tmp_path):
    gate = tmp_path / "seen"
    wait = f"import os, time\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.1)"
    path = written(tmp_path, ["study = ''\noutput_dir = ''", wait, "raise SystemExit"])
    line = command(path, planted())
    screen, terminal = pty.openpty()
    with subprocess.Popen(line, stderr=terminal):
        os.close(terminal)
        try:
            text, end = b"", time.monotonic() + 120
            while text.count(b"step 3 of 4") < 3 and time.monotonic() < end:
                text += os.read(screen, 1000)
        finally:
            gate.touch()
    assert text.count(b"step 3 of 4") >= 3
