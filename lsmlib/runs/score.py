"""``lsmlib score``: how well a finished map ranks a study's landslides."""

import csv
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lsmlib.catalog import study_file
from lsmlib.core.errors import InputError
from lsmlib.core.language import Text
from lsmlib.core.study import MAPPED, Study, account
from lsmlib.io.entries import StudyFile
from lsmlib.io.files import files_of, hash_files, offline
from lsmlib.learn.samples import draw_samples
from lsmlib.maps.files import write_raster
from lsmlib.maps.levels import ClassMap, classes_by_share
from lsmlib.maps.plan import Plan
from lsmlib.maps.surface import surface_of
from lsmlib.report import wording
from lsmlib.report.briefing import Briefing
from lsmlib.runs.given_map import Ranked, as_options, map_source, ranked, read_map
from lsmlib.runs.judging import add_score
from lsmlib.runs.publish import check_folder, publishing
from lsmlib.runs.result import Result
from lsmlib.studies.inventory import LACKS_DATA, MIN_LANDSLIDES, too_few
from lsmlib.studies.load import MAP, load_ground, load_under_map, read_for_map

OPTIMISTIC_BIAS = Text(
    "This holds only if these landslides did not help to make the map. Those that did flatter "
    "it: for a fair test, give only later or other ones."
)


@offline()
def score_map(
    path: str | Path,
    study: str | Path,
    out: str | Path,
    order: str | Sequence[str] = (),
    *,
    blank: str | None = None,
    column: str | None = None,
    **options: Any,
) -> Result:
    """Score a raster or polygon map as it is, and write the results into ``out``.

    Parameters
    ----------
    path
        The raster or the polygons.
    study
        A study file, or a known study's name.
    out
        The folder for the results.
    order
        The map's classes, lowest first, if they have names other than the usual ones.
    blank
        What ground without a value is: ``"lowest"`` ranks it below all else, and ``"unknown"``
        leaves it out.
    column
        The polygons' column.
    options
        ``band``, ``layer``, ``crs``, ``encoding``, ``to_wgs84`` or ``nodata``, as in a study.
        ``nodata`` may also name classes that are no level.

    Returns
    -------
    Result
        What was found. It shows itself in a notebook, and has the ``metrics``.
    """
    path, out = Path(path).expanduser(), Path(out).expanduser()
    if blank not in (None, "lowest", "unknown"):
        raise InputError(f"Blank ground cannot be {blank!r}. Give --blank lowest, or unknown.")
    words = next(csv.reader([order], skipinitialspace=True)) if isinstance(order, str) else order
    order = [str(word) for word in words if str(word).strip()]
    with as_options():
        source, unrated = map_source(path, **options)
    origin, file = read_for_map(study_file(study), source)
    if blank == "lowest" and MAP in file.factors:
        raise InputError(
            f"{origin.name} has no area but the map's, so no ground is blank. Give the study a "
            "`dem`, or leave out --blank."
        )
    ground, own = load_ground(origin, file), hash_files(files_of(source.path))
    with as_options():
        found = ranked(read_map(source, column, ground, len(order)), ground, order, unrated, blank)
    area = _rated(origin, file, ground, found, own)
    check_folder(out, "score", area)
    if len(area.landslides) < MIN_LANDSLIDES:
        raise too_few(f"{area.name}, under {path.name}", len(area.landslides), area.dropped)
    surface = surface_of(area, path.name, found.layer.__getitem__)
    if not np.ptp(surface.values()):
        remedy = " If its blank ground is safer, add --blank lowest." * bool(found.left_out)
        raise InputError(
            f"{path.name} has one value over the whole study area, and ranks nothing.{remedy}"
        )
    breaks = np.arange(1.0, len(found.classes))[None]
    classes = ClassMap(surface, breaks) if found.classes else classes_by_share(surface, [0.2] * 5)
    result = Result(area, command="score")
    result.metrics["cells_not_rated"] = found.left_out
    result.say(*wording.synthetic(area))
    verdict = add_score(result, classes, draw_samples(area), found.classes)
    result.say(wording.grade(verdict), OPTIMISTIC_BIAS, *found.notes)
    result.say(*(f"Cells left out, where {why}: {n:,}." for why, n in found.left_out.items()))
    result.account()
    given = {"map": path, "study": str(study), "order": order, "blank": blank, "column": column}
    title = Text("A test of the map {name}: {area}", name=path.name, area=area.name)
    plan = Plan(classes, given=tuple(found.classes or classes.names))
    with publishing(out) as staging:
        result.write(staging, Briefing(plan, title, verdict, warnings=[OPTIMISTIC_BIAS]), given)
    return result


def _rated(
    origin: Path, file: StudyFile, ground: Study, found: Ranked, hashes: dict[Path, str]
) -> Study:
    """Return the study on the ground that a map rates. ``hashes`` are of the map's files."""

    def values(window: slice) -> np.ndarray:
        return np.where(ground.status[window] == MAPPED, found.layer[window], np.nan)

    with tempfile.TemporaryDirectory() as folder:
        write_raster(ranks := Path(folder, "ranks.tif"), ground, values, {}, (MAP, ""))
        area = load_under_map(origin, file, ranks, bool(found.classes))
    inputs = {name: digest for name, digest in area.inputs.items() if ranks.parent.name not in name}
    reasons = {LACKS_DATA: "on ground that the map does not rate"}
    return replace(
        area,
        inputs={path.name: digest for path, digest in hashes.items()} | inputs,
        files=(*(path for path in area.files if path != ranks), *hashes),
        missing={name: count for name, count in ground.missing.items() if name != MAP},
        accounts=ground.accounts
        | {"cells": account(area.cells, ground.accounts["cells"]["left_out"] | found.left_out)},
        notes=list(dict.fromkeys(n for n in (*ground.notes, *area.notes) if ranks.name not in n)),
        dropped={reasons.get(why, why): count for why, count in area.dropped.items()},
    )
