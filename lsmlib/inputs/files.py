"""The files behind a path: their kind, their text and their hashes."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import chardet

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
_RASTER_SIDECARS = (".prj", ".tfw", ".tifw", ".wld", ".jgw", ".pgw", ".hdr", ".sgrd", ".ige")
_RASTER_ADDITIONS = (".aux.xml", ".vat.dbf", ".vat.cpg", ".msk")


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
    found, waiting = {}, [path]
    for file in waiting:
        if file.resolve() in found:
            continue
        if file.is_dir() or file.suffix.lower() == ".adf":
            folder = file if file.is_dir() else file.parent
            found[file.resolve()] = sorted(part for part in folder.iterdir() if part.is_file())
            continue
        found[file.resolve()] = [file, *_sidecars(file)]
        if file.suffix.lower() == ".vrt":
            waiting += _tiles(file)
    return [file for files in found.values() for file in files]


def _sidecars(path: Path) -> list[Path]:
    additions = [path.suffix + addition for addition in _RASTER_ADDITIONS]
    endings = _PARTS.get(path.suffix.lower(), (*_RASTER_SIDECARS, *additions))
    cased = dict.fromkeys(case for ending in endings for case in (ending, ending.upper()))
    beside = (path.with_name(path.stem + ending) for ending in cased)
    return [file for file in beside if file.is_file()]


def _tiles(mosaic: Path) -> list[Path]:
    try:
        elements = list(ElementTree.parse(mosaic).iter())
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{mosaic.name} is damaged or truncated: {error}.") from None
    tiles = [
        (mosaic.parent if element.get("relativeToVRT") == "1" else Path()) / (element.text or "")
        for element in elements
        if element.tag in ("SourceFilename", "SourceDataset")
    ]
    if lost := [tile for tile in tiles if not tile.exists()]:
        raise InputError(f"{mosaic.name}: its tile {lost[0]} is not a local file. Copy it there.")
    return tiles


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
