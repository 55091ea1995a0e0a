"""Opening a study file, and keeping the study in the cache. `build` has the steps."""

import json
import os
import shutil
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
from lsmlib.io.entries import StudyFile, sources_in
from lsmlib.io.files import files_of, hash_files, offline
from lsmlib.io.study_file import read_study_file

# The only classes that a study in the cache is made of.
_KINDS = Study, Context, Language, Factor, Grid, Cells, Points, Polygons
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
    if isinstance(value, Layer):
        return {"layer": _relative(value.path, folder)}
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
    """Undo `_saved`. It raises ``FileNotFoundError`` if a layer is lost or damaged."""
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
    path = folder / content
    if kind == "layer":
        if not use_if_whole(path.resolve().parent):
            raise FileNotFoundError(path)
        return Layer(path.resolve())
    return np.load(path) if kind == "array" else path
