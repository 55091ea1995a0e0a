"""Bringing features into the study's reference system, or saying why they miss it."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import ProjError

from lsmlib.core.errors import InputError
from lsmlib.inputs.datums import LONLAT, between, refuse_ballpark
from lsmlib.inputs.entries import Source
from lsmlib.inputs.features import Features, coordinate_columns
from lsmlib.inputs.site import Site, bounds_in, describe_box, frame_of, no_crs

# An edge is straight in its file's own CRS. Pieces this long bend by centimetres in another.
_PIECE_METRES = 1000


def typical_place(geometries: NDArray) -> NDArray:
    """Return the median x and y, as values that occur: a mean of 179° and −179° lies far away."""
    return np.quantile(shapely.get_coordinates(geometries), 0.5, axis=0, method="lower")


def crs_of(features: Features, dem_crs: CRS | None) -> CRS:
    """Return the features' CRS, once their coordinates are seen to be of its kind.

    A table that states none is in longitude and latitude if it can be, or else in the DEM's CRS.
    """
    source = features.table.source
    x, y = typical_place(features.geometries)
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
        raise InputError(_swapped(features))
    return crs


def place(features: Features, site: Site, reach: float = 0) -> NDArray:
    """Return valid geometries in the grid's CRS. Some must lie within ``reach`` m of the grid.

    What lies too far off to matter to any cell is cut away.
    """
    source, crs, grid = features.table.source, crs_of(features, site.dem_crs), site.grid
    outwards = np.array([-1, -1, 1, 1])
    near = shapely.box(*(grid.bounds + reach * outwards))
    kept = grid.bounds + (reach + max(np.hypot(*grid.shape) * grid.cell_size, 10_000)) * outwards

    def placed(geometries: NDArray, crs: CRS) -> NDArray | None:
        found = project(geometries, crs, grid.crs, source, kept)
        return found if shapely.intersects(near, found).any() else None

    if (found := placed(features.geometries, crs)) is not None:
        refuse_ballpark(source, crs, grid.crs, *frame_of(grid).middle)
        return found
    swapped = shapely.transform(features.geometries, lambda xy: xy[:, ::-1])
    for geometries in (features.geometries, swapped):
        faults = [_swapped(features)] * (geometries is swapped)
        if faults and placed(geometries, crs) is not None:
            raise InputError(*faults)
        for other, remedy in _other_prefixes(geometries, (crs, site.dem_crs)):
            if placed(geometries, other) is not None:
                raise InputError(*faults, f"{source}: {remedy}")
    for other in (site.dem_crs, grid.crs, LONLAT):
        if placed(features.geometries, other) is not None:
            raise _other_crs(features, crs, other)
    box = describe_box(shapely.total_bounds(features.geometries))
    raise InputError(
        f"{source} misses the DEM: it covers {box} in {crs.name}, and the DEM covers "
        f"{describe_box(grid.bounds)} in {grid.crs.name}. Check that it is the right "
        "file, and give its true `crs`."
    )


def project(
    geometries: NDArray, crs: CRS, target: CRS, source: Source, within: NDArray | None = None
) -> NDArray:
    """Return valid geometries in ``target``; those too far away for it become empty.

    Lines and polygons are first clipped to the bounds ``within``, and cut into short pieces.
    """
    if not crs.equals(target, ignore_axis_order=True):
        try:
            transformer = between(crs, target)
        except ProjError:
            raise no_crs(source) from None
        if within is not None and (box := bounds_in(within.tolist(), target, crs)):
            piece = _PIECE_METRES * (box[3] - box[1]) / (within[3] - within[1])
            geometries = shapely.segmentize(_clipped(geometries, box, crs.is_geographic), piece)
        geometries = shapely.transform(geometries, transformer.transform, interleaved=False)
    return _mended(geometries)


def _mended(geometries: NDArray) -> NDArray:
    geometries = geometries.copy()
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    geometries[owners[~np.isfinite(points).all(axis=1)]] = shapely.Point()
    invalid = ~shapely.is_valid(geometries)
    geometries[invalid] = shapely.make_valid(geometries[invalid], method="structure")
    return geometries


def _clipped(geometries: NDArray, bounds: tuple[float, ...], in_degrees: bool) -> NDArray:
    box, geometries = shapely.box(*bounds), geometries.copy()
    if in_degrees:
        box = shapely.union_all([shapely.affinity.translate(box, x) for x in (-360, 0, 360)])
        # A feature that steps from 179° to −179° takes the short way.
        points, owners = shapely.get_coordinates(geometries, return_index=True)
        west, _, east, _ = shapely.bounds(geometries).T
        steps = (east - west > 180) & (east - west < 360)
        steps[owners[np.abs(points[:, 0]) < 90]] = False
        points[steps[owners] & (points[:, 0] < 0), 0] += 360
        geometries = shapely.set_coordinates(geometries, points)
    shapely.prepare(box)
    cut = (shapely.get_dimensions(geometries) > 0) & ~shapely.covers(box, geometries)
    geometries[cut] = shapely.intersection(_mended(geometries[cut]), box)
    return geometries


def _other_prefixes(geometries: NDArray, systems: tuple[CRS, ...]) -> Iterator[tuple[CRS, str]]:
    """Yield each CRS as it would be with the zone's number that stands before these eastings."""
    prefix = int(typical_place(geometries)[0] // 1e6)
    for crs in systems:
        described = crs.to_json_dict()
        for parameter in described.get("conversion", {}).get("parameters", []):
            if parameter["name"] == "False easting" and parameter["value"] // 1e6 != prefix:
                parameter["value"] = prefix * 1e6 + parameter["value"] % 1e6
                other = CRS({k: v for k, v in described.items() if k != "id"} | {"name": "unknown"})
                code = other.to_epsg()
                key = (
                    f"`crs: EPSG:{code}`"
                    if code
                    else f"the `crs` with false easting {prefix}500000"
                )
                fault = f"start with the zone prefix {prefix}" if prefix else "lack the zone prefix"
                yield other, f"its eastings {fault}, unlike {crs.name}. Give {key} beside its path."


def _swapped(features: Features) -> str:
    table, remedy = features.table, "Export the file again."
    if table.row_word == "line":
        x, y = coordinate_columns(table)
        remedy = f"Write `x: {y}, y: {x}` beside its path."
    return (
        f"{table.source}: the axes x and y, or longitude and latitude, are swapped. x is the "
        f"longitude or the easting. {remedy}"
    )


def _other_crs(features: Features, stated: CRS, likely: CRS | None = None) -> InputError:
    box = describe_box(shapely.total_bounds(features.geometries))
    fits = f" They fit the DEM as {likely.to_string()[:60]}." if likely else ""
    return InputError(
        f"{features.table.source}: the coordinates ({box}) are in another CRS than the one "
        f"stated, {stated.name}.{fits} Give the true `crs` beside the file's path."
    )
