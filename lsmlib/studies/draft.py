"""Drafting a commented study file from the files in a folder."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from lsmlib.core.errors import InputError
from lsmlib.inputs import columns
from lsmlib.inputs.entries import FactorEntry
from lsmlib.inputs.features import Features, coordinate_columns
from lsmlib.inputs.study_file import DEFAULT_FACTORS
from lsmlib.inputs.tables import X_NAMES, Y_NAMES, Table, plain
from lsmlib.inputs.values import MAX_CATEGORIES
from lsmlib.studies.inventory import label_column
from lsmlib.studies.scan import Found, scan_folder
from lsmlib.studies.table_study import read_factor

_DEM = r"dem\b|\bdem|dtm|dsm|elev|srtm|aw3d|alos|aster|height|altitude|高程"
_LANDSLIDE = r"slide|inventory|\bls\b|failure|scar|滑坡|灾害"
_BOUNDARY = r"boundary|border|outline|\baoi\b|study area|mask|extent|边界|研究区"
_ZONES = r"\bzones?\b|\bregions?\b|分区"
_CLASSES = r"cover|land ?use|lulc|geol|lith|soil|rock|class|type|code|岩|地质|土地|土壤|类型"
_CLASS_COLUMN = r"lith|unit|name|class|type|zone|region|formation|岩|名称|类型"
_RESULT = r"suscept|\blsm|hazard|predict|truth|易发"
_DERIVED = r"shade|阴影|^(坡度|坡向|(平面|剖面)曲率)$"
_RAIN = r"rain|precip|\bmm\b|降雨|降水|雨量"
_DATE = r"date|year|\byr\b|日期|年|时间"
_ID = r"\b(f|o|geo|object)?id\b|\bno\b|index|编号|序号|count|area|volume|length|width"


def draft_study(folder: str | Path) -> Path:
    """Write ``study.yml`` in a folder, from what its files hold, and return its path.

    Each guess has a comment. A file that cannot be used, or might give the landslides away, is
    listed in a comment with the reason. An existing study file is never replaced.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds your files.")
    path = folder / "study.yml"
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or rename it to get a new draft.")
    found, unread = scan_folder(folder)
    lines = [
        "# A draft from the files in this folder. Check each guess, then run `lsmlib check`.",
        "# Paths start at this file.",
        _line("name", folder.resolve().name),
        *(_with_dem(found, unread) or _with_samples(found) or _refuse(folder, found, unread)),
        *(f"# Not used: {' '.join(reason.split())}" for reason in unread),
    ]
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    return path


def _refuse(folder: Path, found: list[Found], unread: list[str]) -> list[str]:
    seen = ", ".join(file.path for file in found) or "nothing"
    raise InputError(
        f"{folder} needs a DEM and a file of landslides, or a table with coordinates and a 0/1 "
        f"column named label. It holds: {seen}. Put `dem` and `landslides` in their names, "
        "or write study.yml yourself, with the lines `dem: FILE` and `inventory: FILE`.",
        *unread,
    )


def _says(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, re.sub(r"[\W_]+", " ", name).lower()))


def _line(key: str, value: Any, comment: str = "") -> str:
    def inline(item: Any) -> str:
        options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 10_000}
        return yaml.safe_dump([item], default_flow_style=True, **options).strip()[1:-1]

    return f"{inline(key)}: {inline(value)}" + (comment and f"  # {' '.join(comment.split())}")


def _with_dem(found: list[Found], unread: list[str]) -> list[str]:
    rasters = [file for file in found if file.sample is not None]
    shapes = [file for file in found if file.features]
    dems = [file for file in rasters if _says(_DEM, file.name)]
    dems = dems or [file for file in rasters if _looks_like_heights(file)]
    inventories = [file for file in shapes if _says(_LANDSLIDE, file.name)]
    inventories = inventories or [
        file for file in shapes if file.dimension != 1 and not _has_role(file)
    ]
    if not dems or not inventories:
        return []
    # A mosaic comes before its tiles, and a short name before one such as dem_slope.
    dem = min(
        dems, key=lambda f: (not f.path.endswith(".vrt"), not _looks_like_heights(f), len(f.name))
    )
    inventory = max(inventories, key=lambda file: len(_features(file).geometries))
    lines = [
        _line("dem", dem.entry(), "the heights"),
        _line("inventory", inventory.entry(**_landslide_keys(inventory, unread)), "the landslides"),
    ]
    rest = [file for file in found if file is not dem and file is not inventory]
    for key, pattern in (("boundary", _BOUNDARY), ("zones", _ZONES)):
        for file in [f for f in rest if f.dimension == 2 and _says(pattern, f.name)][:1]:
            column = {"column": _class_column(_features(file).table)} if key == "zones" else {}
            if all(column.values()):
                lines.append(_line(key, file.entry(**column)))
                rest.remove(file)
    lines += ["# cell_size: 30  # in metres; the DEM's own if not given", "factors:"]
    factors = {name: (entry, "") for name, entry in DEFAULT_FACTORS.items()}
    for file in rest:
        entry, comment = _factor(file)
        if entry:
            factors[_free_name(file.name, factors)] = entry, comment
        else:
            unread.append(f"{file.path}: {comment}")
    return lines + [f"  {_line(name, *factor)}" for name, factor in factors.items()]


