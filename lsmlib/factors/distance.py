"""The distance from each cell to the nearest feature, and the density of features round it."""

from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import Grid
from lsmlib.factors.shapes import burn, segments_of, simple_parts
from lsmlib.io.crs import window_of

_LEAF = 16


def distance_to(geometries: ArrayLike, grid: Grid) -> NDArray:
    """Return the distance in metres from each cell's centre to the nearest geometry.

    Geometries are in the grid's CRS, and count wherever they lie. Inside a polygon it is 0.

    >>> grid = Grid(None, west=0, north=10, cell_size=10, height=1, width=2)
    >>> distance_to([shapely.Point(-25, 5)], grid).tolist()
    [[30.0, 40.0]]
    """
    return next(distance_windows(geometries, grid, [slice(0, grid.height)]))


def distance_windows(
    geometries: ArrayLike, grid: Grid, windows: Iterable[slice]
) -> Iterator[NDArray]:
    """Yield `distance_to` for each window."""
    parts, _ = simple_parts(geometries)
    segments, polygons = segments_of(parts)[0], parts[shapely.get_dimensions(parts) == 2]
    for rows in windows:
        window = window_of(grid, rows)
        distances = distance_to_segments(segments, window)
        if len(polygons):
            distances[burn(polygons, 1, window) == 1] = 0
        yield distances


def distance_to_segments(segments: NDArray, grid: Grid) -> NDArray:
    """Return the distance in metres to the nearest of ``segments``, whose rows are x, y, x, y."""
    first = np.tile(grid.centres([0])[0], 2)
    in_cells = (segments - first) / (grid.cell_size * np.array([1, -1, 1, -1]))
    distances = np.empty(grid.shape, np.float32)
    _fill_distances(np.ascontiguousarray(in_cells), grid.cell_size * 1.0, distances)
    return distances


@compiled(fastmath=True, inline="always")
def _squared(x: float, y: float, run: float, rise: float, inverse: float) -> float:
    along = min(max((x * run + y * rise) * inverse, 0.0), 1.0)
    return (x - along * run) ** 2 + (y - along * rise) ** 2


@compiled(fastmath=True)
def _fill_distances(segments: NDArray, cell_size: float, distances: NDArray) -> None:
    """Halve the grid again and again, keeping for each block the segments that can be nearest."""
    x, y = segments[:, 0].copy(), segments[:, 1].copy()
    run, rise = segments[:, 2] - x, segments[:, 3] - y
    inverse = 1 / np.maximum(run * run + rise * rise, 1e-30)
    columns = (np.arange(_LEAF * _LEAF) % _LEAF).astype(np.float64)
    rows = (np.arange(_LEAF * _LEAF) // _LEAF).astype(np.float64)
    best, squares = np.empty(_LEAF * _LEAF), np.empty(len(x))
    blocks = [(0, 0, distances.shape[0], distances.shape[1], np.arange(len(x)))]
    while blocks:
        top, left, height, width, near = blocks.pop()
        middle_x, middle_y = left + (width - 1) / 2, top + (height - 1) / 2
        for i, k in enumerate(near):
            squares[i] = _squared(middle_x - x[k], middle_y - y[k], run[k], rise[k], inverse[k])
        limit = np.sqrt(squares[: len(near)].min()) + np.hypot(height, width)
        near = near[squares[: len(near)] <= limit * limit]
        half = (max(height, width) + 2 * _LEAF - 1) // (2 * _LEAF) * _LEAF
        if height > max(width, _LEAF):
            blocks.append((top, left, half, width, near))
            blocks.append((top + half, left, height - half, width, near))
        elif width > _LEAF:
            blocks.append((top, left, height, half, near))
            blocks.append((top, left + half, height, width - half, near))
        else:
            best[:] = 1e300
            for k in near:
                east, south, dx, dy, scale = left - x[k], top - y[k], run[k], rise[k], inverse[k]
                for i in range(_LEAF * _LEAF):
                    square = _squared(east + columns[i], south + rows[i], dx, dy, scale)
                    best[i] = min(best[i], square)
            for i in range(height):
                for j in range(width):
                    distances[top + i, left + j] = np.sqrt(best[i * _LEAF + j]) * cell_size


def density_of(geometries: ArrayLike, grid: Grid, radius: float) -> NDArray:
    """Return what lies within ``radius`` metres of each cell's centre, over π radius².

    Lines give km per km². Points, and polygons by their centroids, give a number per km².
    Geometries are in the grid's CRS, and those outside the grid count too.
    """
    return next(density_windows(geometries, grid, radius, [slice(0, grid.height)]))


def are_lines(geometries: ArrayLike) -> bool:
    """Tell whether most geometries are lines, so that their density is a length per area."""
    return bool((shapely.get_dimensions(simple_parts(geometries)[0]) == 1).mean() > 0.5)


def density_windows(
    geometries: ArrayLike, grid: Grid, radius: float, windows: Iterable[slice]
) -> Iterator[NDArray]:
    """Yield `density_of` for each window."""
    parts, _ = simple_parts(geometries)
    if are_lines(parts):
        box = np.array(grid.bounds) + radius * np.array([-1, -1, 1, 1])
        near = shapely.clip_by_rect(parts[shapely.get_dimensions(parts) == 1], *box)
        pieces = segments_of(simple_parts(shapely.segmentize(near, radius / 50))[0])[0]
        points = (pieces[:, :2] + pieces[:, 2:]) / 2
        weights = np.hypot(*(pieces[:, :2] - pieces[:, 2:]).T) / 1000
    else:
        points = shapely.get_coordinates(shapely.centroid(parts))
        weights = np.ones(len(points))
    x, y = ((points - grid.centres([0])) / [grid.cell_size, -grid.cell_size]).T.copy()
    for rows in windows:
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
