"""A study's polygons by themselves, which need no inventory and no factor."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lsmlib.core.errors import InputError
from lsmlib.core.layer import Layer, write_layer
from lsmlib.core.source import code_hash
from lsmlib.core.study import MAPPED, Study
from lsmlib.core.units import Cells
from lsmlib.factors.recipes import area_recipe
from lsmlib.factors.store import Hashes, Stored
from lsmlib.inputs.entries import SlopeUnits, StudyFile, TargetFile, UnitFile
from lsmlib.inputs.polygons import read_units
from lsmlib.inputs.problems import Problems
from lsmlib.inputs.study_file import read_study_file
from lsmlib.studies.coverage import find_coverage
from lsmlib.studies.ground import lay_ground
from lsmlib.studies.load import cached_study, study_path
from lsmlib.studies.unit_study import lay_units


def load_units(path: str | Path) -> Study:
    """Return a study that has only its polygons: those of its file, or else slope units."""
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems, kind=TargetFile)
    problems.stop_if_any()
    if not (file.dem or file.units):
        raise InputError(f"{path.name}: slope units are drawn from a DEM, and it has none.")
    file = file.model_copy(update={"units": file.units or SlopeUnits()})
    return cached_study(path, file, Problems(), code_hash(__name__), _build)


def _build(file: StudyFile, hashes: Hashes, _: Problems, folder: Path) -> Study:
    own = read_units(file.units) if isinstance(file.units, UnitFile) else None
    ground = lay_ground(file, hashes, own)
    assert ground
    boundary = file.boundary and area_recipe(file.boundary).prepare(ground)
    others = {"boundary": boundary} if isinstance(boundary, Stored) else {}
    status, grid = find_coverage(folder, ground, {}, others)[0].status, ground.site.grid
    none, dem = pd.DataFrame({"cell": np.empty(0, int)}), ground.dem.values if ground.dem else None
    cells = Study(
        str(file.name), grid.crs, Cells(grid), {}, {}, status, 0, none, none, elevation=dem
    )
    overlay, notes = lay_units(file, own, ground.site, cells, folder)
    mapped = [MAPPED * overlay.mapped]
    status = write_layer(Layer(folder / "mapped.npy"), overlay.units.shape, mapped, np.uint8)
    notes = [*ground.notes, *notes]
    return replace(cells, units=overlay.units, status=status, notes=notes, synthetic=file.synthetic)
