"""Class limits that catch given shares of held-out landslides."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.maps.levels import ClassMap, level_names, refuse_odd_shares
from lsmlib.maps.surface import Surface
from lsmlib.scores.validation import Validation
from lsmlib.statistics.ranking import share_below


def classes_by_landslides(
    surface: Surface, validation: Validation, shares: Sequence[float]
) -> ClassMap:
    """Cut a map so that its classes, highest first, catch these shares of unseen landslides.

    The folds say how much ground it takes to catch each share, and the map is cut to give that.

    Parameters
    ----------
    surface
        The map of an index.
    validation
        From :func:`cross_validate`.
    shares
        The shares to catch, highest class first.

    Returns
    -------
    ClassMap
        The map in those classes.
    """
    held = _held_out(validation, surface.name, shares)
    slides, others = (held["index"][held["landslide"] == kind] for kind in (1, 0))
    below = share_below(_limits(slides, shares), np.sort(others))
    if surface.study.units.counted:
        ground = surface.values(surveyed=True)
    else:
        ground = surface.at(validation.samples.background)
    return ClassMap(surface, np.quantile(ground, below)[None].astype(float))


def caught_in_folds(validation: Validation, name: str, shares: Sequence[float]) -> pd.DataFrame:
    """Return each class's share of each fold's landslides, with limits from the other folds.

    Parameters
    ----------
    validation
        From :func:`cross_validate`.
    name
        The model's name in the validation.
    shares
        The shares to catch, highest class first.
    """
    slides, counts = _held_out(validation, name, shares).query("landslide == 1"), {}
    for fold, own in slides.groupby("fold"):
        limits = _limits(slides["index"][~slides.index.isin(own.index)], shares)
        found = np.searchsorted(limits, own["index"], "right")
        counts[f"fold {fold}"] = np.bincount(found, minlength=len(shares))[::-1]
    table = pd.DataFrame(counts, level_names(len(shares))[::-1])
    table.insert(0, "all folds", table.sum(axis=1))
    table.insert(0, "aim", shares)
    return (table / table.sum()).T


def _held_out(validation: Validation, name: str, shares: Sequence[float]) -> pd.DataFrame:
    refuse_odd_shares(shares)
    pairs = enumerate(zip(validation.folds, validation.predictions, strict=True), 1)
    y = validation.samples.y
    return pd.concat(
        pd.DataFrame({"index": found[name].to_numpy(), "landslide": y[test], "fold": fold}, test)
        for fold, ((_, test), found) in pairs
    )


def _limits(slides: pd.Series, shares: Sequence[float]) -> NDArray:
    return np.quantile(slides, np.cumsum(shares[::-1])[:-1])
