"""Recognising a column or a layer that gives the label away."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from lsmlib.core.errors import InputError
from lsmlib.core.grid import Grid
from lsmlib.core.layer import Layer
from lsmlib.studies.inventory import Placed

_SEPARATION = 0.995
# How many cells beyond a landslide's edge its rings lie, and the places on a ring.
_RINGS, _PLACES = (3, 10), 64
_MOST_LANDSLIDES = 2000
# The share of landslides that a leak singles out at least, and that a real factor may.
_LEAKING, _REAL = 0.25, 0.1


def refuse_leak(what: str, values: NDArray, is_landslide: NDArray, categorical: bool) -> None:
    """Refuse a column that alone tells landslides from other rows, or that numbers the rows."""
    known = ~np.isnan(values)
    if not known.any() or is_landslide.all() or not is_landslide.any():
        return
    if why := _reason(values[known], is_landslide[known], categorical):
        raise _disguise(what, why)


def rings_round(placed: Placed, grid: Grid) -> NDArray:
    """Return landslides × rings × cells: a landslide's own cell, then a ring of ground round it.

    A place on a ring is −1 off the grid, and on or beside any landslide.
    """
    own, prints = placed.landslides["cell"].to_numpy(), placed.footprints
    offsets = grid.centres(prints["cell"]) - grid.centres(own[prints["landslide"]])
    sizes = pd.Series(np.hypot(*offsets.T)).groupby(prints["landslide"].to_numpy()).max().to_numpy()
    some = np.s_[:: -(-len(own) // _MOST_LANDSLIDES)]
    radii = sizes[some, None, None] + grid.cell_size * np.array(_RINGS)[:, None]
    turns, (x, y) = np.arange(_PLACES) * 2 * np.pi / _PLACES, grid.centres(own[some]).T
    ring = grid.locate(
        x[:, None, None] + radii * np.sin(turns), y[:, None, None] + radii * np.cos(turns)
    )
    beside = [down * grid.width + right for down in (-1, 0, 1) for right in (-1, 0, 1)]
    ring[np.isin(ring, prints["cell"].to_numpy()[:, None] + beside)] = -1
    return np.dstack([np.repeat(own[some, None], len(_RINGS), axis=1), ring])


def refuse_leaking_layer(what: str, layer: Layer, rings: NDArray, categorical: bool) -> None:
    """Refuse a layer whose value at many landslides stands clear of all the ground round them.

    Slopes, roads and rocks go on beyond a landslide. Only what was made from it ends with it.
    """
    if (share := singled_out(layer, rings, categorical)) >= _LEAKING and (
        bdtrc(round(share * len(rings)) - 1, len(rings), _REAL) < 0.001
    ):
        why = f"it singles out {share:.0%} of the landslides from all the ground round them"
        raise _disguise(what, why)


def singled_out(layer: Layer, rings: NDArray, categorical: bool) -> float:
    """Return the largest share of landslides that are a peak, or a pit, within one ring."""
    values = np.where(rings < 0, np.nan, layer.take(rings)).astype(float)
    if categorical:  # A class counts by how much commoner it is on landslides than round them.
        own = pd.Series(values[:, 0, 0]).value_counts()
        rates = (own - 1) / (pd.Series(values.ravel()).value_counts() + _PLACES)
        values = pd.Series(values.ravel()).map(rates.fillna(0)).to_numpy().reshape(rings.shape)
    shares = []
    for sign in (1, -1)[: 2 - categorical]:
        drops = np.ma.masked_invalid(sign * (values[..., :1] - values[..., 1:]))
        least, usual = drops.min(axis=2), np.ma.median(drops, axis=2)
        clear = (least > 0) & (least > usual / 4) & (drops.count(axis=2) >= _PLACES / 3)
        shares.append(clear.filled(False).mean(axis=0).max())
    return float(max(shares))


def _disguise(what: str, why: str) -> InputError:
    return InputError(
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
