"""Every command on a usual study and on one of ten times its cells, landslides and buildings."""

import os
import runpy
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from pyproj import Transformer

from benchmarks.inputs import mirrored_kaghan
from benchmarks.measure import Check, Result
from benchmarks.processes import ROOT, Watched, run_command

COMMANDS = (
    "init files",
    "check study.yml",
    "factors study.yml --out factors",
    "units study.yml --out units",
    "run duwen --study study.yml --out duwen",
    "run compare --study study.yml --out run",
    "apply run --study study.yml --out applied",
    "score run/susceptibility.tif --study study.yml --out scored",
    "explain run --study study.yml --at={at}",
)
FETCHED = "kutupalong", "hong-kong"  # 0.9 and 8.8 MB.


def watched(folder: Path, cells: int) -> dict[str, Watched]:
    """Run the commands in turn, on one cache that starts empty."""
    study = mirrored_kaghan(folder, cells, cells // 400)
    (folder / "files").mkdir()
    for name in ("dem.tif", "slides.csv"):
        shutil.copy(folder / name, folder / "files")
    with rasterio.open(folder / "dem.tif") as dem:
        spots = np.random.default_rng(0).uniform(dem.bounds[:2], dem.bounds[2:], (cells // 100, 2))
        lon, lat = Transformer.from_crs(dem.crs, 4326, always_xy=True).transform(*spots[0])
        houses = gpd.GeoSeries(shapely.box(*spots.T, *spots.T + 12), crs=dem.crs)
    houses.to_file(folder / "houses.gpkg")
    study.write_text(study.read_text() + "exposure: {buildings: houses.gpkg}\n")
    lines = (words.format(at=f"{lat},{lon}").split() for words in COMMANDS)
    return {" ".join(w[: 1 + (w[0] == "run")]): run_command(w, folder) for w in lines}


def gathered(folder: Path, cells: int) -> Watched:
    """Gather every layer for a square of so many cells, from the tests' server on loopback."""
    world = runpy.run_path(str(ROOT / "tests/open_world.py"))["World"](folder / "web")
    middle, half = np.array([103.5, 31.5]), 15 * cells**0.5 / np.array([95_000, 111_000])
    world.box = *(middle - half - 0.14), *(middle + half + 0.14)
    places = np.random.default_rng(0).uniform(middle - half, middle + half, (cells // 400, 2))
    rows = np.c_[places, np.full(len(places), 2022)]
    np.savetxt(folder / "slides.csv", rows, "%.8g", ",", header="lon,lat,year", comments="")
    mirror = {"LSMLIB_MIRROR": world.address, "LSMLIB_OFFLINE": "", "no_proxy": "127.0.0.1"}
    with closing(world), patch.dict(os.environ, mirror):
        for turn in ("first", "second"):  # In the first, the server makes its files.
            (folder / turn).mkdir()
            found = run_command(["gather", "../slides.csv", "--out", "area"], folder / turn)
    return found


def run(cells: int | None) -> Result:
    """Check that none takes over ten times the time or memory, nor is silent for five seconds."""
    cells, found = cells or 1_000_000, []
    for size in (cells // 5, cells, 10 * cells):  # The first compiles the kernels.
        with tempfile.TemporaryDirectory() as folder:
            found.append(watched(Path(folder), size))
    for size, dataset, own in zip((cells, 10 * cells), FETCHED, found[1:], strict=True):
        with tempfile.TemporaryDirectory() as folder:
            own["fetch"] = run_command(["fetch", dataset, "--out", "data"], Path(folder))
            own["gather"] = gathered(Path(folder), size)
    pairs = {name: (found[1][name], found[2][name]) for name in found[1]}
    notes = [
        f"| `{name}` | {a.seconds:.1f} s | {a.gigabytes:.1f} GB | {b.seconds:.1f} s | "
        f"{b.gigabytes:.1f} GB |"
        for name, (a, b) in pairs.items()
    ]
    checks = [
        Check("most times as long", max(b.seconds / a.seconds for a, b in pairs.values()), most=10),
        Check("of memory", max(b.gigabytes / a.gigabytes for a, b in pairs.values()), most=10),
        Check("longest silence", max(w.silence for f in found for w in f.values()), most=5),
    ]
    return Result(f"{cells:,} cells, and ten times that", {}, checks, notes)
