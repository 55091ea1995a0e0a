"""Slope, aspect and curvature of a square DEM with as many cells as Yunyang.

gdaldem works from file to file and has no curvature; xarray-spatial works in memory and has
one kind. So lsmlib meets each on that peer's own terms, and must be level with both.
"""

import math
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
import xarray
import xrspatial
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, zoom

from benchmarks.measure import Check, Result, agreement, timed
from lsmlib.factors import terrain
from lsmlib.twins.write import recipe

CELL_SIZE = 25
ANGLES = "slope", "aspect"
SHARED = (*ANGLES, "curvature")
REPEATS = 3


def run(cells: int | None) -> Result:
    """Time each contender's best of three, and compare all cells but the outermost."""
    heights = _hills(math.isqrt(cells or recipe("yunyang").cells))
    array = xarray.DataArray(heights, dims=("y", "x"), attrs={"res": (CELL_SIZE, CELL_SIZE)})
    ours, own = timed(partial(_in_memory, heights, SHARED), REPEATS)
    theirs, peer = timed(lambda: {n: getattr(xrspatial, n)(array).data for n in SHARED}, REPEATS)
    _, rest = timed(partial(_in_memory, heights, ("plan_curvature", "profile_curvature")), REPEATS)
    seconds = {"lsmlib": own, "xarray-spatial": peer, "lsmlib's two other curvatures": rest}
    checks = [
        Check("times as fast as xarray-spatial, in memory", peer / own, least=1),
        *_agreements("xarray-spatial", ours, theirs),
    ]
    work = f"slope, aspect and curvature of {heights.size:,} cells"
    if not shutil.which("gdaldem"):
        return Result(work, seconds, [*checks, Check("copies of gdaldem on the PATH", 0, least=1)])

    with tempfile.TemporaryDirectory() as folder:
        dem = Path(folder) / "dem.tif"
        _write(dem, heights)
        _, own = timed(partial(_on_files, dem), REPEATS)
        _, peer = timed(partial(_gdaldem, dem), REPEATS)
        theirs = {name: _read(dem.with_stem(f"gdal_{name}")) for name in ANGLES}
    seconds |= {"lsmlib's slope and aspect on files": own, "gdaldem's": peer}
    checks.append(Check("times as fast as gdaldem, on files", peer / own, least=1))
    return Result(work, seconds, [*checks, *_agreements("gdaldem", ours, theirs)])


def _hills(side: int) -> NDArray:
    """Return rough hills in sixteenths of a metre, which the peers' float32 sums keep exact."""
    random = np.random.default_rng(0)
    coarse = zoom(random.normal(1000, 200, (side // 40 + 1,) * 2), 40)[:side, :side]
    heights = coarse + gaussian_filter(random.normal(0, 10, (side, side)), 1)
    return (np.round(heights * 16) / 16).astype(np.float32)


def _in_memory(heights: NDArray, names: tuple[str, ...]) -> dict[str, NDArray]:
    return {name: getattr(terrain, name)(heights, CELL_SIZE) for name in names}


def _on_files(dem: Path) -> None:
    for name, values in _in_memory(_read(dem), ANGLES).items():
        _write(dem.with_stem(name), values)


def _gdaldem(dem: Path) -> None:
    for name in ANGLES:
        subprocess.run(["gdaldem", name, "-q", dem, dem.with_stem(f"gdal_{name}")], check=True)


def _agreements(peer: str, ours: dict[str, NDArray], theirs: dict[str, NDArray]) -> list[Check]:
    checks = []
    for name in theirs:
        own, other = ours[name][1:-1, 1:-1], theirs[name][1:-1, 1:-1]
        if name == "aspect":
            # The peers mark flat ground with a negative number, and 0° lies next to 360°.
            flat = np.isnan(own) & (other < 0)
            own = np.where(flat, other, other + (own - other + 180) % 360 - 180)
        checks.append(agreement(f"from {peer}'s {name}", own, other, 1e-3))
    return checks


def _read(path: Path) -> NDArray:
    with rasterio.open(path) as raster:
        return raster.read(1)


def _write(path: Path, values: NDArray) -> None:
    place = {"crs": "EPSG:32649", "transform": rasterio.Affine(CELL_SIZE, 0, 0, 0, -CELL_SIZE, 0)}
    with rasterio.open(
        path, "w", "GTiff", *values.shape[::-1], 1, dtype="float32", **place
    ) as file:
        file.write(values, 1)
