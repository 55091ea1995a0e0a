"""From a study file's entries to layers.

A function here reads and checks its files at once, and returns a recipe for the work that needs
the grid. So a study's files are all checked even if its DEM is not sound.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import InputError, Problems
from lsmlib.core.factor import Factor
from lsmlib.factors import aligned, derived
from lsmlib.factors.distance import are_lines, density_windows, distance_windows
from lsmlib.factors.shapes import enclosed, is_closed
from lsmlib.factors.store import Store, Stored
from lsmlib.io import columns
from lsmlib.io.crs import Site
from lsmlib.io.entries import Bedding, FactorEntry, Rain, Source, StudyFile, Zones
from lsmlib.io.features import Features, place, read_features
from lsmlib.io.files import is_raster
from lsmlib.io.rasters import class_names, open_raster
from lsmlib.io.values import refuse_unless_classes

MIN_GAUGES, MAX_GAUGES = 4, 3000
MAX_RADIUS_CELLS, MAX_DENSITY_CELLS = 1000, 20_000
_REACH = 50_000
# A layer's role in the study, such as "factor" or "rain", and its name or year within that role.
Part = tuple[str, str]
_UNITS = {
    **dict.fromkeys(("elevation", "relief", "tpi", "spi", "distance_to_streams"), "m"),
    **dict.fromkeys(("curvature", "plan_curvature", "profile_curvature"), "1/100 m"),
    **dict.fromkeys(("slope", "aspect"), "°"),
    **{"ruggedness": "m", "slope_length": "m", "drainage_density": "km/km²"},
}


@dataclass(frozen=True)
class Ground:
    """What recipes build on. ``extent`` is NaN where the raster that gave the grid has no data."""

    site: Site
    store: Store
    extent: Stored
    dem: Stored | None = None
    lakes: Stored | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class LayerPlan:
    """A factor's meaning, and how to make its layer.

    ``prepare`` does all that can fail or leave gaps. It returns the layer, or, for a costly
    factor, a function that computes it.
    """

    factor: Factor
    prepare: Callable[[Ground], Stored | Callable[[], Stored]]
    accounts: dict[str, dict] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def study_recipes(file: StudyFile, problems: Problems) -> dict[Part, LayerPlan]:
    """Return the recipe of each of a study's layers, and note the faults of the others."""
    planned = {}
    for name, entry in file.factors.items():
        if entry.kind != "column":
            with problems.gathered():
                planned["factor", name] = factor_recipe(name, entry)
    makers: dict[str, Callable[..., LayerPlan]] = {"boundary": area_recipe, "surveyed": area_recipe}
    makers |= {"zones": zones_recipe, "truth": lambda known: _raster((known.trusted(),))}
    for role, make in makers.items():
        if isinstance(source := getattr(file, role), Source):
            with problems.gathered():
                planned[role, role] = make(source)
    if file.rain:
        with problems.gathered():
            planned |= {("rain", str(year)): each for year, each in rain_recipes(file.rain).items()}
    return planned


def factor_recipe(name: str, entry: FactorEntry) -> LayerPlan:
    """Return the recipe for one of a study file's factors."""
    if entry.terrain:
        recipe = _terrain(name, entry.terrain, entry)
    elif entry.raster:
        is_open = entry.categorical is None and not (entry.circular or entry.breaks)
        classes = bool(
            entry.categorical or entry.names or (is_open and class_names(entry.raster[0]))
        )
        recipe = _raster(entry.raster, classes, entry.names, entry.circular, name)
    elif entry.vector:
        classes = entry.categorical is not False
        recipe = _vector(entry.vector, str(entry.column), classes, entry.names, name)
    elif entry.distance_to:
        recipe = _nearby(entry.distance_to)
    elif entry.density_of and entry.radius:
        recipe = _nearby(entry.density_of, entry.radius)
    elif entry.krige:
        gauges = read_features(entry.krige, [entry.column])
        recipe = _gauges(gauges, columns.numbers(gauges.table, str(entry.column)))
    else:
        assert entry.bedding
        recipe = _bedding(entry.bedding)
    if entry.breaks and recipe.factor.kind == "categorical":
        raise InputError(f"factors.{name} has breaks, so it needs `categorical: false`.")
    unit, source = entry.unit or recipe.factor.unit, entry.terrain or entry.kind
    factor = replace(recipe.factor, unit=unit, breaks=entry.breaks, source=source)
    reach, area = entry.radius or entry.area, None
    if entry.terrain == "drainage_density":
        reach, area = entry.radius or derived.DENSITY_RADIUS, entry.area or derived.STREAM_AREA
    return replace(recipe, factor=replace(factor, reach=reach, area=area))


