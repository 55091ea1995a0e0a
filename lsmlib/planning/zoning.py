"""The classes as polygons of a minimum size, in which high ground stays high."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import rasterio.features
import shapely
from numpy.typing import NDArray
from scipy import ndimage

from lsmlib.core.grid import Grid
from lsmlib.core.polygons import Polygons
from lsmlib.inputs.site import band_of
from lsmlib.planning.plan import CLASS, Plan

LEAST_CELLS, BAND_CELLS = 9, 16_000_000


def class_polygons(plan: Plan) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield polygons and their classes, band by band. Mapping units are only joined."""
    units, grid = plan.study.units, plan.grid
    assert grid
    if isinstance(units, Polygons):
        classes = plan.classes[:]
        for number in np.unique(classes[classes > 0]):
            shapes = shapely.get_parts(shapely.union_all(units.shapes[classes == number]))
            yield shapes, np.full(len(shapes), number)
        return
    for rows in grid.windows(BAND_CELLS):
        classes = generalised((plan.codes[rows] & CLASS).astype(np.uint8), plan.first_high)
        if classes.any():
            yield _traced(classes, band_of(grid, rows))


def generalised(classes: NDArray, first_high: int, least: int = LEAST_CELLS) -> NDArray:
    """Return classes without patches of under ``least`` cells, but for islands that small.

    High ground is never lowered out of the high classes: a small patch of it is widened, and a
    small gap in it is filled. Within the high classes, and within the others, a small patch joins
    its largest neighbour.
    """
    mapped, high = classes > 0, classes >= first_high
    for _ in range(least):
        if not (rim := _beside(_small(high, least)) & mapped & ~high).any():
            break
        high |= rim
    gaps = _small(mapped & ~high, least)
    high |= ndimage.binary_propagation(_beside(high) & gaps, mask=gaps)
    found = np.where(high, np.maximum(classes, first_high), classes)
    for group in (high, mapped & ~high):
        while (merged := _merged(found, group, least)) is not found:
            found = merged
    return found


def _merged(classes: NDArray, group: NDArray, least: int) -> NDArray:
    """Merge small patches within a group of classes. If none can be, return the very same array."""
    if not group.any() or least >= group.size:
        return classes
    found = np.where(group, rasterio.features.sieve(classes, least, mask=group), classes)
    # The sieve leaves a cluster of patches that are all small. It takes its highest class.
    left = np.zeros_like(group)
    for number in np.flatnonzero(np.bincount(found[group])):
        left |= _small(found == number, least)
    clusters, count = ndimage.label(left)
    highest = np.zeros(count + 1, found.dtype)
    np.maximum.at(highest, clusters[left], found[left])
    found[left] = highest[clusters[left]]
    return classes if np.array_equal(found, classes) else found


def _small(mask: NDArray, least: int) -> NDArray:
    patches, _ = ndimage.label(mask)
    small = np.zeros_like(mask)
    own = patches[mask]
    small[mask] = (np.bincount(own) < least)[own]
    return small


def _beside(mask: NDArray) -> NDArray:
    near = np.zeros_like(mask)
    near[1:] |= mask[:-1]
    near[:-1] |= mask[1:]
    near[:, 1:] |= mask[:, :-1]
    near[:, :-1] |= mask[:, 1:]
    return near


def _traced(classes: NDArray, grid: Grid) -> tuple[NDArray, NDArray]:
    vertices, lengths, rings, numbers = [], [0], [0], []
    for outline, number in rasterio.features.shapes(classes, classes > 0, 4, grid.transform):
        own = outline["coordinates"]
        vertices.append(np.fromiter(chain.from_iterable(chain.from_iterable(own)), float))
        lengths += map(len, own)
        rings.append(len(own))
        numbers.append(int(number))
    places, offsets = (
        np.concatenate(vertices).reshape(-1, 2),
        (np.cumsum(lengths), np.cumsum(rings)),
    )
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, places, offsets), np.array(
        numbers
    )
