"""Reading a vector file, with its attributes in their own types."""

import json
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from lsmlib.core.errors import InputError
from lsmlib.io import columns
from lsmlib.io.entries import Labelled, Source, UnitFile
from lsmlib.io.files import encoding_of, files_of, readable
from lsmlib.io.tables import Table, choose_layer

_NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.date32(): pd.ArrowDtype(pa.date32()),
}
_WHOLE, _DAY = r"-?[1-9][0-9]{0,17}|0", r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_DBASE = (".shp", ".dbf")
# In a dBASE header, W stands for whichever code page the writer's Windows had.
_NO_CODE_PAGE = (b"\0", b"W")


def layers_of(path: Path) -> dict[str, tuple[str, str]]:
    """Return GDAL's address and the geometry type of each layer that has shapes."""
    with _readable(path):
        addresses = [_address(path)]
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            members = [name for name in names if name.lower().endswith(".shp")]
            addresses = [f"/vsizip/{path}/{member}" for member in members] or addresses
        return {
            name: (address, shape)
            for address in addresses
            for name, shape in pyogrio.list_layers(address)
            if shape
        }


def are_one_collection(path: Path, layers: Collection[str]) -> bool:
    """Tell whether layers are a KML file's folders that differ only by a number, as years do."""
    unnumbered = {re.sub(r"[\W\d_]", "", name).casefold() for name in layers}
    are_labels = any(re.search(r"(?<!\d)0(?!\d)", name) for name in layers)
    return path.suffix.lower() in (".kml", ".kmz") and len(unnumbered) == 1 and not are_labels


def read_vector(source: Source) -> tuple[Table, NDArray, CRS | None]:
    """Return a layer's attributes, its flat geometries and the CRS that the file states."""
    _refuse_broken_shapefile(source)
    layers = layers_of(source.path)
    if not layers:
        raise InputError(f"{source} holds no layer with shapes. Export it again.")
    if source.layer or not are_one_collection(source.path, layers):
        layers = {(layer := choose_layer(source, list(layers), "layer")): layers[layer]}
    parts, shapes, keyed = [], [], isinstance(source, Labelled | UnitFile)
    with _readable(source.path):
        for layer, (address, _) in layers.items():
            encoding = source.encoding or _undeclared_encoding(source.path, address)
            rows, found, crs = read_layer(address, layer, encoding, keyed)
            parts.append(rows)
            shapes += list(found)  # type: ignore[arg-type]
    rows = pd.concat(parts).set_axis(pd.RangeIndex(1, len(shapes) + 1))
    # Other formats than dBASE have one encoding, or state theirs reliably.
    if not (_foreign_words(rows) and (encoding or address.lower().endswith(_DBASE))):
        encoding = ""
    encoding = "that it declares" if encoding is None else encoding
    table = Table(source, rows, "feature", encoding=encoding)
    geometries = shapely.force_2d(shapely.from_wkb(shapes, on_invalid="fix"))
    return table, geometries, CRS(crs) if crs else None


