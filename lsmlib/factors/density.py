"""The density of points or lines within a circle round each cell."""

from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import Grid
from lsmlib.factors.shapes import segments_of, simple_parts


def density_of(geometries: ArrayLike, grid: Grid, radius: float) -> NDArray:
    """Return what lies within ``radius`` metres of each cell's centre, over π radius².

    Lines give km per km². Points, and polygons by their centroids, give a number per km².
    Geometries are in the grid's CRS, and those outside the grid count too.
    """
    return next(density_bands(geometries, grid, radius, [slice(0, grid.height)]))


def are_lines(geometries: ArrayLike) -> bool:
    """Tell whether most geometries are lines, so that their density is a length per area."""
    return bool((shapely.get_dimensions(simple_parts(geometries)[0]) == 1).mean() > 0.5)


def density_bands(
    geometries: ArrayLike, grid: Grid, radius: float, bands: Iterable[slice]
) -> Iterator[NDArray]:
    """Yield `density_of` for each band of rows."""
    parts, _ = simple_parts(geometries)
    if are_lines(parts):
        box = np.array(grid.bounds) + radius * np.array([-1, -1, 1, 1])
        near = shapely.clip_by_rect(parts[shapely.get_dimensions(parts) == 1], *box)
        pieces = segments_of(simple_parts(shapely.segmentize(near, radius / 50))[0])
        points = (pieces[:, :2] + pieces[:, 2:]) / 2
        weights = np.hypot(*(pieces[:, :2] - pieces[:, 2:]).T) / 1000
    else:
        points = shapely.get_coordinates(shapely.centroid(parts))
        weights = np.ones(len(points))
    x, y = ((points - grid.centres([0])) / [grid.cell_size, -grid.cell_size]).T.copy()
    for rows in bands:
        steps = np.zeros((rows.stop - rows.start, grid.width + 1))
        _add_circles(x, y - rows.start, weights, radius / grid.cell_size, steps)
        totals = steps[:, :-1].cumsum(axis=1)
        totals[totals < 1e-9] = 0
        yield (totals / (np.pi * (radius / 1000) ** 2)).astype(np.float32)


@compiled()
def _add_circles(x: NDArray, y: NDArray, weights: NDArray, radius: float, steps: NDArray) -> None:
    """Mark where each circle starts and ends in each row; a running sum then fills it."""
    height, width = steps.shape
    for k in range(len(x)):
        top, bottom = int(np.ceil(y[k] - radius)), int(np.floor(y[k] + radius))
        for row in range(max(top, 0), min(bottom + 1, height)):
            half = np.sqrt(max(radius**2 - (row - y[k]) ** 2, 0))
            first = max(int(np.ceil(x[k] - half)), 0)
            after = min(int(np.floor(x[k] + half)) + 1, width - 1)
            if first < after:
                steps[row, first] += weights[k]
                steps[row, after] -= weights[k]
