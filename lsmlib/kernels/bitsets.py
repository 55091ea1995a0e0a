"""A forest's vote on a block of rows at once, with one bit a row.

Number a tree's leaves from left to right, and let ``S[k]`` be the set of rows that end in
leaf ``k`` or further right. A node that owns leaves ``first`` to ``end - 1``, and whose right
child begins at leaf ``middle``, gives

    S[middle] = S[end] | (S[first] & rows that its test sends right)

so a split costs two vector operations for the whole block, and no branch. Give each distinct
leaf value a code. The rows whose code has a certain bit are the exclusive or of the ``S[k]`` at
which that bit changes from leaf ``k - 1`` to leaf ``k``. Most trees need one bit, so several
trees share a code, and a table turns it into the sum of their values.

The vector operations are plain LLVM, which fits them to any processor. They stay in this file
because numba renews a cached kernel only when the kernel's own file changes.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types, uint32, uint64
from numba.core import cgutils
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled

BLOCK = 512
WORDS = BLOCK // 64
# Up to this many thresholds, comparing a column with each is faster than searching among them.
FEW = 24
_SET = ir.VectorType(ir.IntType(64), WORDS)
# Callers leave out an intrinsic's first argument, which a type checker cannot know.
intrinsic: Any = extending.intrinsic


class Layout(NamedTuple):
    """Trees, as the arrays that `sum_of_trees` reads.

    Attributes
    ----------
    thresholds, column_starts
        Each column's distinct thresholds, ascending, and where each column's begin.
    splits
        One row a split, parents first: its ``middle``, ``first`` and ``end`` leaf, and its
        position in ``thresholds``.
    changes, bit_starts
        For each bit of each tree's code, highest first, the leaves at which it changes; and
        where each bit's begin.
    values
        Tables from code to value. Trees that share a code have one, which the last of them owns.
    tree_starts
        Where each tree begins in ``splits``, ``bit_starts`` and ``values``.
    """

    thresholds: NDArray
    column_starts: NDArray
    splits: NDArray
    changes: NDArray
    bit_starts: NDArray
    values: NDArray
    tree_starts: NDArray


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    """Point to the ``index``-th run of ``vector``'s size in a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


def repeat(builder: Any, value: Any, count: int) -> Any:
    """Return a vector of one value."""
    vector = ir.VectorType(value.type, count)(None)
    vector = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), count)(None))


@intrinsic
def _split(_: Any, sets: Any, middle: Any, first: Any, end: Any, tests: Any, test: Any) -> Any:
    """``sets[middle] = sets[end] | (sets[first] & tests[test])``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row(array: int, index: int) -> Any:
            kind = signature.args[array]
            return address(context, builder, kind, arguments[array], arguments[index], _SET)

        reached, beyond, right = (
            builder.load(row(*at), align=8) for at in [(0, 2), (0, 3), (4, 5)]
        )
        builder.store(builder.or_(beyond, builder.and_(reached, right)), row(0, 1), align=8)

    return types.void(sets, uint64, uint64, uint64, tests, uint64), build


@intrinsic
def _parity(_: Any, sets: Any, target: Any, members: Any, start: Any, stop: Any) -> Any:
    """``sets[target]`` = the exclusive or of ``sets[members[start:stop]]``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row(index: Any) -> Any:
            return address(context, builder, sets, arguments[0], index, _SET)

        total = cgutils.alloca_once_value(builder, _SET(None))
        with cgutils.for_range(builder, arguments[4], start=arguments[3]) as loop:
            member = address(context, builder, members, arguments[2], loop.index, ir.IntType(32))
            found = builder.load(row(builder.load(member)), align=8)
            builder.store(builder.xor(builder.load(total), found), total)
        builder.store(builder.load(total), row(arguments[1]), align=8)

    return types.void(sets, uint64, members, uint64, uint64), build


@intrinsic
def _above(_: Any, column: Any, word: Any, threshold: Any) -> Any:
    """Return one bit for each of 64 values: whether it exceeds the threshold."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 64)
        run = address(context, builder, column, arguments[0], arguments[1], vector)
        limit = repeat(builder, arguments[2], 64)
        above = builder.fcmp_ordered(">", builder.load(run, align=4), limit)
        return builder.bitcast(above, ir.IntType(64))

    return uint64(column, uint64, types.float32), build


@intrinsic
def _append_bits(_: Any, codes: Any, word: Any, bits: Any) -> Any:
    """Double each of 64 codes of 16 bits, and add its bit."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(16), 64)
        run = address(context, builder, codes, arguments[0], arguments[1], vector)
        flags = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64))
        old = builder.load(run, align=2)
        builder.store(builder.sub(builder.add(old, old), builder.sext(flags, vector)), run, align=2)

    return types.void(codes, uint64, uint64), build


