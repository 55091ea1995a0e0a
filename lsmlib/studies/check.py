"""Checking a study without computing its costly factors."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS

from lsmlib.core.factor import Factor
from lsmlib.core.grid import Grid
from lsmlib.core.study import Study
from lsmlib.inputs.problems import Problems
from lsmlib.inputs.study_file import read_study_file
from lsmlib.studies.inventory import inventory_cautions
from lsmlib.studies.load import hash_inputs, load_study, no_factors, study_path
from lsmlib.studies.survey import Survey, survey

_PICTURE_CELLS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """What a sound study holds. It prints as a short report.

    Attributes
    ----------
    name, crs, grid, cells, factors, dropped, missing, left_out, extrapolated, notes, files
        As in `lsmlib.core.study.Study`. A computed factor may still prove to be constant.
    x, y
        The usable landslides, in ``crs``.
    elevation, bounds
        The DEM, thinned to at most 1,000 cells a side, and the west, south, east and north
        edges to draw it at. A table study has the bounds of its points.
    status, surveyed, lost
        The thinned layers of those names, and x and y of the dropped landslides.
    """

    name: str
    crs: CRS
    grid: Grid | None
    cells: int
    factors: dict[str, Factor]
    dropped: dict[str, int]
    missing: dict[str, int]
    left_out: dict[str, str]
    x: NDArray
    y: NDArray
    elevation: NDArray | None
    bounds: tuple[float, float, float, float]
    status: NDArray | None = None
    lost: NDArray | None = None
    synthetic: bool = False
    surveyed: NDArray | None = None
    extrapolated: int = 0
    notes: Sequence[str] = ()
    files: Sequence[Path] = ()

    @property
    def usable(self) -> int:
        """The number of usable landslides."""
        return len(self.x)

    def __repr__(self) -> str:
        cells = "cells" if self.grid else "rows"
        if grid := self.grid:
            layout = f"Grid: {grid.height:,} by {grid.width:,} cells of {grid.cell_size:.4g} m"
        else:
            layout = "Table: points"
        places = np.column_stack([self.x, self.y])
        read = self.usable + sum(self.dropped.values())
        lines = [
            f"{self.name}: no problems found.",
            f"{layout} in {self.crs.name}; {self.cells:,} {cells} can be mapped",
            *(f"  {n:,} {cells} lack data for {name}" for name, n in self.missing.items()),
            *[f"  {self.extrapolated:,} lie outside the surveyed area"] * bool(self.extrapolated),
            f"Landslides: {self.usable:,} usable of {read:,}",
            *(f"  {n:,} dropped: {reason}" for reason, n in self.dropped.items()),
            f"Factors: {len(self.factors)}",
            *(f"  {name}: {_describe(factor)}" for name, factor in self.factors.items()),
            *(f"  {name} is left out: {reason}" for name, reason in self.left_out.items()),
            *(f"Note: {text}" for text in self.notes),
            *(f"Caution: {text}" for text in inventory_cautions(places, self.dropped)),
        ]
        return "\n".join(lines)


def _describe(factor: Factor) -> str:
    detail, names = factor.unit, factor.categories
    if names:
        detail = f"{len(names)} classes: {'; '.join(names[:30])}{'; …' * (len(names) > 30)}"
    return f"{factor.kind}, {detail}" if detail else factor.kind


def check_study(path: str | Path) -> Check:
    """Read all of a study's files, and say what it holds.

    The user's rasters and polygons are brought onto the grid and cached, so loading the study
    afterwards does not repeat that work.

    Raises
    ------
    InputError
        With all the problems found, the same as `lsmlib.studies.load.load_study` gives.
    """
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems)
    if file.samples:
        return replace(_of_table(study := load_study(path)), files=study.files)
    with tempfile.TemporaryDirectory() as folder:
        surveyed = survey(file, hashes := hash_inputs(file, problems), problems, Path(folder))
        if not surveyed.factors:
            raise no_factors(str(file.name), surveyed.left_out)
        files = [path, *(part for parts in hashes.values() for part in parts)]
        return replace(_of_survey(str(file.name), surveyed), synthetic=file.synthetic, files=files)


def _of_table(study: Study) -> Check:
    points = np.asarray(study.points)
    x, y = study.coordinates(study.landslides["cell"].to_numpy()).T
    (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
    counts = (study.cells, study.factors, study.dropped, study.missing, study.left_out)
    bounds = west, south, east, north
    return Check(study.name, study.crs, None, *counts, x, y, None, bounds, notes=study.notes)


def _of_survey(name: str, found: Survey) -> Check:
    grid, coverage, placed = found.ground.store.grid, found.coverage, found.placed
    step = math.ceil(max(grid.shape) / _PICTURE_CELLS)
    middle = min(step // 2, min(grid.shape) - 1)
    part, dem = np.s_[middle::step, middle::step], found.ground.dem
    status, elevation = coverage.status[part], dem.values[part] if dem else None
    shift = (middle + 0.5 - step / 2) * grid.cell_size
    picture = Grid(
        grid.crs, grid.west + shift, grid.north - shift, step * grid.cell_size, *status.shape
    )
    x, y = grid.centres(placed.landslides["cell"]).T
    counts = (coverage.cells, found.factors, placed.dropped, coverage.missing, found.left_out)
    surveyed = coverage.surveyed[part] if coverage.surveyed else None
    check = Check(name, grid.crs, grid, *counts, x, y, elevation, picture.bounds, status)
    check = replace(check, surveyed=surveyed, extrapolated=coverage.extrapolated)
    return replace(check, lost=placed.lost, notes=found.notes)
