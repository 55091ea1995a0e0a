"""A study's factors on a coarse grid of squares, for the Hong Kong paper's detector."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.core.study import Study

FEWEST_SQUARES = 20


@dataclass(frozen=True, eq=False)
class Squares:
    """Factors by square. Nothing here depends on the landslides.

    Attributes
    ----------
    grid
        The coarse grid.
    table
        By square number: the mean of a continuous factor, the mean direction of a circular
        one and the commonest class of a categorical one, over the square's surveyed cells.
    land
        The surveyed share of each of those squares.
    """

    grid: Grid
    table: pd.DataFrame
    land: NDArray

    def count(self, places: NDArray) -> NDArray:
        """Return how many of the points lie in each square."""
        counts = pd.Series(self.grid.locate(*places.T)).value_counts()
        return counts.reindex(self.table.index, fill_value=0).to_numpy()


def grid_squares(study: Study, size: float, least_land: float = 0.5) -> Squares | None:
    """Gather a study into squares of ``size`` metres, leaving out those that are mostly sea.

    Returns None for a table study, if a square is under two cells wide, or if fewer than 20
    squares remain.
    """
    if (grid := study.units.squares(size)) is None:
        return None
    count, area = np.zeros((2, grid.height * grid.width))
    sums: dict[str, NDArray] = {}
    for window in study.windows():
        cells = study.surveyed_cells(window)
        square = grid.locate(*study.coordinates(cells).T)
        count += np.bincount(square, minlength=len(count))
        area += np.bincount(square, study.units.areas(cells), len(count))
        for name in study.factors:
            sums[name] = sums.get(name, 0) + _sums(study, name, cells, square, len(count))
    land = np.minimum(area / size**2, 1)
    kept = np.flatnonzero(land >= least_land)
    if len(kept) < FEWEST_SQUARES:
        return None
    columns = {name: _typical(study, name, sums[name][kept], count[kept]) for name in sums}
    table = pd.DataFrame(columns, index=kept)
    table.attrs["factors"] = study.factors
    return Squares(grid, table, land[kept])


def why_no_squares(study: Study) -> str:
    """Return the reason that :func:`grid_squares` gave None."""
    if not study.units.cover_area:
        return "a table has no grid"
    return f"fewer than {FEWEST_SQUARES} squares fit the area, or they are under two cells wide"


def _sums(study: Study, name: str, cells: NDArray, square: NDArray, squares: int) -> NDArray:
    values, factor = study.layers[name].take(cells), study.factors[name]
    if classes := len(factor.categories):
        pairs = square * classes + values.astype(int)
        return np.bincount(pairs, minlength=squares * classes).reshape(squares, classes)
    if factor.kind == "circular":
        parts = [np.nan_to_num(part(np.radians(values, dtype=float))) for part in (np.sin, np.cos)]
        return np.column_stack([np.bincount(square, part, squares) for part in parts])
    return np.bincount(square, values, squares)


def _typical(study: Study, name: str, sums: NDArray, count: NDArray) -> NDArray | pd.Categorical:
    factor = study.factors[name]
    if factor.categories:
        return pd.Categorical.from_codes(sums.argmax(axis=1), factor.categories)
    if factor.kind == "circular":
        return np.where(sums.any(axis=1), np.degrees(np.arctan2(*sums.T)) % 360, np.nan)
    return sums / count