@compiled()
def _new_sets(count: int) -> NDArray:
    """Return room for sets of rows, each on a cache line of its own."""
    room = np.empty((count + 1) * WORDS, np.uint64)
    start = np.int64(-room.ctypes.data // uint64(8) % uint64(WORDS))
    return room[start : start + count * WORDS].reshape(count, WORDS)


@compiled()
def _compare(
    column: NDArray, thresholds: NDArray, tests: NDArray, free: int, place: NDArray
) -> int:
    """Put the rows above each threshold into ``tests[place[threshold]]``, from ``free`` on."""
    for index in range(len(thresholds)):
        place[index] = free + index
        for word in range(WORDS):
            tests[free + index, word] = _above(column, word, thresholds[index])
    return free + len(thresholds)


@compiled()
def _search(column: NDArray, thresholds: NDArray, tests: NDArray, free: int, place: NDArray) -> int:
    """Do as `_compare` does, with one set for all thresholds that no value lies between."""
    below = np.zeros(BLOCK, np.uint32)
    span = len(thresholds)
    while span:
        half = uint32((span + 1) // 2)
        for row in range(BLOCK):
            below[row] += half * (column[row] > thresholds[uint32(below[row] + half - 1)])
        span //= 2
    place[:] = 0
    for row in range(BLOCK):
        if below[row]:
            place[uint32(below[row] - 1)] = 1
    last = free
    for index in range(len(thresholds) - 1, -1, -1):
        last += place[uint64(index)]
        place[uint64(index)] = last
    tests[free : last + 1].fill(0)
    for row in range(BLOCK):
        if below[row]:
            tests[place[uint32(below[row] - 1)], row >> 6] |= uint64(1) << uint64(row & 63)
    for index in range(free, last):
        _split(tests, index + 1, index, index + 1, tests, index)  # the union of the two
    return last + 1


@compiled()
def _vote(layout: Layout, tests: NDArray, place: NDArray, sets: NDArray, sums: NDArray) -> None:
    """Add every tree's value to the sums of one block of rows."""
    splits, changes, bit_starts = layout.splits, layout.changes, layout.bit_starts
    starts, values = layout.tree_starts, layout.values
    codes = np.zeros(BLOCK, np.uint16)
    spare = len(sets) - 1
    sets[0].fill(~uint64(0))
    for tree in range(len(starts) - 1):
        sets[starts[tree + 1, 0] - starts[tree, 0] + 1].fill(0)
        for index in range(uint64(starts[tree, 0]), uint64(starts[tree + 1, 0])):
            test = place[splits[index, 3]]
            _split(sets, splits[index, 0], splits[index, 1], splits[index, 2], tests, test)
        for bit in range(starts[tree, 1], starts[tree + 1, 1]):
            _parity(sets, spare, changes, bit_starts[bit], bit_starts[bit + 1])
            for word in range(WORDS):
                _append_bits(codes, word, sets[spare, word])
        if starts[tree, 2] < starts[tree + 1, 2]:
            table = values[starts[tree, 2] :]
            for row in range(BLOCK):
                sums[row] += table[codes[row]]
            codes.fill(0)


@compiled()
def sum_of_trees(layout: Layout, flat: NDArray, rows: int, steps: tuple[int, int]) -> NDArray:
    """Return the sum over the trees for each row of a table.

    The table's entry (row, column) is ``flat[row * steps[0] + column * steps[1]]``.
    """
    thresholds, starts, trees = layout.thresholds, layout.column_starts, layout.tree_starts
    most_splits = room = 0
    for tree in range(len(trees) - 1):
        most_splits = max(most_splits, trees[tree + 1, 0] - trees[tree, 0])
    for index in range(len(starts) - 1):
        room += min(starts[index + 1] - starts[index], BLOCK) + 1
    sets, tests = _new_sets(most_splits + 3), _new_sets(room)
    place = np.empty(len(thresholds), np.uint32)
    sums, column = np.zeros(rows + BLOCK), np.zeros(BLOCK, np.float32)
    for start in range(0, rows, BLOCK):
        free = 0
        for index in range(len(starts) - 1):
            source = flat[start * steps[0] + index * steps[1] :]
            for row in range(min(BLOCK, rows - start)):
                column[row] = source[uint64(row * steps[0])]
            part = slice(starts[index], starts[index + 1])
            if part.stop - part.start <= FEW:
                free = _compare(column, thresholds[part], tests, free, place[part])
            else:
                free = _search(column, thresholds[part], tests, free, place[part])
        _vote(layout, tests, place, sets, sums[start:])
    return sums[:rows]
