"""What the kernels ask of the arrays that they are given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.compiled import compiled


def as_table(X: ArrayLike, columns: int) -> NDArray:
    """Return ``X`` as an array, if it has the fitted model's number of columns."""
    table = np.asarray(X)
    if table.ndim != 2 or table.shape[1] != columns:
        raise ValueError(f"X has shape {table.shape}, but the model needs {columns} columns.")
    return table


def read_only(array: NDArray) -> NDArray:
    """Return a contiguous view that cannot be written.

    Numba compiles once for writable arrays and again for the read-only ones that come from
    pandas or from another process. Passing only the second kind halves the compiling.
    """
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def distinct_rows(X: ArrayLike) -> tuple[NDArray, NDArray]:
    """Return a table's distinct rows in order of first sight, and each row's place among them."""
    if (table := np.asarray(X)).ndim != 2 or not table.shape[1]:
        raise ValueError(f"X has shape {table.shape}, but must have rows and columns.")
    # Adding 0 makes −0 and 0 one value.
    kind = float if table.dtype.kind == "f" else np.int64
    bits = np.add(table, 0, dtype=kind, casting="unsafe", order="C").view(np.uint64)
    first, inverse = _first_sights(bits)
    return table[first], inverse


@compiled()
def _first_sights(bits: NDArray) -> tuple[NDArray, NDArray]:
    size = 1 << int(np.log2(2 * len(bits) + 2) + 1)
    slots, first, inverse = (
        np.full(size, -1),
        np.empty(len(bits), np.int64),
        np.empty(len(bits), np.int64),
    )
    count = 0
    for row in range(len(bits)):
        key = np.uint64(0)
        for word in bits[row]:
            key = (key ^ word ^ word >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(key >> np.uint64(32)) & size - 1
        while slots[slot] >= 0 and _differ(bits, first[slots[slot]], row):
            slot = slot + 1 & size - 1
        if slots[slot] < 0:
            slots[slot], first[count], count = count, row, count + 1
        inverse[row] = slots[slot]
    return first[:count], inverse


@compiled()
def _differ(bits: NDArray, one: int, other: int) -> bool:
    found = np.uint64(0)
    for column in range(bits.shape[1]):
        found |= bits[one, column] ^ bits[other, column]
    return found != 0
