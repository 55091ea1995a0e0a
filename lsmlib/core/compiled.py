"""Numba's compiler, with the settings that all kernels share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


def compiled(inner: bool = False, **options: Any) -> Callable[[Callable], Any]:
    """Return a decorator whose kernels release the interpreter's lock, and are cached if they can.

    An ``inner`` one must be called only by other kernels.
    In a read-only installation without a writable home, each process compiles them anew.
    """
    # Wrappers for other callers would only take time to compile.
    options |= {"nogil": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": inner}

    def decorate(function: Callable) -> Any:
        kernel = njit(**options)(function)
        with suppress(RuntimeError):
            kernel._cache = _Cache(function)
        return kernel

    return decorate


class _Cache(FunctionCache):
    """Loads a kernel without first setting up the whole compiler, as numba's own would."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(AttributeError, ImportError, OSError):
            from numba.core.runtime import rtsys

            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        return super().load_overload(sig, target_context)
