"""The cuts of sorted values with the least sum of squares within classes, by branch and bound.

A cut after ``i`` values with sum ``S`` is a point (i, S). The sum of squares within classes is
least where the *gain*, Σ (ΔS)² / Δi over the classes, is greatest. Dynamic programming finds the
best cuts among any set of points, but one point a value would be too many for a raster.

So the values are put in bins, and the best cuts at the bins' edges give a gain that can be had.
Moving each bin's values out to its least and greatest, with their sum kept, adds one *corner*
point a bin. A best cut inside a bin lies midway between two class means, and for those means the
bin's corner gains at least as much. Hence the best gain through a corner bounds that of every
cut inside its bin. Bins whose bound beats the edges are divided, until there is none.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled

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
