"""Reference systems: the steps between them, and choosing a study's metric grid."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from affine import Affine
from pyproj import CRS, Geod, Transformer
from pyproj.crs import BoundCRS, ProjectedCRS
from pyproj.crs.coordinate_operation import ToWGS84Transformation, UTMConversion
from pyproj.exceptions import ProjError

from lsmlib.core.errors import InputError
from lsmlib.core.grid import Grid
from lsmlib.io.entries import Source

LONLAT = CRS.from_epsg(4326)
MAX_CELLS = 250_000_000
LAYER_CELLS = 250_000
_EARTH = Geod(ellps="WGS84")
_WGS84 = r"World Geodetic System 1984|(D_)?WGS.?(19)?84"


@dataclass(frozen=True)
class Site:
    """A study's grid, and the CRS of the raster that it was made from, usually the DEM."""

    grid: Grid
    dem_crs: CRS


@dataclass(frozen=True)
class Frame:
    """Where a raster's cells lie."""

    crs: CRS
    transform: Affine
    shape: tuple[int, int]

    def part(self, top: int, left: int, height: int, width: int) -> "Frame":
        """Return a block of the same cells, which may reach beyond the edges."""
        return Frame(self.crs, self.transform @ Affine.translation(left, top), (height, width))

    def turned(self, longitude: float) -> "Frame":
        """Return the same cells, with longitudes counted so that they lie near the given one."""
        turns = round((longitude - self.middle[0]) / 360) if self.crs.is_geographic else 0
        return Frame(self.crs, Affine.translation(360 * turns, 0) @ self.transform, self.shape)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north, whichever way up the raster is stored."""
        height, width = self.shape
        x, y = zip(*(self.transform @ at for at in product((0, width), (0, height))), strict=True)
        return min(x), min(y), max(x), max(y)

    @property
    def middle(self) -> tuple[float, float]:
        """The centre's x and y."""
        return self.transform @ (self.shape[1] / 2, self.shape[0] / 2)

    def cell_sides(self, target: CRS) -> np.ndarray:
        """Return the width and height of the middle cell, in the units of ``target``."""
        columns, rows = self.shape[1] / 2 + np.array([0, 1, 0]), self.shape[0] / 2 + np.eye(3)[2]
        x, y = self.transform @ (columns, rows)
        if self.crs != target:
            x, y = between(self.crs, target).transform(x, y)
        with np.errstate(invalid="ignore"):
            return np.hypot(x[1:] - x[0], y[1:] - y[0])

    def block_over(self, other: "Frame") -> tuple[int, int, int, int] | None:
        """Return the top, left, height and width of the cells that cover another frame."""
        box = bounds_in(other.bounds, other.crs, self.crs)
        if box is None:
            return None
        x, y = np.array(box)[[0, 0, 2, 2]], np.array(box)[[1, 3, 1, 3]]
        if self.crs.is_geographic:
            x += 360 * round((self.middle[0] - x.mean()) / 360)
        columns, rows = ~self.transform @ (x, y)
        top, left = math.floor(rows.min() + 1e-3), math.floor(columns.min() + 1e-3)
        return top, left, math.ceil(rows.max() - 1e-3) - top, math.ceil(columns.max() - 1e-3) - left


@lru_cache(32)
def between(crs: CRS, target: CRS) -> Transformer:
    """Return the transformer of eastings and northings, whichever axis a CRS puts first."""
    return Transformer.from_crs(crs, target, always_xy=True)


def stated_crs(source: Source, own: CRS | None) -> CRS | None:
    """Return a file's flat CRS, as the study file corrects it and gives its datum's shift."""
    crs = CRS(source.crs) if source.crs else own
    # The datum decides: GGRS87 has the ellipsoid of WGS 84, but lies hundreds of metres off.
    datum = crs and crs.geodetic_crs and crs.geodetic_crs.datum
    if source.to_wgs84 and (not datum or re.match(_WGS84, datum.name)):
        raise InputError(
            f"{source}: `to_wgs84` belongs beside a file that is not in WGS 84, with its `crs`."
        )
    if crs is None or not (crs.is_geographic or crs.is_projected):
        return crs
    crs = crs.to_2d()
    if not source.to_wgs84:
        return crs
    crs = crs.source_crs or crs if crs.is_bound else crs
    shift = ToWGS84Transformation(crs.geodetic_crs, *source.to_wgs84)
    return CRS(BoundCRS(crs, LONLAT, shift).to_wkt())


def is_ballpark(crs: CRS, target: CRS, x: float, y: float) -> bool:
    """Tell whether PROJ, knowing no shift at this place, takes two different datums for one."""
    if _is_earth_centred(crs) and _is_earth_centred(target):
        return False
    # A file that names only its ellipsoid is in the datum of the others on that ellipsoid.
    unnamed = re.search("unknown|not.specified|ellipsoid", f"{crs.datum} {target.datum}", re.I)
    ours, theirs = crs.get_geod(), target.get_geod()
    if unnamed and ours and theirs and abs(ours.b - theirs.b) < 0.01:
        return False
    step = between(crs, target)
    step.transform(x, y)
    with suppress(ProjError):  # Raised if there was only one operation to use.
        step = step.get_last_used_operation()
    return "ballpark geo" in step.description.lower()


