"""Flow over a DEM, and the indices that follow from it.

pyflwdir sends a cell to the neighbour that flooded it, which is the lowest and not the steepest.
This routing takes the steepest, and releases the GIL so that other factors are computed beside it.
"""

import heapq

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import unmasked

MIN_GRADIENT = 0.001
# A cell drains to one of its eight neighbours, in reading order, or is in one of these states.
OUTLET, _UNSEEN, BLANK, _LEVEL = 8, 9, 10, 11


def fill_depressions(elevation: NDArray) -> NDArray:
    """Return the heights with each closed depression filled up to its outlet.

    Water leaves at the DEM's edge and beside no data. The method is the priority flood of
    Barnes et al. (2014), with the slope tracing of Zhou et al. (2016).
    """
    return _drain(elevation)[0][1:-1, 1:-1]


def flow_accumulation(elevation: NDArray) -> NDArray:
    """Return how many cells drain through each cell, itself included; NaN without data.

    Once pits are filled, each cell drains to its steepest neighbour (D8; O'Callaghan and
    Mark 1984), and a level cell drains towards the outlet of its flat and away from its
    banks (Barnes et al. 2014b), so that a stream crosses a flat down the middle.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.

    Examples
    --------
    >>> flow_accumulation(np.array([[9, 9, 9, 9], [9, 3, 4, 1], [9, 9, 9, 9]])).max().item()
    12.0
    """
    cells = drainage(elevation)[1][1:-1, 1:-1].astype(np.float32)
    cells[cells == 0] = np.nan
    return cells


