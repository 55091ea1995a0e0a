import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROWS = "import lsmlib; print(len(lsmlib.published_table('duwen', 'table_2')))"
QUICK = ["-p", "background", "3000", "-p", "folds", "2", "-p", "repeats", "1"]


@pytest.mark.matrix
@pytest.mark.parametrize("source", ["wheel", "git"], ids="{}-covering".format)
def test_an_installed_copy_runs_outside_the_checkout(source, planted, tmp_path):
    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    # Only lsmlib is installed anew. Its dependencies are borrowed.
    env, python = dict(os.environ), tmp_path / "env/bin/python"
    run(sys.executable, "-m", "venv", "env")
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", ROOT)
        (target,) = tmp_path.glob("*.whl")
    run(python, "-m", "pip", "install", "--no-deps", target)
    env["PYTHONPATH"] = site.getsitepackages()[0]
    assert run(python, "-c", "import lsmlib; print(lsmlib.__file__)").startswith(str(tmp_path))
    assert run(python, "-c", ROWS) == "129\n"
    run(python.with_name("lsmlib"), "run", "duwen", "--out", "map", "-p", "size", "small", *QUICK)
    run(python.with_name("lsmlib"), "factors", planted(), "--out", "factors")
    assert (tmp_path / "map/report.html").exists()
    assert (tmp_path / "factors/slope.tif").exists()
