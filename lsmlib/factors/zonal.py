"""Summaries of a factor over groups of cells, such as squares or slope units."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.factor import Factor


class Summary:
    """Running sums of one factor in each of ``count`` groups."""

    def __init__(self, factor: Factor, count: int) -> None:
        self.factor, self.cells = factor, np.zeros(count)
        self.sums = np.zeros((count, len(factor.categories) or 2))

    def add(self, groups: NDArray, values: NDArray) -> None:
        """Count more cells. A class is given by its position, and flat ground has no direction."""
        count, values = len(self.cells), values.astype(float)
        self.cells += np.bincount(groups, minlength=count)
        if self.factor.categories:
            np.add.at(self.sums, (groups, values.astype(int)), 1)
            return
        parts = values, values**2
        if self.factor.kind == "circular":
            radians = np.radians(values)
            parts = np.nan_to_num(np.sin(radians)), np.nan_to_num(np.cos(radians))
        self.sums += np.column_stack([np.bincount(groups, part, count) for part in parts])

    def typical(self) -> NDArray:
        """Return the mean, the mean direction or the commonest class; NaN without cells."""
        if self.factor.categories:
            return np.where(self.cells > 0, self.sums.argmax(axis=1), np.nan)
        if self.factor.kind == "circular":
            degrees = np.degrees(np.arctan2(*self.sums.T)).round(4) % 360
            return np.where(self.sums.any(axis=1), degrees, np.nan)
        return self._means()[:, 0]

    def spread(self) -> NDArray:
        """Return a measurement's standard deviation."""
        mean, square = self._means().T
        variance = square - mean**2
        return np.sqrt(variance * (variance > 1e-13 * square))

    def _means(self) -> NDArray:
        return self.sums / np.where(self.cells > 0, self.cells, np.nan)[:, None]
