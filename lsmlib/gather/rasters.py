"""The one reader of open rasters: the needed window of each tile, laid on a metric grid."""

import hashlib
import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain, product
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from xml.etree import ElementTree

import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import CRSError
from rasterio.errors import RasterioError
from rasterio.windows import Window
from scipy.ndimage import distance_transform_edt

from lsmlib.core import web
from lsmlib.core.cache import cached_folder
from lsmlib.core.errors import InputError
from lsmlib.gather.sources import CELL, COARSE_CELL, SOURCES, Area, Box, OpenSource, points_in
from lsmlib.io.crs import LONLAT
from lsmlib.io.entries import Source
from lsmlib.io.rasters import open_raster
from lsmlib.io.resampling import read_onto

_HEAD, _MOST_AT_ONCE, _MARGIN = 32_768, 8_000_000, 4
Progress = Callable[[int], object]


def write_raster(
    source: OpenSource, year: int | None, area: Area, path: Path, progress: Progress
) -> dict[str, str]:
    """Write a source's values over an area as a GeoTIFF. Return what to add to its record."""
    grid, added = area.grid(COARSE_CELL if source.coarse else CELL), dict[str, str]()
    sides = [
        [
            Source(path=piece).trusted()
            for url, tile in _files(source, year, box, added)
            for piece in _piece(source, url, box, tile, progress, added)
        ]
        for box in area.boxes
    ]
    # In degrees, the two sides of 180° are one raster. In a world's projection, they lie apart.
    rasters = sides if source.layout == "vrt" else [[*chain(*sides)]]
    laid, resampling = [], "nearest" if source.classes else source.resampling
    for raster in (open_raster(*pieces) for pieces in rasters if pieces):
        with suppress(InputError):
            laid.append(np.vstack(list(read_onto(raster, grid, resampling))))
    if not laid:
        sea = ", which is all sea. Are x and y swapped, or is the --crs wrong"
        raise InputError("it has no data there" + f"{sea}?" * bool(source.tile_list))
    values = reduce(np.fmax, laid)
    if source.coarse and (gaps := np.isnan(values)).any():
        values = values[tuple(distance_transform_edt(gaps, None, False, True))]
        added["note"] = f"{gaps.mean():.0%} of it had no value, and takes the nearest."
    if source.classes:
        values = np.nan_to_num(values, nan=255).astype(np.uint8)
    place = {"crs": grid.crs, "transform": grid.transform}
    _save(path, values, nodata=255 if source.classes else np.nan, **place)
    return added


def _save(path: Path, values: NDArray, scale: tuple[float, ...] = (1, 0), **profile: Any) -> None:
    profile |= {"dtype": values.dtype, "tiled": True, "compress": "deflate", "zlevel": 1}
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, **profile) as file:
        file.write(values, 1)
        file.scales, file.offsets = scale[:1], scale[1:]


def _files(
    source: OpenSource, year: int | None, box: Box, added: dict[str, str]
) -> Iterator[tuple[str, Box | None]]:
    """Yield the files that a box needs, each with the bounds that its name promises."""
    if source.layout == "one file":
        yield source.url(year), None
    elif source.layout == "vrt":
        content = cached(source.address, _tiles_of_vrt)
        added["sha256 of its index"] = hashlib.sha256(content).hexdigest()
        crs, names, boxes = _tiles_of_vrt(content)
        near = shapely.STRtree(boxes).query(shapely.points(points_in(box, crs)), "dwithin", 1000)
        yield from ((urljoin(source.address, names[k]), None) for k in np.unique(near[1]))
    else:
        yield from ((source.url(year, n), tile) for n, tile in source.tiles(box).items())


def cached(url: str, check: Callable[[bytes], object], **options: Any) -> bytes:
    """Return a whole file, which is kept once ``check`` has read it without an error."""

    def build(folder: Path) -> None:
        content = web.download(url, **options)
        try:
            check(content)
        except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, CRSError) as error:
            said = f": {error}" * isinstance(error, InputError)
            raise InputError(f"{url} did not send what was asked for{said}") from None
        (folder / "content").write_bytes(content)

    key = web.asked_for(url), options.get("form")
    return (cached_folder("open-layers", key, build) / "content").read_bytes()


