"""Whole runs, through the commands that users type."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import rasterio
from matplotlib import font_manager

import lsmlib as lsm
from lsmlib.report.display import png_of
from lsmlib.report.fonts import CHINESE
from lsmlib.runs.parameters import notebook_of

BIN = Path(sys.executable).parent
QUICK = ("-p", "background", "3000", "-p", "folds", "2", "-p", "repeats", "1")
ODD = "<img src=x onerror=alert(1)> $\\frac$"


def command(*words, cwd):
    return subprocess.run([BIN / words[0], *words[1:]], cwd=cwd, capture_output=True, text=True)


def test_a_bare_study_gives_every_output_and_the_same_again(planted, tmp_path):
    study = planted(factors=None, name=None, synthetic=None, truth=None)
    where = ("-p", "study", study, "-p", "output_dir", "a")
    first = command("papermill", notebook_of("duwen"), "out.ipynb", *where, *QUICK, cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    second = command("lsmlib", "run", "duwen", "--study", study, "--out", "b", *QUICK, cwd=tmp_path)
    assert second.returncode == 0, second.stderr
    a, b = tmp_path / "a", tmp_path / "b"
    for name in ("metrics.json", "susceptibility.tif", "classes.tif", "tables/weights.csv"):
        assert (a / name).read_bytes() == (b / name).read_bytes()
    metrics = json.loads((a / "metrics.json").read_bytes())
    assert metrics["landslides"] == {"read": 400, "used": 400, "dropped": {}}
    assert metrics["models"][metrics["mapped_model"]]["auc_spatial"] > 0.65
    assert "dem.tif" in json.loads((a / "provenance.json").read_bytes())["inputs"]
    assert list((a / "figures").glob("*.png"))
    assert "<math" in (b / "report.html").read_text("utf-8")
    assert ".lsmlib" not in (b / "report.ipynb").read_text("utf-8")
    again = b / "report.ipynb", tmp_path / "again.ipynb", "-p", "output_dir", tmp_path / "c"
    assert command("papermill", *again, cwd=study.parent).returncode == 0
    assert (tmp_path / "c/metrics.json").read_bytes() == (b / "metrics.json").read_bytes()


def test_a_misspelt_parameter_stops_plain_papermill(tmp_path):
    typo = ("-p", "stduy", "my.yml")
    done = command("papermill", notebook_of("duwen"), "out.ipynb", *typo, cwd=tmp_path)
    assert done.returncode != 0
    assert "Did you mean 'study'" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out.ipynb"]


def test_a_users_mistake_has_no_traceback(planted, tmp_path):
    done = command("lsmlib", "run", "duwen", "--study", planted(dem="gone.tif"), cwd=tmp_path)
    assert done.returncode == 1
    assert "gone.tif" in done.stderr
    assert "Traceback" not in done.stderr


def test_users_names_stay_text(planted, tmp_path):
    factors = {ODD: {"terrain": "slope"}, "=cmd": {"terrain": "aspect"}}
    factors["rock"] = {"raster": "rock.tif", "categorical": True, "names": {2: "=1+1", 3: ODD}}
    factors["sea level"] = {"terrain": "elevation"}
    study = planted(name=ODD, factors=factors)
    done = command("lsmlib", "run", "duwen", "--study", study, *QUICK, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (folder,) = (tmp_path / "outputs").iterdir()
    page = (folder / "report.html").read_text("utf-8")
    assert "<img src=x" not in page
    assert "&lt;img src=x onerror=alert(1)&gt; $\\frac$" in page
    weights = pd.read_csv(folder / "tables/weights.csv")
    assert {"'=cmd", ODD} <= set(weights["factor"])
    assert "'=1+1" in set(weights["class"])
    with rasterio.open(folder / "classes.tif") as raster:
        assert raster.tags()["STUDY"] == ODD


@pytest.mark.filterwarnings("error")
def test_chinese_is_drawn_as_characters():
    if not set(CHINESE) & set(font_manager.get_font_names()):
        pytest.skip("no Chinese font is installed")
    first, second = (
        png_of(lsm.plot_bars(pd.Series({name: 1.0}), "q")) for name in ("坡度", "岩性")
    )
    assert first != second
