"""Growing a forest: scikit-learn's very trees for the same seed, several times as fast.

Each column is ranked once. A node then orders its rows by setting one bit a rank, and never sorts.
The random numbers are drawn in scikit-learn's order, so that a test can compare every split.
"""

import math
from typing import Any

import numpy as np
from numba import uint32, uint64
from numba.cpython.unsafe import numbers as bit_tricks
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.nodes import Nodes, joined

# In a kernel these give NumPy's numbers, as scikit-learn draws them, from a state of each thread.
_random: Any = np.random
trailing_zeros: Any = bit_tricks.trailing_zeros
_MOST, _INFINITE = 2**31 - 1, 0x7FF << 52
# Values that are nearer than this are not parted.
_NEAR = np.float32(1e-7)
# A tally is three counts in one number: weight of other rows, weight of landslides, and rows.
_BITS = 21
_MASK, MAX_ROWS = 2**_BITS - 1, 2**_BITS - 1
# A node's rows, their tallies and its own; and of a column, whether it varies, and its best split.
Span = tuple[NDArray, NDArray, int]
Found = tuple[Any, float, int, float]
# These allocate nothing, so their arrays need no counting of references.
_inner = compiled(inner=True, error_model="numpy", _nrt=False, forceinline=True)


def grow_forest(
    X: NDArray,
    y: NDArray,
    count: int,
    depth: int | None,
    leaf: int,
    extra: bool,
    seed: int,
    every_column: bool = False,
) -> tuple[Nodes, NDArray]:
    """Return the trees, and each column's share of their decrease in Gini impurity.

    Each split tries the square root of the columns, or every one. A random forest grows on
    bootstrap samples. With ``extra``, all rows are used, and each column gets one random threshold.
    """
    numbers = count, 1 if depth is None else depth, leaf
    if len(y) > MAX_ROWS or not all(isinstance(n, int | np.integer) and n > 0 for n in numbers):
        raise ValueError("The rows are too many, or a setting is not a whole number above 0.")
    ranks, values = np.empty(X.shape[::-1], np.uint32), np.zeros(X.shape[::-1], np.float32)
    sizes = np.empty(X.shape[1], np.int64)
    for column, own in enumerate(np.asarray(X, np.float32).T):
        distinct, ranks[column] = np.unique(own, return_inverse=True)
        values[column, : len(distinct)], sizes[column] = distinct, len(distinct)
    gains, tried = np.zeros((count, X.shape[1])), (int if every_column else math.isqrt)(X.shape[1])
    rules, shifts = (int(depth or _MOST), int(leaf), bool(extra), tried), _BITS * np.asarray(y, int)
    seeds = np.random.RandomState(seed).randint(_MOST, size=count).tolist()
    pairs = zip(seeds, gains, strict=True)
    trees = [_grow((ranks, values, sizes), shifts, rules, *pair) for pair in pairs]
    shares = (gains / gains.sum(axis=1, keepdims=True).clip(1e-300)).sum(axis=0)
    return joined(trees), shares / (shares.sum() or 1)


@_inner
def _next(state: int) -> int:
    """Step a 32-bit xorshift generator."""
    state = state or 1
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ (state << 5) & 0xFFFFFFFF


@_inner
def _impurity(tally: int) -> float:
    """Return the Gini impurity times the weight."""
    a, b = float(tally & _MASK), float(tally >> _BITS & _MASK)
    return (a + b) * (1.0 - (a * a + b * b) / ((a + b) * (a + b)))


@_inner
def _score(left: int, whole: int, leaf: int) -> float:
    """Return the children's impurity, or ∞ if one of them is too small."""
    both = _impurity(whole - left) + _impurity(left)
    return both if min(left >> 2 * _BITS, whole - left >> 2 * _BITS) >= leaf else np.inf