def zones_recipe(zones: Zones) -> LayerPlan:
    """Return the recipe for the zones."""
    if is_raster(zones.path):
        return _raster((zones,), True, zones.names)
    if zones.column is None:
        raise InputError(f"{zones}: name the zones' column, as {{path: {zones}, column: NAME}}.")
    return _vector(zones, zones.column, True, zones.names)


def area_recipe(source: Source) -> LayerPlan:
    """Return the recipe for a layer that is 1 inside an area and NaN outside."""
    if is_raster(source.path):
        raster = open_raster(source)
        return LayerPlan(Factor(), lambda ground: aligned.mask_layer(ground.store, raster))
    features = read_features(source)
    areas = enclosed(features.geometries)
    if not len(areas) or not is_closed(features.geometries, areas):
        raise InputError(
            f"{source} encloses no area, or not all. Give polygons, or close its lines."
        )

    def prepare(ground: Ground) -> Stored:
        placed = place(replace(features, geometries=areas), ground.site)
        return aligned.polygon_layer(ground.store, source, (), placed, np.ones(len(areas)))

    return LayerPlan(Factor(), prepare, features.account())


def rain_recipes(rain: Rain) -> dict[int, LayerPlan]:
    """Return a recipe for each year's rain, from its raster or kriged."""
    if not rain.gauges:
        return {year: _raster((source,)) for year, source in sorted(rain.years.items())}
    features = read_features(rain.gauges, [rain.column, rain.year])
    values = columns.numbers(features.table, rain.column)
    years = columns.years(features.table, rain.year, day_first=True)
    if np.isnan(values).all():
        raise InputError(f"{rain.gauges}: column {rain.column!r} is empty. Name another.")
    if (undated := np.isnan(years) & ~np.isnan(values)).any():
        raise features.table.refuse(features.table.text(rain.year)[undated], "needs a year.")
    each = np.unique(years[~np.isnan(values)]).astype(int).tolist()
    return {year: _gauges(features, values, years == year, f" for {year}") for year in each}


def _terrain(name: str, kind: str, entry: FactorEntry) -> LayerPlan:
    def prepare(ground: Ground) -> Stored | Callable[[], Stored]:
        store, dem = ground.store, ground.dem
        assert dem
        _refuse_wide(f"factors.{name}", entry.radius or 0, store, MAX_RADIUS_CELLS)
        if kind == "elevation":
            return dem
        if kind == "distance_to_streams":
            return partial(derived.stream_distance_layer, store, dem, ground.lakes, entry.area)
        if kind == "slope_length":
            return partial(derived.slope_length_layer, store, dem, entry.area)
        if kind == "drainage_density":
            return partial(derived.drainage_density_layer, store, dem, entry.area, entry.radius)
        if kind in ("twi", "spi", "sti"):
            return partial(derived.flow_index_layer, store, dem, kind)
        return partial(derived.terrain_layer, store, dem, kind, entry.radius)

    factor = Factor("circular" if kind == "aspect" else "continuous", _UNITS.get(kind, ""))
    return LayerPlan(factor, prepare)


def _refuse_wide(what: str, radius: float, store: Store, cells: int) -> None:
    if radius > (most := cells * store.grid.cell_size):
        raise InputError(
            f"{what}: a radius of {radius:g} m is over the limit of {cells} cells ({most:g} m). "
            "Lower it, or raise cell_size."
        )


def _raster(
    sources: tuple[Source, ...],
    classes: bool = False,
    names: dict[str, str] | None = None,
    circular: bool | None = False,
    factor: str = "",
) -> LayerPlan:
    raster, meaning, make = open_raster(*sources), Factor(), partial(aligned.continuous_layer)
    if classes:
        meaning = Factor("categorical")
        make = partial(aligned.categorical_layer, names=names or {}, factor=factor)
    elif aligned.is_circular(raster) if circular is None else circular:
        meaning, make = Factor("circular", "°"), partial(aligned.circular_layer, factor=factor)
    return LayerPlan(meaning, lambda ground: make(ground.store, raster))


