"""Recognising a column that gives the label away."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError

_SEPARATION = 0.995


def refuse_leak(what: str, values: NDArray, is_landslide: NDArray, categorical: bool) -> None:
    """Refuse a column that alone tells landslides from other rows, or that numbers the rows."""
    known = ~np.isnan(values)
    if not known.any() or is_landslide.all() or not is_landslide.any():
        return
    if why := _reason(values[known], is_landslide[known], categorical):
        raise InputError(
            f"{what} looks like the label in disguise: {why}. It would flatter every score. "
            "Remove it from the factors."
        )


def _reason(values: NDArray, is_landslide: NDArray, categorical: bool) -> str:
    landslides, others = is_landslide.sum(), (~is_landslide).sum()
    if not landslides or not others:
        return "it is filled in for only one kind of row"
    distinct = len(np.unique(values))
    if distinct == len(values) >= 20 and (np.diff(np.sort(values)) == 1).all():
        return "it numbers the rows, and their order often follows the label"
    if categorical and 5 * distinct > len(values):
        return ""
    if categorical or 20 * distinct <= len(values):
        values = pd.Series(is_landslide).groupby(values).transform("mean").to_numpy()
    ranks = pd.Series(values).rank().to_numpy()
    area = (ranks[is_landslide].mean() - (landslides + 1) / 2) / others
    if (area := max(area, 1 - area)) >= _SEPARATION:
        return f"alone it separates the landslides from the other rows (ROC area {area:.3f})"
    return ""
