"""Shapes and their attributes: reading them, choosing rows, and bringing them onto the site."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import ProjError

from lsmlib.core.errors import InputError, suggestion
from lsmlib.core.study import account
from lsmlib.io import columns
from lsmlib.io.crs import (
    LONLAT,
    Site,
    between,
    bounds_in,
    describe_box,
    frame_of,
    no_crs,
    other_crs,
    refuse_ballpark,
    stated_crs,
)
from lsmlib.io.entries import Range, Source
from lsmlib.io.files import TABLES, is_raster
from lsmlib.io.tables import LATITUDES, LONGITUDES, X_NAMES, Y_NAMES, Table, read_table
from lsmlib.io.vectors import read_vector

# `where` names the values that it left out, if they are no more than this.
_LISTED = 8
# An edge is straight in its file's own CRS. Pieces this long bend by centimetres in another.
_PIECE_METRES = 1000


@dataclass(frozen=True)
class Features:
    """Attributes and geometries, row for row. A feature without a shape has ``None``.

    ``left_out`` counts, by reason, the features of the file that are not among these.
    """

    table: Table
    geometries: NDArray
    crs: CRS | None
    left_out: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, rows: NDArray) -> "Features":
        table = replace(self.table, rows=self.table.rows.iloc[rows])
        return replace(self, table=table, geometries=self.geometries[rows])

    def without(self, reasons: NDArray) -> "Features":
        """Return the features whose reason is empty, and count the others."""
        counts = Counter(self.left_out) + Counter(reasons[reasons != ""].tolist())
        return replace(self[reasons == ""], left_out=dict(counts.most_common()))

    def account(self, no_value: NDArray | bool = False) -> dict[str, dict]:
        """Return the file's entry for the ledger. Features without a shape or value are unused."""
        unused = {"no shape": shapely.is_missing(self.geometries), "no value": no_value}
        used, title = self.without(first_reasons(unused)), self.table.source.title
        return {f"features of {title}": account(len(used.geometries), used.left_out)}

    def single_points(self) -> "Features":
        """Return the features with each point of a multipoint as one, in a copy of its row."""
        many = shapely.get_type_id(self.geometries) == shapely.GeometryType.MULTIPOINT
        counts = np.where(many, shapely.get_num_geometries(self.geometries), 1)
        split = self[np.arange(len(many)).repeat(counts)]
        split.geometries[many.repeat(counts)] = shapely.get_parts(self.geometries[many])
        return split


def first_reasons(masks: Mapping[str, Any]) -> NDArray:
    """Return for each row the first reason whose mask holds it, or an empty string."""
    return np.select(list(masks.values()), list(masks), "")


def read_features(source: Source, wanted: Iterable[str | None] = ()) -> Features:
    """Read the chosen rows of a vector file or a table of points, in its own coordinates."""
    return chosen_rows([read_all_features(source, wanted)])[0]


def chosen_rows(parts: Sequence[Features]) -> list[Features]:
    """Apply each part's ``where``. A value that no part holds is taken for a slip."""
    kept, held, absent = [], set(), dict[tuple[str, str], Table]()
    for part in parts:
        table, reasons = part.table, np.full(len(part.geometries), "", object)
        for column, wanted in table.source.where.items():
            matches = columns.matching(table, column, wanted)
            out = ~np.any(list(matches.values()), axis=0) & (reasons == "")
            values = table.text(column, symbols=True)[out].replace("", "blank")
            if values.nunique() > _LISTED:
                values = values.where(values == "blank", "another value")
            reasons[out] = f"`where`: {column} is " + values.to_numpy(object)
            periods = [*map(str, getattr(table.source, "years", ()))]  # One may be empty.
            held |= {(column, v) for v, found in matches.items() if found.any() or v in periods}
            absent |= {(column, value): table for value in matches}
        kept.append(part.without(reasons))
    for (column, value), table in absent.items():
        if (column, value) not in held:
            given = [each for each in table.text(column, symbols=True).unique() if each]
            hint = suggestion(value, given)
            if isinstance(table.source.where[column], Range) and given:
                hint = f"It holds {given[0]} and others. A year or month must be wholly in range."
            raise InputError(f"{table.source}: `where` finds no {value!r} in {column!r}. {hint}")
    if all(shapely.is_missing(part.geometries).all() for part in kept):
        raise InputError(f"{parts[0].table.source}: `where` leaves no feature with coordinates.")
    return kept


def read_all_features(source: Source, wanted: Iterable[str | None] = ()) -> Features:
    """Read every row of a vector file or a table of points."""
    if is_raster(source.path):
        raise InputError(f"{source} is a raster, and this key takes a vector file or a table.")
    if source.path.suffix.lower() in TABLES:
        table, crs = read_table(source, [*wanted, *source.where]), None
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
    return Features(table, geometries, stated_crs(source, crs))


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
    return x, y


def typical_place(geometries: NDArray) -> NDArray:
    """Return the median x and y, as values that occur: a mean of 179° and −179° lies far away."""
    return np.quantile(shapely.get_coordinates(geometries), 0.5, axis=0, method="lower")


def crs_of(features: Features, dem_crs: CRS | None) -> CRS:
    """Return the features' CRS, once their coordinates are seen to be of its kind.

    A table that states none is in longitude and latitude if it can be, or else in the DEM's CRS.
    """
    x, y = typical_place(features.geometries)
    in_degrees = abs(x) <= 360 and abs(y) <= 180
    fitting = (each for each in (dem_crs, LONLAT) if each and each.is_geographic == in_degrees)
    if (crs := features.crs or next(fitting, None)) is None:
        raise no_crs(features.table.source)
    if crs.is_geographic != in_degrees and (crs.is_geographic or dem_crs is None):
        raise _other_crs(features, crs)
    if crs.is_geographic and abs(y) > 90:
        raise InputError(_swapped(features))
    return crs


def place(features: Features, site: Site, margin: float = 0) -> NDArray:
    """Return valid geometries in the grid's CRS. Some must lie within ``margin`` m of the grid.

    What lies too far off to matter to any cell is cut away.
    """
    source, crs, grid = features.table.source, crs_of(features, site.dem_crs), site.grid
    outwards = np.array([-1, -1, 1, 1])
    near = shapely.box(*(grid.bounds + margin * outwards))
    kept = grid.bounds + (margin + max(np.hypot(*grid.shape) * grid.cell_size, 10_000)) * outwards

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
                key = f"the `crs` with false easting {prefix}500000"
                if code := other.to_epsg():
                    key = f"`crs: EPSG:{code}`"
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
    fits = f". They fit the DEM as {likely.to_string()[:60]}" if likely else ""
    return other_crs(features.table.source, f"the coordinates ({box})", stated, fits)
