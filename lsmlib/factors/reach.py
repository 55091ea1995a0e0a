"""Runout, by the angle of reach of Heim (1932) and Corominas (1996)."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.errors import InputError
from lsmlib.core.grid import Grid, Layer, unmasked
from lsmlib.kernels.arrays import read_only

# Corominas's line for all landslides, log(H/L) = −0.047 − 0.085 log V, gives 22° at 10,000 m³.
# That is a mean. With a scatter of 0.16 in log(H/L), nine such slides in ten stop within 14°.
DEFAULT_ANGLE = 14.0
LEAST_ANGLE, LEAST_OUTLINES, LEAST_CELLS = 5.0, 20, 3
_GENTLE = math.tan(math.radians(5))
# A slide passes a bank whose top lies this many times its own height under the line.
_CLEARANCE, _RUN_UP = 4.0, -2
# These allocate nothing, so their arrays need no counting of references.
_step = compiled(inner=True, _nrt=False, forceinline=True)


def reach(elevation: NDArray, sources: NDArray, cell_size: float, angle: float) -> NDArray:
    """Return the runout of slides from the sources: the cells within *reach*, sources included.

    A slide runs on while the ground lies below a line that falls from its source at the angle of
    reach. On a slope it takes the steps that are at least half as steep as the steepest. On ground
    under 5° it spreads to all sides. It crosses a gap in the data, and climbs a bank or a slope
    while that lies four times the climb under the line.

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
    heights = read_only(np.asarray(unmasked(elevation), np.float32))
    if heights.ndim != 2 or np.shape(sources) != heights.shape or not 0 < angle < 90:
        raise InputError("Give two grids of one shape, and an angle between 0 and 90 degrees.")
    waiting = np.array(sources, bool, order="C")
    gentle, fall = _GENTLE * cell_size, math.tan(math.radians(angle)) * cell_size
    lowest = float(np.fmin.reduce(heights, axis=None, initial=np.inf))
    return _origins(heights, waiting, gentle, fall, lowest) != -1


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
def _origins(z: NDArray, waiting: NDArray, gentle: float, fall: float, lowest: float) -> NDArray:
    """Return for each cell the source whose line passes highest over it, `_RUN_UP`, or −1."""
    height, width = z.shape
    origins, rows = np.full(z.shape, -1, np.int32), np.ones(height, np.bool_)
    for row in range(height):
        for column in range(width):
            if waiting[row, column]:
                origins[row, column] = row * width + column
                waiting[row, column] = not np.isnan(z[row, column])
    sweep = 0
    while rows.any():
        sweep += 1
        for down in range(height):
            row = down if sweep % 2 else height - 1 - down
            if rows[row]:
                rows[row] = False
                for across in range(width):
                    column = across if sweep % 4 < 2 else width - 1 - across
                    if waiting[row, column]:
                        _run_on(z, origins, waiting, rows, row, column, gentle, fall, lowest)
    return origins


@_step
def _run_on(
    z: NDArray,
    origins: NDArray,
    waiting: NDArray,
    rows: NDArray,
    row: int,
    column: int,
    gentle: float,
    fall: float,
    lowest: float,
) -> None:
    """Pass a cell's source on to those of the next cells over which its line is the highest."""
    height, width = z.shape
    waiting[row, column], own, steepest = False, origins[row, column], 0.0
    for r in range(max(row - 1, 0), min(row + 2, height)):
        for c in range(max(column - 1, 0), min(column + 2, width)):
            drop = (z[row, column] - z[r, c]) * (0.5**0.5 if r != row and c != column else 1.0)
            steepest = drop if drop > steepest else steepest
    least = steepest / 2 if steepest > gentle else -gentle
    # Of the eight steps, one leads most nearly straight on from the source.
    south, east = row - own // width, column - own % width
    ahead_row = row + np.sign(south) * (abs(south) > 0.4142 * abs(east))
    ahead_column = column + np.sign(east) * (abs(east) > 0.4142 * abs(south))
    for r in range(max(row - 1, 0), min(row + 2, height)):
        for c in range(max(column - 1, 0), min(column + 2, width)):
            drop = (z[row, column] - z[r, c]) * (0.5**0.5 if r != row and c != column else 1.0)
            steps, down, right = int(drop >= least), r - row, c - column
            is_ahead = r == ahead_row and c == ahead_column
            if not steps and (down or right) and (least < 0 or is_ahead or np.isnan(drop)):
                steps = _crossing(z, origins, own, row, column, down, right, gentle, fall, lowest)
            for step in range(1, steps + 1):
                a, b = row + step * down, column + step * right
                if origins[a, b] != own:
                    held = z[a, b] - 1e-4
                    if origins[a, b] >= 0:
                        held = _line(z, origins[a, b], a, b, fall)
                    if _line(z, own, a, b, fall) > held:
                        origins[a, b], waiting[a, b], rows[a] = own, True, True


@_step
def _crossing(
    z: NDArray,
    origins: NDArray,
    source: int,
    row: int,
    column: int,
    down: int,
    right: int,
    gentle: float,
    fall: float,
    lowest: float,
) -> int:
    """Return the steps that take a slide straight over a gap or a bank; 0 if it cannot pass.

    What it climbs of a slope that it cannot pass is reached, and no slide goes on from there.
    """
    start, rise = z[row, column], gentle * math.sqrt(down**2 + right**2)
    last = start
    for steps in range(1, max(z.shape)):
        r, c = row + steps * down, column + steps * right
        if r < 0 or c < 0 or r >= z.shape[0] or c >= z.shape[1]:
            break
        line, ground = _line(z, source, r, c, fall), z[r, c]
        if line < lowest or line < ground or line - ground < _CLEARANCE * (ground - start):
            break
        if ground - last <= rise:
            return steps
        if not np.isnan(ground):
            last, origins[r, c] = ground, _RUN_UP if origins[r, c] < 0 else origins[r, c]
    return 0


@_step
def _line(z: NDArray, source: int, row: int, column: int, fall: float) -> float:
    top, left = divmod(source, z.shape[1])
    return z[top, left] - fall * math.sqrt((row - top) ** 2 + (column - left) ** 2)
