"""Using a fast kernel only where it is seen to give the plain answer."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

Predictor = Callable[[NDArray], NDArray]
_PROBES = 64


def checked(
    make: Callable[[], Predictor], plain: Predictor, rows: NDArray, tolerance: float = 1e-7
) -> Predictor:
    """Return the kernel that ``make`` builds if it agrees with ``plain`` on rows, else ``plain``.

    The kernels read private parts of scikit-learn and numba. A version that has changed one may
    fail in any way, and then costs only speed.
    """
    probes = rows[:: max(1, len(rows) // _PROBES)]
    with suppress(Exception):
        fast = make()
        if np.allclose(fast(probes), plain(probes), rtol=tolerance, atol=tolerance):
            return fast
    return plain
