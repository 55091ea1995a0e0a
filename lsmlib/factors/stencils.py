"""The compiled loops behind the terrain factors."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled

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
