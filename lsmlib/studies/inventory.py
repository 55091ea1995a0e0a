"""An inventory: reading its files, and putting each landslide on a cell or counting it out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import rasterio.features
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lsmlib.core.errors import Finding, InputError
from lsmlib.core.grid import Grid
from lsmlib.core.study import MAPPED, NO_DATA, Study
from lsmlib.factors.shapes import simple_parts
from lsmlib.io import columns
from lsmlib.io.crs import Site
from lsmlib.io.dates import spans, when
from lsmlib.io.entries import Inventory, named
from lsmlib.io.features import Features, chosen_rows, crs_of, place, read_all_features
from lsmlib.io.files import is_raster
from lsmlib.io.nodata import suspect_code
from lsmlib.io.rasters import Raster, open_raster
from lsmlib.io.resampling import own_windows, take_sample
from lsmlib.io.tables import Table, plain
from lsmlib.io.values import metres_in
from lsmlib.studies import words
from lsmlib.studies.check import REPEAT

NO_LABEL, STABLE = "none", "not a landslide, by its label"
# A place may be out by this many cells, or metres if that is more.
_LOOSEST_CELLS, _LOOSEST_METRES = 3, 120
_LABEL_WORDS = rf"(is|has|是否|发生|为)*({words.LANDSLIDE})点?(yn|01|label|flag)?|{words.LABEL}"
_ACCURACY = "accura|precis|uncertain|exactitud|genauigkeit|точность|精度"
_ROW_NUMBERS = ("fid", "objectid", "ogcfid")
MIN_LANDSLIDES = 10
NO_PLACE, OFF_AREA, LACKS_DATA = "no coordinates", "outside the study area", "a factor has no data"
UNSURVEYED = "outside the surveyed area"
OFF_UNITS = "its source lies in no unit"


@dataclass(frozen=True)
class Records:
    """Each of an inventory's files, and the shapes of all their landslides in the grid's CRS."""

    parts: Sequence[Features] = ()
    geometries: NDArray = field(default_factory=lambda: np.empty(0, object))

    def __str__(self) -> str:
        return named(self.sources)

    def notes(self) -> list[str]:
        """Say how the files were read, and which columns' names deserve a look."""
        found = list[str]()
        for table, source in zip((part.table for part in self.parts), self.sources, strict=True):
            found += table.notes()
            if source.years:
                found.append(f"A year of {source} stands for its band's whole period.")
            labels = [] if source.label else named_labels(table)
            for name in open_columns(table):
                kept = f"No row of {source} is left out for its {name!r}. If that"
                if name in labels:
                    found.append(f"{kept} marks stable rows, add `label`.")
                elif re.search(_ACCURACY, words.words_of(name)):
                    found.append(f"{kept} tells of places that are known loosely, add `where`.")
        return found

    @property
    def sources(self) -> list[Any]:
        """The study file's entry for each part."""
        return [part.table.source for part in self.parts]

    @property
    def file(self) -> NDArray:
        """For each landslide, the number of its part."""
        return np.arange(len(self.parts)).repeat([len(part.geometries) for part in self.parts])


def read_inventory(inventories: Sequence[Inventory]) -> list[Features]:
    """Return each file's landslides. Each point, and each patch, is one."""
    parts = [
        _patches(each) if is_raster(each.path) else read_all_features(each, [each.date, each.label])
        for each in inventories
    ]
    found = chosen_rows([part.single_points() for part in parts])
    for number, (part, each) in enumerate(zip(found, inventories, strict=True)):
        if each.label and (each.label.lower() != NO_LABEL or part.table.find(NO_LABEL)):
            is_landslide = columns.labels(part.table, each.label)
            found[number] = part.without(np.where(is_landslide, "", STABLE))
        dates_of(found[number].table)
    return found


def gather(parts: Sequence[Features], site: Site) -> Records:
    """Bring an inventory's parts onto the site."""
    placed = []
    for part in parts:
        geometries, shift = part.geometries, getattr(part.table.source, "shift", None) or (0, 0)
        if not shapely.is_missing(geometries).all():
            _refuse_loose_places(part, site)
            geometries = place(part, site, np.hypot(*shift))
        placed.append(shapely.transform(geometries, partial(np.add, shift)))
    return Records(parts, np.concatenate(placed))


