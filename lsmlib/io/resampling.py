"""Reading a raster's cells: as they are, or window by window onto a study's grid."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import MaskFlags, Resampling
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window
from scipy.ndimage import binary_dilation

from lsmlib.core.errors import Finding, InputError
from lsmlib.core.grid import Grid
from lsmlib.io.crs import LAYER_CELLS, Frame, describe_box, frame_of, refuse_ballpark
from lsmlib.io.files import readable
from lsmlib.io.rasters import CHECK_CRS, Raster, Tile, opened
from lsmlib.io.values import MARGIN, untagged_nodata

SAMPLE_CELLS = 400_000
_KEPT_CELLS, _OPEN_FILES = 500_000, 64


class Sample(NamedTuple):
    """Every ``step``-th cell of a raster, and the number of the tile that supplies each."""

    values: NDArray
    owners: NDArray
    step: int


def read_onto(
    raster: Raster, grid: Grid, resampling: str, dtype: type = np.float32, cells: int = LAYER_CELLS
) -> Iterator[NDArray]:
    """Yield a raster's values on the grid, in windows of whole rows, with NaN for no data."""
    own, target, any_value = raster.frame, frame_of(grid), False
    with _Reader(raster, resampling, dtype) as reader:
        for rows in grid.windows(int(cells / _spans(own, target).prod())):
            window = target.part(rows.start, 0, rows.stop - rows.start, grid.width)
            values = reader.fitted(lambda block: reader.mosaic(block)[0], own, window)
            any_value = any_value or not np.isnan(values).all()
            yield values
    if not any_value:
        evidence = (
            f"misses the DEM, or holds no data there: it covers {describe_box(own.bounds)} in "
            f"{own.crs.name}, and the DEM covers {describe_box(grid.bounds)} in {grid.crs.name}."
        )
        raise InputError(Finding(raster, evidence, CHECK_CRS))
    refuse_ballpark(raster.sources[0], own.crs, grid.crs, *target.middle)


def take_sample(raster: Raster, over: Grid | None = None, resampling: str = "nearest") -> Sample:
    """Sample a raster evenly, or its part over a grid, and no finer than its coarsest tile.

    Overviews are never read: their averages hide codes, and turn north into south.
    """
    frame = raster.frame
    if over:
        frame = frame.part(*_block_within(frame, frame_of(over), 0) or (0, 0, 1, 1))
    step = max(raster.coarseness, math.ceil(math.sqrt(math.prod(frame.shape) / SAMPLE_CELLS)))
    values, owners = zip(*own_windows(raster, frame, step, resampling), strict=True)
    return Sample(np.vstack(values), np.vstack(owners), step)


