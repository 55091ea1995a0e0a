"""A forest's vote on a block of rows at once, with one bit a row.

A set of rows goes down a tree together. A split parts it by the set of rows that exceed its
threshold, at the cost of a few vector operations, and an empty part goes no further. Neighbouring
cells are alike, so a block meets only a few of a large tree's nodes.

Each distinct leaf value has a code, whose bits are gathered as sets too. Most trees need one bit,
so several trees share a code, and a table turns it into the sum of their values.

The vector operations are plain LLVM, which fits them to any processor. They stay in this file
because numba renews a cached kernel only when the kernel's own file changes.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types, uint32, uint64
from numba.cpython.unsafe import numbers as bit_tricks
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled

# A node costs more in bookkeeping than in vector operations, so a block spans several vectors.
BLOCK = 1024
WORDS = BLOCK // 64
# Up to this many thresholds, comparing a column with each is faster than searching among them.
FEW = 48
# The search goes down a tree in which each node has this many thresholds.
FAN = 16
LEAF = 1 << 31
# So many groups of trees go down together, so that the waits for memory overlap.
TOGETHER = 4
_SET = ir.VectorType(ir.IntType(64), WORDS)
# Callers leave out an intrinsic's first argument, which a type checker cannot know.
intrinsic: Any = extending.intrinsic
trailing_zeros: Any = bit_tricks.trailing_zeros
# These allocate nothing, so their arrays need no counting of references.
_inner = compiled(inner=True, _nrt=False)


class Layout(NamedTuple):
    """Trees, as the arrays that `sum_of_trees` reads.

    Attributes
    ----------
    thresholds, column_starts
        Each column's distinct thresholds, from −∞ to ∞, and where each column's begin.
    pivots, levels
        Those thresholds as search trees, and by column where each level begins, or −1.
    splits, roots
        One row a split: its column, its place in ``thresholds``, and the names of its children;
        and the name of each tree's root. A split's name is its row. A leaf's is `LEAF`, its tree's
        first bit among those that go down together times 2¹⁶, and its code.
    groups, values
        For trees that share a code: their span, its bits, and where in ``values`` its table begins.
    """

    thresholds: NDArray
    column_starts: NDArray
    pivots: NDArray
    levels: NDArray
    splits: NDArray
    roots: NDArray
    groups: NDArray
    values: NDArray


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
def _part(_: Any, sets: Any, own: Any, new: Any, tests: Any, test: Any) -> Any:
    """Move the rows of ``sets[own]`` that are in a test to ``sets[new]``. Tell which has any."""
    pair = types.UniTuple(uint64, 2)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        left, right = (address(context, builder, sets, given[0], k, _SET) for k in given[1:3])
        rows = builder.load(left, align=8)
        above = builder.load(address(context, builder, tests, given[3], given[4], _SET), align=8)
        found = []
        for place, mask in ((left, builder.not_(above)), (right, above)):
            builder.store(part := builder.and_(rows, mask), place, align=8)
            words = builder.icmp_unsigned("!=", part, _SET(None))
            flags = builder.bitcast(words, ir.IntType(WORDS))
            found.append(
                builder.zext(builder.icmp_unsigned("!=", flags, flags.type(0)), ir.IntType(64))
            )
        return context.make_tuple(builder, pair, found)

    return pair(sets, uint64, uint64, tests, uint64), build


@intrinsic
def _unite(_: Any, targets: Any, target: Any, sets: Any, member: Any, mask: Any) -> Any:
    """``targets[target] |= sets[member] & mask``"""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        place = address(context, builder, targets, given[0], given[1], _SET)
        rows = builder.load(address(context, builder, sets, given[2], given[3], _SET), align=8)
        added = builder.and_(rows, repeat(builder, given[4], WORDS))
        builder.store(builder.or_(builder.load(place, align=8), added), place, align=8)

    return types.void(targets, uint64, sets, uint64, types.int64), build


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
def _passed(_: Any, pivots: Any, node: Any, value: Any) -> Any:
    """Return how many of a node's thresholds a value exceeds."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        run = address(
            context, builder, pivots, given[0], given[1], ir.VectorType(ir.FloatType(), FAN)
        )
        above = builder.fcmp_ordered(
            ">", repeat(builder, given[2], FAN), builder.load(run, align=4)
        )
        return builder.ctpop(builder.zext(builder.bitcast(above, ir.IntType(FAN)), ir.IntType(64)))

    return uint64(pivots, uint64, types.float32), build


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


