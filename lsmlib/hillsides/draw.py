"""Drawing slope units, after Alvioli et al. 2016 (doi:10.5194/gmd-9-3975-2016)."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.factors import terrain
from lsmlib.factors.hydrology import drainage
from lsmlib.hillsides.basins import half_basins
from lsmlib.hillsides.regions import borders, connected, join, marked_thin, totals

# A main stream drains so many times the smallest unit's area.
MAIN_STREAM = 16
# A plain rises by less than this gradient, over the width of the smallest unit.
PLAIN = 0.025
# Facing is held in whole numbers up to this, which takes a byte and sums without rounding.
_ONE = 127
_NEAR, _SAME = np.cos(np.radians([30, 15]))


def smallest_area(cell_size: float) -> float:
    """Return the default least area of a unit in m²: finer DEMs show smaller hillsides.

    >>> [smallest_area(size) for size in (1, 10, 30, 100)]
    [10000, 20000, 60000, 250000]
    """
    return max(10_000, 2000 * cell_size, 25 * cell_size**2)


def slope_units(
    elevation: NDArray,
    cell_size: float,
    min_area: float | None = None,
    circular_variance: float = 0.25,
    inside: NDArray | None = None,
) -> NDArray:
    """Return each cell's slope unit, numbered from 1; 0 without data, or if not ``inside``.

    The half-basins of the main streams are split along ever smaller streams, until each faces one
    way or is small. Slivers then join a neighbour, and so do the parts of one hillside. Plains
    have no hillsides, and are cut into squares.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    min_area
        The least area of a unit, in m². Only an island is smaller.
    circular_variance
        A unit faces one way if 1 less the length of its cells' mean direction is at most this.
    inside
        True where units are wanted; everywhere if None.

    Examples
    --------
    >>> valley = np.abs(np.arange(8) - 3.5) * 50 + np.arange(20)[:, None]
    >>> slope_units(valley, cell_size=100)[0].tolist()
    [1, 1, 1, 1, 2, 2, 2, 2]
    """
    least = (min_area or smallest_area(cell_size)) / cell_size**2
    steady = _ONE * (1 - circular_variance)
    wanted = ~np.isnan(elevation) if inside is None else inside & ~np.isnan(elevation)
    regions = np.pad(wanted.astype(np.int32) - 1, 1, constant_values=-1)
    shape, width, regions = regions.shape, regions.shape[1], regions.ravel()
    plains = _cut_plains(elevation, cell_size, least, regions)
    facing = np.array([_facing(elevation, cell_size, axis) for axis in (0, 1)])
    main = _split(elevation, facing, regions, plains, least, steady)
    # A stream's head can leave a spur of one bank in the other, which must find its own way.
    marked = marked_thin(regions, width)
    main[(marked % 2 == 1) & (main > 0)] = -2
    regions[regions > plains] = 0
    count = connected(marked, width, regions, plains)
    sums, basins = totals(regions, facing, count), np.zeros(count + 2, np.int32)
    basins[regions] = main
    basins[: plains + 1], sums[: plains + 1, 1:] = -1, 0
    basins[basins == -2] = -2 - np.arange((basins == -2).sum())
    del main, marked
    parents = _tidy(sums, *borders(regions, width), basins, least, steady)
    numbers = np.unique(parents, return_inverse=True)[1].astype(np.int32)
    return numbers[regions.clip(0, out=regions)].reshape(shape)[1:-1, 1:-1]


def _facing(elevation: NDArray, cell_size: float, axis: int) -> NDArray:
    parts = np.nan_to_num(terrain.facing(elevation, cell_size, axis), copy=False)
    return np.pad(np.rint(parts * _ONE).astype(np.int8), 1).ravel()


def _cut_plains(elevation: NDArray, cell_size: float, least: float, regions: NDArray) -> int:
    """Number the plains' squares in ``regions``, and return how many there are."""
    reach = max(2, round(least**0.5 / 2)) * cell_size
    plain = np.pad(terrain.relief(elevation, cell_size, reach) < 2 * reach * PLAIN, 1)
    # The squares divide the DEM evenly, so that turning it turns them too.
    side = max(2, (MAIN_STREAM * least) ** 0.5)
    down, across = (
        np.pad((np.arange(n) + 0.5) * round(n / side) // n % 2, 1).astype(np.int32)
        for n in elevation.shape
    )
    hilly = ~plain.ravel() & (regions == 0)
    regions[hilly] = -1
    count = connected((2 * down[:, None] + across).ravel(), plain.shape[1], regions, 0)
    regions[hilly] = 0
    return count


def _split(
    elevation: NDArray, facing: NDArray, regions: NDArray, plains: int, least: float, steady: float
) -> NDArray:
    """Number the rest of ``regions``, and return each cell's main half-basin, or 0."""
    directions, counts, steps = drainage(elevation)
    flow, stream = (directions.ravel(), counts.ravel(), steps, facing), MAIN_STREAM * least
    labels = main = half_basins(*flow, stream)
    count = plains
    while True:
        count = connected(labels, directions.shape[1], regions, count)
        if (stream := stream / 2) < least / 2:
            break
        cells, east, north = totals(regions, facing, count).T
        mixed = (east**2 + north**2 < (steady * cells) ** 2) & (cells >= 2 * least)
        mixed[: plains + 1] = False
        regions[np.append(mixed, False)[regions]] = 0
        labels = half_basins(*flow, stream)
    return main.clip(0, out=main)


def _tidy(
    sums: NDArray, pairs: NDArray, lengths: NDArray, basins: NDArray, least: float, steady: float
) -> NDArray:
    """Return the region that each one ends up in."""
    parents, inner = np.arange(len(sums)), basins[pairs[:, 0]] == basins[pairs[:, 1]]

    def ranked(within: bool) -> NDArray:
        """Return the neighbours, first those that face alike and share much of their outline."""
        wanted = inner if within else slice(None)
        ends, shared = parents[pairs[wanted]], lengths[wanted]
        keys, pair = np.unique(ends.min(axis=1) << 32 | ends.max(axis=1), return_inverse=True)
        ends = np.column_stack(np.divmod(keys, 2**32))
        (n, x, y), (m, u, v) = sums[ends[:, 0]].T, sums[ends[:, 1]].T
        cosine = (x * u + y * v) / np.sqrt((x * x + y * y) * (u * u + v * v) + 1)
        cost = (1.2 - cosine) * np.sqrt(np.minimum(n, m)) / np.bincount(pair, shared)
        order = np.argsort(cost, kind="stable")
        return ends[order[cosine[order] >= 0] if within else order]

    for smallest in (least / 16, least / 4, least):
        join(parents, sums, ranked(within=True), smallest, 2, 0)
    for smallest in (least / 16, least):
        join(parents, sums, ranked(within=False), smallest, 2, 0)
    while join(parents, sums, ranked(within=True), 0, _NEAR, steady):
        pass
    # A stream down a plane is the routing's own, and parts nothing.
    while join(parents, sums, ranked(within=False), 0, _SAME, 0.98 * _ONE):
        pass
    return parents
