"""What a folder's layers and their columns are for, as their contents show."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from affine import Affine
from geopandas import GeoSeries
from numpy.typing import NDArray
from rasterio.features import rasterize
from scipy import ndimage

from lsmlib.core.errors import InputError
from lsmlib.factors.shapes import enclosed
from lsmlib.io import columns
from lsmlib.io.entries import FactorEntry, Source
from lsmlib.io.features import Features, coordinate_columns, read_features
from lsmlib.io.files import TABLES, VECTORS, files_of, is_raster
from lsmlib.io.nodata import suspect_code
from lsmlib.io.rasters import Raster, class_names, open_raster, variables_of
from lsmlib.io.resampling import take_sample
from lsmlib.io.tables import Table, read_table
from lsmlib.io.values import MAX_CATEGORIES, untagged_nodata, written
from lsmlib.io.vectors import are_one_collection, layers_of
from lsmlib.studies import inventory
from lsmlib.studies.inventory import could_be_label, named_labels, open_columns
from lsmlib.studies.table_study import read_factor
from lsmlib.studies.words import LANDSLIDE, denies_landslides, says, words_of

_DATE = r"date|year|yr|fecha|annee|jahr|datum|дата|год|日期|年|时间"
_CLASS = r"lith\w*|unit|name|class|type|zone|region|formation|岩|名称|类型"
MAX_FILES, MAX_OTHER_FILES = 500, 20_000
_PLACE_WORDS = r"\d+|[nsewrc]|[ns][ew]|(north|south)?(east|west)?|left|right|top|bottom|tile|part"


@dataclass(eq=False)
class Found:
    """A raster, with every ``step``-th cell as its ``sample``, or a table or layer of features.

    Its ``kind`` is ``measurements``, ``classes``, ``points``, ``lines``, ``patches`` (small areas,
    scattered), ``outline`` (one area), ``cover`` (polygons of several classes), ``table`` (without
    known coordinates), ``unread`` or ``other``. ``about`` has its counts, or why it is of no use.
    """

    paths: tuple[str, ...]
    name: str
    keys: dict[str, Any] = field(default_factory=dict)
    kind: str = "other"
    about: str = "it is no raster, vector or table"
    raster: Raster | None = None
    sample: NDArray = field(default_factory=lambda: np.empty(0))
    step: int = 1
    table: Table | None = None
    features: Features | None = None

    def __str__(self) -> str:
        return ", ".join(self.paths) + (f" ({self.keys['layer']})" if "layer" in self.keys else "")

    def entry(self, **keys: Any) -> Any:
        """Return the layer as a study file names it."""
        path = list(self.paths) if len(self.paths) > 1 else self.paths[0]
        return {"path": path, **self.keys, **keys} if self.keys or keys else path


def scan_folder(folder: Path) -> list[Found]:
    """Return every layer in a folder and below it, and every file that is none."""
    paths = list(islice(_walk(folder), MAX_OTHER_FILES + 1))
    data = [p for p in paths if is_raster(p) or p.suffix.lower() in (*VECTORS, *TABLES)]
    if len(data) > MAX_FILES or len(paths) > MAX_OTHER_FILES:
        raise InputError(f"{folder} holds too many files. Copy the study's own out.")
    parts, found = set[Path](), list[Found]()
    for path in data:
        with suppress(InputError):
            parts |= {part.resolve() for part in files_of(path) if part != path}
    for path in (path for path in paths if path.resolve() not in parts):
        file = Found((path.relative_to(folder).as_posix(),), path.stem)
        found += _layers(file, folder) if path in data else [file]
    return _with_tiles_joined(found, folder)


def without_place(name: str) -> str:
    """Return what the names of a raster's tiles share."""
    return " ".join(word for word in words_of(name).split() if not re.fullmatch(_PLACE_WORDS, word))


def is_copy(file: Found, of: Found) -> bool:
    """Tell whether a layer has another's very shapes or values, or is a raster of its classes."""
    if file.features and of.features:
        return np.array_equal(file.features.geometries, of.features.geometries)
    if not (file.raster and of.features and (of.kind, file.kind) == ("cover", "classes")):
        return bool(file.raster) and np.array_equal(file.sample, of.sample, equal_nan=True)
    table, frame = of.features.table, file.raster.frame
    codes = pd.factorize(table.text(str(class_column(table)), symbols=True))[0] + 1
    shapes = GeoSeries(of.features.geometries, codes, of.features.crs).dropna().to_crs(frame.crs)
    place = frame.transform @ Affine.scale(file.step)
    drawn = rasterize(zip(shapes, shapes.index, strict=True), file.sample.shape, transform=place)
    counts = pd.crosstab(drawn[drawn > 0], file.sample[drawn > 0]).to_numpy()
    return counts.size > 1 and all((counts.max(k) > 0.9 * counts.sum(k)).all() for k in (0, 1))


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK) else ():
        is_one = is_raster(path) or path.suffix.lower() == ".gdb" or path.is_symlink()
        is_run = os.path.exists(path / "metrics.json")
        if not path.name.startswith((".", "~$", "__")):
            yield from _walk(path) if path.is_dir() and not (is_one or is_run) else [path]


