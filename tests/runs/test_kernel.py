"""What a notebook's kernel leaves behind."""

import time
from pathlib import Path

import nbformat
import pytest

from lsmlib.runs.kernel import execute_in_kernel

SHARED = Path("/dev/shm")
CELL = """
import os, joblib
joblib.Parallel(2)(joblib.delayed(abs)(k) for k in range(4))
print(os.getpid(), sum(f"-{os.getpid()}-" in name for name in os.listdir("/dev/shm")))
"""


def printed(folder, cell):
    spec = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)], metadata=spec)
    nbformat.write(notebook, path := folder / "workers.ipynb")
    return "".join(out.text for out in execute_in_kernel(path, {}).cells[-1].outputs).split()


@pytest.mark.skipif(not SHARED.is_dir(), reason="shared memory is not a folder here")
def test_workers_leave_no_shared_memory(tmp_path):
    pid, used = printed(tmp_path, CELL)
    for _ in range(300):
        if not (left := list(SHARED.glob(f"*[-_]{pid}[-_]*"))):
            break
        time.sleep(0.1)
    assert int(used) and not left
