"""The files behind a path: their kind, their text and their hashes. All of them are local."""

import hashlib
import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import rasterio
from rasterio.errors import RasterioError

from lsmlib.core.errors import InputError

RASTERS = (
    *(".tif", ".tiff", ".asc", ".vrt", ".img", ".hgt", ".bil", ".flt", ".sdat", ".dem"),
    *(".nc", ".nc4", ".adf", ".grd", ".rst", ".jp2", ".dt1", ".dt2", ".png", ".jpg"),
)
VECTORS = (
    *(".shp", ".zip", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".fgb", ".gdb"),
    *(".tab", ".mif", ".gml", ".gpx"),
)
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")
# What a GIS writes beside a file that it has opened, and would go on showing beside a new one.
SIDECARS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_PARTS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".gpkg": (".gpkg-wal",),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
    **dict.fromkeys(TABLES, (".prj",)),
}
_ATTRIBUTES = (".vat.dbf", ".vat.cpg")
# GDAL knows these by their first bytes, whatever the file is called.
_VIRTUAL = rb"<VRTDataset|<OGRVRTDataSource"
_SERVICE = (
    rb"<(GDAL_WMT?S|WCS_GDAL|OGRWFSDataSource|(\w+:)?(WMS_|WMT_MS_|WFS_)?Capabilities|TileMap"
    rb"|GDALTileIndexDataset)\b|gdal_streamed_alg"
)
_SOURCE_TAGS = ("sourcefilename", "sourcedataset", "srcdatasource", "dempath")
# Each copy of GDAL, and netCDF, connects through curl, which gives up on a proxy without a host.
_PROXIES = ("GDAL_HTTP_PROXY", "GDAL_HTTPS_PROXY", "http_proxy", "https_proxy", "all_proxy")
_NO_NETWORK: dict[str, str | None] = {
    **dict.fromkeys((*_PROXIES, "ftp_proxy", "ftps_proxy"), "offline://"),
    **dict.fromkeys(("no_proxy", "NO_PROXY")),
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_MAX_RETRY": "0",
}
_lock, _environments = threading.Lock(), list[dict[str, str | None]]()


@contextmanager
def offline() -> Iterator[None]:
    """Leave GDAL unable to connect, in every thread, until the last such block has ended."""
    with _lock:
        _environments.append({name: os.environ.get(name) for name in _NO_NETWORK})
        _set_environment(_NO_NETWORK)
    try:
        yield
    finally:
        with _lock:
            _set_environment(_environments.pop())


@contextmanager
def online() -> Iterator[None]:
    """Give a download of our own the user's proxies back, even inside `offline`."""
    with _lock:
        _set_environment(_environments[0] if _environments else {})
    try:
        yield
    finally:
        with _lock:
            _set_environment(_NO_NETWORK if _environments else {})


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        elif os.environ.get(name) != value:
            os.environ[name] = value


def is_raster(path: Path) -> bool:
    """Tell whether a path names a raster. An ESRI grid is a folder."""
    return path.suffix.lower() in RASTERS or (path / "hdr.adf").is_file()


def encoding_of(raw: bytes) -> str:
    """Return the encoding of bytes that declare none, but perhaps by a byte-order mark."""
    if raw.isascii() and b"\0" not in raw and b"\x1b" not in raw:  # Not UTF-16 or ISO 2022.
        return "ascii"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(raw, encoding_era=era, max_bytes=len(raw) + 1, prefer_superset=True)
    return found["encoding"] or "utf-8"


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """Return a file's text, and its encoding if the text is not plain ASCII."""
    try:
        raw = path.read_bytes()
        encoding = encoding or encoding_of(raw)
        text = raw.decode(encoding).lstrip("\ufeff")
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as text: {error}. Save it as UTF-8."
        ) from None
    return text, "" if text.isascii() else encoding


