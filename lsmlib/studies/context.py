"""Reading what a study gives for the planner, and finding the angle of its runout."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import InputError, Problems
from lsmlib.core.language import Language, known_code, offices_language
from lsmlib.core.study import Context, Study
from lsmlib.io.crs import Site
from lsmlib.io.entries import Labelled, StudyFile
from lsmlib.io.features import Features, crs_of, place, project, read_features
from lsmlib.io.files import read_text
from lsmlib.io.polygons import grid_over, only_areas
from lsmlib.io.tables import Table
from lsmlib.io.vectors import typed
from lsmlib.studies.outlines import read_polygons, write_polygons

MAX_FEATURES = 2_000_000
_PLACED, _CLASS = ".placed.gpkg", r"(very )?(low|high)|moderate|level \d+"
_NAMES = ("name", "名称", "地名", "nombre", "nom", "nome")


@dataclass(frozen=True, eq=False)
class Places:
    """Features in the study's own system, with their names. One without a shape is empty."""

    shapes: NDArray
    names: NDArray


def read_context(
    file: StudyFile, site: Site, problems: Problems, folder: Path
) -> tuple[Context, dict]:
    """Keep copies of the exposure layers and the districts. Return their accounts too."""
    exposure, districts, accounts, language = {}, None, dict[str, dict](), Language()
    for number, (name, source) in enumerate(file.exposure.items()):
        with problems.gathered():
            features, found = _read(source, site)
            exposure[name] = path = folder / f"exposure-{number}.gpkg"
            write_polygons(path, typed(features.table), features.geometries, features.crs)
            _keep(found, path, site)
            accounts |= features.account()
    if file.districts:
        with problems.gathered():
            features, found = _read(file.districts, site, _NAMES)
            districts = folder / "districts.gpkg"
            _keep(_joined(features.table, found), districts, site)
            accounts |= features.account()
    with problems.gathered():
        language = _language(file)
    rain = file.rain.unit or file.rain.column if file.rain else ""
    return Context(file.credit, file.reach_angle, 0, exposure, districts, rain, language), accounts


def _language(file: StudyFile) -> Language:
    names = {" ".join(key.lower().split()): own for key, own in file.class_names.items() if own}
    if odd := [key for key in names if not re.fullmatch(_CLASS, key)]:
        raise InputError(f"class_names: {odd[0]!r} is no class. Write {{very high: Red zone}}.")
    if isinstance(given := file.language, str):
        return Language(known_code(given) if given != "en" else given, {}, names)
    return offices_language(read_text(given.path, given.encoding)[0], str(given), names)


def site_of(table: Study) -> Site:
    """Return a site over a study that has no raster of its own."""
    if grid := table.units.raster:
        return Site(grid, table.crs)
    places = shapely.points(table.coordinates(np.arange(table.shape[0])))
    around = shapely.box(*shapely.total_bounds(places) + np.array([-1, -1, 1, 1]))
    return Site(grid_over(table.crs, np.array([around])), table.crs)


def with_angle(context: Context, cells: Study) -> Context:
    """Add the angle of reach that the inventory's outlines give, unless one is stated.

    It can only lower the default: an outline may be that of a scar, without its deposit.
    """
    from lsmlib.factors.reach import DEFAULT_ANGLE, angle_of_reach, travel_angles

    if context.reach_angle or not (cells.elevation and cells.grid and len(cells.footprints)):
        return context
    angles = travel_angles(cells.footprints, cells.elevation, cells.grid)["angle"]
    if (angle := angle_of_reach(angles) or DEFAULT_ANGLE) >= DEFAULT_ANGLE:
        return context
    return replace(context, reach_angle=angle, measured=int(angles.count()))


def places_in(path: Path) -> Places:
    """Return a kept layer's features."""
    table, shapes, _ = read_polygons(path.with_suffix(_PLACED))
    shapes[shapely.is_missing(shapes)] = shapely.Point()
    return Places(shapes, table["name"].to_numpy(object))


def _keep(places: Places, path: Path, site: Site) -> None:
    names = pd.DataFrame({"name": places.names})
    write_polygons(path.with_suffix(_PLACED), names, places.shapes, site.grid.crs)


def _read(source: Labelled, site: Site, usual: tuple[str, ...] = ()) -> tuple[Features, Places]:
    features = read_features(source, [source.column]).single_points()
    table, given = features.table, features.geometries
    if (count := len(given)) > MAX_FEATURES:
        raise InputError(f"{source}: {count:,} features are over the limit of {MAX_FEATURES:,}.")
    place(features, site)
    crs, column = crs_of(features, site.dem_crs), source.column
    column = column or next(filter(None, map(table.find, usual)), None)
    names = table.text(column, symbols=True).to_numpy(object) if column else np.full(len(given), "")
    # Far parts are kept whole, so that all of a feature is accounted for.
    return replace(features, crs=crs), Places(project(given, crs, site.grid.crs, source), names)


def _joined(table: Table, found: Places) -> Places:
    """Return the districts, with those of one name joined."""
    source, rows = table.source, table.rows
    shapes = only_areas(found.shapes)
    if not (filled := ~shapely.is_empty(shapes)).any():
        raise InputError(f"{source}: districts must be polygons.")
    if (found.names == "").all():
        raise InputError(
            f"{source}: name the `column` that holds the districts' names. It has: "
            f"{', '.join(rows.columns[:40]) or 'none'}."
        )
    if lost := sorted({*found.names[~filled]} - {*found.names[filled], ""}):
        raise InputError(
            f"{source}: no polygon can be read for {', '.join(map(repr, lost[:10]))}. Mend that "
            "district's shape, or delete its row."
        )
    names = np.where(found.names == "", "(feature " + rows.index.astype(str) + ")", found.names)
    joined = pd.Series(shapes[filled]).groupby(names[filled], sort=False).agg(shapely.union_all)
    return Places(joined.to_numpy(), joined.index.to_numpy())
