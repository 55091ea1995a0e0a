"""The exact distance from many points to the nearest of some thousand rows."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import read_only
from lsmlib.kernels.bitsets import address, intrinsic, repeat

# Rows are kept in leaves of this many, each inside a box on the widest columns.
LEAF, BOXED = 64, 8


class NearestRows:
    """Rows in compact leaves. A point is compared with a whole leaf at once, if its box is near.

    Examples
    --------
    >>> NearestRows(np.array([[0, 0], [9, 9]])).distances(np.array([[3, 4]])).tolist()
    [5.0]
    """

    def __init__(self, rows: NDArray) -> None:
        self._order = np.argsort(-np.var(rows, axis=0, dtype=float).round(9), kind="stable")
        rows = np.asarray(rows, np.float32)[:, self._order]
        filled = [np.resize(leaf, (LEAF, rows.shape[1])).T for leaf in _leaves(rows)]
        self._leaves = np.array(filled)
        self._boxes = np.array([ends(self._leaves[:, :BOXED], 2).T for ends in (np.min, np.max)])

    def distances(self, points: NDArray, enough: float = 0) -> NDArray:
        """Return each point's distance. The search ends at any row nearer than ``enough``."""
        columns = read_only(np.asarray(points, np.float32).T)
        parts = map(read_only, (self._order, self._leaves, self._boxes))
        return np.sqrt(_least_squares(columns, *parts, np.float32(enough**2)))


def _leaves(rows: NDArray) -> list[NDArray]:
    if len(rows) <= LEAF:
        return [rows]
    widest = np.var(rows[:, :BOXED], axis=0, dtype=float).argmax()
    rows, half = rows[np.argsort(rows[:, widest])], -(-len(rows) // (2 * LEAF)) * LEAF
    return _leaves(rows[:half]) + _leaves(rows[half:])


@intrinsic
def _to_leaf(_: Any, point: Any, leaves: Any, leaf: Any, count: Any, best: Any) -> Any:
    """Return the least of ``best`` and the squared distances from a point to a leaf's rows."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, (values, rows, number, columns, least) = (
            ir.VectorType(ir.FloatType(), LEAF),
            arguments,
        )
        sums, limit = cgutils.alloca_once_value(builder, vector(None)), repeat(builder, least, LEAF)
        done = builder.append_basic_block()
        with cgutils.for_range(builder, columns) as loop:
            place = builder.add(builder.mul(number, columns), loop.index)
            own = builder.load(address(context, builder, point, values, loop.index, ir.FloatType()))
            theirs = builder.load(address(context, builder, leaves, rows, place, vector), align=4)
            apart = builder.fsub(theirs, repeat(builder, own, LEAF))
            builder.store(
                total := builder.fadd(builder.load(sums), builder.fmul(apart, apart)), sums
            )
            # Every fourth column, give up if no row can still be nearer.
            fourth = builder.and_(loop.index, loop.index.type(3))
            with builder.if_then(builder.icmp_unsigned("==", fourth, fourth.type(3))):
                near = builder.bitcast(builder.fcmp_ordered("<", total, limit), ir.IntType(LEAF))
                with builder.if_then(builder.icmp_unsigned("==", near, near.type(0))):
                    builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)
        found, width = builder.load(sums), LEAF
        found = builder.select(builder.fcmp_ordered("<", found, limit), found, limit)
        while width := width // 2:
            masks = (
                ir.VectorType(ir.IntType(32), width)(list(range(k, k + width))) for k in (0, width)
            )
            a, b = (builder.shuffle_vector(found, found, mask) for mask in masks)
            found = builder.select(builder.fcmp_ordered("<", a, b), a, b)
        return builder.extract_element(found, ir.IntType(32)(0))

    return types.float32(point, leaves, uint64, uint64, types.float32), build


@compiled()
def _least_squares(
    columns: NDArray, order: NDArray, leaves: NDArray, boxes: NDArray, enough: float
) -> NDArray:
    count, last, zero = len(columns), 0, np.float32(0)
    found, point = np.empty(columns.shape[1], np.float32), np.empty(count, np.float32)
    bounds, near = np.empty(len(leaves), np.float32), np.empty(len(leaves) + 1, np.int64)
    for number in range(len(found)):
        for column in range(count):
            point[column] = columns[order[column], number]
        # Neighbouring cells are alike, so the last one's leaf gives a tight first bound.
        best = _to_leaf(point, leaves, last, count, np.float32(np.inf))
        if best >= enough:
            bounds[:] = 0
            for column in range(boxes.shape[1]):
                value = point[column]
                for leaf in range(len(leaves)):
                    gap = max(
                        max(boxes[0, column, leaf] - value, value - boxes[1, column, leaf]), zero
                    )
                    bounds[leaf] += gap * gap
            bounds[last], waiting = np.inf, 0
            for leaf in range(len(leaves)):
                near[waiting] = leaf
                waiting += bounds[leaf] < best
            for leaf in near[:waiting]:
                if bounds[leaf] < best and best >= enough:
                    least = _to_leaf(point, leaves, leaf, count, best)
                    best, last = least, leaf if least < best else last
        found[number] = best
    return found
