"""Reading an inventory's files: which rows are landslides, and whether their places will do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import rasterio.features
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.inputs import columns
from lsmlib.inputs.entries import Inventory, named
from lsmlib.inputs.features import Features, chosen_rows, read_all_features
from lsmlib.inputs.files import is_raster
from lsmlib.inputs.places import crs_of, place
from lsmlib.inputs.rasters import Raster, open_raster
from lsmlib.inputs.resampling import own_bands, refuse_untagged, sample_values
from lsmlib.inputs.site import Site
from lsmlib.inputs.tables import Table, plain
from lsmlib.inputs.values import metres_in
from lsmlib.studies import words

NO_LABEL = "none"
# A place may be out by this many cells, or metres if that is more.
_LOOSEST_CELLS, _LOOSEST_METRES = 3, 120
_LABEL_WORDS = rf"(is|has|是否|发生|为)*({words.LANDSLIDE})点?(yn|01|label|flag)?|{words.LABEL}"
_ROW_NUMBERS = ("fid", "objectid", "ogcfid")


@dataclass(frozen=True)
class Records:
    """Each landslide's geometry in the grid's CRS, its year, and if its source stands for it."""

    name: str
    geometries: NDArray
    years: NDArray
    repeats: int
    notes: tuple[str, ...]
    at_source: NDArray


NO_RECORDS = Records("", np.empty(0, object), np.empty(0), 0, (), np.empty(0, bool))


def read_inventory(inventories: Sequence[Inventory]) -> list[tuple[Features, NDArray]]:
    """Return each file's landslides and their years. Each point, and each patch, is one."""
    parts = [
        _patches(each) if is_raster(each.path) else read_all_features(each, [each.date, each.label])
        for each in inventories
    ]
    return [_landslides(part) for part in chosen_rows(parts)]


def gather(parts: Sequence[tuple[Features, NDArray]], site: Site) -> Records:
    """Bring an inventory's parts onto the site. A row that repeats another counts once."""
    name = named([features.table.source for features, _ in parts])
    filled = [part for part in parts if not shapely.is_missing(part[0].geometries).all()]
    for features, _ in filled:
        _refuse_loose_places(features, site)
    geometries = np.concatenate([[], *(place(features, site) for features, _ in filled)])
    years = np.concatenate([[], *(years for _, years in filled)])
    repeats = repeated([row for f, _ in filled for row in contents(f.table)], geometries)
    notes = tuple(dict.fromkeys(note for f, _ in parts for note in f.table.notes()))
    tops = [getattr(f.table.source, "sample_at", "") == "source" for f, _ in filled]
    at_source = np.repeat(tops, [len(each) for _, each in filled])[~repeats]
    return Records(
        name, geometries[~repeats], years[~repeats], int(repeats.sum()), notes, at_source
    )


def contents(table: Table) -> list[int]:
    """Return a hash of each row's values, but for the row numbers that a GIS adds."""
    rows = table.rows.loc[:, [plain(name) not in _ROW_NUMBERS for name in table.rows.columns]]
    return pd.util.hash_pandas_object(rows.astype(str).assign(_=0), index=False).tolist()


def repeated(rows: list[int], geometries: NDArray) -> NDArray:
    """Return which rows equal an earlier one, in their place and their `contents`."""
    located = ~(shapely.is_missing(geometries) | shapely.is_empty(geometries))
    keys = pd.DataFrame({"row": rows, "place": shapely.to_wkb(geometries)})
    return keys.duplicated().to_numpy() & located


def years_of(table: Table, inventory: Inventory) -> NDArray:
    """Return each row's year, or NaN."""
    if inventory.date is None:
        return np.full(len(table.rows), np.nan)
    return columns.years(table, inventory.date, inventory.day_first)


def could_be_label(table: Table, name: str) -> bool:
    """Tell whether a column's values could tell landslides from other rows."""
    try:
        return len(np.unique(columns.labels(table, name))) == 2
    except InputError:
        return False


def named_labels(table: Table) -> list[str]:
    """Return the columns that by their names and their values tell landslides from other rows."""
    alike = (name for name in table.rows.columns if re.fullmatch(_LABEL_WORDS, plain(name)))
    return [name for name in alike if could_be_label(table, name)]


def _landslides(features: Features) -> tuple[Features, NDArray]:
    table, inventory = features.table, features.table.source
    assert isinstance(inventory, Inventory)
    if inventory.label is None:
        _refuse_stable_rows(table)
    elif inventory.label.lower() != NO_LABEL or table.find(NO_LABEL):
        features = features[columns.labels(table, inventory.label)]
    rows, years = np.arange(len(features.geometries)), years_of(features.table, inventory)
    many = shapely.get_type_id(features.geometries) == shapely.GeometryType.MULTIPOINT
    points, owners = shapely.get_parts(features.geometries[many], return_index=True)
    geometries = np.concatenate([features.geometries[~many], points])
    rows = np.concatenate([rows[~many], rows[many][owners]])
    order = np.argsort(rows, kind="stable")
    return Features(features[rows[order]].table, geometries[order], features.crs), years[
        rows[order]
    ]


