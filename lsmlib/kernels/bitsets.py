"""A forest's vote on a block of rows at once, with one bit a row.

Number a tree's leaves from left to right, and let ``S[k]`` be the set of rows that end in
leaf ``k`` or further right. A node that owns leaves ``first`` to ``end - 1``, and whose right
child begins at leaf ``middle``, gives

    S[middle] = S[end] | (S[first] & rows that its test sends right)

so a split costs two vector operations for the whole block, and no branch. The Gray code of
the leaf's number changes one bit from each leaf to the next, so each of its bits is the
exclusive or of some of the ``S[k]``. A table then turns the code into the leaf's value.

The vector operations are plain LLVM, which fits them to any processor. They stay in this file
because numba renews a cached kernel only when the kernel's own file changes.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types, uint32, uint64
from numba.extending import intrinsic
from numpy.typing import NDArray

BLOCK = 512
WORDS = BLOCK // 64
# Up to this many thresholds, comparing a column with each is faster than searching among them.
FEW = 24
_SET = ir.VectorType(ir.IntType(64), WORDS)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    """Point to the ``index``-th run of ``vector``'s size in a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


def _repeat(builder: Any, value: Any, count: int) -> Any:
    vector = ir.VectorType(value.type, count)(None)
    vector = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), count)(None))


@intrinsic
def _split(_: Any, sets: Any, middle: Any, first: Any, end: Any, tests: Any, test: Any) -> Any:
    """``sets[middle] = sets[end] | (sets[first] & tests[test])``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row(array: int, index: int) -> Any:
            kind = signature.args[array]
            return _address(context, builder, kind, arguments[array], arguments[index], _SET)

        reached, beyond, right = (
            builder.load(row(*at), align=8) for at in [(0, 2), (0, 3), (4, 5)]
        )
        builder.store(builder.or_(beyond, builder.and_(reached, right)), row(0, 1), align=8)

    return types.void(sets, uint64, uint64, uint64, tests, uint64), build


@intrinsic
def _toggle(_: Any, sets: Any, target: Any, source: Any) -> Any:
    """``sets[target] ^= sets[source]``"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = [_address(context, builder, sets, arguments[0], i, _SET) for i in arguments[1:]]
        builder.store(builder.xor(*(builder.load(row, align=8) for row in rows)), rows[0], align=8)

    return types.void(sets, uint64, uint64), build


@intrinsic
def _above(_: Any, column: Any, word: Any, threshold: Any) -> Any:
    """Return one bit for each of 64 values: whether it exceeds the threshold."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = _address(context, builder, column, *arguments[:2], ir.VectorType(ir.FloatType(), 64))
        limit = _repeat(builder, arguments[2], 64)
        above = builder.fcmp_ordered(">", builder.load(run, align=4), limit)
        return builder.bitcast(above, ir.IntType(64))

    return uint64(column, uint64, types.float32), build


@intrinsic
def _append_bits(_: Any, codes: Any, word: Any, bits: Any) -> Any:
    """Double each of 64 codes of 16 bits, and add its bit."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(16), 64)
        run = _address(context, builder, codes, *arguments[:2], vector)
        flags = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64))
        old = builder.load(run, align=2)
        builder.store(builder.sub(builder.add(old, old), builder.sext(flags, vector)), run, align=2)

    return types.void(codes, uint64, uint64), build


@njit(cache=True, nogil=True)
def _new_sets(count: int) -> NDArray:
    """Return room for sets of rows, each on a cache line of its own."""
    room = np.empty((count + 1) * WORDS, np.uint64)
    start = np.int64(-room.ctypes.data // uint64(8) % uint64(WORDS))
    return room[start : start + count * WORDS].reshape(count, WORDS)


@njit(cache=True, nogil=True)
def _compare(
    column: NDArray, thresholds: NDArray, tests: NDArray, free: int, place: NDArray
) -> int:
    """Put the rows above each threshold into ``tests[place[threshold]]``, from ``free`` on."""
    for index in range(len(thresholds)):
        place[index] = free + index
        for word in range(WORDS):
            tests[free + index, word] = _above(column, word, thresholds[index])
    return free + len(thresholds)


@njit(cache=True, nogil=True)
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
        _toggle(tests, index + 1, index)
    return last + 1


@njit(cache=True, nogil=True)
def _add_leaves(sets: NDArray, leaves: int, values: NDArray, codes: NDArray, sums: NDArray) -> None:
    """Add to each row's sum the value of its leaf. ``values`` is indexed by Gray code."""
    codes.fill(0)
    step = len(values) // 2
    while step:
        for leaf in range(3 * step, leaves, 2 * step):
            _toggle(sets, step, leaf)
        for word in range(WORDS):
            _append_bits(codes, word, sets[uint64(step), word])
        step //= 2
    for row in range(BLOCK):
        sums[row] += values[codes[row]]


@njit(cache=True, nogil=True)
def sum_of_trees(
    flat: NDArray,
    rows: int,
    steps: tuple[int, int],
    thresholds: NDArray,
    column_starts: NDArray,
    splits: NDArray,
    values: NDArray,
    tree_starts: NDArray,
) -> NDArray:
    """Return the sum over trees of each row's leaf value.

    The table's entry (row, column) is ``flat[row * steps[0] + column * steps[1]]``. The other
    arrays are described in `lsmlib.kernels.forest.Layout`.
    """
    columns = len(column_starts) - 1
    sums = np.zeros(rows + BLOCK)
    column, codes = np.zeros(BLOCK, np.float32), np.empty(BLOCK, np.uint16)
    place = np.empty(len(thresholds), np.uint32)
    most_leaves = room = 0
    for tree in range(len(tree_starts) - 1):
        most_leaves = max(most_leaves, tree_starts[tree + 1, 0] - tree_starts[tree, 0] + 1)
    for index in range(columns):
        room += min(column_starts[index + 1] - column_starts[index], BLOCK) + 1
    sets, tests = _new_sets(most_leaves + 1), _new_sets(room)
    sets[0].fill(~uint64(0))
    for start in range(0, rows, BLOCK):
        free = 0
        for index in range(columns):
            part = slice(column_starts[index], column_starts[index + 1])
            source = flat[start * steps[0] + index * steps[1] :]
            for row in range(min(BLOCK, rows - start)):
                column[row] = source[uint64(row * steps[0])]
            if part.stop - part.start <= FEW:
                free = _compare(column, thresholds[part], tests, free, place[part])
            else:
                free = _search(column, thresholds[part], tests, free, place[part])
        for tree in range(len(tree_starts) - 1):
            own = splits[tree_starts[tree, 0] : tree_starts[tree + 1, 0]]
            sets[len(own) + 1].fill(0)
            for index in range(len(own)):
                _split(
                    sets, own[index, 0], own[index, 1], own[index, 2], tests, place[own[index, 3]]
                )
            table = values[tree_starts[tree, 1] : tree_starts[tree + 1, 1]]
            _add_leaves(sets, len(own) + 1, table, codes, sums[start : start + BLOCK])
    return sums[:rows]