@contextmanager
def readable(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn GDAL's failures, and other ``errors``, into a message that names the file."""
    try:
        yield
    except (RasterioError, *errors) as error:
        raise InputError(
            f"{path.name} cannot be read as a {kind}: it is truncated, damaged or of another kind "
            f"({str(error.__cause__ or error).split(';')[0]}). Copy or export it again."
        ) from None


@offline()
def files_of(path: Path) -> list[Path]:
    """Return all files that a reader of ``path`` depends on: sidecars and a VRT's sources too."""
    found, seen, sources = [path], {os.path.realpath(path)}, set[Path]()
    for file in found:
        if file.is_dir():
            parts = sorted(file.iterdir())
        else:
            endings = _PARTS.get(file.suffix.lower(), [file.suffix + e for e in _ATTRIBUTES])
            parts = [
                file.with_name(file.stem + e) for case in endings for e in (case, case.upper())
            ]
            sources.update(named := _virtual_sources(file))
            parts += named + (_gdal_files(file) if is_raster(file) or file in sources else [])
        for part in parts:
            if (os.path.isfile(part) or part in sources) and os.path.realpath(part) not in seen:
                seen.add(os.path.realpath(part))
                found.append(part)
    return [file for file in found if file.is_file()]


def _virtual_sources(path: Path) -> list[Path]:
    """Return what a VRT is made from, without letting GDAL open it."""
    try:
        with path.open("rb") as file:
            head = file.read(1024).partition(b"\0")[0]
            text = head + file.read() if re.search(_VIRTUAL, head) else b""
    except OSError:
        return []
    if not text and re.search(_SERVICE, head):
        raise InputError(
            f"{path.name} holds no data: it describes a web service, or where else data lie. "
            "Export the layer to a local file."
        )
    try:
        elements = ElementTree.fromstring(text.decode(errors="replace").strip() or "<a/>").iter()
    except ElementTree.ParseError as error:
        raise InputError(f"{path.name} is a damaged VRT ({error}). Build it again.") from None
    pairs = (pair for e in elements for pair in ((e.tag, e.text), *e.attrib.items()))
    names = (name.strip() for tag, name in pairs if name and tag.lower().endswith(_SOURCE_TAGS))
    return [file for name in dict.fromkeys(names) for file in _local_files(name, path)]


def _local_files(name: str, vrt: Path) -> list[Path]:
    """Return the files in a name like ``a.tif``, ``NETCDF:"f.nc":rain`` or ``/vsizip/a.zip/b``."""
    is_plain = not re.match(r"\w\w+:|/vsi", name)
    marks = re.finditer(r'^|$|/vsi\w+/|vrt://|[:"?,{}]', name)
    cuts = [] if is_plain else [mark.span() for mark in marks][:20]
    pieces = [Path(name[a:b]) for _, a in cuts for b, _ in cuts if a < b] or [Path(name)]
    archives = [parent for piece in pieces for parent in piece.parents if "/vsi" in name]
    files = [
        file
        for piece in pieces + archives
        for file in (vrt.parent / piece, piece.absolute())
        if os.path.isfile(file) or file.suffix == ".gdb" or os.path.isfile(file / "hdr.adf")
    ]
    if re.search(r"(?<!vrt)://|/vsi(?!zip|gzip|tar)\w+[/?]|<", name) or not (files or is_plain):
        raise InputError(f"{vrt.name}: its tile {name} is not a local file. Copy it here.")
    return files


def _gdal_files(path: Path) -> list[Path]:
    with (
        suppress(RasterioError),
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path) as file,
    ):
        return [Path(name) for name in file.files]
    return []


def among(files: Iterable[Path], others: Iterable[Path]) -> list[Path]:
    """Return those of ``others`` that are one of ``files``, under whatever name."""
    there = [file for file in files if file.exists()]
    return [other for other in others if any(map(other.samefile, there))]


def hash_files(files: Iterable[Path]) -> dict[Path, str]:
    """Return the SHA-256 of each file, reading each once."""
    distinct = list(dict.fromkeys(files))
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(distinct, pool.map(hash_file, distinct), strict=True))


def hash_file(path: Path) -> str:
    """Return a file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
