"""``lsmlib units`` from file to files, on Kaghan's DEM mirrored out to a county and a province."""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio

from benchmarks.measure import Check, Result
from lsmlib.studies.datasets import dataset_files

COUNTY = 5_800_000


def run(cells: int | None) -> Result:
    """Time both sizes from a cold cache. A small run first lets numba compile."""
    sizes = 100_000, cells or COUNTY, 10 * (cells or COUNTY)
    _, (county, _), (province, gigabytes) = map(_measure, sizes)
    checks = [
        Check("peak memory of the province in GB", gigabytes, most=4),
        Check("times the county's time", province / county, most=12),
    ]
    return Result("slope units at two sizes", {"county": county, "province": province}, checks)


def _measure(cells: int) -> tuple[float, float]:
    with rasterio.open(dataset_files("kaghan")["AW3D30.tif"]) as raster:
        heights, profile, side = raster.read(1), raster.profile, math.isqrt(cells)
    with tempfile.TemporaryDirectory() as name:
        folder, shape = Path(name), {"height": side, "width": side}
        with rasterio.open(folder / "dem.tif", "w", **(profile | shape)) as raster:
            raster.write(np.pad(heights, (0, side), "symmetric")[:side, :side], 1)
        (folder / "study.yml").write_text("dem: dem.tif")
        words = "from lsmlib.cli import main; main()", "units", "study.yml", "--out", "out"
        start, own = time.perf_counter(), os.environ | {"LSMLIB_CACHE": str(folder / "cache")}
        process = subprocess.Popen(
            [sys.executable, "-c", *words], cwd=folder, env=own, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert not status
        return time.perf_counter() - start, usage.ru_maxrss / 1e6
