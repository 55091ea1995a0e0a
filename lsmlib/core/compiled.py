"""Numba's compiler, with the settings that all kernels share."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Return a decorator whose kernels release the interpreter's lock, and are cached if they can.

    In a read-only installation without a writable home, each process compiles them anew.
    """

    def decorate(function: Callable) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return decorate
