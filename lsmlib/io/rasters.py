"""What a raster's files say about it, and the names of its classes. It may lie in tiles."""

import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning

from lsmlib.core.errors import Finding, InputError
from lsmlib.io.columns import class_key
from lsmlib.io.crs import LONLAT, Frame, metric_crs, no_crs, refuse_ballpark, stated_crs
from lsmlib.io.entries import Source, named
from lsmlib.io.files import files_of, read_text, readable
from lsmlib.io.tables import choose_layer
from lsmlib.io.values import Level
from lsmlib.io.vectors import read_attributes

CHECK_CRS: dict[str, dict] = {"Check that each file is the right one, and give its true `crs`": {}}
# How GDAL marks the fields that hold a class's name and its code.
_NAME, _CODE = "2", "5"


@dataclass(frozen=True)
class Tile:
    """One band of one file. A value is the stored one times ``scale``, plus ``offset``.

    ``alpha`` is the band that says which cells are transparent, and ``unit`` is as the file
    states it. ``colours`` is ``picture`` or ``palette`` where the values stand for colours.
    ``recoded`` pairs a stored class code with the one that it is read as.
    """

    source: Source
    address: str
    frame: Frame
    band: int
    alpha: int | None
    dtype: str
    colours: str
    unit: str
    scale: float
    offset: float
    recoded: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Raster:
    """Tiles, and the frame of the finest, widened to hold all. ``coarseness`` of its cells span one
    of the coarsest tile's.

    ``voids`` are read as NoData, and so are ``rim`` cells along every edge of the data. A
    DEM's ``lakes`` keep their heights.
    """

    tiles: tuple[Tile, ...]
    frame: Frame
    coarseness: int = 1
    voids: tuple[Level, ...] = ()
    lakes: tuple[Level, ...] = ()
    rim: int = 0

    def __str__(self) -> str:
        return named(self.sources)

    @property
    def sources(self) -> tuple[Source, ...]:
        """The study file's entry for each tile."""
        return tuple(tile.source for tile in self.tiles)

    @property
    def cell_metres(self) -> NDArray:
        """The width and height of its middle cell."""
        frame = self.frame
        return frame.cell_sides(metric_crs(frame.crs, *frame.middle, self.sources[0]))

    @property
    def doubts_values(self) -> bool:
        """Whether its values are questioned. ``nodata: nan`` beside any tile stops that."""
        return all(source.doubts_values for source in self.sources)


def open_raster(*sources: Source) -> Raster:
    """Read and check the headers of a raster's tiles. Where they overlap, the first has its way."""
    tiles = tuple(map(_open_tile, sources))
    if len(tiles) == 1:
        return Raster(tiles, tiles[0].frame)
    metric = metric_crs(tiles[0].frame.crs, *tiles[0].frame.middle, sources[0])
    sizes = np.array([tile.frame.cell_sides(metric).prod() for tile in tiles])
    finest = tiles[np.argmax(sizes < 1.1 * np.nanmin(sizes))].frame
    blocks = []
    for tile in tiles:
        refuse_ballpark(tile.source, tile.frame.crs, finest.crs, *finest.middle)
        if (block := finest.block_over(tile.frame)) is None:
            raise InputError(Finding(tile.source, "lies far from the other tiles.", CHECK_CRS))
        blocks.append(np.cumsum(np.reshape(block, (2, 2)), axis=0))
    first, last = np.min(blocks, axis=0)[0], np.max(blocks, axis=0)[1]
    if np.prod(last - first, dtype=float) > 100 * np.diff(blocks, axis=1).prod(axis=2).sum():
        raise InputError(Finding(named(sources), "are tiles that lie far apart.", CHECK_CRS))
    coarseness = int(np.ceil(np.sqrt(np.nanmax(sizes) / np.nanmin(sizes)) - 0.1))
    return Raster(tiles, finest.part(*first.tolist(), *(last - first).tolist()), coarseness)


def variables_of(source: Source) -> dict[str, str]:
    """Return GDAL's address of each raster in a container, such as a NetCDF file, by name."""
    with opened(source, str(source.path.absolute())) as file:
        return {address.rpartition(":")[2].strip("/"): address for address in file.subdatasets}