def repeated(parts: Sequence[Features], geometries: NDArray) -> NDArray:
    """Return which rows equal an earlier one in place and values, but for a GIS's row numbers."""
    rows = list[int]()
    for table in (part.table.rows for part in parts):
        values = table.loc[:, [plain(name) not in _ROW_NUMBERS for name in table.columns]]
        rows += pd.util.hash_pandas_object(values.astype(str).assign(_=0), index=False).tolist()
    located = ~(shapely.is_missing(geometries) | shapely.is_empty(geometries))
    keys = pd.DataFrame({"row": rows, "place": shapely.to_wkb(geometries)})
    return keys.duplicated().to_numpy() & located


def dates_of(table: Table) -> NDArray:
    """Return the first and the last day that each row of an inventory can mean, or NaT."""
    if (column := getattr(table.source, "date", None)) is None:
        return np.full((len(table.rows), 2), "NaT", "M8[D]")
    return spans(table, column, table.source.day_first)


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


def searched(inventories: Sequence[Inventory]) -> Raster | None:
    """Return a raster inventory that has zeros: where it has no data, nobody said that none is."""
    if not all(is_raster(each.path) for each in inventories):
        return None
    raster = open_raster(*(band for each in inventories for band in _chosen_bands(each)))
    return raster if (take_sample(raster).values == 0).any() else None


def _bands(inventory: Inventory) -> list[Inventory]:
    """Return the entry, which opens as its first band, and one for each later band with a year."""
    later = enumerate(inventory.years[1:], (inventory.band or 1) + 1)
    return [inventory, *(inventory.model_copy(update={"band": k, "years": (y,)}) for k, y in later)]


def _chosen_bands(inventory: Inventory) -> list[Inventory]:
    """Return the bands whose periods ``where`` keeps, even those without a landslide."""
    bands = _bands(inventory)
    table, chosen = _by_year(inventory, [1] * len(bands)), np.ones(len(bands), bool)
    for name, wanted in inventory.where.items():
        chosen &= np.any(list(columns.matching(table, name, wanted).values()), axis=0)
    return list(compress(bands, chosen))


def _by_year(inventory: Inventory, counts: list[int]) -> Table:
    """Return so many rows for each band, with its ``year`` if it has one."""
    rows = pd.DataFrame(index=pd.RangeIndex(1, sum(counts) + 1))
    if inventory.years:
        rows["year"] = np.repeat(inventory.years, counts)
        inventory = inventory.model_copy(update={"date": "year"})
    return Table(inventory, rows, "patch")


def _patches(inventory: Inventory) -> Features:
    """Return each patch of cells above 0 as a polygon, with the ``year`` of its band."""
    rasters = [open_raster(band) for band in _bands(inventory)]
    found = [_outlines(inventory, raster) for raster in rasters]
    if not len(patches := np.concatenate(found)):
        raise InputError(f"{inventory} has no cell above 0, so it holds no landslide.")
    return Features(_by_year(inventory, list(map(len, found))), patches, rasters[0].frame.crs)


def _outlines(inventory: Inventory, raster: Raster) -> NDArray:
    """Return one band's patches. Cells that touch at a corner are one."""
    sample = take_sample(raster).values
    known = sample[~np.isnan(sample)]
    if inventory.doubts_values and len(set(known)) > 1:
        code = 255 if {1, 255} <= set(known) <= {0, 1, 255} else suspect_code(sample, classes=True)
        if code:
            raise InputError(inventory.untagged(code))
    is_picture = raster.tiles[0].colours == "picture"
    if is_picture or (known % 1).any() or (known < 0).any() or (sample > 0).mean() > 0.5:
        raise InputError(
            f"{inventory} is not a raster of landslides, which holds whole numbers above 0 on "
            "them, and 0 or no data on most cells. Recode it so."
        )
    failed = np.vstack([window > 0 for window, _ in own_windows(raster, raster.frame)])
    outlines = rasterio.features.shapes(failed.view(np.uint8), failed, 8, raster.frame.transform)
    return np.array([shapely.geometry.shape(outline) for outline, _ in outlines], object)