def drainage(elevation: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return flow directions and accumulation with a blank border, and each direction's step."""
    directions = _drain(elevation)[1]
    steps = _steps(directions.shape[1])
    return directions, _accumulate(directions.ravel(), steps).reshape(directions.shape), steps


def slope_length(elevation: NDArray, cell_size: float, area: float = 1) -> NDArray:
    """Return the slope length: the longest flow path from a divide down to each cell, in metres.

    Paths end at streams, so a stream's cell has the length of the slope beside it.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    area
        A cell that drains so many km² is a stream.

    Examples
    --------
    >>> slope_length(np.array([[30, 20, 10]] * 3), cell_size=10)[1].tolist()
    [0.0, 10.0, 20.0]
    """
    directions, cells, steps = drainage(elevation)
    directions[(cells >= area * 1e6 / cell_size**2) & (directions < OUTLET)] = OUTLET
    lengths = _longest_paths(directions.ravel(), steps).reshape(directions.shape)
    return np.where(directions == BLANK, np.nan, np.float32(cell_size) * lengths)[1:-1, 1:-1]


def twi(accumulation: NDArray, slope: NDArray, cell_size: float) -> NDArray:
    """Return the topographic wetness index, ln(a / tan β) (Beven and Kirkby 1979).

    a is the catchment area per metre of contour: ``accumulation`` times ``cell_size``, in
    metres. β is ``slope``, in degrees. tan β is at least 0.001, so flats have a finite value.

    Parameters
    ----------
    accumulation
        From :func:`flow_accumulation`.
    slope
        In degrees.
    cell_size
        In metres.
    """
    return np.log(accumulation * cell_size / np.maximum(np.tan(_radians(slope)), MIN_GRADIENT))


def spi(accumulation: NDArray, slope: NDArray, cell_size: float) -> NDArray:
    """Return the stream power index, a tan β, in metres (Moore et al. 1991). See `twi`.

    Parameters
    ----------
    accumulation
        From :func:`flow_accumulation`.
    slope
        In degrees.
    cell_size
        In metres.
    """
    return accumulation * cell_size * np.tan(_radians(slope))


def sti(accumulation: NDArray, slope: NDArray, cell_size: float) -> NDArray:
    """Return the sediment transport index, (a / 22.13)^0.6 (sin β / 0.0896)^1.3.

    It is from Moore and Wilson (1992). See `twi`.

    Parameters
    ----------
    accumulation
        From :func:`flow_accumulation`.
    slope
        In degrees.
    cell_size
        In metres.
    """
    length = np.asarray(accumulation, float) * cell_size
    return (length / 22.13) ** 0.6 * (np.sin(_radians(slope)) / 0.0896) ** 1.3


def _radians(slope: NDArray) -> NDArray:
    """In float64, whose rounding differs too little between processors to reach a layer."""
    return np.radians(slope, dtype=float)


def _steps(width: int) -> NDArray:
    return np.array([-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1])


def _drain(elevation: NDArray) -> tuple[NDArray, NDArray]:
    """Return filled heights and flow directions, both with a border of no data."""
    heights = np.full((len(elevation) + 2, elevation.shape[1] + 2), np.nan, np.float32)
    heights[1:-1, 1:-1] = unmasked(elevation)
    directions = np.where(np.isnan(heights), np.uint8(BLANK), np.uint8(_UNSEEN))
    steps = _steps(heights.shape[1])
    _flood(heights.ravel(), directions.ravel(), steps)
    _steepen(heights.ravel(), directions.ravel(), steps)
    _cross_flats(heights.ravel(), directions.ravel(), steps)
    return heights, directions


@compiled()
def _flood(z: NDArray, directions: NDArray, steps: NDArray) -> None:
    shore = [(z[0], 0) for _ in range(0)]
    for cell in range(z.size):
        if directions[cell] == _UNSEEN:
            for k in range(8):
                if directions[cell + steps[k]] == BLANK:
                    directions[cell] = OUTLET
                    shore.append((z[cell], cell))
                    break
    heapq.heapify(shore)
    queue = np.empty(z.size, np.int32)
    while shore:
        level, queue[0] = heapq.heappop(shore)
        head, tail = 0, 1
        while head < tail:
            cell, waits = queue[head], False
            head += 1
            for k in range(8):
                other = cell + steps[k]
                if directions[other] != _UNSEEN:
                    continue
                # Ground above a drained cell drains too. Lower ground waits for the water.
                if z[cell] == level or z[other] > z[cell]:
                    z[other], directions[other] = max(z[other], level), 7 - k
                    queue[tail] = other
                    tail += 1
                else:
                    waits = True
            if waits:
                heapq.heappush(shore, (z[cell], cell + 0))


@compiled()
def _steepen(z: NDArray, directions: NDArray, steps: NDArray) -> None:
    weights = np.array([0.5, 1, 0.5, 1, 1, 0.5, 1, 0.5]) ** 0.5
    for cell in range(z.size):
        if directions[cell] != BLANK:
            steepest, best = 0.0, OUTLET if directions[cell] == OUTLET else _LEVEL
            for k in range(8):
                drop = (z[cell] - z[cell + steps[k]]) * weights[k]
                if drop > steepest:
                    steepest, best = drop, k
            directions[cell] = best


@compiled()
def _cross_flats(z: NDArray, directions: NDArray, steps: NDArray) -> None:
    cells = np.flatnonzero(directions == _LEVEL).astype(np.int32)
    # Zeros take no memory until they are written, and most cells are not level.
    towards, away = np.zeros(z.size, np.int32), np.zeros(z.size, np.int32)
    _spread(z, directions, steps, cells, towards, np.False_)
    _spread(z, directions, steps, cells, away, np.True_)
    for cell in cells:
        lowest = np.inf
        for k in range(8):
            other = cell + steps[k]
            if z[other] == z[cell]:
                depth = 2.0 * towards[other] - away[other] if towards[other] else -4.0 * z.size
                depth += 0.1 * (k in (0, 2, 5, 7))  # Of two equal steps, take the shorter.
                if depth < lowest:
                    lowest, directions[cell] = depth, k


@compiled()
def _spread(
    z: NDArray, directions: NDArray, steps: NDArray, cells: NDArray, counts: NDArray, banks: bool
) -> None:
    """Count each level cell's steps from its flat's banks, or else from its outlets."""
    queue, head, tail = np.empty_like(cells), 0, 0
    for cell in cells:
        for k in range(8):
            other = cell + steps[k]
            drains = z[other] == z[cell] and directions[other] != _LEVEL
            if z[other] > z[cell] if banks else drains:
                counts[cell], queue[tail] = 1, cell
                tail += 1
                break
    while head < tail:
        cell = queue[head]
        head += 1
        for k in range(8):
            other = cell + steps[k]
            if directions[other] == _LEVEL and not counts[other]:
                counts[other], queue[tail] = counts[cell] + 1, other
                tail += 1


@compiled()
def _accumulate(directions: NDArray, steps: NDArray) -> NDArray:
    counts, inflows = np.zeros(directions.size, np.int32), np.zeros(directions.size, np.int8)
    for cell in range(directions.size):
        counts[cell] = directions[cell] != BLANK
        if directions[cell] < OUTLET:
            inflows[cell + steps[directions[cell]]] += 1
    for start in range(directions.size):
        cell = start
        while inflows[cell] == 0 and directions[cell] < OUTLET:
            below = cell + steps[directions[cell]]
            counts[below] += counts[cell]
            inflows[cell] = -1
            inflows[below] -= 1
            cell = below
    return counts


@compiled()
def _longest_paths(directions: NDArray, steps: NDArray) -> NDArray:
    lengths = np.zeros(directions.size, np.float32)
    for start in range(directions.size):
        cell = start
        while directions[cell] < OUTLET:
            below = cell + steps[directions[cell]]
            step = 2**0.5 if directions[cell] in (0, 2, 5, 7) else 1
            further = np.float32(lengths[cell] + step)
            if further <= lengths[below]:
                break
            lengths[below], cell = further, below
    return lengths
