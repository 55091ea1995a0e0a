"""The polygons of a raster's patches, as GDAL traces them, several times as fast."""

import numpy as np
import shapely
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import Grid


def traced(values: NDArray, grid: Grid) -> tuple[NDArray, NDArray]:
    """Return a valid polygon for each patch of one whole number but 0, and those numbers.

    Cells that touch only at a corner are not joined.

    >>> shapes, found = traced(np.array([[7, 7], [0, 2]]), Grid(None, 0, 20, 10, 2, 2))
    >>> shapely.bounds(shapes).tolist(), found.tolist()
    ([[0.0, 10.0, 20.0, 20.0], [10.0, 0.0, 20.0, 10.0]], [7, 2])
    """
    flat, width = np.pad(values.astype(np.int32), 1).ravel(), values.shape[1] + 2
    corners, ends, owners = _rings(flat, width)
    # A patch is known by its first cell. Its outline comes before its holes.
    order = np.argsort(owners, kind="stable")
    lengths = np.diff(ends)[order]
    offsets = np.r_[0, lengths.cumsum()]
    picked = np.arange(len(corners)) + (ends[order] - offsets[:-1]).repeat(lengths)
    rows, columns = np.divmod(corners[picked] - width - 1, width)
    places = np.c_[grid.west + columns * grid.cell_size, grid.north - rows * grid.cell_size]
    patches, firsts = np.unique(owners[order], return_index=True)
    parts = offsets, np.r_[firsts, len(order)]
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, places, parts), flat[patches]


@compiled()
def _rings(values: NDArray, width: int) -> tuple[NDArray, NDArray, NDArray]:
    """Return the rings' corners, each as the cell to its south-east; their ends; their patches."""
    patches, waiting = np.zeros_like(values), np.empty_like(values)
    walked = np.zeros(len(values), np.bool_)  # Whether a cell's northern edge is in a ring.
    steps, reached = (1, width, -1, -width), (1, width + 1, width, 0)
    corners, ends, owners = [0], [0], [0]
    for cell in range(len(values)):
        if values[cell] and not patches[cell]:
            patches[cell] = waiting[0] = cell
            count = 1
            while count:
                count -= 1
                at = waiting[count]
                for step in steps:
                    if values[at + step] == values[cell] and not patches[at + step]:
                        patches[at + step], waiting[count] = cell, at + step
                        count += 1
        own = patches[cell]
        if own and patches[cell - width] != own and not walked[cell]:
            # The patch stays on the right. Turning left where one can, a ring never meets itself.
            here, way, first = cell, 0, len(corners)
            while way or not walked[here]:
                walked[here] = walked[here] or way == 0
                ahead, left = here + steps[way], (way + 3) % 4
                if patches[ahead + steps[left]] == own:
                    corners.append(here + reached[way])
                    here, way = ahead + steps[left], left
                elif patches[ahead] == own:
                    here = ahead
                else:
                    corners.append(here + reached[way])
                    way = (way + 1) % 4
            corners.append(corners[first])
            ends.append(len(corners) - 1)
            owners.append(own)
    return np.array(corners)[1:], np.array(ends), np.array(owners)[1:]