def _layers(file: Found, folder: Path) -> list[Found]:
    path, names = folder / file.paths[0], list[str]()
    with suppress(InputError):  # Reading the file will say why.
        names += variables_of(Source(path=path)) if is_raster(path) else layers_of(path)
    if len(names) < 2 or path.suffix.lower() in TABLES or are_one_collection(path, names):
        return [_read(file, folder)]
    return [_read(Found(file.paths, name, {"layer": name}), folder) for name in names]


def _read(file: Found, folder: Path) -> Found:
    sources = [Source(path=folder / path, layer=file.keys.get("layer")) for path in file.paths]
    try:
        (_read_raster if is_raster(sources[0].path) else _read_vector)(file, *sources)
    except InputError as error:
        file.kind, file.about = "table" if file.table else "unread", str(error)
    return file


def _read_raster(file: Found, *sources: Source) -> None:
    raster = open_raster(*(source.trusted() for source in sources))
    (sample, _, file.step), names = take_sample(raster), class_names(sources[0])
    # Whether 0 is a value is left to the check.
    code = suspect_code(sample, True) if _are_classes(sample) else untagged_nodata(sample)
    if code and written(code) not in names:
        sample[sample == code] = np.nan
        file.keys["nodata"] = int(code) if code % 1 == 0 else float(written(code))
    if not len(distinct := np.unique(sample[~np.isnan(sample)])):
        raise InputError(f"{raster} holds no data.")
    file.raster, file.sample = raster, sample
    file.kind = "classes" if names or _are_classes(sample) else "measurements"
    file.about = f"{file.kind} from {distinct[0]:.6g} to {distinct[-1]:.6g}"
    patches, count = ndimage.label(marked := sample > 0, np.ones((3, 3)))
    is_sparse = distinct[0] >= 0 and count >= inventory.MIN_LANDSLIDES and marked.mean() < 0.3
    if is_sparse and pd.Series(sample[marked]).groupby(patches[marked]).nunique().mean() < 1.2:
        file.kind, file.about = "patches", f"about {count:,} patches, each of one value"


def _are_classes(sample: NDArray) -> bool:
    """Codes are whole numbers: a few, or else in areas whose neighbours follow no order."""
    distinct, ranks = np.unique(sample[~np.isnan(sample)], return_inverse=True)
    if (distinct % 1).any() or len(distinct) > MAX_CATEGORIES:
        return False
    steps = (jumps := np.abs(np.diff(ranks)))[jumps > 0]
    is_patchy = len(steps) < len(ranks) / 4
    return len(distinct) <= 30 or bool(is_patchy and np.median(steps) > len(distinct) / 6)


def _read_vector(file: Found, source: Source) -> None:
    if source.path.suffix.lower() in TABLES:
        table = read_table(source)
        if table.rows.apply(lambda column: column.str.fullmatch(r"-9999([.,]0*)?").any()).any():
            source, file.keys["nodata"] = source.model_copy(update={"nodata": (-9999,)}), -9999
        file.table = replace(table, source=source)
    file.features = features = read_features(source)
    shapes = features.geometries[~shapely.is_missing(features.geometries)]
    dimension = shapely.get_dimensions(shapes).max()
    word = ("point", "line", "polygon")[dimension]
    file.kind, file.table = f"{word}s", features.table
    file.about = f"{len(shapes):,} {word}{'s' * (len(shapes) > 1)}"
    areas = enclosed(shapes) if dimension == 1 else shapes
    if shapely.length(areas).sum() > 0.95 * shapely.length(shapes).sum():
        hull = shapely.convex_hull(shapely.geometrycollections(areas))
        is_many = len(shapely.get_parts(areas)) >= inventory.MIN_LANDSLIDES
        file.kind = "cover" if dimension == 2 and class_column(file.table) else "outline"
        if is_many and shapely.area(areas).sum() < 0.3 * hull.area:
            file.kind = "patches"


def _with_tiles_joined(found: list[Found], folder: Path) -> list[Found]:
    """Rasters that lie side by side, and whose names differ only by place, are tiles of one."""
    rasters = [file for file in found if file.raster and "layer" not in file.keys]
    for family, count in Counter(without_place(file.name) for file in rasters).items():
        tiles = [file for file in rasters if without_place(file.name) == family]
        whole = Found(tuple(tile.paths[0] for tile in tiles), tiles[0].name)
        if count > 1 and (raster := _read(whole, folder).raster):
            blocks = np.array([raster.frame.block_over(tile.frame) for tile in raster.tiles])
            shares = blocks[:, 2] * blocks[:, 3] / np.prod(raster.frame.shape)
            if shares.max() < 0.98 and shares.sum() < 1.5:
                found = [*(file for file in found if file not in tiles), whole]
    return found