def _refuse_stable_rows(table: Table) -> None:
    remedies = {name: f"`label: {name}`" for name in named_labels(table)}
    for name in set(table.rows.columns) - {table.find(key) for key in table.source.where}:
        kinds = table.rows[name].dropna().astype(str).unique()
        denied = [words.denies_landslides(kind) for kind in kinds] if len(kinds) == 2 else []
        if sum(denied) == 1 and words.says(words.LANDSLIDE, kept := kinds[denied.index(False)]):
            remedies[name] = f"`where: {{{name}: {kept}}}`"
        elif len(kinds) == 2 and name not in remedies and _is_coded_label(name, kinds):
            remedies[name] = f"`where: {{{name}: VALUE}}`, with the landslides' value,"
    for name, remedy in remedies.items():
        raise InputError(
            f"{table.source}: column {name!r} seems to mark some rows as not landslides. If it "
            f"does, add {remedy} beside the file's path; if not, `label: {NO_LABEL}`."
        )


def _is_coded_label(name: str, kinds: NDArray) -> bool:
    is_named = re.fullmatch(_LABEL_WORDS, plain(name)) and plain(name) != "class"
    return bool(is_named) and all(re.fullmatch(r"-?\d(\.0)?", kind) for kind in kinds)


def searched_raster(inventories: Sequence[Inventory]) -> Raster | None:
    """Return a raster inventory that has zeros: where it has no data, nobody said that none is."""
    if not all(is_raster(each.path) for each in inventories):
        return None
    raster = open_raster(*inventories)
    return raster if (sample_values(raster)[0] == 0).any() else None


def _patches(inventory: Inventory) -> Features:
    """Return each patch of cells above 0 as a polygon. Cells that touch at a corner are one."""
    raster = open_raster(inventory)
    sample, _ = sample_values(raster)
    known = sample[~np.isnan(sample)]
    if inventory.doubts_values and {1, 255} <= set(known) <= {0, 1, 255}:
        raise refuse_untagged(inventory, 255)
    if (
        (known % 1).any()
        or (known < 0).any()
        or (sample > 0).mean() > 0.5
        or raster.tiles[0].colours == "picture"
    ):
        raise InputError(
            f"{inventory} is not a raster of landslides, which holds whole numbers above 0 on "
            "them, and 0 or no data on most cells. Recode it so."
        )
    failed = np.vstack([band > 0 for band in own_bands(raster, raster.frame)])
    outlines = rasterio.features.shapes(failed.view(np.uint8), failed, 8, raster.frame.transform)
    patches = np.array([shapely.geometry.shape(outline) for outline, _ in outlines])
    if not len(patches):
        raise InputError(f"{inventory} has no cell above 0, so it holds no landslide.")
    rows = pd.DataFrame(index=pd.RangeIndex(1, len(patches) + 1))
    return Features(Table(inventory, rows, "patch"), patches, raster.frame.crs)


def _refuse_loose_places(features: Features, site: Site) -> None:
    """Refuse places that are said to be, or are rounded to, much coarser than the cells."""
    table, size = features.table, site.grid.cell_size
    loosest = max(_LOOSEST_CELLS * size, _LOOSEST_METRES)
    for name in set(table.rows.columns) - {table.find(key) for key in table.source.where}:
        if fit := _accuracy_choice(table, name, loosest):
            counts = table.text(name).replace("", "blank").value_counts().head(12)
            held = ", ".join(f"{value} ({count:,})" for value, count in counts.items())
            raise InputError(
                f"{table.source}: column {name!r} says that some places are known too loosely for "
                f"cells of {size:g} m. It holds {held}. Say which rows to use, as "
                f"`where: {{{name}: {fit}}}` beside the file's path."
            )
    places = np.unique(shapely.get_coordinates(features.geometries), axis=0)
    in_degrees = crs_of(features, site.dem_crs).is_geographic
    if len(places) >= 5 and shapely.get_dimensions(features.geometries).max() == 0:
        for step in (0.1, 1 / 60, 0.01, 0.005) if in_degrees else (10_000, 1000, 500):
            metres = step * (111_000 if in_degrees else 1)
            on_lattice = (np.abs(places / step - np.round(places / step)) < 0.01).all(axis=1)
            if metres > 2 * loosest and on_lattice.mean() > 0.5:
                raise InputError(
                    f"{table.source}: the coordinates are rounded to about {metres:,.0f} m, too "
                    f"coarse for cells of {size:g} m. Export them with more digits, or set "
                    f"`cell_size: {-(-metres // (2 * _LOOSEST_CELLS)):.0f}` or more."
                )


def _accuracy_choice(table: Table, name: str, loosest: float) -> str | None:
    """Return what ``where`` might ask of a column, if it tells of places that are too loose."""
    values = table.rows[name].dropna().astype(str).str.strip().unique()
    is_named = words.says(words.ACCURACY, name) and not words.says(f"{words.DATE}|time", name)
    if not (is_named or "exact" in map(str.lower, values)):
        return None
    usual = 1000 if words.says("km", name) else 1
    lengths = {}
    for value in filter(None, values):
        number = re.search(r"(\d+(?:[.,]\d+)?)\s*(\w*)\W*$", value)
        unit = number and (metres_in(number[2]) or usual)
        lengths[value] = float(number[1].replace(",", ".")) * unit if number and unit else np.nan
    if all(re.fullmatch(r"[\d.,]+", value) for value in lengths):
        return (
            f"{{max: {loosest / usual:g}}}" if max(lengths.values(), default=0) > loosest else None
        )
    is_loose = any(length > loosest for length in lengths.values())
    is_graded = is_named and len(lengths) > 1 and np.isnan(list(lengths.values())).all()
    fit = [v for v, length in lengths.items() if length <= loosest or v.lower() == "exact"]
    return f"[{', '.join(fit or ['VALUE'])}]" if is_loose or is_graded else None
