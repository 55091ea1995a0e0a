"""Slope units of Kaghan, against one run of GRASS's r.watershed with half-basins."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import rasterio

import lsmlib as lsm
from benchmarks.measure import Check, Result, timed
from lsmlib.studies.datasets import dataset_files

# The first threshold of r.slopeunits on this DEM, 800,000 m², in cells.
WATERSHED = "r.watershed --overwrite --quiet -s elevation=dem threshold=981 half_basin=halves"
SCRIPT = f"""r.in.gdal --quiet input="$1" output=dem && g.region raster=dem
TIMEFORMAT=%R; for k in 1 2 3; do time {WATERSHED}; done 2> "$2"
"""


def run(cells: int | None) -> Result:
    """Time the best of three, each on a DEM that it has read already."""
    path = dataset_files("kaghan")["AW3D30.tif"]
    with rasterio.open(path) as raster:
        heights, size = raster.read(1, masked=True).filled(np.nan), raster.res[0]
    labels, own = timed(lambda: lsm.slope_units(heights, size), 3)
    bearings = np.radians(lsm.aspect(heights, size))
    known = ~np.isnan(bearings)
    east, north = (np.bincount(labels[known], part(bearings[known])) for part in (np.sin, np.cos))
    checks = [
        Check("units", labels.max(), most=1400),
        Check("circular variance", 1 - np.hypot(east, north).sum() / known.sum(), most=0.181),
    ]
    work = f"slope units of {heights.size:,} cells"
    if not shutil.which("grass"):
        return Result(work, {"lsmlib": own}, [*checks, Check("copies of grass", 0, least=1)])
    with tempfile.TemporaryDirectory() as folder:
        times = Path(folder, "times")
        words = ["grass", "-c", path, Path(folder, "place"), "--exec", "bash", "-c", SCRIPT]
        subprocess.run([*map(str, [*words, "-", path, times])], check=True, capture_output=True)
        peer = min(map(float, times.read_text().split()))
    checks.append(Check("times r.watershed's time", own / peer, most=4))
    return Result(work, {"lsmlib": own, "r.watershed": peer}, checks)