def refuse_ballpark(source: Source, crs: CRS, own: CRS, x: float, y: float) -> None:
    """Refuse a file in ``crs`` that cannot be laid truly on the study's ``own`` CRS at x, y."""
    if is_ballpark(own, crs, x, y):
        old = own if is_ballpark(own, LONLAT, x, y) else crs
        raise InputError(
            f"{source} is in {crs.name}, and the study's grid in {own.name}. No datum shift "
            "between them is known here, and without one places can be hundreds of metres out. "
            f"Beside the path of each file in {(old.geodetic_crs or old).name}, give your "
            "survey's shift in metres as `to_wgs84: [dx, dy, dz]`, or convert the files to one "
            "datum."
        )


def _is_earth_centred(crs: CRS) -> bool:
    """Datums on the satellite era's ellipsoid agree to a few metres. A sphere stands for them."""
    shape = crs.get_geod()
    return shape is None or abs(shape.a - 6378137) < 1 or shape.a == shape.b


def frame_of(grid: Grid) -> Frame:
    """Return a grid's frame."""
    return Frame(grid.crs, grid.transform, grid.shape)


def bounds_in(box: Sequence[float], crs: CRS, target: CRS) -> tuple[float, ...] | None:
    """Return bounds in another CRS, if it can hold them. The east may lie past 180°."""
    west, south, east, north = box
    west, south, east, north = between(crs, target).transform_bounds(west, south, east, north)
    east += 360 * (target.is_geographic and east < west)
    return (west, south, east, north) if math.isfinite(west + south + east + north) else None


def no_crs(source: Source) -> InputError:
    """Return the error for a file that does not say where on Earth it lies."""
    return InputError(
        f"{source} has no CRS (coordinate reference system). State it, as "
        f'{{path: {source}, crs: "EPSG:32648"}} with your own code, or restore its .prj file.'
    )


def other_crs(source: Source, what: str, stated: CRS, hint: str = "") -> InputError:
    """Return the error for coordinates that cannot be in the CRS that is stated for them."""
    fault = f"{what} are in another CRS than the one stated, {stated.name}{hint}"
    return InputError(f"{source}: {fault}. Give the true `crs` beside its path.")


def describe_box(box: Sequence[float]) -> str:
    """Return bounds in words."""
    return f"x {box[0]:.8g} to {box[2]:.8g}, y {box[1]:.8g} to {box[3]:.8g}"


def metric_crs(crs: CRS, x: float, y: float, source: Source) -> CRS:
    """Return ``crs`` if at (x, y) it is in true metres and near north-up, or else the UTM zone."""
    lon, lat = between(crs, LONLAT).transform([x, x + 1, x], [y, y, y + 1])
    if not (abs(lat[0]) <= 90 and abs(lon[0]) <= 360) or _is_far_from_origin(crs, lat[0]):
        near = f"the coordinates, near x {x:.8g} and y {y:.8g},"
        raise other_crs(source, near, crs, ", or are swapped")
    if crs.is_projected:
        bearings, _, metres = _EARTH.inv([lon[0]] * 2, [lat[0]] * 2, lon[1:], lat[1:])
        if np.allclose(metres, 1, atol=0.01) and np.allclose(bearings, [90, 0], atol=5):
            return crs
    zone = int((lon[0] + 180) % 360 // 6) + 1
    if is_ballpark(crs, LONLAT, x, y):  # Its own datum needs no shift.
        conversion = UTMConversion(str(zone), "N" if lat[0] >= 0 else "S")
        name = f"{(crs.geodetic_crs or crs).name} / {conversion.name}"
        return CRS(ProjectedCRS(conversion, name, geodetic_crs=crs.geodetic_crs).to_wkt())
    return CRS.from_epsg((32600 if lat[0] >= 0 else 32700) + zone)


def _is_far_from_origin(crs: CRS, latitude: float) -> bool:
    """A national grid that puts its country a continent away has lost a parameter."""
    projection = (crs.source_crs or crs if crs.is_bound else crs).coordinate_operation
    parameters = projection.params if projection else []
    origins = [float(p.value) for p in parameters if p.name.startswith("Latitude")]
    origins = [origin for origin in origins if origin % 90]
    return bool(origins) and min(abs(latitude - origin) for origin in origins) > 35


def window_of(grid: Grid, rows: slice) -> Grid:
    """Return the grid of some of a grid's rows."""
    north = grid.north - rows.start * grid.cell_size
    return Grid(grid.crs, grid.west, north, grid.cell_size, rows.stop - rows.start, grid.width)


def choose_grid(source: Source, frame: Frame, cell_size: float | None) -> Grid:
    """Return a raster's own grid if it is metric and square, or else one that covers it."""
    crs, transform, (west, south, east, north) = frame.crs, frame.transform, frame.bounds
    target = metric_crs(crs, *frame.middle, source)
    sides = frame.cell_sides(target)
    if target != crs:
        west, south, east, north = between(crs, target).transform_bounds(west, south, east, north)
    if sides.max() < 0.01 or not math.isfinite(east - west + north - south):
        raise other_crs(source, f"its cells of {abs(transform.a):g}", crs)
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