@_inner
def _by_two_values(ranks: NDArray, values: NDArray, node: Span, leaf: int) -> Found:
    rows, own, whole = node
    upper = 0
    for k in range(len(rows)):
        upper += own[k] * ranks[rows[k]]
    low, high = values[int(upper == whole)], values[int(upper > 0)]
    if high <= low + _NEAR:
        return False, np.inf, 0, 0.0
    return True, _score(whole - upper, whole, leaf), whole - upper, low / 2.0 + high / 2.0


@_inner
def _at_random(ranks: NDArray, values: NDArray, node: Span, leaf: int, lot: int) -> Found:
    rows, own, whole = node
    least, most = uint32(_MOST), uint32(0)
    for row in rows:
        least, most = min(least, ranks[row]), max(most, ranks[row])
    if values[most] <= values[least] + _NEAR:
        return False, np.inf, 0, 0.0
    low, high, left = np.float64(values[least]), np.float64(values[most]), 0
    limit = (high - low) * (lot & _MOST) / _MOST + low
    limit = low if limit == high else limit
    for k in range(len(rows)):
        left += own[k] * (values[ranks[rows[k]]] <= limit)
    return True, _score(left, whole, leaf), left, limit


@_inner
def _by_all_values(
    ranks: NDArray, values: NDArray, node: Span, leaf: int, best: float, room: tuple
) -> Found:
    """Sum the rows by rank, mark the ranks in two levels of bits, and read them back in order."""
    (rows, own, whole), one, six = node, uint64(1), uint64(6)
    sums, words, heads, lefts, scores, seen = room
    for k in range(len(rows)):
        rank = uint64(ranks[rows[k]])
        sums[rank] += own[k]
        words[rank >> six] |= one << (rank & uint64(63))
        heads[rank >> six >> six] |= one << (rank >> six & uint64(63))
    below, count = 0, uint64(0)
    for head in range(len(heads)):
        filled, heads[head] = heads[head], 0
        while filled:
            word = (uint64(head) << six) + trailing_zeros(filled)
            bits, words[word], filled = words[word], 0, filled & (filled - one)
            while bits:
                rank, bits = (word << six) + trailing_zeros(bits), bits & (bits - one)
                below, sums[rank] = below + sums[rank], 0
                lefts[count], seen[count], count = below, values[rank], count + one
    # As whole numbers in the same order, the scores are compared by vector operations.
    least = _INFINITE
    for k in range(count - one):
        score = np.float64(_score(lefts[k], whole, leaf)).view(np.int64)
        scores[k] = score if seen[k + one] > seen[k] + _NEAR else _INFINITE
        least = min(least, scores[k])
    at, lowest = 0, np.int64(least).view(np.float64)
    while lowest < best and scores[at] != least:
        at += 1
    return (
        seen[count - one] > seen[0] + _NEAR,
        lowest,
        lefts[at],
        seen[at] / 2.0 + seen[at + 1] / 2.0,
    )


@_inner
def _part(ranks: NDArray, values: NDArray, node: Span, limit: float, spare: tuple) -> Any:
    """Put the rows that stay left first, and return their number."""
    (rows, own, _), (spare_rows, spare_own) = node, spare
    stay = moved = uint64(0)
    for k in range(len(rows)):
        row, tally = rows[k], own[k]
        stays = uint64(values[ranks[row]] <= limit)
        rows[stay], own[stay], spare_rows[moved], spare_own[moved] = row, tally, row, tally
        stay, moved = stay + stays, moved + uint64(1) - stays
    for other in range(moved):
        rows[stay + other], own[stay + other] = spare_rows[other], spare_own[other]
    return np.int64(stay)


