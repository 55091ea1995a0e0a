"""Geometries as the plain arrays that kernels take, and polygons as cells."""

import warnings

import numpy as np
import rasterio.features
import shapely
from numpy.typing import ArrayLike, NDArray
from rasterio.errors import NotGeoreferencedWarning

from lsmlib.core.grid import Grid

# rasterize hides this warning about its own scratch raster in a way that another thread can undo.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio.features")


def simple_parts(geometries: ArrayLike) -> tuple[NDArray, NDArray]:
    """Return single points, lines and polygons, and the position of the geometry each is from."""
    parts = np.array(geometries, object).ravel()
    owners = np.arange(len(parts))
    # Taking a geometry's parts copies it, so simple ones are passed by.
    while (several := shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        inner, whose = shapely.get_parts(parts[several], return_index=True)
        places = np.r_[np.flatnonzero(~several), np.flatnonzero(several)[whose]]
        order = np.argsort(places, kind="stable")
        parts, owners = np.r_[parts[~several], inner][order], owners[places[order]]
    filled = shapely.is_geometry(parts) & ~shapely.is_empty(parts)
    return parts[filled], owners[filled]


def paths_of(parts: NDArray) -> tuple[NDArray, NDArray]:
    """Return simple parts, with the rings in place of one that has holes; and whose each is."""
    holed = shapely.get_num_interior_rings(parts) > 0
    rings, whose = shapely.get_rings(parts[holed], return_index=True)
    owners = np.r_[np.flatnonzero(~holed), np.flatnonzero(holed)[whose]]
    order = np.argsort(owners, kind="stable")
    return np.r_[parts[~holed], rings][order], owners[order]


def segments_of(parts: NDArray) -> tuple[NDArray, NDArray]:
    """Return x, y, x, y of each straight piece of simple parts, and whose each is, in order.

    A point has no length. Outlines run clockwise, and those of holes the other way.
    """
    (paths, owners), kinds = paths_of(parts), shapely.get_dimensions(parts)
    vertices, path = shapely.get_coordinates(paths, return_index=True)
    is_point = (kinds == 0)[owners][path]
    first = np.flatnonzero(np.append(path[:-1] == path[1:], False)[: len(path)] | is_point)
    start, end, path = vertices[first], vertices[first + ~is_point[first]], path[first]
    heights = start[:, 1] + end[:, 1] - 2 * start[path.searchsorted(path), 1]
    is_clockwise = np.bincount(path, (end[:, 0] - start[:, 0]) * heights, len(paths)) > 0
    is_outer = np.diff(owners, prepend=-1) > 0
    turned = ((kinds[owners] == 2) & (is_clockwise != is_outer))[path]
    start[turned], end[turned] = end[turned], start[turned]
    return np.hstack([start, end]), owners[path]


def enclosed(geometries: NDArray) -> NDArray:
    """Return the polygons among geometries, and those that their lines enclose.

    An outline may be drawn in pieces, and may stop short of closing by 2% of its length.
    """
    parts, _ = simple_parts(geometries)
    dimensions = shapely.get_dimensions(parts)
    lines, _ = simple_parts([shapely.line_merge(shapely.union_all(parts[dimensions == 1]))])
    if len(open_lines := lines[~shapely.is_closed(lines)]):
        ends = np.concatenate([shapely.get_point(open_lines, k) for k in (0, -1)])
        own, other = shapely.STRtree(ends).query_nearest(ends, exclusive=True)
        gaps = shapely.shortest_line(ends[own], ends[other])
        lines = np.concatenate(
            [lines, gaps[shapely.length(gaps) < 0.02 * shapely.length(lines).sum()]]
        )
    inside, _ = simple_parts([shapely.build_area(shapely.union_all(lines))])
    return np.concatenate([parts[dimensions == 2], inside])


def is_closed(geometries: NDArray, areas: NDArray) -> bool:
    """Tell whether nine tenths of the lines among geometries lie in, or round, the areas."""
    lines = geometries[shapely.get_dimensions(geometries) == 1]
    length = shapely.length(lines).sum()
    near = shapely.buffer(shapely.union_all(areas), length / 1e6) if length else None
    return not length or shapely.length(shapely.difference(lines, near)).sum() < length / 10


def burn(polygons: NDArray, values: ArrayLike, grid: Grid) -> NDArray:
    """Return the value of the last polygon that covers each cell's centre, or NaN."""
    # Handing a polygon to GDAL costs by the vertex, so only its part over the grid goes.
    reach = np.array(grid.bounds) + grid.cell_size * np.array([-1, -1, 1, 1])
    pieces = shapely.intersection(polygons, shapely.box(*reach))
    near = shapely.area(pieces) > 0
    burnt = np.full(grid.shape, np.nan, np.float32)
    if near.any():
        shapes = zip(pieces[near], np.broadcast_to(values, near.shape)[near], strict=True)
        rasterio.features.rasterize(shapes, out=burnt, transform=grid.transform)
    return burnt
