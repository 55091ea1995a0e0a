"""Wide patches of one exact value: the sea, a lake, or the fill round a clipped raster."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# The cells round a block that `Level.cells` must see.
MARGIN = 5
_LEAST_CELLS, _LEAST_SHARE = 25, 0.005


@dataclass(frozen=True)
class Level:
    """A value that forms a wide patch.

    Attributes
    ----------
    share
        Of the cells with data.
    at_edge, cliff
        Whether it reaches the edge of the data, and whether values jump at its border.
    only
        Whether no ordinary cell has this value, as many would among whole numbers.
    """

    value: float
    share: float
    at_edge: bool
    cliff: bool
    only: bool

    def cells(self, values: NDArray) -> NDArray:
        """Return which cells belong to the patch."""
        from scipy import ndimage

        equal = np.abs(values - self.value) <= 2e-7 * abs(self.value)
        if self.only or not equal.any():
            return equal
        square = np.ones((3, 3), bool)
        core = ndimage.binary_erosion(equal | np.isnan(values), square, border_value=1) & equal
        return ndimage.binary_dilation(core, square, MARGIN - 2, mask=equal)


def level_blocks(values: NDArray) -> NDArray:
    """Return which cells equal their neighbours to the east, the south and the south-east."""
    own = values[:-1, :-1]
    return (own == values[1:, :-1]) & (own == values[:-1, 1:]) & (own == values[1:, 1:])


def edge_cells(values: NDArray) -> NDArray:
    """Return which cells with data lie at the raster's edge or beside no data."""
    from scipy import ndimage

    known = ~np.isnan(values)
    return known & ~ndimage.binary_erosion(known)


def find_levels(sample: NDArray) -> Iterator[Level]:
    """Yield a sample's wide patches, but for the terraces that rounding makes of a gentle slope."""
    from scipy import ndimage

    edge, known = edge_cells(sample), sample[~np.isnan(sample)]
    least = max(_LEAST_CELLS, _LEAST_SHARE * len(known))
    wide = _common(sample[:-1, :-1][level_blocks(sample)], least)
    wide |= _common(sample[edge], max(_LEAST_CELLS, 0.2 * edge.sum()))
    is_whole = not (known % 1).any()
    for value in sorted(wide):
        patches, _ = ndimage.label(sample == value)
        sizes = np.bincount(patches.ravel())
        sizes[0] = 0
        outer = np.unique(patches[edge])
        patch = np.isin(patches, [*outer[sizes[outer] > 8], *np.flatnonzero(sizes >= least)])
        first, second = _steps_beyond(sample, patch, value)
        if not len(first):
            continue
        at_edge = bool((patch & edge).any())
        cliff = bool(np.median(first) > max(4 * np.median(second), is_whole))
        is_terrace = np.median(first) <= is_whole or (second == 0).mean() > 0.5
        is_sea = value == 0 and at_edge and (known < 0).mean() < 0.02
        if is_sea or (not is_terrace and (cliff or patch.sum() >= least)):
            only = not is_whole or is_sea or value in (known.min(), known.max())
            yield Level(value, float(patch.sum() / len(known)), at_edge, cliff, bool(only))


def pit_value(sample: NDArray) -> float | None:
    """Return the lowest value if it recurs in pits far under their neighbours, as voids do."""
    low = np.fmin.reduce(sample, axis=None, initial=np.inf)
    first, second = _steps_beyond(sample, sample == low, low)
    is_pit = (
        (sample == low).sum() > 2
        and len(first)
        and np.median(first) > max(20, 8 * np.median(second))
    )
    return float(low) if is_pit else None


def has_blended_rim(sample: NDArray, step: int) -> bool:
    """Tell whether cells beside no data jump, as resampling with an untagged fill makes them."""
    outer, inner = [], []
    for turn in range(4):
        values = np.rot90(sample, turn)
        steps = np.abs(np.diff(values, axis=0))
        leaving = np.isnan(values[:-5]) & ~np.isnan(steps[1:-3] + steps[4:])
        outer.append(steps[1:-3][leaving])
        inner.append(steps[4:][leaving])
    first, later = np.concatenate(outer), np.concatenate(inner)
    return len(first) > 50 and (first > max(30, 10 * np.quantile(later, 0.75))).mean() > 0.1 / step


def _common(values: NDArray, least: float) -> set[float]:
    distinct, counts = np.unique(values, return_counts=True)
    return set(distinct[counts >= least].tolist())


def _steps_beyond(sample: NDArray, patch: NDArray, value: float) -> tuple[NDArray, NDArray]:
    """Return the first and the second step in value on leaving a patch, along rows and columns."""
    first, second = [], []
    for turn in range(4):
        values, inside = np.rot90(sample, turn), np.rot90(patch, turn)
        leaving = inside[:-2] & ~inside[1:-1] & ~inside[2:] & ~np.isnan(values[1:-1] + values[2:])
        first.append(np.abs(values[1:-1][leaving] - value))
        second.append(np.abs(values[2:][leaving] - values[1:-1][leaving]))
    return np.concatenate(first), np.concatenate(second)
