"""``lsmlib score``: how well a finished map ranks a study's landslides."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lsmlib.catalog import study_file
from lsmlib.core.errors import InputError
from lsmlib.maps.levels import ClassMap, classes_by_share
from lsmlib.maps.surface import surface_of
from lsmlib.replication.runs.publish import check_folder
from lsmlib.replication.runs.sheet import Sheet
from lsmlib.sampling.samples import draw_samples
from lsmlib.studies.inventory import MIN_LANDSLIDES, too_few
from lsmlib.studies.target import MAP, load_under_map
from lsmlib.use.given_map import class_order, map_entry
from lsmlib.use.stored import classes_of

FLATTERY = (
    "Nothing was fitted here. But landslides that helped to make the map flatter it: for a fair "
    "score, give only later or other ones."
)


def score_map(
    path: str | Path, study: str | Path, out: str | Path, order: Sequence[str] = (), **options: Any
) -> Sheet:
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
    options
        The ``column`` of polygons; and ``band``, ``layer``, ``crs`` or ``nodata``, as in a study.

    Returns
    -------
    Sheet
        What was found. It shows itself in a notebook, and has the ``metrics``.
    """
    path, out = Path(path).expanduser(), Path(out).expanduser()
    entry = map_entry(path, **options)
    area = load_under_map(study_file(study), entry)
    check_folder(out, ("metrics.json", "provenance.json", "report.html"), area.files)
    if len(area.landslides) < MIN_LANDSLIDES:
        raise too_few(f"{area.name}, under {path.name}", len(area.landslides), area.dropped)
    layer, names = area.layers[MAP], None
    if categories := area.factors[MAP].categories:
        names = class_order(classes_of(area, MAP), order, coded="raster" in entry)
        ranks = np.array([names.index(name) if name in names else 0 for name in categories])
        surface = surface_of(area, path.name, lambda w: ranks[np.nan_to_num(layer[w]).astype(int)])
        classes = ClassMap(surface, np.arange(1.0, len(names))[None])
    else:
        classes = classes_by_share(surface_of(area, path.name, layer.__getitem__), [0.2] * 5)
    if not np.ptp(classes.surface.values()):
        raise InputError(f"{path.name} has one value over the whole study area, and ranks nothing.")
    sheet = Sheet(
        "score", replace(area, missing={n.strip("()"): k for n, k in area.missing.items()})
    )
    sheet.score(classes, draw_samples(area), names)
    sheet.say(FLATTERY)
    sheet.gaps()
    sheet.publish(out, f"{path.name} on {area.name}", {"map": str(path), "study": str(study)})
    return sheet
