"""The one metric grid that all of a study's layers share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyproj import CRS
from rasterio import Affine

TILE = 16
WINDOW_CELLS = 250_000


@dataclass(frozen=True)
class Grid:
    """A north-up grid of square cells in metres. A cell's number is ``row * width + column``.

    Parameters
    ----------
    crs
        The reference system, in metres.
    west
        The x of the left edge.
    north
        The y of the top edge.
    cell_size
        In metres.
    height
        The number of rows.
    width
        The number of columns.

    Examples
    --------
    >>> grid = Grid(CRS.from_epsg(32648), west=0, north=90, cell_size=30, height=3, width=2)
    >>> grid.centres([0, 5]).tolist()
    [[15.0, 75.0], [45.0, 15.0]]
    >>> grid.locate([45, 61], [15, 15]).tolist()
    [5, -1]
    """

    crs: CRS
    west: float
    north: float
    cell_size: float
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.height, self.width

    @property
    def transform(self) -> Affine:
        """The affine map from column and row to x and y."""
        return Affine(self.cell_size, 0, self.west, 0, -self.cell_size, self.north)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north edges."""
        south = self.north - self.height * self.cell_size
        return self.west, south, self.west + self.width * self.cell_size, self.north

    def centres(self, cells: ArrayLike) -> NDArray:
        """Return x and y of the cells' centres, one row a cell."""
        row, column = np.divmod(np.asarray(cells), self.width)
        x = self.west + (column + 0.5) * self.cell_size
        return np.column_stack([x, self.north - (row + 0.5) * self.cell_size])

    def locate(self, x: ArrayLike, y: ArrayLike) -> NDArray:
        """Return the number of the cell under each point, or -1 off the grid."""
        column = np.floor((np.asarray(x, float) - self.west) / self.cell_size)
        row = np.floor((self.north - np.asarray(y, float)) / self.cell_size)
        inside = (column >= 0) & (column < self.width) & (row >= 0) & (row < self.height)
        cells = np.full(inside.shape, -1, np.int64)
        cells[inside] = row[inside] * self.width + column[inside]
        return cells

    def coarser(self, size: float) -> "Grid":
        """Return a grid of cells of ``size`` metres that covers this one."""
        height, width = (int(np.ceil(length * self.cell_size / size)) for length in self.shape)
        return replace(self, cell_size=size, height=height, width=width)

    def windows(self, cells: int = WINDOW_CELLS) -> Iterator[slice]:
        """Yield bands of whole rows, each of about ``cells`` cells and of whole tiles."""
        rows = max(1, cells // (self.width * TILE)) * TILE
        for start in range(0, self.height, rows):
            yield slice(start, min(start + rows, self.height))
