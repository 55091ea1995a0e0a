"""The files behind a path: their kind, their text and their hashes."""

import hashlib
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import chardet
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


def is_raster(path: Path) -> bool:
    """Tell whether a path names a raster. An ESRI grid is a folder."""
    return path.suffix.lower() in RASTERS or (path / "hdr.adf").is_file()


def encoding_of(raw: bytes) -> str:
    """Return the encoding of bytes that declare none, but perhaps by a byte-order mark."""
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


def files_of(path: Path) -> list[Path]:
    """Return all files that a reader of ``path`` depends on: sidecars and mosaic tiles too."""
    found = [path]
    for file in found:
        if file.is_dir():
            parts = sorted(file.iterdir())
        else:
            endings = _PARTS.get(file.suffix.lower(), [file.suffix + e for e in _ATTRIBUTES])
            parts = [
                file.with_name(file.stem + e) for case in endings for e in (case, case.upper())
            ]
            parts += _gdal_files(file) if is_raster(file) else []
        found += [
            part
            for part in parts
            if part.is_file() and not among(found[:1], [part]) and part not in found
        ]
    return [file for file in found if file.is_file()]


def _gdal_files(path: Path) -> list[Path]:
    with (
        suppress(RasterioError),
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path) as file,
    ):
        if remote := [name for name in file.files if name.startswith("/vsi") or "://" in name]:
            raise InputError(
                f"{path.name}: its tile {remote[0]} is not a local file. Copy it here."
            )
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
        return dict(zip(distinct, pool.map(_sha256, distinct), strict=True))


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
