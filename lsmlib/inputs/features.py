"""Shapes from a vector file or a table, brought into the study's reference system."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import ProjError

from lsmlib.core.errors import InputError
from lsmlib.inputs import columns
from lsmlib.inputs.entries import Source
from lsmlib.inputs.files import TABLES
from lsmlib.inputs.site import LONLAT, Site, between, describe_box, no_crs
from lsmlib.inputs.tables import LATITUDES, LONGITUDES, X_NAMES, Y_NAMES, Table, plain, read_table
from lsmlib.inputs.vectors import read_vector


@dataclass(frozen=True)
class Features:
    """Attributes and geometries, row for row. A feature without a shape has ``None``."""

    table: Table
    geometries: NDArray
    crs: CRS | None


def read_features(source: Source, wanted: Iterable[str | None] = ()) -> Features:
    """Read a vector file, or a table of points, in the file's own coordinates."""
    if source.path.suffix.lower() in TABLES:
        table, crs = read_table(source, wanted), None
        x, y = (columns.coordinates(table, name) for name in coordinate_columns(table))
        geometries = shapely.points(x, y)
        geometries[np.isnan(x + y)] = None
    else:
        table, geometries, crs = read_vector(source)
        if source.crs is None and (crs is None or crs.is_engineering or "Undefined" in crs.name):
            raise no_crs(source)
        geometries[shapely.is_empty(geometries)] = None
    if shapely.is_missing(geometries).all():
        raise InputError(f"{source} has no feature with coordinates. Export it again.")
    return Features(table, geometries, CRS(source.crs) if source.crs else crs)


def coordinate_columns(table: Table) -> tuple[str, str]:
    """Return the columns of x and y: those that the study file names, or the usual ones."""
    source = table.source
    x = source.x or next(filter(None, map(table.find, X_NAMES)), None)
    y = source.y or next(filter(None, map(table.find, Y_NAMES)), None)
    if source.crs and not (source.x or source.y) and CRS(source.crs).is_projected:
        x = next(filter(None, map(table.find, X_NAMES[len(LONGITUDES) :])), x)
        y = next(filter(None, map(table.find, Y_NAMES[len(LATITUDES) :])), y)
    if x is None or y is None:
        raise InputError(
            f"{source}: no columns of coordinates among {', '.join(table.rows.columns[:40])}. "
            f"Name them, as {{path: {source}, x: COLUMN, y: COLUMN}}."
        )
    if plain(x) in LATITUDES and plain(y) in LONGITUDES:
        raise InputError(f"{source}: longitude and latitude are swapped. Write x: {y}, y: {x}.")
    return x, y


def crs_of(features: Features, dem_crs: CRS | None) -> CRS:
    """Return the features' CRS, once their coordinates are seen to be of its kind.

    A table that states none is in longitude and latitude if it can be, or else in the DEM's CRS.
    """
    source = features.table.source
    x, y = np.median(shapely.get_coordinates(features.geometries), axis=0)
    in_degrees = abs(x) <= 360 and abs(y) <= 180
    crs = features.crs
    if crs is None:
        crs = dem_crs if dem_crs and dem_crs.is_geographic == in_degrees else None
        if crs is None and not in_degrees:
            raise no_crs(source)
        crs = crs or LONLAT
    if crs.is_geographic != in_degrees and (crs.is_geographic or dem_crs is None):
        raise _other_crs(features, crs)
    if crs.is_geographic and abs(y) > 90:
        raise _swapped(source)
    return crs


def place(features: Features, site: Site, reach: float = 0) -> NDArray:
    """Return valid geometries in the grid's CRS. Some must lie within ``reach`` m of the grid."""
    source, crs = features.table.source, crs_of(features, site.dem_crs)
    near = shapely.box(*(np.array(site.grid.bounds) + reach * np.array([-1, -1, 1, 1])))

    def meets(geometries: NDArray, crs: CRS) -> bool:
        return shapely.intersects(near, project(geometries, crs, site.grid.crs, source)).any()

    placed = project(features.geometries, crs, site.grid.crs, source)
    if shapely.intersects(near, placed).any():
        return placed
    if meets(shapely.transform(features.geometries, lambda xy: xy[:, ::-1]), crs):
        raise _swapped(source)
    for other in (site.dem_crs, site.grid.crs, LONLAT):
        if meets(features.geometries, other):
            raise _other_crs(features, crs, other)
    box = describe_box(shapely.total_bounds(features.geometries))
    raise InputError(
        f"{source} misses the DEM: it covers {box} in {crs.name}, and the DEM covers "
        f"{describe_box(site.grid.bounds)} in {site.grid.crs.name}. Check that it is the right "
        "file, and give its true `crs`."
    )


def project(geometries: NDArray, crs: CRS, target: CRS, source: Source) -> NDArray:
    """Return valid geometries in ``target``; those too far away for it become empty."""
    if not crs.equals(target, ignore_axis_order=True):
        try:
            transformer = between(crs, target)
        except ProjError:
            raise no_crs(source) from None
        geometries = shapely.transform(geometries, transformer.transform, interleaved=False)
    geometries = geometries.copy()
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    geometries[owners[~np.isfinite(points).all(axis=1)]] = shapely.Point()
    invalid = ~shapely.is_valid(geometries)
    geometries[invalid] = shapely.make_valid(geometries[invalid], method="structure")
    return geometries


def _swapped(source: Source) -> InputError:
    return InputError(
        f"{source}: x and y, or longitude and latitude, are swapped. x is the longitude or the "
        "easting. Exchange the columns that `x` and `y` name, or export the file again."
    )


def _other_crs(features: Features, stated: CRS, likely: CRS | None = None) -> InputError:
    box = describe_box(shapely.total_bounds(features.geometries))
    fits = f" They fit the DEM as {likely.to_string()[:60]}." if likely else ""
    return InputError(
        f"{features.table.source}: the coordinates ({box}) are in another CRS than the one "
        f"stated, {stated.name}.{fits} Give the true `crs` beside the file's path."
    )
