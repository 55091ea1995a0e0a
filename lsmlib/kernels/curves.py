"""The sum of one line, or of one piecewise-linear curve, for each column."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import read_only

_BLOCK = 1024


def sum_of_lines(X: NDArray, slopes: NDArray) -> NDArray:
    """Return ``X @ slopes`` in double precision, without a copy of ``X`` in that precision.

    >>> sum_of_lines(np.array([[1, 2], [3, 4]], np.float32), np.array([1, 0.5])).tolist()
    [2.0, 5.0]
    """
    return _add_lines(read_only(np.asarray(X).T), np.array(slopes, float))


def sum_of_curves(X: NDArray, curves: list[tuple[NDArray, NDArray]]) -> NDArray:
    """Return the sum over the columns of ``np.interp(column, knots, heights)``.

    A curve is its first height plus one ramp for each piece, so no knot is searched for.

    >>> sum_of_curves(np.array([[-1.0], [1.0], [9.0]]), [([0, 2, 3], [0, 4, 1])]).tolist()
    [0.0, 2.0, 1.0]
    """
    sums = np.full(len(X), float(sum(heights[0] for _, heights in curves)))
    for column, (knots, heights) in zip(np.asarray(X).T, curves, strict=True):
        widths = np.diff(knots).astype(float)
        slopes = np.divide(np.diff(heights), widths, out=np.zeros(len(widths)), where=widths > 0)
        _add_ramps(read_only(column), np.array(knots, float), slopes, sums)
    return sums


@compiled()
def _add_ramps(column: NDArray, knots: NDArray, slopes: NDArray, sums: NDArray) -> None:
    values, part = np.zeros(_BLOCK), np.zeros(_BLOCK)
    for start in range(0, len(column), _BLOCK):
        own, total = column[start : start + _BLOCK], sums[start : start + _BLOCK]
        for row in range(len(own)):
            values[row], part[row] = own[row], 0.0
        for piece in range(len(slopes)):
            low, high, slope = knots[piece], knots[piece + 1], slopes[piece]
            for row in range(len(own)):
                value = values[row] if values[row] > low else low
                part[row] += slope * ((value if value < high else high) - low)
        for row in range(len(own)):
            total[row] += part[row]


@compiled()
def _add_lines(columns: NDArray, slopes: NDArray) -> NDArray:
    sums = np.zeros(columns.shape[1])
    for start in range(0, len(sums), _BLOCK):
        total = sums[start : start + _BLOCK]
        for column in range(len(columns)):
            own, slope = columns[column, start : start + _BLOCK], slopes[column]
            for row in range(len(own)):
                total[row] += slope * own[row]
    return sums