def _refuse_loose_places(features: Features, site: Site) -> None:
    """Refuse places that are said to be, or are rounded to, much coarser than the cells."""
    table, size = features.table, site.grid.cell_size
    loosest = max(_LOOSEST_CELLS * size, _LOOSEST_METRES)
    for name in open_columns(table):
        if fit := _exact_enough(table, name, loosest):
            counts = table.text(name).replace("", "blank").value_counts()
            held = ", ".join(f"{value} ({count:,})" for value, count in counts.items())
            evidence = (
                f"has places that are known too loosely for cells of {size:g} m: column {name!r} "
                f"holds {held}."
            )
            given = [value for value in counts.index if value != "blank"]
            remedies = {"To use the others": {"where": {name: fit}}}
            remedies["If it measures something else"] = {"where": {name: given}}
            raise InputError(Finding(table.source, evidence, remedies))
    places = np.unique(shapely.get_coordinates(features.geometries), axis=0)
    in_degrees = crs_of(features, site.dem_crs).is_geographic
    if len(places) >= 5 and shapely.get_dimensions(features.geometries).max() == 0:
        for step in (0.1, 1 / 60, 0.01, 0.005) if in_degrees else (10_000, 1000, 500):
            metres = step * (111_000 if in_degrees else 1)
            on_lattice = (np.abs(places / step - np.round(places / step)) < 0.01).all(axis=1)
            if metres > 2 * loosest and on_lattice.mean() > 0.5:
                evidence = (
                    f"has coordinates that are rounded to about {metres:,.0f} m, too coarse for "
                    f"cells of {size:g} m."
                )
                coarser = {"cell_size": int(-(-metres // (2 * _LOOSEST_CELLS)))}
                ways: dict = {"Export them with more digits": {}, "If there are none": coarser}
                raise InputError(Finding(table.source, evidence, ways, "study"))


def open_columns(table: Table) -> list[str]:
    """Return the columns that ``where`` has not spoken for."""
    settled = {table.find(key) for key in table.source.where}
    return [name for name in table.rows.columns.drop_duplicates(keep=False) if name not in settled]


def _exact_enough(table: Table, name: str, loosest: float) -> list[str]:
    """Return the values to keep of a column that grades places, as exact, 50 m or 5 km."""
    values = table.rows[name].dropna().unique()
    if len(values) > 12 or not any(re.search(r"(?i)^\s*exact|\d ?km\b", str(v)) for v in values):
        return []
    lengths = {}
    for value in (str(value).strip() for value in values):
        number = re.search(r"(\d+(?:[.,]\d+)?)\s*(\w*)\W*$", value)
        size = number and float(number[1].replace(",", ".")) * (metres_in(number[2]) or 1)
        lengths[value] = 0 if value.lower() == "exact" else size or np.nan
    fit = [value for value, length in lengths.items() if length <= loosest]
    return fit * any(length > loosest for length in lengths.values())


def covered_cells(geometries: NDArray, grid: Grid) -> pd.DataFrame:
    """Return ``landslide`` and ``cell`` for the cells that each geometry covers.

    A polygon covers the cells whose centres it holds, or else the one under its middle.
    """
    parts, owners = simple_parts(geometries)
    box, dimensions = shapely.box(*grid.bounds), shapely.get_dimensions(parts)
    near = shapely.intersects(box, parts)
    pairs = [np.empty((2, 0), np.int64)]
    for index in np.flatnonzero(near & (dimensions == 2)):
        cells = _cells_in(parts[index], grid)
        pairs.append(np.stack([np.full(len(cells), owners[index]), cells]))
    small = near & (dimensions == 2) & ~np.isin(owners, np.hstack(pairs)[0])
    parts[small] = shapely.point_on_surface(shapely.intersection(parts[small], box))
    lines = near & (dimensions == 1)
    parts[lines] = shapely.segmentize(shapely.intersection(parts[lines], box), grid.cell_size / 4)
    rest = small | (near & (dimensions < 2))
    points, part = shapely.get_coordinates(parts[rest], return_index=True)
    pairs.append(np.stack([owners[rest][part], grid.locate(*points.T)]))
    covered = pd.DataFrame(np.hstack(pairs).T, columns=["landslide", "cell"])
    return covered[covered["cell"] >= 0].drop_duplicates().sort_values(["landslide", "cell"])


def _cells_in(polygon: shapely.Polygon, grid: Grid) -> NDArray:
    west, south, east, north = polygon.bounds
    size = grid.cell_size
    left, right = int((west - grid.west) / size), int((east - grid.west) / size) + 1
    top, bottom = int((grid.north - north) / size), int((grid.north - south) / size) + 1
    across = np.arange(max(left, 0), min(right, grid.width))
    down = np.arange(max(top, 0), min(bottom, grid.height))[:, None]
    shapely.prepare(polygon)
    x, y = grid.west + (across + 0.5) * size, grid.north - (down + 0.5) * size
    return (down * grid.width + across)[shapely.intersects_xy(polygon, x, y)]


def place_landslides(records: Records, study: Study) -> tuple[Study, NDArray]:
    """Add the landslides that cover a mapped and surveyed cell, and count the others.

    Returned beside the study is each used landslide's place in the records.
    """
    grid, dem = study.grid, study.elevation
    assert grid
    repeats = repeated(records.parts, records.geometries)
    geometries = np.where(repeats, np.array(None), records.geometries)
    covered = covered_cells(geometries, grid)
    state = study.status.take(covered["cell"])
    sought = study.surveyed.take(covered["cell"]) if study.surveyed else True
    mapped = covered[(state == MAPPED) & sought]
    used, landslide = np.unique(mapped["landslide"], return_inverse=True)
    reasons = np.where(shapely.is_missing(geometries), NO_PLACE, OFF_AREA).astype(object)
    reasons[covered["landslide"][state == NO_DATA]] = LACKS_DATA
    reasons[covered["landslide"][state == MAPPED]] = UNSURVEYED
    reasons[repeats] = REPEAT
    dropped = Counter(np.delete(reasons, used))
    for part in records.parts:
        dropped.update(part.left_out)
    cells = mapped["cell"].to_numpy()
    middles = shapely.get_coordinates(shapely.centroid(geometries[used]))
    places, allowed = grid.centres(cells), np.ones(len(cells), bool)
    tops = np.array([source.sample_at == "source" for source in records.sources], bool)
    if dem and (at_source := tops[records.file[used]]).any():
        heights = pd.Series(dem.take(cells)).groupby(landslide)
        lower = heights.rank(method="min", ascending=False) > np.ceil(heights.transform("size") / 4)
        allowed = ~(lower.to_numpy() & at_source[landslide])
        upper = pd.DataFrame(places[allowed]).groupby(landslide[allowed]).mean().to_numpy()
        middles = np.where(at_source[:, None], upper, middles)
    offsets = np.where(allowed, np.hypot(*(places - middles[landslide]).T).round(3), np.inf)
    nearest = pd.Series(offsets).groupby(landslide).idxmin().to_numpy(int)
    days = np.vstack([np.empty((0, 2), "M8[D]"), *(dates_of(part.table) for part in records.parts)])
    dates, groups = when(days[used]), _groups(landslide, cells)
    return replace(
        study,
        landslides=pd.DataFrame({"cell": cells[nearest], **dates, "group": groups}),
        footprints=pd.DataFrame({"landslide": landslide, "cell": cells}),
        dropped=dict(dropped.most_common()),
        lost=shapely.get_coordinates(shapely.centroid(np.delete(geometries, used))).tolist(),
    ), used


def _groups(landslide: NDArray, cells: NDArray) -> NDArray:
    """Number the sets of landslides that are linked by shared cells."""
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    count = landslide.max(initial=-1) + 1
    links = coo_array((np.ones(len(cells)), (landslide, landslide[first][cell])), (count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def too_few(inventory: str, used: int, dropped: dict[str, int]) -> InputError:
    """Return the error for a study with too few usable landslides."""
    lost = "".join(f"; {count:,} dropped: {reason}" for reason, count in dropped.items())
    return InputError(
        f"{inventory}: too few landslides: {used} usable{lost}. A study needs at least "
        f"{MIN_LANDSLIDES}. Add landslides, or widen the area that has data. A feature is one "
        "landslide however many parts it has, so split a dissolved layer."
    )
