"""Finding out what the files in a folder hold."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsmlib.core.errors import InputError
from lsmlib.drafts.found import Found, found_raster, found_vector
from lsmlib.inputs.entries import Source
from lsmlib.inputs.files import TABLES, VECTORS, files_of, is_raster
from lsmlib.inputs.rasters import Raster, variables_of
from lsmlib.inputs.vectors import are_one_collection, layers_of

MAX_FILES, MAX_OTHER_FILES = 500, 20_000


def scan_folder(folder: Path) -> list[Found]:
    """Return every layer in a folder and below it, and every file that is none."""
    paths = list(_walk(folder))
    data = [p for p in paths if is_raster(p) or p.suffix.lower() in (*VECTORS, *TABLES)]
    if len(data) > MAX_FILES:
        raise InputError(f"{folder} holds over {MAX_FILES} data files. Copy the study's own out.")
    parts = set()
    for path in data:
        with suppress(InputError):
            parts |= {part.resolve() for part in files_of(path) if part != path}
    found = []
    for path in (path for path in paths if path.resolve() not in parts):
        entry = Found((path.relative_to(folder).as_posix(),), path.stem)
        if path in data:
            found += _layers(path, entry)
        else:
            why = (
                "it holds a run's results" if path.is_dir() else "it is no raster, vector or table"
            )
            found.append(replace(entry, kind="other", about=why))
    return _with_tiles_joined(found, folder)


def _walk(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, files in os.walk(folder):
        visible = [
            Path(parent, n) for n in (*folders, *files) if not n.startswith((".", "~$", "__"))
        ]
        if (count := count + len(visible)) > MAX_OTHER_FILES:
            raise InputError(
                f"{folder} holds over {MAX_OTHER_FILES:,} files. Copy the study's out."
            )
        whole = sorted(path for path in visible if not path.is_dir() or _is_one_thing(path))
        folders[:] = sorted(path.name for path in set(visible) - set(whole))
        yield from whole


def _is_one_thing(folder: Path) -> bool:
    is_run = (folder / "metrics.json").exists()
    return is_run or is_raster(folder) or folder.suffix.lower() == ".gdb" or folder.is_symlink()


def _layers(path: Path, entry: Found) -> list[Found]:
    try:
        if is_raster(path):
            names = list(variables_of(Source(path=path)))
        else:
            names = [] if path.suffix.lower() in TABLES else list(layers_of(path))
    except InputError as error:
        return [replace(entry, about=str(error))]
    layers: list[str | None] = [*names]
    if len(names) < 2 or are_one_collection(path, names):
        layers = [None]
    found = []
    for layer in layers:
        each = replace(entry, name=layer, keys={"layer": layer}) if layer else entry
        if layer and path.suffix.lower() in (".kml", ".kmz"):
            each = replace(each, name=f"{entry.name} {layer}")
        found.append(_read(each, [path]))
    return found


def _read(entry: Found, paths: list[Path]) -> Found:
    sources = [Source(path=path, layer=entry.keys.get("layer")) for path in paths]
    try:
        return (
            found_raster(entry, sources) if is_raster(paths[0]) else found_vector(entry, *sources)
        )
    except InputError as error:
        return replace(entry, kind="unread", about=str(error))


def _with_tiles_joined(found: list[Found], folder: Path) -> list[Found]:
    """Rasters whose names differ only by place, and that hardly overlap, are tiles of one."""
    groups = defaultdict(list)
    for file in found:
        if file.raster and not file.keys.get("layer"):
            groups[file.family].append(file)
    for tiles in groups.values():
        rasters = [tile.raster for tile in tiles if tile.raster]
        if len(tiles) > 1 and all(_apart(a, b) for k, a in enumerate(rasters) for b in rasters[:k]):
            entry = Found(tuple(tile.paths[0] for tile in tiles), tiles[0].name)
            found = [file for file in found if file not in tiles]
            found.append(_read(entry, [folder / path for path in entry.paths]))
    return found


def _apart(first: Raster, second: Raster) -> bool:
    (height, width), block = first.frame.shape, first.frame.block_over(second.frame)
    top, left, rows, columns = block or (0, 0, 0, 0)
    down, across = min(top + rows, height) - max(top, 0), min(left + columns, width) - max(left, 0)
    return max(down, 0) * max(across, 0) < min(height * width, rows * columns) / 2
