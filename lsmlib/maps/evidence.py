"""What the spatial folds say about a map's classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.units import Polygons
from lsmlib.learn.combining import BestOf
from lsmlib.learn.pipelines import fit_models, origin_of, steps_of
from lsmlib.learn.samples import Samples, groups_of, zones_of
from lsmlib.learn.scores import area_table, roc_curves
from lsmlib.learn.splits import first_later_year, split_by_year
from lsmlib.learn.validation import Validation, slope_factor
from lsmlib.maps.levels import ClassMap

# Methods whose AUCs are nearer than this score alike, as do those that the folds cannot part.
ALIKE, FLAT = 0.02, 5


def procedure_of(classes: ClassMap, spatial: Validation) -> str:
    """Return what the folds call the whole making of a map.

    If its model was picked among candidates, that is the step that picks, whose score has the cost.
    """
    name, origin = classes.surface.name, origin_of(classes.surface.model)
    if not origin or not isinstance(step := steps_of(origin.recipe)[-1], BestOf):
        return name
    folds, candidates = (
        spatial.predictions,
        [n for n in step.candidates if n in spatial.predictions[0]],
    )
    # In each fold, the picking step has the very index of one of its candidates.
    picking = (
        other
        for other in folds[0].columns.drop(candidates)
        if all(any(fold[other].equals(fold[n]) for n in candidates) for fold in folds)
    )
    return next(picking, name)


def class_summary(classes: ClassMap, spatial: Validation | None = None) -> pd.DataFrame:
    """Return each class's size and its landslides, highest class first."""
    study, count = classes.surface.study, len(classes.names)
    area, ground = classes.area.sum(axis=0), classes.ground.sum(axis=0)
    if study.units.cover_area:
        if isinstance(study.units, Polygons):  # As they are handed over: whole.
            area = np.bincount(classes[:], shapely.area(study.units.shapes), count + 1)[1:]
        each = study.grid.cell_size**2 if study.grid else 1
        columns = {"km²": area * each / 1e6, "share of area": area / area.sum()}
    else:
        columns = {"rows": classes.cells.sum(axis=0), "share of rows": area / area.sum()}
    found = classes.take(study.landslides["cell"].to_numpy())
    if len(found):
        columns["recorded landslides"] = np.bincount(found, minlength=count + 1)[1:]
    table = pd.DataFrame(columns, pd.Index(classes.names, name="class"))
    if spatial:
        rows, held = (
            _tested(spatial),
            held_out_classes(classes, spatial, procedure_of(classes, spatial)),
        )
        groups, weights = pd.Series(groups_of(rows.landslides.X)), None
        if study.grid:  # All the cells of one landslide count as one.
            slides = study.landslides["group"].value_counts()
            weights = groups.map(slides / groups.value_counts()).fillna(1)
        caught = np.bincount(held[rows.y == 1], weights, count + 1)[1:]
        table["share of held-out landslides"] = share = caught / caught.sum()
        if not study.units.cover_area:
            ground = np.bincount(held[rows.y == 0], minlength=count + 1)[1:]
        table["times the average"] = share / np.where(ground, ground / ground.sum(), np.nan)
    return table[::-1]


def held_out_classes(classes: ClassMap, spatial: Validation, name: str) -> NDArray:
    """Class the test rows of all folds by a model's index, in the map's shares of the ground.

    In a table the shares are of all rows: a model rates the stable rows that it learnt too low.
    """
    rows, index = _tested(spatial), np.concatenate([p[name] for p in spatial.predictions])
    grounds, weights = classes.ground, 1.0 - rows.y
    if not classes.surface.study.units.cover_area:
        stable, grounds = grounds.sum(), classes.area
        weights = (np.array([stable, grounds.sum() - stable]) / np.bincount(rows.y))[rows.y]
    grounds = grounds if len(classes.breaks) > 1 else grounds.sum(axis=0)[None]
    zones = zones_of(rows.X) * (len(grounds) > 1)
    # Rows that tie draw lots, or a class would get all of them or none.
    found, lots = np.empty(len(index), int), np.random.default_rng(0).random(len(index))
    order = np.argsort(index)
    rising, places = index[order], order.argsort()
    ends = np.array([rising.searchsorted(rising, side)[places] for side in ("left", "right")])
    for zone in np.unique(zones):
        own = zones == zone
        counted = weights * own if weights[own].any() else weights
        below = np.r_[0, counted[order].cumsum()] / counted.sum()
        first, past = below[ends[:, own]]
        ranks = first + lots[own] * (past - first)
        limits = np.cumsum(grounds[zone])[:-1] / max(grounds[zone].sum(), 1)
        # An empty class at either end can catch nothing.
        found[own] = np.searchsorted(limits, ranks.clip(1e-9, 1 - 1e-9), "right") + 1
    return found


def agreement(classes: ClassMap, spatial: Validation) -> pd.Series:
    """Return, for each method that scores like the map's, the share of ground in the same class."""
    name, ground = classes.surface.name, _tested(spatial).y == 0
    own, found = held_out_classes(classes, spatial, name), {}
    for other in spatial.predictions[0].columns.drop([name, procedure_of(classes, spatial)]):
        is_same = all(p[other].equals(p[name]) for p in spatial.predictions)
        if not is_same and _score_alike(spatial, name, other):
            found[other] = (held_out_classes(classes, spatial, other) == own)[ground].mean()
    return pd.Series(found, dtype=float).sort_values()


def stronger(classes: ClassMap, spatial: Validation) -> pd.Series:
    """Return the AUC of each method that clearly beats the map's in the folds, the best first."""
    name, areas = procedure_of(classes, spatial), spatial.areas().mean()
    higher = areas.index[areas > areas[name]]
    ahead = [other for other in higher if not _score_alike(spatial, name, other)]
    return areas[ahead].sort_values(ascending=False)


def usual_checks(classes: ClassMap, spatial: Validation, done: Sequence[str] = ()) -> pd.Series:
    """Return the AUC without flat ground and on later landslides, where a study allows each."""
    surface, samples, found = classes.surface, spatial.samples, {}
    if (slope := slope_factor(surface.study)) in samples.X:
        areas = spatial.areas(samples.X[slope].to_numpy() >= FLAT)[procedure_of(classes, spatial)]
        found[f"slopes of {FLAT}° or more"] = areas.mean()
    is_new = not any(name.startswith("landslides from") for name in done)
    year = first_later_year(samples) if is_new else None
    if year and (origin := origin_of(surface.model)):
        model, _, member = origin
        member = member if procedure_of(classes, spatial) == surface.name else None
        earlier, later = split_by_year(samples, year)
        fitted = fit_models({"(model)": model}, earlier)[member or "(model)"]
        found[f"landslides from {year} on"] = area_table(roc_curves({"": fitted}, later))[
            "AUC"
        ].iloc[0]
    return pd.Series(found, dtype=float).dropna()


def _score_alike(spatial: Validation, first: str, second: str) -> bool:
    gap = spatial.difference(first, second)
    return abs(gap.value) <= ALIKE or gap.low <= 0 <= gap.high


def _tested(spatial: Validation) -> Samples:
    return spatial.samples[np.concatenate([test for _, test in spatial.folds])]
