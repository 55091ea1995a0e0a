"""Reading a raster, band of rows by band of rows, onto a study's grid."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import rasterio
from numpy.typing import NDArray
from pyproj import CRS
from rasterio import Affine
from rasterio.enums import MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from lsmlib.core.errors import InputError
from lsmlib.core.grid import Grid
from lsmlib.inputs.entries import Dem, Source
from lsmlib.inputs.site import (
    BAND_CELLS,
    apply,
    band_of,
    between,
    cell_sides,
    corners,
    describe_box,
    no_crs,
)
from lsmlib.inputs.values import untagged_nodata

_FOOT = 0.3048


@dataclass(frozen=True)
class Raster:
    """A raster's header. ``height_unit`` is in metres, or None if the file does not state it."""

    source: Source
    crs: CRS
    transform: Affine
    shape: tuple[int, int]
    height_unit: float | None


def open_raster(source: Source) -> Raster:
    """Read and check a raster's header."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)  # An error follows.
        with _opened(source) as file:
            count, transform, shape, units = file.count, file.transform, file.shape, file.units
            crs = CRS(source.crs or file.crs.to_wkt()) if source.crs or file.crs else None
    if transform.is_identity:
        raise InputError(f"{source} has no CRS or position. Export it again as a GeoTIFF.")
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise no_crs(source)
    if count != 1 if source.band is None else source.band > count:
        raise InputError(f"{source} has {count} bands. Name one, as {{path: {source}, band: 1}}.")
    unit = _metres(units[(source.band or 1) - 1])
    if unit is None and len(crs.axis_info) == 3:
        unit = crs.axis_info[2].unit_conversion_factor
    return Raster(source, crs.to_2d(), transform, shape, unit)


def _metres(unit: str | None) -> float | None:
    unit = (unit or "").lower()
    if any(word in unit for word in ("ft", "foot", "feet")):
        return _FOOT
    return 1.0 if unit in ("m", "metre", "meter", "metres", "meters") else None


def metres_per_height_unit(raster: Raster, dem: Dem) -> float:
    """Return the length of the DEM's unit of height."""
    if unit := _metres(dem.unit) or raster.height_unit:
        return unit
    if raster.crs.is_projected and raster.crs.axis_info[0].unit_conversion_factor != 1:
        raise InputError(
            f"{dem}: its CRS is in feet, and it does not say whether its heights are in feet or "
            f"metres. Write {{path: {dem}, unit: feet}} or {{path: {dem}, unit: metres}}."
        )
    return 1.0


@contextmanager
def _opened(source: Source) -> Iterator[rasterio.DatasetReader]:
    try:
        with rasterio.open(source.path.absolute()) as file:
            yield file
    except RasterioError as error:
        raise InputError(
            f"{source} cannot be read as a raster: it is truncated, damaged or of another kind "
            f"({error.__cause__ or error}). Copy or export it again."
        ) from None


def sample_values(raster: Raster) -> NDArray:
    """Return an even sample of a raster's values, with NaN for no data."""
    with _opened(raster.source) as file:
        shape = (min(raster.shape[0], 500), min(raster.shape[1], 500))
        return _read(file, raster.source, np.float64, out_shape=shape)


def refuse_zero_fill(dem: Raster) -> None:
    """Refuse a DEM whose zeros lie over 100 m below all its other heights: they are not sea."""
    if dem.source.nodata is None:
        heights = sample_values(dem)
        if (heights == 0).any() and np.fmin.reduce(heights[heights != 0], initial=np.inf) > 100:
            raise _untagged(dem.source, 0)


def _untagged(source: Source, code: int) -> InputError:
    return InputError(
        f"{source} holds {code}, which looks like no data but is not tagged as such. If it is, "
        f"write {{path: {source}, nodata: {code}}} in place of the file's name; "
        "if not, `nodata: nan`."
    )


def _read(file: rasterio.DatasetReader, source: Source, dtype: type, **part: object) -> NDArray:
    band = source.band or 1
    stored = file.read(band, **part)
    blank = np.abs(stored) > 1e38 if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
    for nodata in (file.nodatavals[band - 1], source.nodata):
        if nodata is not None and abs(nodata) <= 1e38:
            blank |= stored == nodata
    if MaskFlags.per_dataset in file.mask_flag_enums[band - 1]:
        blank |= file.read_masks(band, **part) == 0
    with np.errstate(over="ignore"):
        values = stored.astype(dtype, copy=False)
    values[blank] = np.nan
    if source.nodata is None and (code := untagged_nodata(values)) is not None:
        raise _untagged(source, code)
    scale, offset = file.scales[band - 1], file.offsets[band - 1]
    return values if (scale, offset) == (1, 0) else values * scale + offset