def landslide_keys(table: Table, is_samples: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the keys beside a table's path, and a comment on each candidate that is left open."""
    keys, comments = dict[str, Any](), list[str]()
    if table.row_word == "line":
        try:
            keys["x"], keys["y"] = coordinate_columns(table)
        except InputError:
            varied = {n: v for n, v in readable(table).items() if 2 * len(set(v)) > len(v)}
            offered = [n for n, v in varied.items() if np.ptp(v) < max(abs(np.median(v)) / 4, 10)]
            keys["x"] = keys["y"] = {"choose": offered}
    labels, named = label_candidates(table, is_samples)
    if len(named) == 1:
        keys["label"] = named[0]
    elif labels or is_samples:
        keys["label"] = {"choose": labels + [inventory.NO_LABEL] * (not is_samples)}
        comments += [f"{n}: marks {columns.labels(table, n).sum():,} rows" for n in labels]
    dates = [name for name, years in readable(table, columns.years).items() if years.min() > 1800]
    if named := [n for n in dates if says(_DATE, n) and not says(r"(updat|creat|edit)\w*", n)]:
        keys["date"] = named[0]
    return keys, comments


def label_candidates(table: Table, is_samples: bool) -> tuple[list[str], list[str]]:
    """Return the columns of two values or of counts, best named first, and those so named."""
    fit = [name for name in open_columns(table) if could_be_label(table, name)]
    amounts = [name for name, values in readable(table).items() if (values % 1).any()]
    named = [n for n in fit if is_samples and says(LANDSLIDE, n)] + named_labels(table)
    others = [n for n in fit if table.text(n).nunique() == 2 or (is_samples and n not in amounts)]
    clear = [n for n in fit if n in named and n not in amounts and not denies_landslides(n)]
    return list(dict.fromkeys(clear + named + others)), clear


def class_column(table: Table) -> str | None:
    """Return the column that most likely holds a layer's classes."""
    texts = {name: table.text(name, symbols=True) for name in open_columns(table)}
    merits = {
        name: ((text != "").all(), columns.is_mostly_text(table, name), says(_CLASS, name))
        for name, text in texts.items()
        if 1 < text.nunique() <= MAX_CATEGORIES
        and not text.str.fullmatch(r"-?\d*\.\d*[1-9]\d*").any()
        and (text.duplicated().any() or columns.is_mostly_text(table, name) or says(_CLASS, name))
    }
    return max(merits, key=merits.__getitem__, default=None)


def column_factors(table: Table, keys: dict, places: NDArray) -> Iterator[tuple[str, dict, str]]:
    """Yield each column that has no other role, its entry as a factor, and any reason against."""
    roles = {k: v["choose"] if isinstance(v, dict) else [v] for k, v in keys.items()}
    numeric, marks = readable(table), [columns.labels(table, each) for each in roles["label"]]
    for name in (name for name in open_columns(table) if name not in keys.values()):
        entry: dict[str, Any] = {"column": name}
        values = numeric.get(name, np.array([0.5]))
        if not (values % 1).any() and len(np.unique(values)) <= min(12, len(values) / 10):
            entry["categorical"] = True
        why = next((f"it may be `{role}`." for role in roles if name in roles[role]), "")
        why = why or _against(table, name, values, places)
        try:
            for is_landslide in [] if why else marks:
                read_factor(table, name, FactorEntry(**entry), is_landslide)
        except InputError as error:
            why = str(error)
        yield name, entry, why


def readable(table: Table, read: Callable = columns.numbers) -> dict[str, NDArray]:
    """Return the known values of each column that can be read, by default as numbers."""
    found = {}
    for name in open_columns(table):
        with suppress(InputError):
            values = read(table, name)
            found[name] = values[~np.isnan(values)]
    return {name: values for name, values in found.items() if len(values) > 1}


def _against(table: Table, name: str, values: NDArray, places: NDArray) -> str:
    if (table.text(name, symbols=True) == "").mean() > 0.2:
        return "it is empty in many rows, which would be dropped."
    alike = (axis for axis in places if len(axis) == len(values) and np.ptp(axis) * np.ptp(values))
    if any(abs(np.corrcoef(axis, values)[0, 1]) > 0.995 for axis in alike):
        return "it follows a coordinate."
    is_year = values.min() >= 1800 and values.max() <= 2100
    is_sorted = abs(np.sign(np.diff(values)).sum()) > 0.8 * len(values)
    is_id = len(set(values)) == len(values) and (is_sorted or len(values) > 200)
    return "it seems to hold years or ids." * bool((is_year or is_id) and not (values % 1).any())
