"""The one metric grid of a study, and its layers: arrays on disk that are read in parts."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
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
        """Yield windows of whole rows, each of about ``cells`` cells and of whole tiles."""
        rows = max(1, cells // (self.width * TILE)) * TILE
        for start in range(0, self.height, rows):
            yield slice(start, min(start + rows, self.height))


def unmasked(values: ArrayLike) -> NDArray:
    """Return a plain array, with NaN where a masked one, as rasterio reads it, has no data."""
    data = np.asarray(values)
    return np.where(np.ma.getmask(values), np.nan, data) if np.ma.is_masked(values) else data


class OnDisk:
    """One value a cell: rows by columns for a grid, flat for a table.

    The file is mapped only during a read, so many layers hold no memory between reads.
    """

    def __getitem__(self, part: Any) -> NDArray:
        """Read a part, such as ``layer[rows]``, ``layer[::4, ::4]`` or ``layer[:]``."""
        return np.array(self._mapped()[part])

    def take(self, cells: ArrayLike) -> NDArray:
        """Read the values of the numbered cells."""
        return np.asarray(self._mapped()).reshape(-1).take(np.asarray(cells))

    def _mapped(self) -> NDArray:
        raise NotImplementedError


@dataclass(frozen=True)
class Layer(OnDisk):
    """Values in a ``.npy`` file."""

    path: Path

    def _mapped(self) -> NDArray:
        with self.path.open("rb") as file:
            whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start = whole.find(b"\n", 10) + 1
        shape, by_column, dtype = _header(whole[8:start])
        return np.ndarray(shape, dtype, whole, start, order="F" if by_column else "C")


@cache
def _header(text: bytes) -> tuple:
    """Parse each header once: that takes `np.load` longer than reading a window does."""
    return np.lib.format.read_array_header_1_0(BytesIO(text))


class ScratchLayer(OnDisk):
    """Values in a file without a name, which goes with the layer or with its process.

    Jupyter kills a kernel that has had workers, so no clean-up at exit could remove a named one.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, windows: Iterable = ()) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        # Closing the raw file drops what a full disk left in the buffer, and cannot fail.
        weakref.finalize(self, self._file.raw.close)
        for window in windows:
            self.append(window)

    def append(self, window: ArrayLike) -> None:
        """Add the next rows."""
        with _naming(tempfile.gettempdir()):
            self._file.seek(0, os.SEEK_END)
            self._file.write(np.ascontiguousarray(window, self.dtype).data)
            self._file.flush()

    def _mapped(self) -> NDArray:
        return np.memmap(self._file, self.dtype, "r", shape=self.shape)

    def __reduce__(self) -> tuple:
        return type(self), (self.shape, self.dtype, [self[:]])


def append_to_layer(path: Path, shape: tuple[int, ...], part: NDArray) -> Layer:
    """Add the next rows to a layer of the given shape, creating its file with the first."""
    with _naming(path.parent), path.open("ab") as file:
        if not file.tell():
            header = {"descr": part.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        file.write(np.ascontiguousarray(part).data)
    return Layer(path)


def write_layer(
    layer: Layer, shape: tuple[int, ...], windows: Iterable[NDArray], dtype: DTypeLike = np.float32
) -> Layer:
    """Write a layer anew from its windows' values, and return it."""
    layer.path.unlink(missing_ok=True)
    for window in windows:
        append_to_layer(layer.path, shape, np.asarray(window, dtype))
    return layer


@contextmanager
def _naming(folder: Path | str) -> Iterator[None]:
    """Make an error, such as a full disk, name its folder."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
