"""An array on disk that is read in parts."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


@dataclass(frozen=True)
class Layer:
    """One value a cell, in a ``.npy`` file: rows by columns for a grid, flat for a table.

    The file is mapped only during a read, so many layers hold no memory between reads.
    """

    path: Path

    def __getitem__(self, part: Any) -> NDArray:
        """Read a part, such as ``layer[rows]``, ``layer[::4, ::4]`` or ``layer[:]``."""
        return np.array(np.load(self.path, mmap_mode="r")[part])

    def take(self, cells: ArrayLike) -> NDArray:
        """Read the values of the numbered cells."""
        return np.asarray(np.load(self.path, mmap_mode="r")).reshape(-1).take(np.asarray(cells))


def scratch_layer() -> Layer:
    """Return a layer that is yet to be written, and whose file goes when it does."""
    folder = Path(tempfile.mkdtemp(prefix="lsmlib-"))
    weakref.finalize(layer := Layer(folder / "values.npy"), shutil.rmtree, folder, True)
    return layer


def append_to_layer(path: Path, shape: tuple[int, ...], part: NDArray) -> Layer:
    """Add the next rows to a layer of the given shape, creating its file with the first."""
    try:
        with path.open("ab") as file:
            if not file.tell():
                header = {"descr": part.dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(part).data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path.parent)) from None
    return Layer(path)


def write_layer(
    layer: Layer, shape: tuple[int, ...], bands: Iterable[NDArray], dtype: DTypeLike = np.float32
) -> Layer:
    """Write a layer anew from its bands of rows, and return it."""
    layer.path.unlink(missing_ok=True)
    for band in bands:
        append_to_layer(layer.path, shape, np.asarray(band, dtype))
    return layer
