"""Opening a study, to fit on or only to map or score, through the cache. `build` has the steps."""

import json
import os
import shutil
from collections.abc import Collection
from dataclasses import fields, is_dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyproj import CRS

from lsmlib.core.cache import cached_folder, use_if_whole
from lsmlib.core.errors import InputError, Problems
from lsmlib.core.factor import Factor
from lsmlib.core.grid import Grid, Layer
from lsmlib.core.language import Language
from lsmlib.core.study import Context, Study
from lsmlib.core.units import Cells, Points, Polygons
from lsmlib.factors.store import fingerprint
from lsmlib.io.entries import (
    FactorEntry,
    SlopeUnits,
    Source,
    StudyFile,
    TargetFile,
    UnitFile,
    sources_in,
)
from lsmlib.io.files import files_of, hash_files, is_raster, offline
from lsmlib.io.study_file import read_study_file

MAP = "(the map)"
_UNUSED: dict[str, Any] = {"exposure": {}, **dict.fromkeys(("zones", "rain", "truth", "districts"))}
# Where nothing is fitted, a fault that concerns only the landslides is a note that starts so.
UNFAIR = "The landslides cannot give a fair score. "
# The only classes that a study in the cache is made of.
_KINDS = Study, Context, Language, Factor, Grid, Layer, Cells, Points, Polygons
_CLASSES = {cls.__name__: cls for cls in _KINDS}
_CONTAINERS = {"dict": dict, "list": list, "tuple": tuple}


def load_study(
    path: str | Path,
    *,
    extra_factors: dict[str, dict] | None = None,
    units: str | dict | None = None,
    costly: bool = True,
) -> Study:
    """Read a study file, and bring its factors and landslides onto one metric grid.

    Each layer is cached under the contents of its inputs, so only what changed is computed.

    Parameters
    ----------
    path
        The study file, or a folder that holds ``study.yml``.
    extra_factors
        Entries to add to the file's factors, such as ``{"slope_300": {"terrain": "slope",
        "radius": 300}}``.
    units
        Takes the place of the file's own ``units``, such as ``"slope"``.
    costly
        False leaves out the layers that are computed from the DEM or from gauges.

    Raises
    ------
    InputError
        With all the problems found in the study's files.
    """
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems, extra_factors, units)
    return cached_study(path, file, problems, costly or bool(file.samples))


def load_target(path: Path, added: dict[str, dict[str, Any]], used: Collection[str]) -> Study:
    """Read a study that needs no landslides, and whose factors may be constant.

    Only the factors that the model has ``used`` can bias its score.
    """
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems, kind=TargetFile)
    # Without a DEM, terrain that the run added must be among the study's own factors.
    own = {
        n: FactorEntry.model_validate(e) for n, e in added.items() if file.dem and "terrain" in e
    }
    factors = {n: e if n in used else _unsuspected(e) for n, e in (own | file.factors).items()}
    file = file.model_copy(update={"factors": factors})
    return cached_study(path, file, problems, costly=True)


def read_for_map(path: Path, source: Source) -> tuple[Path, StudyFile]:
    """Read a study file, and keep what scoring needs: the ground, the landslides and the slope.

    A study that has nothing to give it a grid takes that of a raster map.
    """
    path, problems = study_path(path), Problems()
    entry = (
        {MAP: {"raster": source.trusted(), "circular": False}} if is_raster(source.path) else None
    )
    file = read_study_file(path, problems, entry, kind=TargetFile)
    if not file.samples:
        problems.stop_if_any()
    if not file.inventory:
        raise InputError(f"{path.name}: to score a map, the study needs an `inventory`.")
    if any(source.path.samefile(i.path) and source.layer == i.layer for i in file.inventory):
        raise InputError(f"{source} is the study's inventory. Score another map, or other slides.")
    rasters = {name: _unsuspected(each) for name, each in file.factors.items() if each.raster}
    if len(rasters) > 1 or isinstance(file.units, UnitFile):
        rasters.pop(MAP, None)
    factors = {"slope": FactorEntry(terrain="slope")} if file.dem else rasters
    return path, file.model_copy(update=_UNUSED | {"factors": factors})


def load_ground(path: Path, file: StudyFile) -> Study:
    """Return a study's cells, without its landslides."""
    file = file.model_copy(update={"inventory": ()})
    return cached_study(path, file, Problems(), costly=False, on_cells=True)


