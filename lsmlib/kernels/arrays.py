"""What the kernels ask of the arrays that they are given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
