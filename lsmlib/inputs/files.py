"""The files behind a path: their kind, their text and their hashes."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import charset_normalizer

from lsmlib.core.errors import InputError

RASTERS = (".tif", ".tiff", ".asc", ".vrt", ".img", ".hgt", ".bil", ".flt", ".sdat", ".dem")
VECTORS = (".shp", ".zip", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".fgb", ".gdb")
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")
_SIDECARS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".gpkg": (".gpkg-wal",),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
    **dict.fromkeys(TABLES, (".prj",)),
}
_RASTER_SIDECARS = (".prj", ".tfw", ".tifw", ".wld", ".jgw", ".pgw", ".hdr", ".sgrd", ".ige")
_RASTER_ADDITIONS = (".aux.xml", ".vat.dbf", ".vat.cpg", ".msk")
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def encoding_of(raw: bytes, path: Path) -> str:
    """Return the likeliest encoding of a file's bytes. Valid UTF-8 is no accident."""
    matches = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1)
    if not matches:
        raise InputError(f"{path.name} is not text in a known encoding. Save it as UTF-8.")
    return min(matches, key=lambda match: (match.encoding != "utf_8", match)).encoding


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text."""
    try:
        raw = path.read_bytes()
        return raw.decode(encoding or encoding_of(raw, path)).lstrip("\ufeff")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path.name} cannot be read as text: {error}.") from None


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
    endings = _SIDECARS.get(path.suffix.lower(), (*_RASTER_SIDECARS, *additions))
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