def _tiles_of_vrt(content: bytes) -> tuple[CRS, list[str], NDArray]:
    root: Any = ElementTree.fromstring(content)
    transform = rasterio.Affine.from_gdal(*map(float, root.findtext("GeoTransform").split(",")))
    parts = root.findall(".//*[DstRect]")
    names = [part.findtext("SourceFilename") for part in parts]
    if not names or not all(re.fullmatch(r"(\./)?\w[\w/-]*\.tif", name) for name in names):
        raise InputError("its tiles do not lie beside it")
    keys = "xOff", "yOff", "xSize", "ySize"
    x, y, across, down = np.array(
        [[float(p.find("DstRect").get(k)) for k in keys] for p in parts]
    ).T
    boxes = shapely.box(*transform @ (x, y + down), *transform @ (x + across, y))
    return CRS(root.findtext("SRS")), names, boxes


def _names(content: bytes) -> list[str]:
    names = content.decode().split()
    if not (names and all(re.fullmatch(r"\w+", name) for name in names)):
        raise ValueError
    return names


def _piece(
    source: OpenSource, url: str, box: Box, tile: Box | None, progress: Progress, added: dict
) -> list[Path]:
    """Return the cached window of one file; or none, if it misses the box or is the sea."""

    def build(folder: Path) -> None:
        try:
            _read(source, url, box, tile, folder / "piece.tif", progress)
        except web.WebError as error:
            listed = source.tile_list and error.status == 404 and cached(source.tile_list, _names)
            if not listed or Path(url).stem in _names(listed):
                raise
            (folder / "absent").touch()
        web.sleep(source.pause)

    folder = cached_folder("open-layers", (web.asked_for(url), box, source), build)
    if tile and (other := SOURCES.get(source.otherwise)) and (folder / "absent").exists():
        url = other.url(tile=other.tile_at(int(tile[0]), int(tile[1])))
        if found := _piece(other, url, box, tile, progress, added):
            added["note"] = f"Where it has no tile, {other.title} stands in."
            added["credit"] = f"{source.credit}. {other.credit}"
        return found
    return list(folder.glob("piece.tif"))


class _Remote(io.BytesIO):
    """A file on a server, read by range. GDAL cannot pass an error on, so ``errors`` has them."""

    def __init__(self, url: str, parts: dict[int, bytes], size: int, errors: list) -> None:
        self.url, self.parts, self.size, self.errors, self.at = url, parts, size, errors, 0

    def tell(self) -> int:
        return self.at

    def seek(self, offset: int, whence: int = 0) -> int:
        self.at = offset + (0, self.at, self.size)[whence]
        return self.at

    def read(self, count: int | None = -1) -> bytes:
        start = self.at
        stop = self.size if count is None or count < 0 else min(self.size, start + count)
        if start >= stop or self.errors:
            return b""
        first = next(
            (k for k, part in self.parts.items() if k <= start <= stop <= k + len(part)), -1
        )
        if first < 0:
            try:
                self.parts[first := start] = web.download_part(self.url, start, stop + _HEAD)[0]
            except BaseException as error:
                self.errors.append(error)
                return b""
        self.at = stop
        return self.parts[first][start - first : stop - first]


def _read(
    source: OpenSource, url: str, box: Box, tile: Box | None, path: Path, progress: Progress
) -> None:
    head, size = web.download_part(url, 0, _HEAD)
    parts, errors = {0: head}, list[BaseException]()

    def opener(name: str, mode: str = "rb") -> _Remote:
        if name != "tile.tif":
            raise FileNotFoundError(name)
        return _Remote(url, parts, size, errors)

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_CACHEMAX=32_000_000),
            rasterio.open("tile.tif", driver="GTiff", opener=opener) as file,
        ):
            crs = _checked_header(source, url, file, tile)
            if not (window := _window(file, crs, box)):
                return
            for start, stop in _ranges(file, source.band, window):
                parts[start] = web.download_part(url, start, stop)[0]
                progress(stop - start)
            values = file.read(source.band, window=window)
            own = file.scales[source.band - 1], file.offsets[source.band - 1]
            blank = [*source.blank, *[file.nodata] * (file.nodata is not None)]
            transform = file.transform
            x, y = transform @ (window.col_off, window.row_off)
    except RasterioError:
        if not errors:
            raise InputError(f"{url} is no GeoTIFF, or is damaged") from None
    finally:
        if errors:
            raise errors[0]
    place = {"crs": crs, "transform": rasterio.Affine(transform.a, 0, x, 0, transform.e, y)}
    scale = tuple(source.scale) if own == (1, 0) else own
    values, nodata = _checked_values(source, url, values, blank, scale)
    _save(path, values, scale, nodata=nodata, **place)


