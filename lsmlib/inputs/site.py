"""Choosing a study's metric grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from rasterio import Affine

from lsmlib.core.errors import InputError
from lsmlib.core.grid import Grid
from lsmlib.inputs.entries import Source

MAX_CELLS = 250_000_000
BAND_CELLS = 250_000
LONLAT = CRS.from_epsg(4326)
_EARTH = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Site:
    """A study's grid, and the CRS of the DEM that it was made from."""

    grid: Grid
    dem_crs: CRS


@lru_cache(32)
def between(crs: CRS, target: CRS) -> Transformer:
    """Return the transformer of eastings and northings, whichever axis a CRS puts first."""
    return Transformer.from_crs(crs, target, always_xy=True)


def no_crs(source: Source) -> InputError:
    """Return the error for a file that does not say where on Earth it lies."""
    return InputError(
        f"{source} has no CRS (coordinate reference system). State it, as "
        f'{{path: {source}, crs: "EPSG:32648"}} with your own code, or restore its .prj file.'
    )


def describe_box(box: Sequence[float]) -> str:
    """Return bounds in words."""
    return f"x {box[0]:.8g} to {box[2]:.8g}, y {box[1]:.8g} to {box[3]:.8g}"


def metric_crs(crs: CRS, x: float, y: float, source: Source) -> CRS:
    """Return ``crs`` if at (x, y) it is in true metres and near north-up, or else the UTM zone."""
    lon, lat = between(crs, LONLAT).transform([x, x + 1, x], [y, y, y + 1])
    if not (math.isfinite(lon[0]) and abs(lat[0]) <= 90 and abs(lon[0]) <= 360):
        raise InputError(
            f"{source}: the coordinates, near x {x:.8g} and y {y:.8g}, are in another CRS than "
            f"the one stated, {crs.name}, or are swapped. Give the true `crs` beside its path."
        )
    if crs.is_projected:
        bearings, _, metres = _EARTH.inv([lon[0]] * 2, [lat[0]] * 2, lon[1:], lat[1:])
        if np.allclose(metres, 1, atol=0.01) and np.allclose(bearings, [90, 0], atol=5):
            return crs
    zone = int((lon[0] + 180) % 360 // 6) + 1
    return CRS.from_epsg((32600 if lat[0] >= 0 else 32700) + zone)


def band_of(grid: Grid, rows: slice) -> Grid:
    """Return the grid of some of a grid's rows."""
    north = grid.north - rows.start * grid.cell_size
    return Grid(grid.crs, grid.west, north, grid.cell_size, rows.stop - rows.start, grid.width)


def corners(transform: Affine, shape: tuple[int, int]) -> tuple[float, float, float, float]:
    """Return the west, south, east and north of a raster, whichever way up it is stored."""
    x, y = apply(transform, np.array([0, 0, 1, 1]) * shape[1], np.array([0, 1, 0, 1]) * shape[0])
    return x.min(), y.min(), x.max(), y.max()


def apply(transform: Affine, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return points moved by an affine map."""
    a, b, c, d, e, f = transform[:6]
    return a * x + b * y + c, d * x + e * y + f


def cell_sides(crs: CRS, transform: Affine, shape: tuple[int, int], target: CRS) -> np.ndarray:
    """Return the width and height of a raster's middle cell, in the units of ``target``."""
    x, y = apply(transform, shape[1] / 2 + np.array([0, 1, 0]), shape[0] / 2 + np.array([0, 0, 1]))
    if crs != target:
        x, y = between(crs, target).transform(x, y)
    with np.errstate(invalid="ignore"):
        return np.hypot(x[1:] - x[0], y[1:] - y[0])


def choose_grid(
    source: Source, crs: CRS, transform: Affine, shape: tuple[int, int], cell_size: float | None
) -> Grid:
    """Return the DEM's own grid if it is metric and square, or else one that covers the DEM."""
    west, south, east, north = corners(transform, shape)
    target = metric_crs(crs, (west + east) / 2, (south + north) / 2, source)
    sides = cell_sides(crs, transform, shape, target)
    if target != crs:
        west, south, east, north = between(crs, target).transform_bounds(west, south, east, north)
    if sides.max() < 0.01 or not math.isfinite(east - west + north - south):
        raise InputError(
            f"{source}: its cells of {abs(transform.a):g} are in another CRS than the one stated, "
            f"{crs.name}. Give the true `crs` beside its path."
        )
    if target == crs and math.isclose(sides[0], sides[1], rel_tol=1e-6) and not transform.b:
        own = abs(transform.a)
    else:
        own = float(f"{math.sqrt(sides.prod()):.3g}")
    size = cell_size or own
    rows, columns = (north - south) / size, (east - west) / size
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source}: a cell_size of {size:g} m gives {rows * columns:.3g} cells, over the limit "
            f"of {MAX_CELLS:,}. Set a larger cell_size, in metres, or clip the DEM."
        )
    if min(rows, columns) < 3:
        raise InputError(
            f"{source}: a cell_size of {size:g} m leaves fewer than 3 rows or columns. "
            "Set a smaller cell_size, in metres, or use a larger DEM."
        )
    height, width = math.ceil(rows - 0.01), math.ceil(columns - 0.01)
    return Grid(target, float(west), float(north), size, height, width)
