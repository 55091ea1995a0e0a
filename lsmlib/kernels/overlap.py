"""How much of a line or a polygon lies in another polygon, from their edges alone."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled

# A line counts as lying this many metres to one side, so one on a border is in one polygon only.
_ASIDE = 1e-6


@compiled()
def overlaps(
    edges: NDArray,
    starts: NDArray,
    is_area: NDArray,
    others: NDArray,
    ends: NDArray,
    pairs: NDArray,
) -> NDArray:
    """Return the length or the area of each pair's first shape in its second.

    ``edges`` and ``others`` have x, y, x, y, with outlines clockwise. A shape's run from its entry
    in ``starts``, or in ``ends``, to the next.

    >>> square = np.array([[0, 0, 0, 2], [0, 2, 2, 2], [2, 2, 2, 0], [2, 0, 0, 0]], float)
    >>> given = np.r_[square + 1, [[1, 1, 1, 9]]], np.array([0, 4, 5]), np.array([True, False])
    >>> overlaps(*given, square, np.array([0, 4]), np.array([[0, 0], [1, 0]])).round(5).tolist()
    [1.0, 1.0]
    """
    found = np.zeros(len(pairs))
    for k in range(len(pairs)):
        own, other = pairs[k, 0], pairs[k, 1]
        x, y, total = edges[starts[own], 0], edges[starts[own], 1], 0.0
        for i in range(starts[own], starts[own + 1]):
            a = edges[i, 0] - x, edges[i, 1] - y, edges[i, 2] - x, edges[i, 3] - y
            length = np.hypot(a[2] - a[0], a[3] - a[1])
            for j in range(ends[other], ends[other + 1]):
                b = others[j, 0] - x, others[j, 1] - y, others[j, 2] - x, others[j, 3] - y
                total += _under_both(a, b) if is_area[own] else _before(a, b, length)
        found[k] = abs(total)
    return found


@compiled(inline="always")
def _under_both(a: tuple, b: tuple) -> float:
    """Return the signed area under the lower of two edges. Over two outlines, it sums to theirs."""
    left = max(min(a[0], a[2]), min(b[0], b[2]))
    right = min(max(a[0], a[2]), max(b[0], b[2]))
    if right <= left:
        return 0.0
    p, q = _height(a, left), _height(a, right)
    u, v = p - _height(b, left), q - _height(b, right)
    # By how much the first edge is the higher, on average.
    over = max(u, v, 0.0) ** 2 / (2 * abs(u - v)) if u * v < 0 else max(0.0, (u + v) / 2)
    return np.sign(a[2] - a[0]) * np.sign(b[2] - b[0]) * (right - left) * ((p + q) / 2 - over)


@compiled(inline="always")
def _height(edge: tuple, x: float) -> float:
    return edge[1] + (edge[3] - edge[1]) * ((x - edge[0]) / (edge[2] - edge[0]))


@compiled(inline="always")
def _before(a: tuple, b: tuple, length: float) -> float:
    """Return the signed length of a segment up to where an edge crosses its line."""
    x, y = a[2] - a[0], a[3] - a[1]
    p = x * (b[1] - a[1]) - y * (b[0] - a[0]) - _ASIDE * length
    q = x * (b[3] - a[1]) - y * (b[2] - a[0]) - _ASIDE * length
    if (p > 0) == (q > 0):
        return 0.0
    part = p / (p - q)
    along = x * (b[0] + part * (b[2] - b[0]) - a[0]) + y * (b[1] + part * (b[3] - b[1]) - a[1])
    return np.sign(p - q) * min(max(along / length, 0.0), length)
