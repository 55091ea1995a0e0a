"""Rasters of directions, nudged so that their classes have a table's shares of the area."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.optimize import brentq

from lsmlib.factors import terrain
from lsmlib.twins.landscape import Landscape
from lsmlib.twins.noise import fractal, standard, thin
from lsmlib.twins.tables import COMPASS_LIMITS, cumulative_shares, published_classes

FLAT = -1
# Beds dip roughly as the land falls over this many metres.
FLANK = 300


def aspect(land: Landscape) -> NDArray:
    """Return the DEM's aspect, turned a little to fill the eight sectors; `FLAT` where level."""
    # From the western edge of the north sector, no sector wraps round.
    turned = (terrain.aspect(land.elevation, land.grid.cell_size) + 22.5) % 360
    sectors = published_classes(land.recipe)["aspect"].cells.iloc[1:]
    limits = np.r_[0, COMPASS_LIMITS[:-1] + 22.5, 360]
    bearings = (_stretch(turned, land.inside, sectors.to_numpy(), limits) - 22.5) % 360
    return np.nan_to_num(bearings, nan=FLAT).astype(np.float32)


def bedding(land: Landscape) -> tuple[NDArray, NDArray]:
    """Return the dip and the dip direction that give the table's classes of bedding structure."""
    size, inside = land.grid.cell_size, land.inside
    cells = published_classes(land.recipe)["bedding_structure"].cells
    slope = terrain.slope(land.elevation, size)
    facing = np.nan_to_num(terrain.aspect(land.elevation, size))
    flanks = terrain.aspect(ndimage.gaussian_filter(land.elevation, FLANK / size), size)
    turn = (np.nan_to_num(flanks) - facing + 180) % 360 - 180
    counts = [cells["BS2"] + cells["BS4"], *cells[["BS5", "BS6", "BS7", "BS8"]]]
    angle = _stretch(np.abs(turn), inside, np.array(counts), np.array([0, 30, 60, 120, 150, 180]))

    # The beds flatten toward the valley, as in a syncline.
    field = fractal(land.grid, land.recipe.seed, "dip", 1500) + standard(np.log(land.elevation))
    field -= np.quantile(field[inside], cells["BS1"] / cells.sum())
    along = inside & (angle < 30)

    def excess(rate: float) -> float:
        return np.mean(slope[along] > 10 + rate * field[along]) - cells["BS2"] / counts[0]

    dip = np.clip(10 + brentq(excess, -10, 50) * field, 0, 85)
    # The table has no slopes that are parallel to their beds.
    parallel = along & (np.abs(dip - slope) < 0.6)
    dip[parallel] = (slope + np.copysign(0.6, dip - slope))[parallel]
    return dip.astype(np.float32), ((facing + np.sign(turn) * angle) % 360).astype(np.float32)


def _stretch(values: NDArray, inside: NDArray, counts: NDArray, limits: NDArray) -> NDArray:
    """Return values in the same order, with shares like ``counts`` between the ``limits``."""
    knots = np.nanquantile(thin(values[inside]), cumulative_shares(counts))
    return np.interp(values, np.r_[limits[0], knots, limits[-1]], limits)
