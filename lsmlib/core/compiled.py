"""Numba's compiler, with the settings that all kernels share."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(inner: bool = False, **options: Any) -> Callable[[Callable], Any]:
    """Return a decorator whose kernels release the interpreter's lock, and are cached if they can.

    An ``inner`` one must be called only by other kernels.
    In a read-only installation without a writable home, each process compiles them anew.
    """
    # Wrappers for other callers would only take time to compile.
    options |= {"nogil": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": inner}

    def decorate(function: Callable) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return decorate