def _vector(
    source: Source, column: str, categorical: bool, names: dict[str, str], factor: str = ""
) -> LayerPlan:
    features = read_features(source, [column])
    if categorical:
        values, categories = columns.classes(features.table, column, names)
    else:
        values, categories = columns.numbers(features.table, column), ()
    if np.isnan(values).all():
        raise InputError(f"{source}: column {column!r} is empty. Name another.")

    def prepare(ground: Ground) -> Stored:
        placed, box = place(features, ground.site), shapely.box(*ground.site.grid.bounds)
        near, found = np.where(shapely.intersects(box, placed), values, np.nan), categories
        if categories:  # A national map may have many classes, of which few lie here.
            here = np.unique(near[~np.isnan(near)])
            near = np.where(np.isnan(near), np.nan, np.searchsorted(here, near))
            found = tuple(categories[int(position)] for position in here)
            refuse_unless_classes(f"{source}: column {column!r}", found, factor)
        settings = column, categorical, names
        return aligned.polygon_layer(ground.store, source, settings, placed, near, found)

    meaning = Factor("categorical" if categorical else "continuous")
    return LayerPlan(meaning, prepare, features.account(np.isnan(values)), features.table.notes())


def _reach(ground: Ground) -> float:
    """Return how far off the grid a file's nearest feature may lie before it is a mistake."""
    return max(_REACH, max(ground.site.grid.shape) * ground.site.grid.cell_size)


def _nearby(source: Source, radius: float = 0) -> LayerPlan:
    """Return the recipe for the distance to features, or for their density within a radius."""
    features = read_features(source)

    def prepare(ground: Ground) -> Stored:
        store, grid = ground.store, ground.site.grid
        _refuse_wide(str(source), radius, store, MAX_DENSITY_CELLS)
        if 0 < radius < grid.cell_size:
            raise InputError(f"{source}: a radius of {radius:g} m is under one cell. Use metres.")
        shapes, rows = place(features, ground.site, radius or _reach(ground)), store.windows()
        windows = partial(distance_windows, shapes, grid, rows)
        if radius:
            windows = partial(density_windows, shapes, grid, radius, rows)
        return store.layer(("nearby", source, radius, ground.site.dem_crs.to_wkt()), windows)

    unit = "m" if not radius else "km/km²" if are_lines(features.geometries) else "per km²"
    return LayerPlan(Factor(unit=unit), prepare, features.account())


def _gauges(features: Features, values: NDArray, chosen: Any = True, when: str = "") -> LayerPlan:
    source, known = features.table.source, ~np.isnan(values) & chosen
    if len(lost := features.table.rows.index[known & shapely.is_missing(features.geometries)]):
        where = f"{source}, {features.table.row_word} {lost[0]}"
        raise InputError(f"{where}: a reading has no coordinates. Add them, or remove the row.")
    places = len(set(shapely.to_wkb(features.geometries[known])))
    if not MIN_GAUGES <= places <= MAX_GAUGES:
        raise InputError(
            f"{source} has {places:,} gauges with a value{when}. Kriging takes {MIN_GAUGES} to "
            f"{MAX_GAUGES:,}; give other data as a raster."
        )

    def prepare(ground: Ground) -> Callable[[], Stored]:
        read = replace(features, geometries=features.geometries[known])
        centres = shapely.centroid(place(read, ground.site, _reach(ground)))
        points, rows = shapely.get_coordinates(centres, return_index=True)
        return partial(derived.kriged_layer, ground.store, points, values[known][rows])

    return LayerPlan(Factor(), prepare, features.account(no_value=np.isnan(values)))


def _bedding(bedding: Bedding) -> LayerPlan:
    dip, direction = (
        open_raster(angle) if isinstance(angle, Source) else angle
        for angle in (bedding.dip, bedding.dip_direction)
    )

    def prepare(ground: Ground) -> Stored:
        store = ground.store
        assert ground.dem
        return derived.bedding_layer(
            store,
            ground.dem,
            dip if isinstance(dip, float) else aligned.continuous_layer(store, dip),
            direction if isinstance(direction, float) else aligned.circular_layer(store, direction),
            str(bedding.dip),
        )

    return LayerPlan(Factor("categorical"), prepare)
