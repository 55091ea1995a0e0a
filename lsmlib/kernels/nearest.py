"""The exact distance from many points to the nearest of some thousand rows."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import as_table, read_only
from lsmlib.kernels.bitsets import address, intrinsic, repeat, trailing_zeros

# So many points meet a row at once, and rule it out if they can on so many of the widest columns.
LANES, WIDEST = 32, 8
# Each run of so many columns is summed apart, so that none waits for the one before.
RUN = 4


class NearestRows:
    """Rows in the order of their widest column. Neighbouring cells are near the same few.

    Examples
    --------
    >>> NearestRows(np.array([[0, 0], [9, 9]])).distances(np.array([[3, 4]])).tolist()
    [5.0]
    """

    def __init__(self, rows: NDArray) -> None:
        self._order = np.argsort(-np.var(rows, axis=0, dtype=float).round(9), kind="stable")
        rows = np.asarray(rows, np.float32)[:, self._order]
        lacking = (0, 0), (0, -len(self._order) % WIDEST)
        self._rows = np.ascontiguousarray(np.pad(rows[np.argsort(rows[:, 0])], lacking))

    def distances(self, points: NDArray, enough: float = 0) -> NDArray:
        """Return each point's distance. One that is under ``enough`` may be given as 0."""
        columns = read_only(np.asarray(as_table(points, len(self._order)), np.float32).T)
        parts = read_only(self._order), read_only(self._rows), read_only(self._rows[:, :WIDEST])
        return np.sqrt(_least_squares(columns, *parts, np.float32(enough**2)))


@intrinsic
def _nearer(_: Any, points: Any, rows: Any, row: Any, count: Any, best: Any, winners: Any) -> Any:
    """Tell whether any point's squared distance to a row of ``count`` columns is under its best.

    Unless ``winners`` is None, that distance and that row become such a point's own.
    """

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, zero = ir.VectorType(ir.FloatType(), LANES), given[3].type(0)
        kind, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)
        sums = cgutils.alloca_once(builder, vector)
        builder.store(vector(None), sums)
        with cgutils.for_range_slice(builder, zero, given[3], zero.type(RUN)) as (start, _):
            part = vector(None)
            for column in (builder.add(start, zero.type(k)) for k in range(RUN)):
                at = builder.add(builder.mul(given[2], given[3]), column)
                theirs = builder.load(address(context, builder, rows, given[1], at, vector.element))
                own = address(context, builder, points, given[0], column, vector)
                apart = builder.fsub(builder.load(own, align=4), repeat(builder, theirs, LANES))
                part = builder.call(multiply_add, [apart, apart, part])
            builder.store(builder.fadd(builder.load(sums), part), sums)
        least = address(context, builder, best, given[4], zero, vector)
        under = builder.fcmp_ordered("<", found := builder.load(sums), builder.load(least, align=4))
        if winners != types.none:
            number = repeat(builder, builder.trunc(given[2], ir.IntType(32)), LANES)
            whose = address(context, builder, winners, given[5], zero, number.type)
            for place, new in ((least, found), (whose, number)):
                builder.store(builder.select(under, new, builder.load(place, align=4)), place, 4)
        flags = builder.bitcast(under, ir.IntType(LANES))
        return builder.zext(builder.icmp_unsigned("!=", flags, flags.type(0)), zero.type)

    return uint64(points, rows, uint64, uint64, best, winners), build


@compiled()
def _least_squares(
    columns: NDArray, order: NDArray, rows: NDArray, heads: NDArray, enough: float
) -> NDArray:
    count, total, first = rows.shape[1], columns.shape[1], heads[:, 0].copy()
    found, room = np.empty(total + LANES, np.float32), np.zeros((count + 1) * LANES, np.float32)
    # Each column of the points lies on cache lines of its own.
    points = room[np.int64(-room.ctypes.data // uint64(4) % uint64(LANES)) :]
    winners, near = np.zeros(LANES, np.uint32), np.empty(LANES, np.uint32)
    for start in range(0, total, LANES):
        best, size = found[start : start + LANES], min(LANES, total - start)
        for column in range(len(order)):
            own = uint64(order[column])
            for lane in range(size):
                points[uint64(column * LANES + lane)] = columns[own, uint64(start + lane)]
        # The rows nearest to the last points give tight first bounds.
        seeds = 0
        for lane in range(LANES):
            best[lane], near[seeds] = np.inf if lane < size else 0, winners[lane]
            seeds += lane == 0 or winners[lane] != winners[lane - 1]
        for k in range(seeds):
            _nearer(points, rows, near[k], count, best, winners)
        low, high = np.inf, -np.inf
        for lane in range(size):
            if best[lane] < enough:
                best[lane] = 0
            else:
                reach = 1.001 * np.sqrt(best[lane])
                low, high = min(low, points[lane] - reach), max(high, points[lane] + reach)
        end = int(np.searchsorted(first, high))
        for group in range(np.searchsorted(first, low), end, 64):
            passed = uint64(0)
            for k in range(min(64, end - group)):
                passed |= _nearer(points, heads, group + k, WIDEST, best, None) << uint64(k)
            while passed:
                row, passed = group + np.int64(trailing_zeros(passed)), passed & passed - uint64(1)
                _nearer(points, rows, row, count, best, winners)
    return found[:total]