def _features(file: Found) -> Features:
    assert file.features
    return file.features


def _has_role(file: Found) -> bool:
    return _says("|".join([_BOUNDARY, _ZONES, _CLASSES, _RAIN, "gauge|village|town"]), file.name)


def _looks_like_heights(file: Found) -> bool:
    sample = np.asarray(file.sample)
    return len(np.unique(sample)) > 50 and not _says(
        f"slope|aspect|dist|{_DERIVED}|{_RAIN}", file.name
    )


def _free_name(wish: str, taken: dict) -> str:
    name = re.sub(r"\W+", "_", wish).strip("_").lower() or "factor"
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(free for free in numbered if free not in taken)


def _landslide_keys(file: Found, unread: list[str]) -> dict[str, str]:
    table, keys = _features(file).table, {}
    if table.row_word == "line":
        keys["x"], keys["y"] = coordinate_columns(table)
    if label := label_column(table):
        keys["label"] = label
    for column in table.rows.columns:
        if _says(_DATE, column) and not _says("update|creat|edit", column):
            try:
                columns.years(table, column)
            except InputError as error:
                unread.append(str(error))
            else:
                return keys | {"date": column}
    return keys


def _factor(file: Found) -> tuple[dict | None, str]:
    """Return a file's entry as a factor and a comment, or None and the reason."""
    if _says(f"{_LANDSLIDE}|{_RESULT}", file.name):
        return None, "by its name it is made from landslides, so it must not be a factor."
    if file.sample is not None:
        if (
            _says(f"{_DEM}|{_DERIVED}|{_BOUNDARY}", file.name)
            or file.name.lower() in DEFAULT_FACTORS
        ):
            return None, "the terrain factors cover it. To use it, add it as a raster factor."
        distinct = np.unique(file.sample)
        most = MAX_CATEGORIES if file.has_class_names or _says(_CLASSES, file.name) else 30
        if len(distinct) <= most and not (distinct % 1).any():
            return {"raster": file.entry(), "categorical": True}, "its values look like classes"
        return {"raster": file.entry()}, "its values look like measurements"
    table = _features(file).table
    if file.dimension == 2 and not _says("river|lake|water|road|fault|河|水", file.name):
        if column := _class_column(table):
            others = ", ".join(table.rows.columns[:12])
            return {"vector": file.entry(), "column": column}, f"its columns: {others}"
        return None, "no column holds classes."
    if file.dimension == 0 and (rain := [c for c in table.rows.columns if _says(_RAIN, c)]):
        return {"krige": file.entry(), "column": rain[0]}, "gauges"
    if file.dimension == 0 and not _says("village|town|settle|spring|epicent|村|居民", file.name):
        return None, "if these points are not landslides, add them with distance_to or density_of."
    return {"distance_to": file.entry()}, "the distance to the nearest feature"


def _class_column(table: Table) -> str | None:
    candidates = [
        column
        for column in table.rows.columns
        if 1 < table.text(column).nunique() <= MAX_CATEGORIES
        and not _says(f"{_ID}|shape|perim", column)
        and not table.text(column).str.fullmatch(r"-?\d*\.\d*[1-9]\d*").any()
    ]

    def merit(column: str) -> tuple[bool, bool, bool]:
        is_full = bool((table.text(column) != "").all())
        return is_full, columns.is_mostly_text(table, column), _says(_CLASS_COLUMN, column)

    return max(candidates, key=merit, default=None)


def _with_samples(found: list[Found]) -> list[str]:
    tables = [f for f in found if f.features and label_column(f.features.table)]
    if not tables:
        return []
    table, notes = _features(tables[0]).table, list[str]()
    keys = _landslide_keys(tables[0], notes)
    is_landslide = columns.labels(table, keys["label"])
    lines = [
        _line("samples", tables[0].entry(**keys)),
        "factors:  # Remove every column that was measured on the landslides themselves.",
    ]
    taken: dict[str, str] = {}
    for column in pd.unique(table.rows.columns):
        if column in keys.values() or plain(column) in (*X_NAMES, *Y_NAMES):
            continue
        entry: dict[str, Any] = {"column": column}
        entry |= {"categorical": True} if _says(_CLASSES, column) else {}
        try:
            if _says(f"{_ID}|{_LANDSLIDE}|{_RESULT}|{_DATE}", column):
                raise InputError(f"by its name, {column} may describe the landslides themselves.")
            read_factor(table, column, FactorEntry(**entry), is_landslide)
        except InputError as error:
            lines.append(f"  # {_line(_free_name(column, taken), entry, str(error))}")
        else:
            taken[name := _free_name(column, taken)] = column
            lines.append(f"  {_line(name, entry)}")
    return lines + [f"# Not used: {' '.join(note.split())}" for note in notes]