def load_under_map(path: Path, file: StudyFile, ranks: Path, has_classes: bool) -> Study:
    """Return a study's landslides on those of its cells where a raster of ranks has a value."""
    raster = (Source(path=ranks).trusted(),)
    entry = FactorEntry(raster=raster, categorical=has_classes, circular=False, independent=True)
    file = file.model_copy(update={"factors": file.factors | {MAP: entry}})
    study = cached_study(path, file, Problems(), costly=True, on_cells=True)
    if unfair := [note for note in study.notes if note.startswith(UNFAIR)]:
        raise InputError(*(note.removeprefix(UNFAIR) for note in unfair))
    return study


def _unsuspected(entry: FactorEntry) -> FactorEntry:
    return entry.model_copy(update={"independent": True})


def load_units(path: str | Path) -> Study:
    """Return a study that has only its polygons: those of its file, or else slope units."""
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems, kind=TargetFile)
    problems.stop_if_any()
    if not (file.dem or file.units):
        raise InputError(f"{path.name}: slope units are drawn from a DEM, and it has none.")
    # Without a DEM, the finest factor raster gives the grid.
    rasters = {name: each for name, each in file.factors.items() if each.raster and not file.dem}
    kept = {"units": file.units or SlopeUnits(), "factors": rasters, "inventory": ()}
    file = file.model_copy(update=_UNUSED | kept | {"surveyed": None})
    return cached_study(path, file, Problems(), costly=False)


@offline()
def cached_study(
    path: Path, file: StudyFile, problems: Problems, costly: bool, on_cells: bool = False
) -> Study:
    """Return the study that `build_study` makes of these arguments, from the cache if it can."""
    try:
        behind = {source.path: files_of(source.path) for source in sources_in(file)}
        inputs = hash_files(chain([path], *behind.values()))
    except InputError as error:
        raise InputError(*problems, *error.problems) from None
    hashes = {given: {part: inputs[part] for part in parts} for given, parts in behind.items()}
    named = {_relative(name, path.parent): digest for name, digest in inputs.items()}
    # A file with problems has a key of its own, under which nothing is ever stored.
    key = json.dumps([problems, file.to_fit, costly, on_cells, fingerprint(file, hashes)])

    def build(folder: Path) -> None:
        # This brings in numba and scipy, which a study in the cache does not need.
        from lsmlib.studies.build import build_study

        record = _saved(build_study(file, hashes, problems, folder, costly, on_cells), folder)
        (folder / "study.json").write_text(json.dumps(record))

    def restore(folder: Path) -> Study:
        study = _restored(json.loads((folder / "study.json").read_text()), folder)
        return replace(study, inputs=named, files=tuple(inputs), overruled=file._overruled)

    folder = cached_folder("studies", key, build)
    try:
        return restore(folder)
    except FileNotFoundError:
        shutil.rmtree(folder, ignore_errors=True)
        return restore(cached_folder("studies", key, build))


def study_path(path: str | Path) -> Path:
    """Return the study file that a path means."""
    path = Path(path).expanduser().absolute()
    return path / "study.yml" if path.is_dir() else path


def _relative(path: Path, folder: Path) -> str:
    return (
        Path(os.path.relpath(path, folder)).as_posix() if path.drive == folder.drive else path.name
    )


def _saved(value: Any, folder: Path) -> Any:
    """Return a value as JSON: plain, or ``{kind: content}``. Arrays go into files of the folder."""
    if isinstance(value, pd.DataFrame):
        return {"table": _saved(value.to_records(index=False), folder)}
    if isinstance(value, np.ndarray):
        np.save(path := folder / f"array-{len(os.listdir(folder))}.npy", value)
        return {"array": path.name}
    if isinstance(value, Path):
        return {"path": _relative(value, folder)}
    if isinstance(value, CRS):
        return {"crs": value.to_wkt()}
    if is_dataclass(value):
        return {
            type(value).__name__: [_saved(getattr(value, f.name), folder) for f in fields(value)]
        }
    if isinstance(value, dict):
        return {"dict": [_saved(list(pair), folder) for pair in value.items()]}
    if isinstance(value, list | tuple):
        return {type(value).__name__: [_saved(item, folder) for item in value]}
    return value.item() if isinstance(value, np.generic) else value


def _restored(record: Any, folder: Path) -> Any:
    """Undo `_saved`. It raises ``FileNotFoundError`` if a file is lost or damaged."""
    if not isinstance(record, dict):
        return record
    ((kind, content),) = record.items()
    if isinstance(content, list):
        items = [_restored(item, folder) for item in content]
        return _CLASSES[kind](*items) if kind in _CLASSES else _CONTAINERS[kind](items)
    if kind == "table":
        return pd.DataFrame(_restored(content, folder))
    if kind == "crs":
        return CRS(content)
    if (path := (folder / content).resolve()).suffix and not use_if_whole(path.parent):
        raise FileNotFoundError(path)
    return np.load(path) if kind == "array" else path
