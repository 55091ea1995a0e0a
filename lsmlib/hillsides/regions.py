"""Regions of a flat raster with a border of 0: finding them, measuring them and joining them."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled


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
