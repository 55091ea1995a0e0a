import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import lsmlib as lsm
from lsmlib.core.errors import InputError
from lsmlib.core.folders import safe_file_name
from lsmlib.maps import export
from lsmlib.maps.export import unit_writers, write_factors, write_files
from lsmlib.studies.load import load_units


def test_factors_are_written_on_the_dem_with_their_tags(valley):
    rock = {"vector": valley.vector("a.gpkg", valley.halves(), rock=["a", "b"]), "column": "rock"}
    study = valley.load(factors={"坡度": {"terrain": "slope"}, "../rock": rock}, synthetic=True)
    write_factors(study, out := valley.folder / "out")
    (out / "坡度.tif.ovr").touch()
    paths = write_factors(study, out)
    assert set(out.iterdir()) == set(paths.values()) and paths["坡度"].name == "坡度.tif"
    with rasterio.open(paths["坡度"]) as file:
        assert (file.transform, file.crs) == (valley.transform, valley.crs)
        assert file.tags()["synthetic"] == "true"
        assert_array_equal(file.read(1), study.layers["坡度"][:])
    with rasterio.open(paths["../rock"]) as file:
        assert json.loads(file.tags()["classes"]) == {"1": "a", "2": "b"}
        assert_array_equal(file.read(1), 1 + (valley.x > 400_600))


def test_a_users_file_is_never_replaced(valley):
    before = (valley.folder / valley.raster("slope.tif", valley.z)).read_bytes()
    with pytest.raises(InputError, match=r"slope\.tif, which lsmlib must not replace"):
        write_factors(valley.load(), valley.folder)
    assert (valley.folder / "slope.tif").read_bytes() == before


def test_a_failed_export_leaves_the_earlier_files(valley, monkeypatch):
    study, out = valley.load({"terrain": "aspect"}), valley.folder / "out"
    before = {path: path.read_bytes() for path in write_factors(study, out).values()}

    def fill_the_disk(study, name, rows):
        if name == "it":
            raise OSError("No space left on device")
        return np.zeros(valley.shape)

    monkeypatch.setattr(export, "_values", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_factors(study, out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("kind", ["rasters", "summaries", "units"])
def test_only_the_same_study_replaces_its_files(planted, tmp_path, kind):
    def write(path):
        if kind == "units":
            return write_files(study := load_units(path), out, unit_writers(study))
        return write_factors(lsm.open_study(path), out)

    out, entries = tmp_path / "out", {"units": None if kind == "rasters" else "slope"}
    write(path := planted(**entries))
    path.write_text(path.read_text() + "credit: edited\n")
    write(path)
    write(shutil.copytree(path.parent, tmp_path / "copy") / path.name)
    before = {file: file.read_bytes() for file in out.iterdir()}
    assert not any(str(tmp_path).encode() in content for content in before.values())
    with pytest.raises(InputError, match="another study's"):
        write(planted(seed=1, **entries))
    assert {file: file.read_bytes() for file in out.iterdir()} == before


STALLED = """
import sys, lsmlib
from lsmlib.maps.export import write_files
stall = lambda path: (path.touch(), print(flush=True), input())
write_files(lsmlib.open_study(sys.argv[1]), sys.argv[2], {"a.tif": stall})
"""


def test_a_killed_export_is_cleared_away_and_a_running_one_is_not(study, tmp_path):
    (mine := tmp_path / ".download.partial").mkdir()
    line = [sys.executable, "-c", STALLED, study.files[0], tmp_path]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        write_factors(study, tmp_path)
        running = list(tmp_path.glob(".*.partial/a.tif"))
        other.kill()
    paths = write_factors(study, tmp_path)
    assert running and set(tmp_path.iterdir()) == {mine, *paths.values()}


@given(st.sets(st.text("aA/\\._ ~坡é:\0", max_size=4) | st.sampled_from(["con", "岩" * 300])))
def test_file_names_are_safe_and_never_collide(names):
    safe = {safe_file_name(name).casefold() for name in names}
    assert len(safe) == len(names) and "con" not in safe
    assert all(0 < len(name.encode()) < 240 and not set(name) & set("/\\.:\0 ") for name in safe)


@pytest.mark.parametrize("grid", ["dem", "factor", "none"])
def test_given_units_are_laid_on_whichever_grid_the_study_has(valley, grid):
    factors = {"factor": {"it": {"raster": "dem.tif"}}, "none": {"it": {"column": "it"}}}
    units = valley.vector("units.gpkg", valley.halves(), it=[1.0, 2.0])
    dem = "dem.tif" if grid == "dem" else None
    study = load_units(valley.write(dem=dem, units=units, factors=factors.get(grid)))
    assert study.shape == (2,) and study.cells == 2
    assert (study.units.raster.shape == valley.shape) == (grid != "none")
    assert write_files(study, valley.folder / "out", unit_writers(study))
