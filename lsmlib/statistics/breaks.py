"""Class limits: natural breaks, quantiles and equal intervals."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import xlogy

from lsmlib.core.compiled import compiled
from lsmlib.core.errors import InputError
from lsmlib.core.grid import unmasked

# Shares of the gain: what counts as no better, and what is surely worse despite rounding.
ROUNDING, MARGIN = 1e-14, 1e-12
BINS_A_CLASS = 8
# Up to this many values, it is quickest to give each a bin at once.
FEW_VALUES = 4_000


def best_cuts(ordered: NDArray, classes: int) -> NDArray:
    """Return the position of the first value of each class but the lowest.

    ``ordered`` is finite, ascending and not empty. Equal values are never parted.
    """
    edges = np.array([0, len(ordered)])
    if len(ordered) <= FEW_VALUES:
        edges = np.r_[0, 1 + np.flatnonzero(ordered[1:] > ordered[:-1]), len(ordered)]
    while (mixed := _mixed_bins(ordered, edges)).any() and len(edges) <= BINS_A_CLASS * classes:
        edges = _divide(ordered, edges, mixed)
    if len(edges) - 1 <= classes:
        return edges[1:-1]
    # The first and last position that each cut can still have, with the two ends as cuts.
    spans = np.array([(0, 0), *[(0, len(ordered))] * (classes - 1), (len(ordered), len(ordered))])
    while True:
        points = _edges_and_corners(ordered, edges)
        limits = np.searchsorted(edges, spans)
        gain, cuts = _best_path([points[::2][first : last + 1] for first, last in limits])
        if not (mixed := _mixed_bins(ordered, edges)).any():
            return cuts
        promising = np.zeros(len(points), bool)
        bounds = _gains_through([points[2 * first : 2 * last + 1] for first, last in limits])
        for cut, (first, bound) in enumerate(zip(2 * limits[:, 0], bounds, strict=True)):
            promising[first : first + len(bound)] |= bound > gain * (1 + ROUNDING)
            possible = first + np.flatnonzero(bound >= gain * (1 - MARGIN))
            spans[cut] = edges[possible[0] // 2], edges[(possible[-1] + 1) // 2]
        chosen = promising[1::2] & mixed
        if not chosen.any():
            return cuts
        edges = _divide(ordered, edges, _coarsest(ordered, edges, chosen))


def _mixed_bins(ordered: NDArray, edges: NDArray) -> NDArray:
    return ordered[edges[:-1]] < ordered[edges[1:] - 1]


def _coarsest(ordered: NDArray, edges: NDArray, chosen: NDArray) -> NDArray:
    """Keep the chosen bins that loosen the bounds most. Until they are divided, all look good."""
    ranges = np.subtract(ordered[edges[1:] - 1], ordered[edges[:-1]], dtype=float)
    looseness = np.where(chosen, ranges * np.sqrt(np.diff(edges)), 0)
    return chosen & (looseness >= looseness.max() / 16)


def _divide(ordered: NDArray, edges: NDArray, chosen: NDArray) -> NDArray:
    """Add edges in the chosen bins: at quarters of the count, and in the middle of the range."""
    start, stop = edges[:-1][chosen], edges[1:][chosen]
    least, greatest = ordered[start], ordered[stop - 1]
    quarters = [ordered[start + (stop - start) * quarter // 4] for quarter in (1, 2, 3)]
    limits = np.clip([*quarters, least / 2 + greatest / 2], np.nextafter(least, greatest), greatest)
    return np.union1d(edges, np.searchsorted(ordered, limits))


def _edges_and_corners(ordered: NDArray, edges: NDArray) -> NDArray:
    """Return the points (i, S): edges in the even rows, and between them each bin's corner."""
    least, greatest = ordered[edges[:-1]].astype(float), ordered[edges[1:] - 1].astype(float)
    counts, excess = np.diff(edges), _sums_above_least(ordered, edges)
    at_greatest = np.divide(excess, greatest - least, out=np.zeros(len(counts)), where=excess > 0)
    # Values are measured from their median in units of their range, to keep all the digits.
    extent = greatest[-1] - least[0]
    least = (least - float(ordered[len(ordered) // 2])) / extent
    points = np.zeros((2 * len(edges) - 1, 2))
    points[::2, 0] = edges
    points[2::2, 1] = np.cumsum(counts * least + excess / extent)
    points[1::2, 0] = edges[1:] - at_greatest
    points[1::2, 1] = points[:-1:2, 1] + (counts - at_greatest) * least
    return points


def _best_path(choices: list[NDArray]) -> tuple[float, NDArray]:
    """Return the best gain with one point from each set and no class empty, and its cuts."""
    gains, origins = np.zeros(1), []
    for before, after in pairwise(map(np.ascontiguousarray, choices)):
        gains, origin = _add_class(before, gains, after, 1.0)
        origins.append(origin)
    index, cuts = 0, []
    for points, origin in zip(choices[-2:0:-1], origins[:0:-1], strict=True):
        index = origin[index]
        cuts.append(points[index, 0])
    return gains[0], np.array(cuts[::-1], np.int64)


def _gains_through(choices: list[NDArray]) -> list[NDArray]:
    """Return, for each point of each set, the best gain of a path through it."""

    def gains_up_to(sets: list[NDArray]) -> list[NDArray]:
        gains = [np.zeros(1)]
        for before, after in pairwise(sets):
            gains.append(_add_class(before, gains[-1], after, 0.0)[0])
        return gains

    ahead = gains_up_to([-points[::-1] for points in choices[::-1]])[::-1]
    return [one + other[::-1] for one, other in zip(gains_up_to(choices), ahead, strict=True)]


@compiled()
def _sums_above_least(ordered: NDArray, edges: NDArray) -> NDArray:
    sums = np.zeros(len(edges) - 1)
    for index in range(len(sums)):
        values, total = ordered[edges[index] : edges[index + 1]], 0.0
        for position in range(len(values)):
            total += np.float64(values[position]) - np.float64(values[0])
        sums[index] = total
    return sums


@compiled()
def _add_class(
    before: NDArray, gains: NDArray, after: NDArray, fewest: float
) -> tuple[NDArray, NDArray]:
    """Return the best gain up to each point ``after``, and the point ``before`` that gives it.

    The class between them holds at least ``fewest`` values. A later point never has an earlier
    origin, so each is sought between the origins of two points that are already done.
    """
    best, origins = np.empty(len(after)), np.empty(len(after), np.int64)
    step = 1
    while 2 * step <= len(after):
        step *= 2
    while step:
        for end in range(step - 1, len(after), 2 * step):
            first = origins[end - step] if end >= step else 0
            last = origins[end + step] if end + step < len(after) else len(before) - 1
            best[end], origins[end] = -np.inf, first
            for start in range(first, last + 1):
                count = after[end, 0] - before[start, 0]
                if count < fewest:
                    break
                total = after[end, 1] - before[start, 1]
                gain = gains[start] + (total * total / count if count else 0.0)
                if gain > best[end]:
                    best[end], origins[end] = gain, start
        step //= 2
    return best, origins


MOST_CLASSES, _MOST_KEPT = 255, 500_000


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
    numbers = unmasked(values)
    numbers = numbers.astype(np.float32 if numbers.dtype == np.float32 else float, copy=False)
    if numbers.nbytes > _MOST_KEPT:
        return _natural(numbers, classes)
    return _kept(numbers.tobytes(), numbers.dtype, classes).copy()


@lru_cache(64)
def _kept(content: bytes, kind: np.dtype, classes: int) -> NDArray:
    """Remember the breaks of samples, since a pipeline's steps cut the same rows one by one."""
    return _natural(np.frombuffer(content, kind), classes)


def _natural(numbers: NDArray, classes: int) -> NDArray:
    ordered = np.sort(numbers.ravel("K"))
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


def information_breaks(values: ArrayLike, y: ArrayLike, classes: int) -> NDArray:
    """Return limits where the share of landslides changes most, after Zhou et al. (2018).

    The other rows are cut into twenty classes of equal count. Then the two neighbours whose
    joining loses the least information about the label are joined, until ``classes`` are left.

    >>> information_breaks(np.r_[0:100, 60:80], np.arange(120) >= 100, 3).tolist()
    [60.0, 80.0]
    """
    values, y = np.asarray(values, float), np.asarray(y, bool)
    limits = quantile_breaks(values[~y], max(20, classes))
    codes = classify(values, limits)
    counts = np.array([np.bincount(codes[kind], minlength=len(limits) + 1) for kind in (y, ~y)])

    def entropy(counts: NDArray) -> NDArray:
        return -xlogy(counts, counts / counts.sum(axis=0).clip(1)).sum(axis=0)

    while len(limits) >= classes:
        joined, own = counts[:, :-1] + counts[:, 1:], entropy(counts)
        at = (entropy(joined) - own[:-1] - own[1:]).round(9).argmin()
        counts[:, at + 1] = joined[:, at]
        counts, limits = np.delete(counts, at, axis=1), np.delete(limits, at)
    return limits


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
    numbers, limits = unmasked(values), np.array(breaks, float, ndmin=1)
    if np.isnan(limits).any() or (limits[1:] <= limits[:-1]).any():
        raise InputError(f"The breaks {limits.tolist()} must be numbers that rise. Sort them.")
    if numbers.dtype == np.float32:
        # A raster's 0.7 is 0.69999999 in double precision, and would fall short of a limit of 0.7.
        limits = limits.astype(np.float32)
    if len(limits) > 20:
        return np.where(np.isnan(numbers), -1, np.searchsorted(limits, numbers, side="right"))
    codes = -np.isnan(numbers).view(np.int8)
    for limit in limits:  # So few comparisons are many times as fast as a search.
        codes += numbers >= limit
    return codes.astype(int)


def _check_classes(classes: int) -> None:
    if not isinstance(classes, int | np.integer) or not 1 <= classes <= MOST_CLASSES:
        raise InputError(
            f"The number of classes is {classes!r}. Give a whole number from 1 to {MOST_CLASSES}."
        )


def _finite(values: ArrayLike, classes: int) -> NDArray:
    _check_classes(classes)
    numbers = np.asarray(unmasked(values), float).ravel()
    return numbers[np.isfinite(numbers)]
