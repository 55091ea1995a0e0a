"""The sum of one line, or of one piecewise-linear curve, for each column."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import as_table, read_only

_BLOCK, _NEAR = 1024, 256


def sum_of_curves(X: NDArray, curves: list[tuple[NDArray, NDArray]]) -> NDArray:
    """Return the sum over the columns of ``np.interp(column, knots, heights)``.

    A curve is its first height plus one ramp for each piece, so no knot is searched for.

    >>> sum_of_curves(np.array([[-1.0], [1.0], [9.0]]), [([0, 2, 3], [0, 4, 1])]).tolist()
    [0.0, 2.0, 1.0]
    """
    X = as_table(X, len(curves))
    knots, heights = (np.concatenate(each, dtype=float) for each in zip(*curves, strict=True))
    starts, widths = np.cumsum([0, *(len(own) for own, _ in curves)]), np.diff(knots)
    slopes = np.divide(np.diff(heights), widths, out=np.zeros(len(widths)), where=widths > 0)
    sums = np.full(len(X), float(sum(own[0] for _, own in curves)))
    _add_ramps(read_only(X.T), starts, knots, slopes, sums)
    return sums


@compiled()
def _add_ramps(
    columns: NDArray, starts: NDArray, knots: NDArray, slopes: NDArray, sums: NDArray
) -> None:
    """Neighbouring cells are alike, so a block of them lies wholly past or before most pieces."""
    values, part = np.zeros(_NEAR), np.zeros(_NEAR)
    for column in range(len(columns)):
        for start in range(0, len(sums), _NEAR):
            own, total = columns[column, start : start + _NEAR], sums[start : start + _NEAR]
            for row in range(len(own)):
                values[row] = own[row]
            first, last, passed = starts[column], starts[column + 1] - 1, 0.0
            least, most = _extremes(values[: len(own)])
            while first < last and knots[first + 1] <= least:
                passed += slopes[first] * (knots[first + 1] - knots[first])
                first += 1
            for row in range(len(own)):
                part[row] = passed
            for piece in range(first, last):
                low, high, slope = knots[piece], knots[piece + 1], slopes[piece]
                if low >= most:
                    break
                for row in range(len(own)):
                    value = values[row] if values[row] > low else low
                    part[row] += slope * ((value if value < high else high) - low)
            for row in range(len(own)):
                total[row] += part[row]


@compiled(inner=True)
def _extremes(values: NDArray) -> tuple[float, float]:
    # As whole numbers in the same order, they are found by vector operations.
    whole, least, most, low_bits = values.view(np.int64), 2**63 - 1, -(2**63) + 1, 2**63 - 1
    for row in range(len(whole)):
        key = whole[row] ^ (whole[row] >> 63 & low_bits)
        least, most = min(least, key), max(most, key)
    return (
        np.int64(least ^ (least >> 63 & low_bits)).view(np.float64),
        np.int64(most ^ (most >> 63 & low_bits)).view(np.float64),
    )
