"""Limits that cut a continuous factor into classes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.errors import InputError
from lsmlib.statistics.jenks import best_cuts

MOST_CLASSES = 255


def natural_breaks(values: ArrayLike, classes: int) -> NDArray:
    """Return the limits with the least sum of squares within classes (Jenks), exactly.

    Each limit is the smallest value of the class above it. NaN and infinite values are ignored.
    There are fewer classes if there are fewer distinct values.

    Nothing is sampled. At any size, no other limits do better by more than rounding, which is
    about 1e-14 of the sum of squares about the median. The cost is little more than that of a
    sorted copy.

    Parameters
    ----------
    values
        The numbers to cut.
    classes
        The number of classes.

    Examples
    --------
    >>> natural_breaks([1, 2, 3, 10, 11, 50], 3)
    array([10., 50.])
    """
    _check_classes(classes)
    numbers = np.asarray(values)
    ordered = np.array(numbers, np.float32 if numbers.dtype == np.float32 else float).ravel("K")
    ordered.sort()
    largest = np.finfo(ordered.dtype).max
    finite = ordered[ordered.searchsorted(-largest) : ordered.searchsorted(largest, side="right")]
    return finite[best_cuts(finite, classes)].astype(float) if finite.size else np.empty(0)


def equal_interval_breaks(values: ArrayLike, classes: int) -> NDArray:
    """Return the limits that cut the range of the finite values into equal parts.

    Parameters
    ----------
    values
        The numbers to cut.
    classes
        The number of classes.

    Examples
    --------
    >>> equal_interval_breaks([0, 1, 100], 4)
    array([25., 50., 75.])
    """
    finite = _finite(values, classes)
    if not finite.size:
        return finite
    return np.unique(np.linspace(finite.min(), finite.max(), classes + 1)[:-1])[1:]


def quantile_breaks(values: ArrayLike, classes: int) -> NDArray:
    """Return the limits that give classes of equal count, as far as ties allow.

    No class is empty. A smallest value that fills more than its share gets a class of its own.

    Parameters
    ----------
    values
        The numbers to cut.
    classes
        The number of classes.

    Examples
    --------
    >>> quantile_breaks([1, 2, 3, 4, 5, 6], 3)
    array([3., 5.])
    >>> quantile_breaks([0, 0, 0, 0, 0, 7], 3)
    array([7.])
    """
    ordered = np.sort(_finite(values, classes))
    if not ordered.size or ordered[0] == ordered[-1]:
        return np.empty(0)
    second_value = np.searchsorted(ordered, ordered[0], side="right")
    positions = np.arange(1, classes) * ordered.size // classes
    return np.unique(ordered[np.maximum(positions, second_value)])


METHODS = {"natural": natural_breaks, "quantile": quantile_breaks}
METHODS |= dict.fromkeys(("equal", "equal_interval"), equal_interval_breaks)


def classify(values: ArrayLike, breaks: ArrayLike) -> NDArray:
    """Return each value's class, from 0. A value equal to a limit goes to the class above it.

    NaN gets −1, as in the codes of a pandas categorical.

    Parameters
    ----------
    values
        The numbers to cut.
    breaks
        The inner limits, rising.

    Examples
    --------
    >>> classify([5, 10, 99, np.nan], [10, 50])
    array([ 0,  1,  2, -1])
    """
    numbers, limits = np.asarray(values), np.asarray(breaks, dtype=float)
    if np.isnan(limits).any() or (limits[1:] <= limits[:-1]).any():
        raise InputError(f"The breaks {limits.tolist()} must be numbers that rise. Sort them.")
    if numbers.dtype == np.float32:
        # A raster's 0.7 is 0.69999999 in double precision, and would fall short of a limit of 0.7.
        limits = limits.astype(np.float32)
    return np.where(np.isnan(numbers), -1, np.searchsorted(limits, numbers, side="right"))


def _check_classes(classes: int) -> None:
    if not isinstance(classes, int | np.integer) or not 1 <= classes <= MOST_CLASSES:
        raise InputError(
            f"The number of classes is {classes!r}. Give a whole number from 1 to {MOST_CLASSES}."
        )


def _finite(values: ArrayLike, classes: int) -> NDArray:
    _check_classes(classes)
    numbers = np.asarray(values, dtype=float).ravel()
    return numbers[np.isfinite(numbers)]