@compiled(inner=True)
def _new_sets(count: int) -> NDArray:
    """Return room for sets of rows, each on cache lines of its own."""
    room = np.empty((count + 1) * WORDS, np.uint64)
    start = np.int64(-room.ctypes.data // uint64(8) % uint64(WORDS))
    return room[start : start + count * WORDS].reshape(count, WORDS)


@_inner
def _compare(
    column: NDArray, thresholds: NDArray, tests: NDArray, free: int, place: NDArray
) -> int:
    """Put the rows above each threshold into ``tests[place[threshold]]``, from ``free`` on."""
    for index in range(len(thresholds)):
        place[index] = free + index
        for word in range(WORDS):
            tests[free + index, word] = _above(column, word, thresholds[index])
    return free + len(thresholds)


@_inner
def _rank(column: NDArray, pivots: NDArray, levels: NDArray, below: NDArray) -> None:
    """Find how many of its column's thresholds each value exceeds."""
    for row in range(BLOCK):
        below[row] = 0
    for level in levels:
        if level >= 0:
            for row in range(BLOCK):
                node = uint64(below[row])
                below[row] = node * uint64(FAN) + _passed(pivots, uint64(level) + node, column[row])


@_inner
def _gather(below: NDArray, low: int, tests: NDArray, free: int, place: NDArray) -> int:
    """Do as `_compare` does, with one set for all thresholds that no value lies between."""
    for index in range(len(place)):
        place[index] = 0
    for row in range(BLOCK):
        below[row] = min(max(below[row] - 1 - low, 0), len(place) - 1)
    # Four places are read before any is written, since a read may have to wait for a write.
    for row in range(0, BLOCK, 4):
        a, b, c, d = below[row], below[row + 1], below[row + 2], below[row + 3]
        place[a] = place[b] = place[c] = place[d] = 1
    last = free
    for index in range(len(place) - 1, -1, -1):
        last += place[uint64(index)]
        place[uint64(index)] = last
    for index in range(uint64(free), uint64(last + 1)):
        for word in range(WORDS):
            tests[index, word] = 0
    for row in range(BLOCK):
        below[row] = place[below[row]]
    for word in range(0, WORDS, 4):
        for bit in range(64):
            at, mask = uint64(64 * word + bit), uint64(1) << uint64(bit)
            a, b, c, d = (
                below[at],
                below[at + uint64(64)],
                below[at + uint64(128)],
                below[at + uint64(192)],
            )
            tests[a, word] |= mask
            tests[b, word + 1] |= mask
            tests[c, word + 2] |= mask
            tests[d, word + 3] |= mask
    for index in range(free, last):
        _unite(tests, index + 1, tests, index, -1)
    return last + 1


@compiled(inner=True)
def _range_of(whole: NDArray, thresholds: NDArray) -> tuple:
    """Return the last threshold that all values exceed, and the first that none does."""
    # As whole numbers in the same order, the least and the greatest are found by vector operations.
    least, most = np.int32(2**31 - 1), np.int32(-(2**31))
    for row in range(BLOCK):
        key = np.int32(whole[row] ^ (whole[row] >> 31 & 0x7FFFFFFF))
        least, most = min(least, key), max(most, key)
    low = np.int32(least ^ (least >> 31 & 0x7FFFFFFF)).view(np.float32)
    high = np.int32(most ^ (most >> 31 & 0x7FFFFFFF)).view(np.float32)
    first: Any = min(max(np.searchsorted(thresholds, low) - 1, 0), len(thresholds) - 2)
    return first, min(max(np.searchsorted(thresholds, high), first + 1), len(thresholds) - 1)


@_inner
def _descend(
    splits: NDArray, tests: NDArray, place: NDArray, ranges: NDArray, room: tuple, count: int
) -> Any:
    """Take the first items down to their leaves, level by level. Return the number of leaves.

    An item is a node's name, above it the number of its set of rows, and on top a 1 unless that
    set is empty.
    """
    sets, items, waiting, leaves = room
    free, ended, size, one, high = uint64(count), uint64(0), uint64(count), uint64(1), uint64(32)
    while True:
        active = uint64(0)
        for k in range(uint64(0), size, uint64(2)):
            first, second = items[k], items[k + one] * uint64(int(k + one < size))
            for item in (first, second):
                is_filled, is_leaf = item >> uint64(63), item >> uint64(31) & one
                waiting[active] = leaves[ended] = item & ~(one << uint64(63))
                active, ended = active + (is_filled & ~is_leaf), ended + (is_filled & is_leaf)
        if not active:
            return np.int64(ended)
        for k in range(active):
            node = uint32(waiting[k])
            column, at = splits[node, 0], k + k
            items[at] = min(max(splits[node, 1], ranges[column, 0]), ranges[column, 1])
            items[at + one] = uint64(splits[node, 2]) | uint64(splits[node, 3]) << high
        for k in range(active):
            items[k + k] = place[items[k + k]]
        for k in range(active):
            own, new, names = waiting[k] >> high, free + k, items[k + k + one]
            left, right = _part(sets, own, new, tests, items[k + k])
            items[k + k] = uint64(uint32(names)) | own << high | left << uint64(63)
            items[k + k + one] = names >> high | new << high | right << uint64(63)
        free, size = free + active, active + active


@_inner
def _vote(
    layout: Layout, tests: NDArray, place: NDArray, ranges: NDArray, room: tuple, sums: NDArray
) -> None:
    """Add every tree's value to the sums of one block of rows."""
    (sets, items, _, leaves, planes, codes), groups = room, layout.groups
    for start in range(0, len(groups), TOGETHER):
        stop = min(start + TOGETHER, len(groups))
        first, count = groups[start, 0], groups[stop - 1, 1] - groups[start, 0]
        for tree in range(count):
            _unite(sets, tree, tests, 1, -1)
            items[tree] = uint64(layout.roots[first + tree]) | uint64(tree | 1 << 31) << uint64(32)
        left = uint64(_descend(layout.splits, tests, place, ranges, room[:4], count))
        while left:  # Each round takes one set bit of each leaf's code, so no branch asks for more.
            size, left = left, uint64(0)
            for index in range(size):
                item = np.int64(leaves[index])
                code = item & 0xFFFF
                plane = (item >> 16 & 255) + trailing_zeros(code | 1 << 15)
                _unite(planes, plane, sets, item >> 32, -np.int64(code > 0))
                leaves[left], left = item & item - 1, left + uint64(int(code & code - 1 > 0))
        for group in range(start, stop):
            own, table = planes[16 * (group - start) :], layout.values[groups[group, 3] :]
            for bit in range(groups[group, 2] - 1, -1, -1):
                for word in range(WORDS):
                    _append_bits(codes, word, own[bit, word])
                    own[bit, word] = 0
            for row in range(BLOCK):
                sums[row] += table[codes[row]]
            for row in range(BLOCK):
                codes[row] = 0


@compiled()
def sum_of_trees(layout: Layout, flat: NDArray, rows: int, steps: tuple[int, int]) -> NDArray:
    """Return the sum over the trees for each row of a table.

    The table's entry (row, column) is ``flat[row * steps[0] + column * steps[1]]``.
    """
    thresholds, starts, count = (
        layout.thresholds,
        layout.column_starts,
        len(layout.splits) + 16 * TOGETHER,
    )
    tests = _new_sets(2 + np.minimum(np.diff(starts) + 1, BLOCK + 1).sum())
    tests[0], tests[1] = 0, ~uint64(0)
    planes, items = _new_sets(16 * TOGETHER + 16), np.empty((3, 2 * count), np.uint64)
    planes[:] = 0
    room = _new_sets(count), items[0], items[1], items[2], planes, np.zeros(BLOCK, np.uint16)
    place, ranges = np.empty(len(thresholds), np.uint32), np.empty((len(starts), 2), np.uint32)
    sums, column = np.zeros(rows + BLOCK), np.zeros(BLOCK, np.float32)
    used, whole, below = (
        np.flatnonzero(np.diff(starts) > 2),
        column.view(np.int32),
        np.empty(BLOCK, np.uint32),
    )
    for start in range(0, rows, BLOCK):
        free, size = 2, min(BLOCK, rows - start)
        for index in used:
            source = flat[start * steps[0] + index * steps[1] :]
            for row in range(size):
                column[row] = source[uint64(row * steps[0])]
            column[size:] = column[0]
            own, at = thresholds[starts[index] : starts[index + 1]], starts[index]
            low, high = _range_of(whole, own)
            span = place[at + low : at + high + 1]
            ranges[index, 0], ranges[index, 1], span[0], span[-1] = at + low, at + high, 1, 0
            if high - low <= FEW:
                free = _compare(column, own[low + 1 : high], tests, free, span[1:])
            else:
                _rank(column, layout.pivots, layout.levels[index], below)
                free = _gather(below, low, tests, free, span)
        _vote(layout, tests, place, ranges, room, sums[start:])
    return sums[:rows]