def _open_tile(source: Source) -> Tile:
    years = getattr(source, "years", ())
    if source.where and not years:
        raise InputError(f"{source} is a raster, so it has no rows for `where` to pick.")
    address = str(source.path.absolute())
    if variables := variables_of(source):
        address = variables[choose_layer(source, list(variables), "variable")]
    with opened(source, address) as file:
        # GDAL calls any three or four bands of bytes colours. With `years`, they are periods.
        kinds = {} if years else dict(enumerate(file.colorinterp, 1))
        alpha = next((band for band, kind in kinds.items() if kind == ColorInterp.alpha), None)
        is_picture = ColorInterp.red in kinds.values() and file.dtypes[0] == "uint8"
        band, wanted, count = source.band or 1, len(years) or 1, file.count - bool(alpha)
        if band + wanted - 1 > file.count or (source.band is None and count != wanted):
            raise refuse_picture(source) if is_picture else _refuse_bands(source, count, years)
        needed = file.count * file.height * file.width * np.dtype(file.dtypes[0]).itemsize
        if file.driver == "ENVI" and source.path.stat().st_size < needed:  # GDAL would read zeros.
            raise InputError(f"{source} is truncated. Copy or export it again.")
        own = file.crs and CRS(file.crs.to_wkt())
        if not own and "degrees_east" in file.tags().values():  # As the CF conventions have it.
            own = LONLAT
        if file.transform.is_identity:
            raise InputError(f"{source} has no CRS or position. Export it again as a GeoTIFF.")
        crs = stated_crs(source, own or None)
        if crs is None or not (crs.is_geographic or crs.is_projected):
            raise no_crs(source)
        axes = (CRS(source.crs) if source.crs else own).axis_info
        unit = file.units[band - 1] or file.tags(band).get("units") or file.tags().get("units")
        palette = "palette" if kinds.get(band) == ColorInterp.palette else ""
        return Tile(
            *(source, address, Frame(crs, file.transform, file.shape), band, alpha),
            dtype=file.dtypes[band - 1],
            colours="picture" if is_picture else palette,
            unit=unit or (axes[2].unit_name if len(axes) == 3 else ""),
            scale=file.scales[band - 1],
            offset=file.offsets[band - 1],
        )


def _refuse_bands(source: Source, count: int, years: tuple) -> InputError:
    evidence = f"has {count} band{'s' * (count > 1)}"
    evidence += f", and `years` dates {len(years)} from band {source.band or 1} on" * bool(years)
    first = f"To read the first {len(years)}" if len(years) > 1 else "To read the first"
    remedies = {first: {"band": 1}} if len(years) <= count else {}
    if hasattr(source, "years"):
        remedies["If each is a period, give one year a band as `years`"] = {}
    return InputError(Finding(source, f"{evidence}.", remedies))


def refuse_picture(source: Source) -> InputError:
    """Return the error for colours that are offered as values."""
    evidence = "is a picture: its cells are colours, not heights, measurements or classes."
    return InputError(Finding(source, evidence, {"Export the values that it was drawn from": {}}))


def opened(source: Source, address: str) -> rasterio.DatasetReader:
    """Open a file. One without a position gets an error later, so the warning is not needed."""
    quiet = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
    with readable(source.path, "raster"), quiet:
        return rasterio.open(address)


def class_names(source: Source) -> dict[str, str]:
    """Return the name of each class code, from the raster's attribute table if it has one.

    The names are in the field that is marked so, or else in the one that tells most classes
    apart. Codes that share a name stay apart: each gets its code added.
    """
    for file in files_of(source.path):
        table: Any = {}
        if file.name.lower().endswith(".vat.dbf"):
            table = read_attributes(file, source.encoding)
        elif file.name.lower().endswith((".aux.xml", ".vrt", ".img")):
            with readable(file, "table of classes", ElementTree.ParseError):
                table = _xml_attributes(file, source.band or 1)
        codes: Any = next((table[name] for name in table if name.lower() == "value"), [])
        worded = [table[name] for name in table if any(map(_is_word, table[name]))]
        pairs = zip(codes, max(worded, key=lambda each: len(set(each)), default=[]), strict=False)
        if found := {f"{float(c):.0f}": n.strip() for c, n in pairs if isinstance(n, str) and n}:
            uses = Counter(map(class_key, found.values()))
            return {c: n if uses[class_key(n)] == 1 else f"{n} ({c})" for c, n in found.items()}
    return {}


def _is_word(name: object) -> bool:
    return isinstance(name, str) and any(map(str.isalpha, name))


def _xml_attributes(path: Path, band: int) -> dict[str, list]:
    if path.suffix.lower() == ".img":  # GDAL writes the table inside it into a VRT.
        with rasterio.MemoryFile(ext="vrt") as memory:
            rasterio.shutil.copy(path, memory.name, "VRT")
            text = memory.read().decode(errors="replace")
    else:
        text = read_text(path)[0]
    root, own = ElementTree.fromstring(text.strip() or "<a/>"), f"*[@band='{band}']//"
    if names := [category.text for category in root.findall(f"{own}Category")]:
        return {"value": list(range(len(names))), "name": names}
    rows = [[cell.text for cell in row] for row in root.findall(f"{own}Row")]
    table, marked = {}, {}
    for field, cells in zip(
        root.findall(f"{own}FieldDefn"), zip(*rows, strict=False), strict=False
    ):
        table[field.findtext("Name", "").lower()] = marked[field.findtext("Usage")] = list(cells)
    codes = table.get("value") or marked.get(_CODE, [])
    return {"value": codes} | ({"name": marked[_NAME]} if _NAME in marked else table)
