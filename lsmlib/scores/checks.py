"""Reasons to believe a score, or not to."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.core.factor import factors_of
from lsmlib.core.study import Study
from lsmlib.sampling.samples import Samples, level
from lsmlib.scores.validation import Validation
from lsmlib.statistics.blocks import block_estimate
from lsmlib.statistics.ranking import Estimate, roc_area
from lsmlib.studies.words import says

_ROAD = r"(dist(ance)?(to)?)?(road|highway)s?(dist(ance)?)?|(?<!铁)路"


def slope_factor(study: Study) -> str | None:
    """Return the factor that is made as slope, or else is named so, or None.

    Parameters
    ----------
    study
        The open study.
    """
    made = [name for name, factor in study.factors.items() if factor.source == "slope"]
    return next(
        iter(made + _named(study, r"(mean.?)?slope(.?(angle|avg|mean|deg\w*))?|坡度")), None
    )


def road_factor(study: Study) -> str | None:
    """Return the factor that is a distance to roads, to judge by its name, or None.

    Parameters
    ----------
    study
        The open study.
    """
    roads = [name for name in _named(study, ".*") if says(_ROAD, name)]
    made = [name for name in roads if study.factors[name].source == "distance_to"]
    named = (name for name in roads if re.search(r"^roads?$|dist|prox|距", name.lower()))
    return next(iter([*made, *named]), None)


def _named(study: Study, pattern: str) -> list[str]:
    names = (name for name, factor in study.factors.items() if factor.kind == "continuous")
    return [name for name in names if re.fullmatch(pattern, name.lower())]


def winner_estimate(validation: Validation, names: Sequence[str]) -> Estimate:
    """Return the ROC area of picking the best of ``names``, with the cost of picking.

    The best mean of many is partly luck. So each fold scores the model that won on the other
    folds of its repeat.

    Parameters
    ----------
    validation
        From :func:`cross_validate`.
    names
        The models that compete.
    """
    areas = validation.areas()[list(names)]
    rows = [set(test.tolist()) for _, test in validation.folds]
    jackknifed, scores = {name: validation.jackknifed(name) for name in names}, []
    for fold, own in enumerate(rows):
        apart = [own.isdisjoint(other) for other in rows]
        scores.append(jackknifed[areas[apart].mean().idxmax()][fold])
    return block_estimate(scores, validation.count)


def area_alone(study: Study, validation: Validation) -> pd.DataFrame:
    """Score the polygons' area as an index: in the folds, on all their samples, and naively.

    ``failed or not`` sets each unit with a landslide against each without, as is often done.

    Parameters
    ----------
    study
        A study on polygons.
    validation
        From :func:`cross_validate`.

    Returns
    -------
    pd.DataFrame
        One row, with the AUC in the folds and its interval, ``all samples`` and ``failed or
        not``.
    """
    samples, name = validation.samples, "area alone"
    sizes = study.units.areas(level(samples.X, "cell"))
    predictions = [pd.DataFrame({name: sizes[test]}) for _, test in validation.folds]
    table = replace(validation, predictions=predictions).summary()
    units = np.concatenate([study.surveyed_cells(window) for window in study.windows()])
    failed = np.isin(units, study.landslides["cell"])
    table["all samples"] = roc_area(samples.y, sizes)
    table["failed or not"] = np.nan if failed.all() else roc_area(failed, study.units.areas(units))
    return table


def reliability(validation: Validation, name: str, bins: int = 10) -> pd.DataFrame:
    """Return the mean held-out index, and the share of landslides, in bins of the index.

    Landslides and other rows are weighed equally, as in training.

    Parameters
    ----------
    validation
        From :func:`cross_validate`.
    name
        The model's name in the validation.
    bins
        The number of bins.
    """
    index = np.concatenate([predicted[name] for predicted in validation.predictions])
    y = np.concatenate([validation.samples.y[test] for _, test in validation.folds])
    weight = 1 / np.bincount(y)[y]
    limits = np.quantile(index, np.arange(1, bins) / bins, weights=weight, method="inverted_cdf")
    sums = pd.DataFrame({"index": index * weight, "share of landslides": y * weight, "all": weight})
    sums = sums.groupby(np.searchsorted(limits, index)).sum()
    return sums.div(sums.pop("all"), axis=0).set_index("index")


def nearness(samples: Samples, name: str, share: float = 0.1) -> tuple[float, float]:
    """Return the shares of the area and of the landslides at a distance factor's low end.

    The low end is the ``share`` of the area that is nearest.

    Parameters
    ----------
    samples
        The landslides and the other rows.
    name
        A factor that is a distance.
    share
        The share of the area that counts as near.
    """
    if name not in samples.X or factors_of(samples.X)[name].kind != "continuous":
        raise InputError(f"{name!r} is not a distance among the factors: {', '.join(samples.X)}.")
    distances: NDArray = samples.X[name].to_numpy()
    near = distances <= np.quantile(distances[samples.y == 0], share)
    return float(near[samples.y == 0].mean()), float(near[samples.y == 1].mean())
