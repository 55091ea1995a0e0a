"""Reading a vector file."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from lsmlib.core.errors import InputError
from lsmlib.inputs.entries import Source
from lsmlib.inputs.files import encoding_of, files_of
from lsmlib.inputs.tables import Table, choose_layer


def layers_of(path: Path) -> dict[str, tuple[str, str]]:
    """Return GDAL's address and the geometry type of each layer that has shapes."""
    with _readable(path):
        addresses = [str(path)]
        if path.suffix.lower() == ".zip":
            members = [name for name in _members(path) if name.lower().endswith(".shp")]
            addresses = [f"/vsizip/{path}/{member}" for member in members] or addresses
        return {
            name: (address, shape)
            for address in addresses
            for name, shape in pyogrio.list_layers(address)
            if shape
        }


def read_vector(source: Source) -> tuple[Table, NDArray, CRS | None]:
    """Return a layer's attributes, its flat geometries and the CRS that the file states."""
    _refuse_broken_shapefile(source)
    layers = layers_of(source.path)
    if not layers:
        raise InputError(f"{source} holds no layer with shapes. Export it again.")
    layer = choose_layer(source, list(layers), "layer")
    address = layers[layer][0]
    with _readable(source.path):
        encoding = source.encoding or _dbf_encoding(source, address)
        meta, _, shapes, fields = pyogrio.raw.read(
            address, layer=layer, encoding=encoding, force_2d=True, datetime_as_string=True
        )
    index = pd.RangeIndex(1, len(shapes) + 1)
    rows = pd.DataFrame(dict(zip(meta["fields"], fields, strict=True)), index=index)
    geometries = shapely.from_wkb(shapes, on_invalid="fix")
    return Table(source, rows, "feature"), geometries, meta["crs"] and CRS(meta["crs"])


def read_attributes(path: Path) -> pd.DataFrame:
    """Return the rows of a dBASE file, such as a raster's attribute table."""
    with _readable(path):
        encoding = _dbf_encoding(Source(path=path), str(path))
        meta, _, _, fields = pyogrio.raw.read(path, encoding=encoding)
    return pd.DataFrame(dict(zip(meta["fields"], fields, strict=True)))


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # Measures are not needed, and rings are closed and mended after reading.
            mended = "Measured|Non closed ring|.*invalid winding order|Several features with id"
            warnings.filterwarnings("ignore", mended)
            yield
    except (DataSourceError, DataLayerError, zipfile.BadZipFile, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as a vector file: it is truncated, damaged or of another "
            f"kind ({str(error).split(';')[0]}). Copy or export it again."
        ) from None


def _members(archive: Path) -> list[str]:
    with zipfile.ZipFile(archive) as opened:
        return [name for name in opened.namelist() if not name.startswith("__MACOSX")]


def _dbf_encoding(source: Source, address: str) -> str | None:
    """Return the encoding of a dBASE table that has no .cpg file to state it."""
    if not address.lower().endswith((".shp", ".dbf")):
        return None
    if address.startswith("/vsizip/"):
        beside = _members(source.path)
    else:
        beside = [file.name for file in source.path.parent.iterdir()]
    if f"{Path(address).stem}.cpg".lower() in (Path(name).name.lower() for name in beside):
        return None
    meta, _, _, fields = pyogrio.raw.read(address, encoding="ISO-8859-1", read_geometry=False)
    words = [*meta["fields"], *(word for field in fields if field.dtype == "O" for word in field)]
    foreign = [word for word in dict.fromkeys(words) if word and not word.isascii()]
    if not foreign:
        return None
    encoding = encoding_of(" ".join(foreign).encode("latin-1"), source.path)
    return encoding.replace("_", "-").upper()


def _refuse_broken_shapefile(source: Source) -> None:
    """GDAL reads the lost part of a cut shapefile as features without a shape."""
    if source.path.suffix.lower() != ".shp":
        return
    parts = {file.suffix.lower(): file for file in files_of(source.path)}
    if ".shx" not in parts:
        raise InputError(f"{source} lacks its .shx file. Copy all of the shapefile's parts.")
    for suffix in sorted({".shp", ".shx", ".dbf"} & set(parts)):
        with parts[suffix].open("rb") as file:
            head = file.read(100)
        stated = 2 * int.from_bytes(head[24:28], "big")
        if suffix == ".dbf":
            rows, width = (int.from_bytes(part, "little") for part in (head[4:8], head[10:12]))
            stated = int.from_bytes(head[8:10], "little") + rows * width
        if parts[suffix].stat().st_size < max(stated, 32):
            raise InputError(f"{parts[suffix].name} is truncated. Copy or export it again.")