def _checked_header(source: OpenSource, url: str, file: Any, tile: Box | None) -> CRS:
    wanted, crs = source.header, CRS(file.crs.to_wkt()) if file.crs else None
    method = crs and (crs.coordinate_operation.method_name if crs.coordinate_operation else "")
    cell, transform = wanted.get("cell") or 1 / wanted["cells_per_degree"], file.transform
    is_right = {
        f"type of values, {file.dtypes[0]}": file.dtypes[0] == wanted["dtype"],
        f"number of bands, {file.count}": file.count == wanted.get("bands", 1),
        f"CRS, {crs and crs.name}": crs
        and (wanted["crs"] in str(method) if "crs" in wanted else crs.equals(LONLAT, True)),
        f"cell, {-transform.e:.6g}": np.isclose(-transform.e, cell, 1e-5, 0) and not transform.b,
    }
    if tile and source.layout == "tiles":
        steps = np.array([transform.c - tile[0], transform.f - tile[3]]) / [transform.a, -cell]
        steps += wanted.get("shift", 0)
        is_inside = shapely.box(*tile).buffer(2 * transform.a).contains(shapely.box(*file.bounds))
        corner = f"corner, at {transform.c:.6f}, {transform.f:.6f}"
        is_right[corner] = is_inside and np.allclose(steps, steps.round(), 0, 0.01)
    if not crs or not all(is_right.values()):
        fault = next(name for name, holds in is_right.items() if not holds)
        raise InputError(f"{url} has changed: its {fault}, is not the one that we know")
    return crs


def _window(file: Any, crs: CRS, box: Box) -> Window | None:
    columns, rows = ~file.transform @ tuple(points_in(box, crs).T)
    (top, bottom), (left, right) = (
        np.clip([np.floor(own.min()) - _MARGIN, np.ceil(own.max()) + _MARGIN], 0, side).astype(int)
        for own, side in ((rows, file.height), (columns, file.width))
    )
    return Window(left, top, right - left, bottom - top) if top < bottom and left < right else None


def _ranges(file: Any, band: int, window: Window) -> list[list[int]]:
    """Return the bytes of the blocks under a window. Those that follow each other are one range."""
    pairs = zip(window.toranges(), file.block_shapes[band - 1], strict=True)
    blocks, ranges = [], list[list[int]]()
    for row, column in product(*(range(a // side, -(-b // side)) for (a, b), side in pairs)):
        tags = (f"BLOCK_{kind}_{column}_{row}" for kind in ("OFFSET", "SIZE"))
        blocks.append([int(file.get_tag_item(tag, "TIFF", band) or 0) for tag in tags])
    for start, size in sorted(block for block in blocks if block[1]):
        if ranges and start - ranges[-1][1] < 64 and start - ranges[-1][0] < _MOST_AT_ONCE:
            ranges[-1][1] = start + size
        else:
            ranges.append([start, start + size])
    return ranges


def _checked_values(
    source: OpenSource, url: str, values: NDArray, blank: list[float], scale: tuple[float, ...]
) -> tuple[NDArray, float]:
    """Return values with one code for no data, and that code. A class takes its first code."""
    if source.classes:
        codes = np.full(256, 253, np.uint8)
        for own in source.classes.values():
            codes[own[0] : own[-1] + 1] = own[0]
        codes[np.array(blank, int)] = 255
        if ((recoded := codes[values]) == 253).any():
            raise InputError(f"{url} has a class, {values[recoded == 253][0]}, that we do not know")
        return recoded, 255
    nodata = np.nan if values.dtype.kind == "f" else blank[0] if blank else 255
    is_blank = values != values
    for code in blank:
        is_blank |= values == code
    ends = np.array(
        [values[~is_blank].min(), values[~is_blank].max()] if not is_blank.all() else []
    )
    for end in ends.astype(float) * scale[0] + scale[1]:
        if not source.range[0] <= end <= source.range[1]:
            raise InputError(f"{url} holds {end:g}, which is not plausible. Has its scale changed?")
    values[is_blank] = nodata
    return values, nodata