def own_windows(raster: Raster, frame: Frame, step: int = 1, how: str = "nearest") -> Iterator:
    """Yield by window every ``step``-th of a raster's own cells in a part, and each one's tile."""
    height, width = frame.shape
    rows = max(1, 4 * LAYER_CELLS // (width * step)) * step
    with _Reader(raster, how, np.float64) as reader:
        for top in range(0, height, rows):
            window = frame.part(top, 0, min(rows, height - top), width)
            yield [cells[::step, ::step].copy() for cells in reader.mosaic(window)]


class _Reader(ExitStack):
    """Keeps a raster's files open, so that GDAL decodes each block once."""

    def __init__(self, raster: Raster, resampling: str, dtype: type) -> None:
        super().__init__()
        self.raster, self.resampling, self.dtype = raster, resampling, dtype
        self.files: dict[str, tuple[rasterio.DatasetReader, int]] = {}

    def mosaic(self, frame: Frame) -> tuple[NDArray, NDArray]:
        """Return a block of the raster's own cells, and the number of the tile behind each."""
        margin, (height, width) = MARGIN * bool(self.raster.voids) + self.raster.rim, frame.shape
        wider = frame.part(-margin, -margin, height + 2 * margin, width + 2 * margin)
        values, owners = self._blank(wider), np.zeros(wider.shape, np.int32)
        for number, tile in enumerate(self.raster.tiles):
            if len(self.raster.tiles) == 1:
                values = self._copied(tile, wider)
            elif _block_within(tile.frame, wider, 0):
                part = self.fitted(partial(self._copied, tile), tile.frame, wider, is_tile=True)
                free = np.isnan(values) & ~np.isnan(part)
                values[free], owners[free] = part[free], number
        if rim := self.raster.rim:
            values[binary_dilation(np.isnan(values), np.ones((3, 3)), rim)] = np.nan
        inner = np.s_[margin : margin + height, margin : margin + width]
        return values[inner], owners[inner]

    def fitted(self, read: Callable, own: Frame, target: Frame, is_tile: bool = False) -> NDArray:
        """Return on ``target`` the values that ``read`` gives for blocks of ``own``."""
        if _offset(own, target):
            return read(target)
        spans = _spans(own, target)
        block = _block_within(own, target, margin=2 * math.ceil(spans.max()) + 2)
        if block is None:
            return self._blank(target)
        values, part = read(own.part(*block)), own.part(*block)
        if not is_tile or self.resampling == "nearest":
            return _warped(values, part, target, self.resampling, spans)
        wider = part.part(-2, -2, part.shape[0] + 4, part.shape[1] + 4)
        smooth = _warped(_extended(values), wider, target, self.resampling, spans)
        return smooth + 0 * _warped(values, part, target, "nearest", spans)

    def _blank(self, frame: Frame) -> NDArray:
        return np.full(frame.shape, np.nan, self.dtype)

    def _copied(self, tile: Tile, frame: Frame) -> NDArray:
        values, (height, width) = self._blank(frame), frame.shape
        row, first = _offset(tile.frame, frame) or (0, 0)
        top, bottom = np.clip([row, row + height], 0, tile.frame.shape[0])
        for column in {first + turn * _columns_round(tile.frame) for turn in (-1, 0, 1)}:
            left, right = np.clip([column, column + width], 0, tile.frame.shape[1])
            if top < bottom and left < right:
                part = np.s_[top - row : bottom - row, left - column : right - column]
                with readable(tile.source.path, "raster"):
                    values[part] = self._read(tile, Window(left, top, right - left, bottom - top))
        for void in self.raster.voids:
            values[void.cells(values)] = np.nan
        return values

    def _file(self, tile: Tile, row: int) -> rasterio.DatasetReader:
        """GDAL keeps all that it read from an open file, so a GeoTIFF is reopened now and then."""
        file, first = self.files.get(tile.address, (None, 0))
        if file is not None and file.driver == "GTiff" and "/vsi" not in file.name:
            rows = max(2 * file.block_shapes[0][0], _KEPT_CELLS // file.width)
            if row - first > rows:
                file.close()
        if file is None or file.closed:
            if len(self.files) >= _OPEN_FILES:
                self.files.pop(next(iter(self.files)))[0].close()
            self.files[tile.address] = (file := opened(tile.source, tile.address)), row
            self.callback(file.close)
        return file

    def _read(self, tile: Tile, window: Window) -> NDArray:
        file, band, source = self._file(tile, window.row_off), tile.band, tile.source
        stored = file.read(band, window=window)
        blank = np.abs(stored) > 1e38 if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        for nodata in (file.nodatavals[band - 1], *source.nodata):
            if nodata is not None and abs(nodata) <= 1e38:
                # A code that was once a float32 is not quite the one that a user types.
                blank |= (stored == nodata) | (stored == np.float32(nodata))
        if tile.alpha:
            blank |= file.read(tile.alpha, window=window) == 0
        elif (
            MaskFlags.per_dataset in (flags := file.mask_flag_enums[band - 1])
            and MaskFlags.alpha not in flags
        ):
            blank |= file.read_masks(band, window=window) == 0
        with np.errstate(over="ignore"):
            values = stored.astype(self.dtype, copy=bool(tile.recoded))
        for old, new in tile.recoded:
            values[stored == old] = new
        values[blank] = np.nan
        if self.raster.doubts_values and (code := untagged_nodata(values)) is not None:
            raise InputError(source.untagged(code))
        return values if (tile.scale, tile.offset) == (1, 0) else values * tile.scale + tile.offset


def _columns_round(frame: Frame) -> int:
    """Return the columns in a turn of the Earth, if the raster goes all the way round it."""
    turn = round(360 / abs(frame.transform.a)) if frame.crs.is_geographic else 0
    return turn if turn <= frame.shape[1] else 0


def _spans(own: Frame, target: Frame) -> NDArray:
    """Return how many of a raster's cells span one of the target's, along each of its axes."""
    sides = own.cell_sides(target.crs)
    return np.fmax(abs(target.transform.a) / np.where(sides > 0, sides, np.nan), 1)


def _offset(own: Frame, target: Frame) -> tuple[int, int] | None:
    """Return a raster's row and column at the target's corner, if their cells coincide."""
    if not own.crs.equals(target.crs, ignore_axis_order=True):
        return None
    step = ~own.transform @ target.turned(own.middle[0]).transform
    corners = (0, 0), (target.shape[1], 0), (0, target.shape[0])
    column, row = round(step.c), round(step.f)
    misfit = max(math.dist(step @ (x, y), (x + column, y + row)) for x, y in corners)
    return (row, column) if misfit < 1e-3 else None


def _block_within(own: Frame, target: Frame, margin: int) -> tuple[int, int, int, int] | None:
    """Return the block of a raster's cells that lies under a target, with a margin."""
    if (block := own.block_over(target)) is None:
        return None
    top, left, height, width = block
    beyond = _columns_round(own) // 2
    top, bottom = np.clip([top - margin, top + height + margin], 0, own.shape[0]).tolist()
    left, right = np.clip([left - margin, left + width + margin], -beyond, own.shape[1] + beyond)
    height, width = bottom - top, int(right - left)
    return (top, int(left), height, width) if height > 0 and width > 0 else None


def _extended(values: NDArray) -> NDArray:
    """Continue values in straight lines for two cells, so that a kernel is whole at their edge."""
    values = np.pad(values, 2, constant_values=np.nan)
    for turn in (0, 2, 0, 2, 1, 3, 1, 3):
        view = np.rot90(values, turn)
        np.copyto(view[2:], 2 * view[1:-1] - view[:-2], where=np.isnan(view[2:]))
    return values


def _warped(values: NDArray, own: Frame, target: Frame, resampling: str, spans: NDArray) -> NDArray:
    # GDAL's defaults estimate the kernel's width and the projection chunk by chunk, which
    # leaves seams in slopes. Only a kernel of whole cells keeps a plane a plane.
    scales = 1 / np.floor(spans + 0.25)
    onto = {"crs": target.crs, "height": target.shape[0], "width": target.shape[1]}
    how = {"resampling": Resampling[resampling], "XSCALE": scales[0], "YSCALE": scales[1]}
    laid = []
    # PROJ counts longitudes from −180° to 180°, so a block across that line is laid twice.
    for part in {own.turned(own.middle[0] - edge) for edge in own.bounds[::2]}:
        place = {"crs": own.crs, "transform": part.transform, "nodata": np.nan}
        onto["transform"] = target.turned(part.middle[0]).transform
        with rasterio.MemoryFile() as memory:
            with memory.open("GTiff", *values.shape[::-1], 1, dtype=values.dtype, **place) as copy:
                copy.write(values, 1)
            with (
                memory.open() as copy,
                WarpedVRT(copy, own.crs, tolerance=1e-4, **onto, **how) as to,
            ):
                laid.append(to.read(1))
    return np.fmax(laid[0], laid[-1])
