"""Recognising a factor raster's fill values, which its file does not tag."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.inputs.level import find_levels, level_blocks
from lsmlib.inputs.rasters import Raster
from lsmlib.inputs.resampling import refuse_untagged, sample_values
from lsmlib.inputs.values import stray_value

_BYTE_CODES = (255, 256, 254, 127, 128, -128, -127, 15, -1, 99, 999)


def refuse_filled_measurements(raster: Raster, grid: Grid, flat: float = np.nan) -> None:
    """Refuse a value far from all others, or one that fills a margin and ends in a jump.

    ``flat`` is a value with a meaning of its own, as −1 has in an aspect.
    """
    if raster.sources[0].doubts_values:
        sample, _ = sample_values(raster, grid)
        sample[sample == flat] = np.nan
        refuse_fill(raster, stray_value(sample))
        for level in find_levels(sample):
            is_outer = level.at_edge or level.value in (np.nanmin(sample), np.nanmax(sample))
            refuse_fill(raster, level.value if level.cliff and is_outer else None)
        if level_blocks(sample).sum() > sample.size / 2:  # Values by zone, or from coarser cells.
            refuse_fill(raster, _apart(sample, (0, -3000, *_BYTE_CODES)))


def refuse_filled_classes(raster: Raster, grid: Grid, named: Collection[str]) -> None:
    """Refuse a usual code for no data that has no name, far from the classes or round them."""
    if raster.sources[0].doubts_values:
        sample, _ = sample_values(raster, grid)
        unnamed = [
            code for code in np.unique(sample[~np.isnan(sample)]) if f"{code:.0f}" not in named
        ]
        refuse_fill(raster, _apart(sample, set(unnamed) & set(_BYTE_CODES)))
        if named and len(unnamed) == 1 and unnamed[0] <= 0:
            refuse_fill(raster, unnamed[0])
        if 0 in unnamed and len(unnamed) > 2 and not np.isnan(sample).any():
            refuse_fill(raster, 0 if _is_outermost(sample == 0, 2 + (1 in unnamed)) else None)


def refuse_fill(raster: Raster, value: float | None) -> None:
    """Raise the error that names a value as its file stores it, if there is one."""
    if value is not None:
        tile = raster.tiles[0]
        raise refuse_untagged(tile.source, round((value - tile.offset) / tile.scale, 6))


def _apart(sample: NDArray, codes: Collection[float]) -> float | None:
    """Return the code, if the highest or lowest value is one and lies well off the others."""
    distinct = np.unique(sample[~np.isnan(sample)])
    for end, others in ((0, distinct[1:]), (-1, distinct[:-1])) if len(distinct) > 2 else ():
        gap = abs(distinct[end] - others[end])
        if distinct[end] in codes and gap > max(np.ptp(others) / 2, 2 * np.diff(others).max()):
            return float(distinct[end])
    return None


def _is_outermost(cells: NDArray, corners: int) -> bool:
    """Tell whether the cells hold so many corners, and no patch of them lies away from the edge."""
    from scipy import ndimage

    enclosed = ndimage.binary_fill_holes(~cells) & cells
    return (
        cells[[0, 0, -1, -1], [0, -1, 0, -1]].sum() >= corners
        and enclosed.sum() < 0.01 * cells.sum()
    )
