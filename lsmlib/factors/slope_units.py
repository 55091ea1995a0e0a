"""Slope units: half-basins from the DEM, joined until each is large enough and faces one way."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import unmasked
from lsmlib.factors import terrain
from lsmlib.factors.hydrology import OUTLET, drainage

# Each direction's place clockwise from north, and its steps to the east and the north.
_RING = (7, 0, 1, 6, 2, 5, 4, 3)
_EAST, _NORTH = (-1, 0, 1, -1, 1, -1, 0, 1), (1, 1, 1, 0, 0, -1, -1, -1)


@compiled()
def half_basins(
    directions: NDArray, counts: NDArray, steps: NDArray, facing: NDArray, least: float
) -> NDArray:
    """Number the half-basins of the streams that drain ``least`` cells, from 2.

    A stream runs on along its largest feeder up to the divide, so that its head has two sides as
    well. Smaller basins, which reach the sea or the edge by themselves, have their halves below 0.
    """
    labels, links = np.zeros(directions.size, np.int32), 0
    stack, in_stream = np.empty(directions.size, np.int32), np.zeros(directions.size, np.bool_)
    for outlet in np.flatnonzero(directions == OUTLET):
        links += 1
        in_stream[outlet], labels[outlet] = True, 2 * links * (1 if counts[outlet] >= least else -1)
        stack[0], size = outlet, 1
        while size:
            size -= 1
            cell = stack[size]
            main, large = -1, 0
            if in_stream[cell]:
                main, large = _feeders(directions, counts, steps, facing, cell, least)
            down = directions[cell] if directions[cell] < OUTLET else 7 - max(main, 0)
            link = labels[cell]
            for k in range(8):
                other = cell + steps[k]
                if directions[other] != 7 - k:
                    continue
                stack[size], size, labels[other] = other, size + 1, link
                if not in_stream[cell]:
                    continue
                if k == main or counts[other] >= least:
                    in_stream[other] = True
                    if large > 1:
                        links += 1
                        labels[other] = 2 * links
                elif k == down:  # It meets the stream head on, at the outlet, and has no bank.
                    links += 1
                    in_stream[other], labels[other] = True, -2 * links
                else:
                    labels[other] += (_RING[k] - _RING[down]) % 8 < (_RING[main] - _RING[down]) % 8
            if in_stream[cell]:  # The right bank faces to the left. Straight on keeps its bank.
                left = _EAST[down] * facing[1, cell] - _NORTH[down] * facing[0, cell]
                labels[cell] += (left > 0) if left else labels[cell + steps[down]] % 2
    return labels


@compiled()
def _feeders(
    directions: NDArray, counts: NDArray, steps: NDArray, facing: NDArray, cell: int, least: float
) -> tuple[int, int]:
    """Return the direction of a cell's largest feeder, and how many feeders are streams.

    Of equal feeders, the one wins that faces the cell most squarely.
    """
    main, most, large = -1, 0.0, 0
    for k in range(8):
        other = cell + steps[k]
        if directions[other] == 7 - k:
            large += counts[other] >= least
            size = (
                counts[other] - (_EAST[k] * facing[0, other] + _NORTH[k] * facing[1, other]) / 1e3
            )
            if size > most:
                main, most = k, size
    return main, large


@compiled()
def connected(labels: NDArray, width: int, found: NDArray, count: int) -> int:
    """Number in ``found``, after ``count``, each run of equal labels that share sides.

    Cells that are not 0 in ``found`` are passed over. Returns the last number.
    """
    stack = np.empty(labels.size, np.int32)
    for start in range(labels.size):
        if not found[start]:
            count += 1
            stack[0], size, found[start] = start, 1, count
            while size:
                size -= 1
                cell = stack[size]
                for other in (cell - 1, cell + 1, cell - width, cell + width):
                    if not found[other] and labels[other] == labels[cell]:
                        stack[size], size, found[other] = other, size + 1, count
    return count


@compiled()
def marked_thin(regions: NDArray, width: int) -> NDArray:
    """Return each number doubled, and 1 more where a cell is in no square of four of its region."""
    marked = 2 * regions + 1
    for cell in range(regions.size - width - 1):
        own = regions[cell]
        if own == regions[cell + 1] == regions[cell + width] == regions[cell + width + 1]:
            for other in (cell, cell + 1, cell + width, cell + width + 1):
                marked[other] = 2 * own
    return marked


@compiled()
def totals(regions: NDArray, facing: NDArray, count: int) -> NDArray:
    """Return each region's cells, and the sums of their facing to the east and to the north."""
    sums = np.zeros((count + 1, 3))
    for cell in range(regions.size):
        region = regions[cell]
        if region > 0:
            sums[region, 0] += 1
            sums[region, 1] += facing[0, cell]
            sums[region, 2] += facing[1, cell]
    return sums


def borders(regions: NDArray, width: int) -> tuple[NDArray, NDArray]:
    """Return the pairs of neighbouring regions, one row a pair, and the cells' sides they share."""
    keys = []
    for step in (1, width):
        first, second = regions[:-step], regions[step:]
        at = np.flatnonzero((first != second) & (first > 0) & (second > 0))
        low, high = np.minimum(first[at], second[at]), np.maximum(first[at], second[at])
        keys.append(low.astype(np.int64) << 32 | high)
    pairs, lengths = np.unique(np.concatenate(keys), return_counts=True)
    return np.column_stack(np.divmod(pairs, 2**32)), lengths


@compiled()
def join(
    parents: NDArray, sums: NDArray, pairs: NDArray, smallest: float, cosine: float, steady: float
) -> int:
    """Go through the pairs, join those that qualify, and return how many did.

    A pair qualifies if one has under ``smallest`` cells. Or if their directions have this
    ``cosine``, and their cells' mean facing is together at least as long as ``steady``.
    """
    joined = 0
    for row in range(len(pairs)):
        a, b = _root(parents, pairs[row, 0]), _root(parents, pairs[row, 1])
        (n, x, y), (m, u, v) = sums[a], sums[b]
        alike = x * u + y * v > cosine * np.sqrt((x * x + y * y) * (u * u + v * v))
        alike &= (x + u) ** 2 + (y + v) ** 2 >= (steady * (n + m)) ** 2
        if a != b and (alike or min(n, m) < smallest):
            a, b = (a, b) if n >= m else (b, a)
            parents[b], joined = a, joined + 1
            sums[a] += sums[b]
    for region in range(len(parents)):
        parents[region] = _root(parents, region)
    return joined


@compiled()
def _root(parents: NDArray, region: int) -> int:
    while parents[region] != region:
        region = parents[region]
    return region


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
    elevation = unmasked(elevation)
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
