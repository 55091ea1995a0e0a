"""Which of a folder's layers could fill each role of a study file."""

from pathlib import Path
from typing import Any

import numpy as np

from lsmlib.drafts.columns import class_column, label_candidates
from lsmlib.drafts.found import Found
from lsmlib.inputs.files import is_raster
from lsmlib.inputs.study_file import DEFAULT_FACTORS
from lsmlib.studies import words

_OTHER_THINGS = (words.CLASSES, words.MEASURE, words.PLACES, words.COURSES, words.RESULT)
_SCATTERED = ("points", "patches", "spots")
NAMES = {
    "dem": words.DEM,
    "inventory": words.LANDSLIDE,
    "boundary": words.BOUNDARY,
    "surveyed": words.SURVEYED,
    "zones": words.ZONES,
}


def candidates(role: str, found: list[Found]) -> list[Found]:
    """Return the layers that could fill a role: by their contents, unless their names forbid it."""
    named = [file for file in found if file.says(NAMES[role]) and file.kind != "other"]
    plain = [file for file in found if file not in named and not file.says(*_OTHER_THINGS)]
    unnamed = [file for file in plain if not file.says(*NAMES.values(), words.DERIVED)]
    if role == "dem":
        rasters = [f for f in named if f.kind in ("measurements", "unread")]
        rasters = [f for f in rasters if f.raster or is_raster(Path(f.paths[0]))]
        named = [f for f in rasters if not f.says(words.DERIVED, words.LANDSLIDE, *_OTHER_THINGS)]
        return named or [file for file in unnamed if _could_be_heights(file)]
    if role == "inventory":
        areas = (words.RESULT, words.BOUNDARY, words.SURVEYED)
        named = [f for f in named if f.kind not in ("measurements", "classes")]
        named = [f for f in named if f.kind in _SCATTERED or not f.says(*areas)]
        shaped = [file for file in plain if file.kind in _SCATTERED]
        rocks = (f for f in found if f.kind == "points" and f.says(words.CLASSES))
        shaped += [file for file in rocks if file not in named]
        shaped += [file for file in unnamed if file.kind == "table" and not named]
        return [file for file in named + shaped if not words.denies_landslides(file.name)]
    if role == "zones":
        return [file for file in named if file.kind == "cover" and not file.says(*_OTHER_THINGS)]
    named = [
        file
        for file in named
        if file.kind in ("outline", "cover") and not file.says(*_OTHER_THINGS)
    ]
    return named + [file for file in unnamed if file.kind == "outline" and role == "boundary"]


def sample_tables(found: list[Found]) -> list[Found]:
    """Return the layers that could be a table of samples, the widest first."""
    tables = [(file, file.table) for file in found if file.table]
    tables.sort(key=lambda pair: -pair[1].rows.shape[1])
    return [file for file, table in tables if any(label_candidates(table, True))]


def as_factor(file: Found, has_dem: bool) -> tuple[dict[str, Any] | None, str]:
    """Return a layer's entry as a factor and a comment, or None and the reason."""
    if file.kind in ("unread", "other"):
        return None, file.about
    if words.denies_landslides(file.name) and file.kind in (*_SCATTERED, "table"):
        return None, "by its name it holds stable points. The models draw their own."
    if file.says(words.LANDSLIDE, words.RESULT):
        return None, "by its name it is made from landslides, so it must not be a factor."
    if file.raster:
        is_terrain = (
            file.says(words.DEM, "坡度|坡向|曲率")
            or words.words_of(file.name).replace(" ", "_") in DEFAULT_FACTORS
        )
        if file.says(words.BOUNDARY, r"\w*shade\w*|阴影") or (has_dem and is_terrain):
            return None, "the DEM and its factors cover it. To use it, add it as a raster factor."
        if file.kind == "measurements":
            return {"raster": file.entry()}, f"its values look like measurements: {file.about}"
        return {"raster": file.entry(), "categorical": True}, file.about
    assert file.table
    if file.kind == "table":
        return None, "no columns have the usual names of coordinates."
    if file.kind == "points" and (rain := _rain(file)):
        return {"krige": file.entry(), "column": rain}, "gauges"
    if file.kind == "lines" or file.says(words.COURSES, words.PLACES):
        return {"distance_to": file.entry()}, "the distance to the nearest feature"
    has_classes = file.kind == "cover" or (file.kind == "patches" and file.says(words.CLASSES))
    if has_classes and (column := class_column(file.table)):
        others = ", ".join(file.table.rows.columns[:12])
        return {"vector": file.entry(), "column": column}, f"its columns: {others}"
    return None, f"if its {file.about} are not landslides, add them with distance_to or density_of."


def _rain(file: Found) -> str | None:
    names = file.table.rows.columns if file.table else []
    return next((name for name in names if words.says(words.RAIN, name)), None)


def _could_be_heights(file: Found) -> bool:
    return file.kind == "measurements" and np.nanmax(np.asarray(file.sample)) > 10
