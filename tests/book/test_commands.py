"""The commands in the README and the guide, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio

from lsmlib.replication.book.pages import write_wheel

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "chapters/guide").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_every_make_command_in_the_docs_exists():
    named = {
        t
        for page in PAGES
        for t in re.findall(r"(?:`|^)make ([\w-]+)", page.read_text("utf-8"), re.M)
    }
    assert {"book", "test"} < named
    subprocess.run(["make", "--dry-run", *named], cwd=ROOT, check=True, capture_output=True)


@pytest.mark.matrix
@pytest.mark.real
@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: f"{page.stem}-covering")
def test_page(page, tmp_path, request):
    """A page's blocks run in one shell, in a copy of the tracked files or beside the wheel."""
    names = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    for name in [] if page.stem == "walk-through" else names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    if page.stem == "README":
        (tmp_path / ".venv").symlink_to(sys.prefix)
    if page.stem == "walk-through":
        request.getfixturevalue("world").use_kaghan()
        write_wheel(ROOT, tmp_path)
    script = "\n".join(
        c if kind == "bash" else f"python - <<'END'\n{c}END" for kind, c in blocks(page)
    )
    # The test suite itself runs under make, so those commands are only rehearsed.
    script = (
        f"make() {{ command make --dry-run \"$@\"; }}\ntrap 'kill $(jobs -p) || :' EXIT\n{script}"
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": path}, "text": True}
    done = subprocess.run(["bash", "-ec", script], capture_output=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    if page.stem == "walk-through":
        assert (tmp_path / "best-map/applicability.tif").exists()
        assert len(list((tmp_path / "factors").glob("*.tif"))) >= 15
        assert "COPERNICUS" in (tmp_path / "best-map/report.html").read_text("utf-8")
        with (
            rasterio.open(tmp_path / "valley/dem.tif") as dem,
            rasterio.open(tmp_path / "first-map/classes.tif") as classes,
            rasterio.open(tmp_path / "factors/elevation.tif") as heights,
        ):
            assert classes.bounds == pytest.approx(dem.bounds, abs=0.01)
            assert (classes.crs, classes.shape) == (dem.crs, dem.shape)
            assert np.ma.allclose(heights.read(1, masked=True), dem.read(1, masked=True))