def read_attributes(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """Return the rows of a dBASE file, such as a raster's attribute table."""
    with _readable(path):
        address = _address(path)
        return read_layer(address, None, encoding or _undeclared_encoding(path, address))[0]


def read_layer(
    address: str, layer: str | None = None, encoding: str | None = None, keyed: bool = False
) -> tuple[pd.DataFrame, NDArray | None, str | None]:
    """Return a layer's attributes, its geometries as WKB, and its CRS.

    With ``keyed``, the column that a database has as its key comes first.
    """
    # GDAL recodes dBASE alone. Of other formats it hands over the bytes that it cannot place.
    is_dbase = address.lower().endswith(_DBASE)
    options = {"datetime_as_string": True, "return_fids": keyed}
    meta, table = pyogrio.read_arrow(address, layer, encoding if is_dbase else None, **options)
    names, arrays = list(meta["fields"]), table.columns[keyed:]
    found = {
        name: _column(array.combine_chunks(), kind, None if is_dbase else encoding)
        for name, array, kind in zip(names, arrays, meta["ogr_types"], strict=False)
    }
    if keyed and (key := pyogrio.read_info(address, layer)["fid_column"]):
        found = {key: table.column(0).to_numpy()} | found
    shapes = arrays[-1].to_numpy() if meta["geometry_type"] else None
    return pd.DataFrame(found, pd.RangeIndex(len(table))), shapes, meta["crs"]


def _column(array: Any, kind: str, encoding: str | None) -> pd.Series:
    # A field with a domain comes as its labels, and one of JSON as a type of its own.
    array = getattr(array, "indices", getattr(array, "storage", array))
    if kind == "OFTDateTime":
        return _each(array, datetime.fromisoformat)
    if kind == "OFTString":
        return _each(array.cast(pa.binary()), lambda raw: raw.decode(encoding or "utf-8"))
    if kind == "OFTTime" or kind.endswith("List"):
        return _each(array, str if kind == "OFTTime" else json.dumps)
    return array.to_pandas(types_mapper=_NULLABLE.get)


def _each(array: Any, read: Any) -> pd.Series:
    return pd.Series([None if v is None else read(v) for v in array.to_pylist()], dtype=object)


def _address(path: Path) -> str:
    """pyogrio takes a path with ! or ; for a URL, unless it is one of GDAL's virtual paths."""
    return f"/vsisubfile/0,{path}" if set("!;") & set(str(path)) else str(path)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    errors = DataSourceError, DataLayerError, zipfile.BadZipFile, UnicodeError
    with readable(path, "vector file", *errors), warnings.catch_warnings():
        # Measures are not needed, and rings are closed and mended after reading.
        mended = "Measured|Non closed ring|.*invalid winding order|Several features with id"
        warnings.filterwarnings("ignore", mended)
        yield


def _undeclared_encoding(path: Path, address: str) -> str | None:
    """Return the encoding of a dBASE table that states none, in a .cpg file or in its header."""
    if not address.lower().endswith(_DBASE):
        return None
    member = address.removeprefix(f"/vsizip/{path}/")
    file: Any = path if member == address else zipfile.Path(path, member)
    beside = {other.name.lower(): other for other in file.parent.iterdir()}
    stem = file.name.lower()[:-4]
    if f"{stem}.cpg" in beside or f"{stem}.dbf" not in beside:
        return None
    with beside[f"{stem}.dbf"].open("rb") as table:
        if table.read(30)[29:] not in _NO_CODE_PAGE:
            return None
    words = _foreign_words(read_layer(address, None, "ISO-8859-1")[0])
    return encoding_of(" ".join(words).encode("latin-1")).upper() if words else None


def _foreign_words(rows: pd.DataFrame) -> list[str]:
    cells = (cell for _, column in rows.select_dtypes(exclude="number").items() for cell in column)
    words = dict.fromkeys(word for word in (*rows.columns, *cells) if isinstance(word, str))
    return [word for word in words if not word.isascii()]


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


def typed(table: Table) -> pd.DataFrame:
    """Return the rows, with the numbers, booleans and dates of a text table as such.

    A column stays text unless all of it is of one kind, and nothing is lost: ``007`` stays.
    """
    if table.row_word != "line":
        return table.rows
    found = [_typed(table, column.str.strip()) for _, column in table.rows.items()]
    return pd.concat(found, axis=1).set_axis(table.rows.columns, axis=1)


def _typed(table: Table, raw: pd.Series) -> pd.Series:
    text = Table(table.source, raw.to_frame("it")).text("it")
    given = text[text != ""]

    def as_kind(read: Any, kind: Any) -> pd.Series:
        return pd.Series(list(map(read, given)), given.index, kind).reindex(text.index)

    if given.empty:
        return raw.astype(object).where(raw != "", None)
    with suppress(ValueError, InputError):
        # A workbook holds 15 digits of a number, so a longer one was text there.
        if given.str.fullmatch(_WHOLE).all() and (table.delimiter or given.str.len().max() < 16):
            return as_kind(int, "Int64")
        if given.str.lower().isin(("true", "false")).all():
            return as_kind(lambda word: word.lower() == "true", "boolean")
        if given.str.fullmatch(rf"{_DAY}( 00:00:00)?").all():
            return as_kind(lambda day: date.fromisoformat(day[:10]), _NULLABLE[pa.date32()])
        is_code = given.str.contains(r"^(?:\+|-?0[0-9])|^-?[0-9]{16}|_").any()
        is_code |= table.delimiter == ";" and given.str.fullmatch(r"\d{1,3}(\.\d{3})?").all()
        if given.str.contains(r"[.,]").any() and not is_code:
            values = columns.floats(table, text)
            if values.count() == len(given) and values.nunique() == given.nunique():
                return values
    return raw.astype(object).where(raw != "", None)
