"""Smooth random fields that look the same at any cell size."""

import zlib

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline

from lsmlib.core.grid import Grid

# Statistics of a large array are taken from about this many of its values.
SAMPLE = 2_000_000


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Return random numbers for one purpose, so that a change to one layer moves no other."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def resize(values: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Spread an array over another number of cells with a cubic B-spline, as float32."""
    if values.shape == shape:
        return values.astype(np.float32)
    padded = np.pad(values.astype(np.float32), 2, mode="edge")
    down, across = (
        BSpline.design_matrix((np.arange(new) + 0.5) * old / new, np.arange(old + 8) - 3.5, 3)
        for old, new in zip(values.shape, shape, strict=True)
    )
    return down.astype(np.float32) @ (across.astype(np.float32) @ padded.T).T


def thin(values: NDArray) -> NDArray:
    """Return evenly spaced values of an array, all of them if it is not large."""
    return values.ravel()[:: max(1, values.size // SAMPLE)]


def standard(values: NDArray) -> NDArray:
    """Return the values less their mean, over their standard deviation."""
    sample = thin(values)
    return (values - np.float32(sample.mean())) / np.float32(sample.std())


def fractal(grid: Grid, seed: int, purpose: str, wavelength: float, gain: float = 0.5) -> NDArray:
    """Return a field of mean 0 and deviation 1 with patches of about ``wavelength`` metres.

    Each further octave has half the wavelength and ``gain`` times the height, down to two cells.
    """
    random = generator(seed, purpose)
    extent = np.array(grid.shape) * grid.cell_size
    lattice = np.maximum(np.rint(extent / wavelength).astype(int), 2)
    field = random.standard_normal(lattice, np.float32)
    height = gain
    while (lattice := lattice * 2)[0] * 2 <= grid.height:
        field = resize(field, tuple(lattice))
        field += np.float32(0.5 * height) * random.standard_normal(lattice, np.float32)
        height *= gain
    return standard(resize(field, grid.shape))


def axes(grid: Grid) -> tuple[NDArray, NDArray]:
    """Return a row of eastings and a column of northings, as shares of the grid's extent."""
    east = (np.arange(grid.width, dtype=np.float32) + 0.5) / grid.width
    north = 1 - (np.arange(grid.height, dtype=np.float32) + 0.5) / grid.height
    return east[None, :], north[:, None]
