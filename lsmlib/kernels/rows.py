"""The distinct rows of a table, found by hashing."""

import numpy as np
from numba import uint64
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import read_only


def distinct_rows(X: ArrayLike) -> tuple[NDArray, NDArray]:
    """Return the distinct rows of a table of numbers, and each row's position among them.

    The rows keep their type and come in order of first appearance, and ``rows[inverse]`` equals
    ``X``. Rows are compared in full, so no two are merged by chance. NaN equals NaN.

    Examples
    --------
    >>> rows, inverse = distinct_rows([[5, 1], [2, 2], [5, 1]])
    >>> rows.tolist(), inverse.tolist()
    ([[5, 1], [2, 2]], [0, 1, 0])
    """
    table = np.asarray(X)
    if table.ndim != 2:
        raise ValueError(f"X has shape {table.shape}, but must have rows and columns.")
    # Equal numbers must have equal bits: adding zero turns −0.0 into 0.0.
    keys = np.add(table, np.int32(0) if table.itemsize < 4 else 0, order="C")
    if keys.dtype.kind == "f":
        keys[np.isnan(keys)] = np.nan
    firsts, inverse = _first_appearances(read_only(keys.view(np.uint32)))
    return table[firsts], inverse


@compiled()
def _first_appearances(words: NDArray) -> tuple[NDArray, NDArray]:
    rows, width = words.shape
    bits = 1
    while 1 << bits < 2 * rows:
        bits += 1
    slots = np.zeros(1 << bits, np.int64)
    firsts, inverse = np.empty(rows, np.int64), np.empty(rows, np.int64)
    count = 0
    for row in range(rows):
        mixed = uint64(0)
        for column in range(width):
            mixed = (mixed ^ (mixed >> uint64(32)) ^ words[row, column]) * uint64(
                0x9E3779B97F4A7C15
            )
        slot = np.int64(mixed >> uint64(64 - bits))
        while slots[slot] and not _same(words, row, firsts[slots[slot] - 1]):
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            firsts[count] = row
            count += 1
            slots[slot] = count
        inverse[row] = slots[slot] - 1
    return firsts[:count], inverse


@compiled(inline="always")
def _same(words: NDArray, one: int, other: int) -> bool:
    differences = 0
    for column in range(words.shape[1]):
        differences |= words[one, column] ^ words[other, column]
    return differences == 0
