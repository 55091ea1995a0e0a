"""Slope, aspect, curvature and relief of a north-up DEM with square cells.

NaN marks no data. A cell at the edge, or beside no data, keeps a value: its missing neighbours
are continued from the opposite ones, which is exact on a plane.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import unmasked

# The series of arctan(t) / t in t², highest power first. For |t| ≤ tan 22.5° it errs by 2e-8.
_ARCTAN = tuple(np.float32((-1) ** k / (2 * k + 1) * 180 / np.pi) for k in range(7, -1, -1))


@compiled(error_model="numpy")
def angles(across: NDArray, along: NDArray) -> NDArray:
    """Return arctan2 in degrees. Unlike NumPy's, its last digit is alike on all processors."""
    across, along, result = across.ravel(), along.ravel(), np.empty(across.size, np.float32)
    for k in range(len(result)):
        y, x = abs(across[k]), abs(along[k])
        low, high = min(x, y), max(max(x, y), np.float32(1e-30))
        is_wide = low > np.float32(0.41421356) * high
        t = (low - high if is_wide else low) / (low + high if is_wide else high)
        series = _ARCTAN[0]
        for power in range(1, len(_ARCTAN)):
            series = series * (t * t) + _ARCTAN[power]
        angle = series * t + np.float32(45 if is_wide else 0)
        angle = np.float32(90) - angle if y > x else angle
        angle = np.float32(180) - angle if along[k] < 0 else angle
        result[k] = (-angle if across[k] < 0 else angle) + np.float32(0) * (x + y)
    return result


@compiled()
def fill_derivatives(z: NDArray, start: int, per_metre: np.float32, terms: NDArray) -> None:
    """Fill in Horn's p, q, or Zevenbergen and Thorne's p, q, r, s, t, from row ``start`` on."""
    width = z.shape[1]
    rises = np.empty((8, width), np.float32)
    nw, n, ne, w, e, sw, s, se = [rises[k] for k in range(8)]
    half, quarter, eighth = np.float32(0.5), np.float32(0.25), np.float32(0.125)
    for index in range(terms.shape[1]):
        _fill_rises(z, start + index, rises)
        p, q = terms[0, index], terms[1, index]
        if len(terms) == 2:
            for j in range(width):
                p[j] = (ne[j] + e[j] + e[j] + se[j] - nw[j] - w[j] - w[j] - sw[j]) * eighth
                p[j] *= per_metre
            for j in range(width):
                q[j] = (nw[j] + n[j] + n[j] + ne[j] - sw[j] - s[j] - s[j] - se[j]) * eighth
                q[j] *= per_metre
            continue
        xx, xy, yy = terms[2, index], terms[3, index], terms[4, index]
        for j in range(width):
            p[j], xx[j] = (e[j] - w[j]) * half * per_metre, (e[j] + w[j]) * per_metre * per_metre
        for j in range(width):
            q[j], yy[j] = (n[j] - s[j]) * half * per_metre, (n[j] + s[j]) * per_metre * per_metre
        for j in range(width):
            xy[j] = (ne[j] + sw[j] - nw[j] - se[j]) * quarter * per_metre * per_metre


@compiled()
def fill_laplacian(z: NDArray, scale: np.float32, result: NDArray) -> None:
    """Fill in the scaled sum of both second differences. One that lacks a neighbour is 0."""
    height, width = z.shape
    zero, blank = np.float32(0), np.full(width, np.nan, np.float32)
    for row in range(height):
        own, line = z[row], result[row]
        north, south = (z[row - 1], z[row + 1]) if 0 < row < height - 1 else (blank, blank)
        for j in range(width):
            bend = (north[j] - own[j]) + (south[j] - own[j])
            line[j] = own[j] * zero if np.isnan(bend) else bend * scale
        for j in range(width - 2):
            bend = (own[j] - own[j + 1]) + (own[j + 2] - own[j + 1])
            line[j + 1] += zero if np.isnan(bend) else bend * scale


