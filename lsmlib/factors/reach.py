"""How far a slide can run: the angle of reach of Heim (1932) and Corominas (1996)."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.errors import InputError
from lsmlib.core.grid import Grid
from lsmlib.core.layer import Layer

# Corominas's line for all landslides, log(H/L) = −0.047 − 0.085 log V, at 10,000 m³.
DEFAULT_ANGLE = 22.0
LEAST_ANGLE, LEAST_OUTLINES, LEAST_CELLS = 5.0, 20, 3
_GENTLE = math.tan(math.radians(5))


def reach(elevation: NDArray, sources: NDArray, cell_size: float, angle: float) -> NDArray:
    """Return the cells that slides from the sources can reach, with the sources themselves.

    A slide runs on while the ground lies below a line that falls from its source at the angle of
    reach. On a slope it takes the steps that are at least half as steep as the steepest. On ground
    under 5° it spreads to all sides, and climbs no more than that.

    Parameters
    ----------
    elevation
        Heights in metres, with NaN for no data.
    sources
        The cells at which slides start.
    cell_size
        In metres.
    angle
        The angle of reach, in degrees.

    Examples
    --------
    A drop of 20 m carries a slide 43 m at 25°:

    >>> heights = np.array([[20, 10, 0, 0, 0, 0, 0]])
    >>> reach(heights, heights == 20, 10, 25).astype(int).tolist()
    [[1, 1, 1, 1, 1, 0, 0]]
    """
    heights = np.ascontiguousarray(elevation, np.float32).view()
    heights.flags.writeable = False
    if heights.ndim != 2 or np.shape(sources) != heights.shape or not 0 < angle < 90:
        raise InputError("Give two grids of one shape, and an angle between 0 and 90 degrees.")
    waiting = np.array(sources, bool, order="C")
    return _origins(heights, waiting, float(cell_size), math.tan(math.radians(angle))) >= 0


def travel_angles(footprints: pd.DataFrame, elevation: Layer, grid: Grid) -> pd.DataFrame:
    """Return each landslide's ``top`` cell, and the ``angle`` from there to its lowest cell.

    The angle is NaN where those are under three cells apart.
    """
    cells = footprints["cell"].to_numpy()
    heights = pd.Series(elevation.take(cells)).groupby(footprints["landslide"].to_numpy())
    top, toe = (cells[end.to_numpy(int)] for end in (heights.idxmax(), heights.idxmin()))
    length = np.hypot(*(grid.centres(top) - grid.centres(toe)).T)
    angle = np.degrees(np.arctan2((heights.max() - heights.min()).astype(float), length))
    return pd.DataFrame(
        {"top": top, "angle": angle.where(length > 0.999 * LEAST_CELLS * grid.cell_size)}
    )


def angle_of_reach(angles: pd.Series) -> float | None:
    """Return the whole angle that nine landslides in ten exceed, or None if too few have one."""
    if angles.count() < LEAST_OUTLINES:
        return None
    return max(LEAST_ANGLE, float(np.floor(angles.quantile(0.1) + 1e-6)))


@compiled()
def _origins(z: NDArray, waiting: NDArray, size: float, fall: float) -> NDArray:
    """Return for each cell the source whose line passes highest over it, or −1."""
    height, width = z.shape
    origins = np.full(z.shape, -1, np.int32)
    for row in range(height):
        for column in range(width):
            if waiting[row, column]:
                origins[row, column] = row * width + column
    rows, sweep = np.ones(height, np.bool_), 0
    while rows.any():
        sweep += 1
        for down in range(height):
            row = down if sweep % 2 else height - 1 - down
            if rows[row]:
                rows[row] = False
                for across in range(width):
                    column = across if sweep % 4 < 2 else width - 1 - across
                    if waiting[row, column]:
                        _run_on(z, origins, waiting, rows, row, column, size, fall * size)
    return origins


@compiled(inline="always")
def _run_on(
    z: NDArray,
    origins: NDArray,
    waiting: NDArray,
    rows: NDArray,
    row: int,
    column: int,
    size: float,
    fall: float,
) -> None:
    """Pass a cell's source on to those of its neighbours over which it is the highest."""
    height, width = z.shape
    waiting[row, column], own, steepest = False, origins[row, column], 0.0
    for r in range(max(row - 1, 0), min(row + 2, height)):
        for c in range(max(column - 1, 0), min(column + 2, width)):
            drop = (z[row, column] - z[r, c]) * (0.5**0.5 if r != row and c != column else 1.0)
            steepest = drop if drop > steepest else steepest
    least = steepest / 2 if steepest > _GENTLE * size else -_GENTLE * size
    top, left = divmod(own, width)
    for r in range(max(row - 1, 0), min(row + 2, height)):
        for c in range(max(column - 1, 0), min(column + 2, width)):
            drop = (z[row, column] - z[r, c]) * (0.5**0.5 if r != row and c != column else 1.0)
            if drop >= least and origins[r, c] != own:
                line = z[top, left] - fall * math.sqrt((r - top) ** 2 + (c - left) ** 2)
                held = z[r, c] - 1e-4
                if origins[r, c] >= 0:
                    a, b = divmod(origins[r, c], width)
                    held = z[a, b] - fall * math.sqrt((r - a) ** 2 + (c - b) ** 2)
                if line > held:
                    origins[r, c], waiting[r, c], rows[r] = own, True, True