def read_onto(
    raster: Raster, grid: Grid, resampling: str, dtype: type = np.float32, cells: int = BAND_CELLS
) -> Iterator[NDArray]:
    """Yield a raster's values on the grid, in bands of whole rows, with NaN for no data."""
    sides = cell_sides(raster.crs, raster.transform, raster.shape, grid.crs)
    # How many of the raster's cells span one of the grid's, along each of its axes.
    spans = np.fmax(grid.cell_size / np.where(sides > 0, sides, np.nan), 1)
    offset, any_value = _offset(raster, grid), False
    with _opened(raster.source) as file:
        for rows in grid.windows(int(cells / spans.prod())):
            band = band_of(grid, rows)
            if offset is None:
                values = _warped(file, raster, band, resampling, spans, dtype)
            else:
                values = _copied(file, raster, band, offset[0] + rows.start, offset[1], dtype)
            any_value = any_value or not np.isnan(values).all()
            yield values
    if not any_value:
        raise InputError(
            f"{raster.source} misses the DEM, or holds no data there: it covers "
            f"{describe_box(corners(raster.transform, raster.shape))} in {raster.crs.name}, and "
            f"the DEM covers {describe_box(grid.bounds)} in {grid.crs.name}. Check that it is the "
            "right file, and give its true `crs`."
        )


def _offset(raster: Raster, grid: Grid) -> tuple[int, int] | None:
    """Return the raster's row and column at the grid's corner, if their cells coincide."""
    if not raster.crs.equals(grid.crs, ignore_axis_order=True):
        return None
    columns, rows = np.array([0, grid.width, 0]), np.array([0, 0, grid.height])
    found_columns, found_rows = apply(~raster.transform, *apply(grid.transform, columns, rows))
    row, column = round(found_rows[0]), round(found_columns[0])
    misfit = np.hypot(found_columns - columns - column, found_rows - rows - row)
    return (row, column) if misfit.max() < 1e-3 else None


def _copied(
    file: rasterio.DatasetReader, raster: Raster, band: Grid, row: int, column: int, dtype: type
) -> NDArray:
    top, bottom = np.clip([row, row + band.height], 0, raster.shape[0])
    left, right = np.clip([column, column + band.width], 0, raster.shape[1])
    values: NDArray = np.full(band.shape, np.nan, dtype)
    if top < bottom and left < right:
        window = Window(left, top, right - left, bottom - top)
        part = np.s_[top - row : bottom - row, left - column : right - column]
        values[part] = _read(file, raster.source, dtype, window=window)
    return values


def _warped(
    file: rasterio.DatasetReader,
    raster: Raster,
    band: Grid,
    resampling: str,
    spans: NDArray,
    dtype: type,
) -> NDArray:
    window = _window_over(raster, band, margin=2 * math.ceil(spans.max()) + 2)
    if window is None:
        return np.full(band.shape, np.nan, dtype)
    values = _read(file, raster.source, dtype, window=window)
    west, north = apply(raster.transform, window.col_off, window.row_off)
    a, b, _, d, e, _ = raster.transform[:6]
    place = {"crs": raster.crs, "transform": Affine(a, b, west, d, e, north), "nodata": np.nan}
    # GDAL's defaults estimate the kernel's width and the projection chunk by chunk, which
    # leaves seams in slopes. Only a kernel of whole cells keeps a plane a plane.
    scales = 1 / np.floor(spans + 0.25)
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", *values.shape[::-1], 1, dtype=dtype, **place) as copy:
            copy.write(values, 1)
        with (
            memory.open() as copy,
            WarpedVRT(
                copy,
                crs=band.crs,
                transform=band.transform,
                height=band.height,
                width=band.width,
                resampling=Resampling[resampling],
                tolerance=1e-4,
                XSCALE=scales[0],
                YSCALE=scales[1],
            ) as warped,
        ):
            return warped.read(1)


def _window_over(raster: Raster, band: Grid, margin: int) -> Window | None:
    west, south, east, north = between(band.crs, raster.crs).transform_bounds(*band.bounds)
    if not math.isfinite(west + south + east + north):
        return None
    x, y = np.array([west, west, east, east]), np.array([south, north, south, north])
    if raster.crs.is_geographic:  # Longitudes may run from 0 to 360, or across 180.
        middle = sum(corners(raster.transform, raster.shape)[::2]) / 2
        x = x + 360 * np.round((middle - x) / 360)
    columns, rows = apply(~raster.transform, x, y)
    left, right = np.clip([columns.min() - margin, columns.max() + margin], 0, raster.shape[1])
    top, bottom = np.clip([rows.min() - margin, rows.max() + margin], 0, raster.shape[0])
    width, height = int(right) - int(left), int(bottom) - int(top)
    return Window(int(left), int(top), width, height) if width and height else None