@compiled()
def _fill_rises(z: NDArray, row: int, rises: NDArray) -> None:
    """Fill in how far each cell's eight neighbours, in reading order, lie above it."""
    height, width = z.shape
    total = np.zeros(width, np.float32)
    for k in range(8):
        down, right = (k + k // 4) // 3 - 1, (k + k // 4) % 3 - 1
        rises[k, 0] = rises[k, -1] = np.nan
        if 0 <= row + down < height:
            first, last = max(0, -right), width - max(0, right)
            rise, own = rises[k, first:last], z[row, first:last]
            other = z[row + down, first + right : last + right]
            for j in range(len(rise)):
                rise[j] = other[j] - own[j]
        else:
            rises[k] = np.nan
        rise = rises[k]
        for j in range(width):
            total[j] += rise[j]
    for j in range(width):
        if np.isnan(total[j]) and not np.isnan(z[row, j]):
            for k in (1, 3, 4, 6):
                if np.isnan(rises[k, j]):
                    rises[k, j] = 0 if np.isnan(rises[7 - k, j]) else -rises[7 - k, j]
            for k, above, beside in ((0, 1, 3), (2, 1, 4), (5, 6, 3), (7, 6, 4)):
                if np.isnan(rises[k, j]):
                    rises[k, j] = rises[above, j] + rises[beside, j]


@compiled()
def box_mean(values: NDArray, cells: int, with_centre: bool) -> NDArray:
    """Return the mean over a square by running sums, whose cost does not grow with its size."""
    height, width = values.shape
    means = np.empty_like(values)
    sums, counts = np.zeros(width), np.zeros(width, np.int64)
    for row in range(-min(cells, height), height):
        for edge, sign in ((row + min(cells, height), 1), (row - cells - 1, -1)):
            if 0 <= edge < height:
                for j in range(width):
                    if not np.isnan(values[edge, j]):
                        sums[j] += sign * values[edge, j]
                        counts[j] += sign
        if row < 0:
            continue
        total, count = sums[:cells].sum(), counts[:cells].sum()
        for j in range(width):
            if j + cells < width:
                total, count = total + sums[j + cells], count + counts[j + cells]
            if j > cells:
                total, count = total - sums[j - cells - 1], count - counts[j - cells - 1]
            own = values[row, j]
            if np.isnan(own) or count == 1:
                means[row, j] = own
            else:
                means[row, j] = total / count if with_centre else (total - own) / (count - 1)
    return means


_FLAT = 1e-7
_BLOCK_CELLS = 65_536


def radius_in_cells(radius: float | None, cell_size: float) -> int:
    """Return a radius in metres as whole cells, at least one."""
    return max(1, round((radius or 0) / cell_size))


def slope(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return the slope in degrees: arctan √(p² + q²), with Horn's (1981) gradient p, q.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        If given, the surface is first smoothed over this many metres each way.

    Examples
    --------
    >>> slope(np.array([[0, 10, 20], [0, 10, 20]]), cell_size=10).round(3).tolist()
    [[45.0, 45.0, 45.0], [45.0, 45.0, 45.0]]
    """

    def formula(p: NDArray, q: NDArray) -> NDArray:
        return angles(np.sqrt(p * p + q * q), np.ones_like(p)).reshape(p.shape)

    return _evaluate(formula, elevation, cell_size, radius, curved=False)


def aspect(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return the downhill direction, in degrees clockwise from north in [0, 360); NaN if flat.

    It uses Horn's (1981) gradient.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        The surface is first smoothed over so many metres.

    Examples
    --------
    >>> aspect(np.array([[0, 10, 20], [0, 10, 20]]), cell_size=10)[0].tolist()
    [270.0, 270.0, 270.0]
    """

    def formula(p: NDArray, q: NDArray) -> NDArray:
        degrees = angles(p, q).reshape(p.shape) + 180
        degrees[(degrees >= 360) | (degrees < 0)] = 0
        degrees[p * p + q * q < _FLAT**2] = np.nan
        return degrees

    return _evaluate(formula, elevation, cell_size, radius, curved=False)


def facing(elevation: NDArray, cell_size: float, axis: int) -> NDArray:
    """Return the sine (``axis`` 0) or the cosine (1) of `aspect`; 0 if flat."""

    def formula(*gradient: NDArray) -> NDArray:
        length = np.sqrt(gradient[0] ** 2 + gradient[1] ** 2)
        return -gradient[axis] / np.where(length < _FLAT, np.inf, length)

    return _evaluate(formula, elevation, cell_size, None, curved=False)


def roughness(elevation: NDArray, cell_size: float) -> NDArray:
    """Return the ratio of surface area to map area, 1 / cos(slope), which starts at 1.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    """
    return _evaluate(lambda p, q: np.sqrt(1 + p * p + q * q), elevation, cell_size, None, False)


def ruggedness(elevation: NDArray, cell_size: float = 1) -> NDArray:
    """Return the terrain ruggedness index (TRI) of Riley et al. (1999), in metres, as in GDAL.

    It is the root of the summed squares of the eight neighbours' heights above a cell.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        Not used. The index grows with it, so compare only on one grid.
    """
    return _root_of_squared_rises(np.ascontiguousarray(unmasked(elevation), np.float32))


@compiled()
def _root_of_squared_rises(z: NDArray) -> NDArray:
    result, rises = np.empty_like(z), np.empty((8, z.shape[1]), np.float32)
    for row in range(len(z)):
        _fill_rises(z, row, rises)
        result[row] = np.sqrt((rises * rises).sum(axis=0))
    return result


def curvature(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return −100 (r + t), in 1/(100 m); positive where convex, as in ArcGIS.

    p, q are the first and r, s, t the second derivatives (xx, xy, yy) of Zevenbergen and
    Thorne (1987).

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        The surface is first smoothed over so many metres.
    """
    heights = np.ascontiguousarray(unmasked(elevation), np.float32)
    result = np.empty_like(heights)
    fill_laplacian(heights, np.float32(-100 / cell_size**2), result)
    return _smooth(result, radius_in_cells(radius, cell_size)) if radius else result


def plan_curvature(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return −100 (r q² − 2 s p q + t p²) / (p² + q²), in 1/(100 m), and 0 where level.

    It is positive on spurs and negative in hollows, as in ArcGIS. See `curvature`.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        The surface is first smoothed over so many metres.
    """

    def formula(p: NDArray, q: NDArray, r: NDArray, s: NDArray, t: NDArray) -> NDArray:
        return -100 * _along(q, -p, r, s, t)

    return _evaluate(formula, elevation, cell_size, radius, curved=True)


def profile_curvature(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return 100 (r p² + 2 s p q + t q²) / (p² + q²), in 1/(100 m), and 0 where level.

    It is negative where a slope steepens downhill, as in ArcGIS. See `curvature`.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        The surface is first smoothed over so many metres.
    """
    return _evaluate(lambda *terms: 100 * _along(*terms), elevation, cell_size, radius, True)


def relief(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return the highest less the lowest height, in metres, in a square round each cell.

    The square reaches ``radius`` metres each way; by default it has 3 × 3 cells.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        How far the window reaches each way, in metres; one cell if None.
    """
    from scipy.ndimage import maximum_filter

    heights, size = (
        np.asarray(unmasked(elevation), np.float32),
        2 * radius_in_cells(radius, cell_size) + 1,
    )
    blank = np.isnan(heights)
    span = maximum_filter(np.where(blank, -np.inf, heights), size, mode="nearest")
    span += maximum_filter(np.where(blank, -np.inf, -heights), size, mode="nearest")
    span[blank] = np.nan
    return span


def tpi(elevation: NDArray, cell_size: float, radius: float | None = None) -> NDArray:
    """Return the topographic position index (Weiss 2001) in metres; positive on ridges.

    It is a cell's height less the mean height of the other cells in the square of `relief`.

    Parameters
    ----------
    elevation
        Heights in metres, with north in the first row and NaN for no data.
    cell_size
        In metres.
    radius
        How far the window reaches each way, in metres; one cell if None.
    """
    heights = np.ascontiguousarray(unmasked(elevation), np.float32)
    return heights - box_mean(heights, radius_in_cells(radius, cell_size), False)


def _evaluate(
    formula: Callable[..., NDArray],
    elevation: NDArray,
    cell_size: float,
    radius: float | None,
    curved: bool,
) -> NDArray:
    heights = np.ascontiguousarray(unmasked(elevation), np.float32)
    height, width = heights.shape
    if radius:
        # Smoothing the derivatives equals smoothing the surface, but does not flatten its edges.
        terms = _derivatives(heights, 0, height, cell_size, curved)
        for term in terms:
            term[:] = _smooth(term, radius_in_cells(radius, cell_size))
        return formula(*terms)
    result = np.empty_like(heights)
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, height, step):
        stop = min(start + step, height)
        result[start:stop] = formula(*_derivatives(heights, start, stop, cell_size, curved))
    return result


def _smooth(values: NDArray, cells: int) -> NDArray:
    """Return a mean whose weights fall off towards ``cells`` cells each way."""
    return box_mean(box_mean(values, cells // 2, True), cells - cells // 2, True)


def _along(x: NDArray, y: NDArray, r: NDArray, s: NDArray, t: NDArray) -> NDArray:
    """Return the second derivative in the direction (x, y), or 0 where there is none."""
    xx, yy = x * x, y * y
    length = xx + yy
    length[length < _FLAT**2] = np.inf
    return (r * xx + 2 * s * x * y + t * yy) / length


def _derivatives(z: NDArray, start: int, stop: int, cell_size: float, curved: bool) -> NDArray:
    terms = np.empty((5 if curved else 2, stop - start, z.shape[1]), np.float32)
    fill_derivatives(z, start, np.float32(1 / cell_size), terms)
    return terms