@_inner
def _split(
    table: tuple, node: Span, orders: NDArray, known: int, rules: tuple, state: int, room: tuple
) -> tuple:
    """Try columns at random. Return the best split, the constant columns' number, and the state.

    The order holds first the ``known`` constant columns, and last those that have been tried.
    """
    (ranks, values, sizes), (_, leaf, extra, wanted) = table, rules
    order, constant = orders[0], orders[1]
    best, best_left, best_column, best_limit = np.inf, 0, -1, 0.0
    untried, drawn, found, visits = len(order), 0, 0, 0
    while untried > known + found and (visits < wanted or visits <= found + drawn):
        visits, state = visits + 1, _next(state)
        at = drawn + np.int64(uint32(state & _MOST) % uint32(untried - found - drawn))
        if at < known:
            order[drawn], order[at] = order[at], order[drawn]
            drawn += 1
            continue
        at += found
        column = order[at]
        if extra:
            varies, score, left, limit = _at_random(
                ranks[column], values[column], node, leaf, _next(state)
            )
            state = _next(state) if varies else state
        elif sizes[column] <= 2:
            varies, score, left, limit = _by_two_values(ranks[column], values[column], node, leaf)
        else:
            varies, score, left, limit = _by_all_values(
                ranks[column], values[column], node, leaf, best, room
            )
        place = untried - 1 if varies else known + found
        order[at], order[place], untried, found = (
            order[place],
            column,
            untried - varies,
            found + 1 - varies,
        )
        if score < best:
            best, best_left, best_column, best_limit = score, left, column, limit
    for k in range(known):
        order[k] = constant[k]
    for k in range(known, known + found):
        constant[k] = order[k]
    return best, best_left, best_column, best_limit, known + found, state


@compiled(error_model="numpy")
def _grow(table: tuple, shifts: NDArray, rules: tuple, seed: int, gains: NDArray) -> tuple:
    """Grow one tree, left side first, and add each split's fall in impurity to ``gains``."""
    (ranks, values, _), (most_depth, leaf, extra, _) = table, rules
    tallies = np.zeros(len(shifts), np.int64)
    _random.seed(seed)
    for turn in range(len(shifts)):
        row = turn if extra else _random.randint(0, len(shifts))
        tallies[row] = tallies[row] + (1 << shifts[row]) | 1 << 2 * _BITS
    _random.seed(seed)
    state = _random.randint(0, _MOST)
    rows = np.flatnonzero(tallies).astype(np.uint32)
    own, words = tallies[rows], np.zeros(len(tallies) // 64 + 1, np.uint64)
    room = np.zeros(len(tallies), np.int64), words, np.zeros(len(words) // 64 + 1, np.uint64)
    sorting = own.copy(), own.copy(), np.zeros(len(own), np.float32)
    spare, orders = (
        (rows.copy(), own.copy()),
        np.arange(2 * len(ranks)).reshape(2, -1) % len(ranks),
    )
    links, numbers = np.zeros((2 * len(rows), 3), np.int64), np.zeros((2 * len(rows), 2))
    # A waiting node is its rows' span, its tally, depth, constant columns, and parent if right.
    waiting, count = [(0, len(rows), own.sum(), 0, 0, -1)], 0
    while waiting:
        start, end, whole, depth, known, parent = waiting.pop()
        node, count, others, slides = count, count + 1, whole & _MASK, whole >> _BITS & _MASK
        numbers[node, 1] = slides / (others + slides)
        if parent >= 0:
            links[parent, 2] = node
        if depth < most_depth and end - start >= 2 * leaf and others and slides:
            span = rows[start:end], own[start:end], whole
            best, left, column, limit, known, state = _split(
                table, span, orders, known, rules, state, room + sorting
            )
            if column >= 0 and (_impurity(whole) - best) / len(tallies) > -2.3e-16:
                middle = start + _part(ranks[column], values[column], span, limit, spare)
                links[node, 0], links[node, 1], numbers[node, 0] = column, node + 1, limit
                gains[column] += _impurity(whole) - best
                waiting.append((middle, end, whole - left, depth + 1, known, node))
                waiting.append((start, middle, left, depth + 1, known, -1))
    links, numbers = links[:count].copy(), numbers[:count].copy()
    return links[:, 0], numbers[:, 0], links[:, 1], links[:, 2], numbers[:, 1]
