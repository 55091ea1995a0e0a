"""Scoring a map as it is, on a study's landslides."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import CRS
from scipy.spatial import KDTree
from scipy.special import bdtrc

from lsmlib.core.errors import Problems
from lsmlib.core.study import MAPPED, Study
from lsmlib.io.crs import between
from lsmlib.learn.samples import Samples
from lsmlib.learn.scores import Curve, area_table, ranking_curve
from lsmlib.learn.splits import spatial_blocks
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface, surface_of
from lsmlib.maps.verdict import Verdict, moved, steepness
from lsmlib.report.charts import plot_curves
from lsmlib.report.record import against_slope
from lsmlib.runs.result import Result
from lsmlib.statistics.ranking import Estimate, areas_without, block_estimate
from lsmlib.studies.inventory import MIN_LANDSLIDES
from lsmlib.studies.leaks import refuse_leak
from lsmlib.studies.load import UNFAIR

BLOCKS = 20


def judge(surface: Surface, samples: Samples, left_out: NDArray) -> dict[str, Curve]:
    """Return a map's ``ROC`` and ``Prediction rate`` curves, with intervals from blocks of ground.

    ``left_out`` has its AUC, and then that without each block. On a grid the ROC curve sets each
    landslide against all surveyed cells that none covers.
    """
    index, study = surface.at(samples), surface.study
    others = _free_values(surface, study) if study.grid else index[samples.y == 0]
    curves = {
        "ROC": ranking_curve(index[samples.y == 1], others),
        "Prediction rate": surface.rate_curve(samples),
    }
    rough = block_estimate([left_out], 1)
    reach = rough.high - rough.value

    def with_interval(curve: Curve) -> Curve:
        area = curve.area.value
        estimate = Estimate(area, rough.error, max(0, area - reach), min(1, area + reach))
        return Curve(curve.others, curve.landslides, estimate)

    return {name: with_interval(curve) for name, curve in curves.items()}


def unfair_scoring(study: Study) -> list[str]:
    """Say why a study's landslides cannot score a map, if they cannot."""
    if noted := [note for note in study.notes if note.startswith(UNFAIR)]:
        return noted
    failed = study.footprints["cell"].nunique()
    if len(study.landslides) < MIN_LANDSLIDES or study.cells - study.extrapolated - failed < 10:
        return [f"A score needs {MIN_LANDSLIDES} landslides, and other ground."]
    problems = Problems()
    for name, factor in {} if study.units.counted else study.factors.items():
        rows = np.flatnonzero(study.status[:] == MAPPED)
        with problems.gathered():
            labels, values = np.isin(rows, study.landslides["cell"]), study.layers[name].take(rows)
            refuse_leak(name, f"factors.{name}", values, labels, bool(factor.categories))
    return [UNFAIR + problem for problem in problems]


def landslides_seen(study: Study, trained: NDArray, crs: CRS, cell_size: float) -> int:
    """Count the landslides that lie where a model's own did, if more do than would by chance.

    ``trained`` holds the places of those in ``crs``, known to a cell of ``cell_size``.
    """
    tree = KDTree(np.column_stack(between(crs, study.crs).transform(*trained.T)))
    owners, places = study.landslides.index.to_numpy(), study.landslide_places()
    if study.grid:
        owners, cells = study.footprints[["landslide", "cell"]].to_numpy().T
        places = study.coordinates(cells)

    def within(reach: float, shift: tuple[float, float] = (0, 0)) -> int:
        apart = tree.query(places + shift, distance_upper_bound=2 * reach)[0]
        return len(np.unique(owners[apart <= reach]))

    # A point lies within half a diagonal of its cell's centre, on either grid.
    side, count = getattr(study.units.raster, "cell_size", 0), len(study.landslides)
    loose = max(10, (cell_size + side) / np.sqrt(2))
    # On the model's own grid the places are exact. Chance is what holds a few whole cells away.
    is_own = study.grid and side == cell_size and ((tree.data - places[0] + 0.5) % side < 1).all()
    reach, far = 1 if is_own else loose, 3 * max(side, cell_size, 10)
    chance = np.mean([within(reach, s) for s in ((far, 0), (-far, 0), (0, far), (0, -far))])
    seen = within(reach)
    return seen * bool(seen >= 0.95 * count or bdtrc(seen - 1, count, chance / count) < 0.001)


def _free_values(surface: Surface, study: Study) -> np.ndarray:
    taken = np.unique(study.footprints["cell"])
    parts = (study.surveyed_cells(window) for window in study.windows())
    return np.concatenate([surface.layer.take(cells[~np.isin(cells, taken)]) for cells in parts])


def add_score(
    result: Result, classes: ClassMap, samples: Samples, names: list[str] | None = None
) -> Verdict:
    """Score a map on the study's landslides, with slope alone beside it."""
    study, maps = classes.surface.study, {"the map": classes.surface}
    if slope := steepness(study):
        maps["slope alone"] = surface_of(study, "slope", slope.__getitem__)
    blocks = spatial_blocks(samples.X, samples.y, BLOCKS, np.random.default_rng(0))
    without = {
        name: areas_without(samples.y, own.at(samples), blocks) for name, own in maps.items()
    }
    found = {name: judge(surface, samples, without[name]) for name, surface in maps.items()}
    curves = {kind: {name: found[name][kind] for name in maps} for kind in found["the map"]}
    roc = {name: curve.area for name, curve in curves["ROC"].items()}
    result.metrics |= _scores(roc["the map"], "auc")
    result.metrics |= _scores(curves["Prediction rate"]["the map"].area, "auc_prediction_rate")
    result.say(_reading(roc["the map"], len(study.landslides)))
    verdict = Verdict.of(roc["the map"], None, None)
    if slope:
        result.metrics |= _scores(roc["slope alone"], "auc_slope_alone")
        own, other = without.values()
        lead, gap = block_estimate([own - other], 1), roc["the map"][0] - roc["slope alone"][0]
        verdict = Verdict.of(roc["the map"], roc["slope alone"].value, moved(lead, gap))
        result.say(*against_slope(verdict))
    caption = "The share of landslides against that of other ground (left), and of the area."
    result.figure(plot_curves(curves, "Share of the ground"), "curves", caption)
    areas = pd.concat({kind: area_table(each) for kind, each in curves.items()})
    result.table(areas[["AUC", "low", "high"]], "scores", "Areas, with their 95% intervals")
    table = classes.table(samples).drop(columns="SCAI")
    result.table(table.set_axis(names or table.index), "classes", "Landslides by class")
    return verdict


def _scores(area: Estimate, key: str) -> dict[str, Any]:
    return {key: round(area.value, 6), f"{key}_interval": [round(area.low, 6), round(area.high, 6)]}


def _reading(area: Estimate, count: int) -> str:
    score = (
        f"On {count:,} landslides, the map's AUC is {area.value:.2f} (95% interval {area.low:.2f} "
        f"to {area.high:.2f})."
    )
    if area.high < 0.5:
        return (
            f"{score} The map runs backwards: its low values hold the landslides. If low means "
            f"prone in its key, its AUC is {1 - area.value:.2f}."
        )
    return score + " That cannot be told from the 0.5 of a coin." * (area.low <= 0.5)
