"""Studies on which nothing is fitted: those that a stored model maps, or a given map covers."""

from functools import partial
from pathlib import Path
from typing import Any

from lsmlib.core.errors import InputError
from lsmlib.core.study import Study
from lsmlib.inputs.entries import FactorEntry, StudyFile, TargetFile
from lsmlib.inputs.problems import Problems
from lsmlib.inputs.study_file import read_study_file
from lsmlib.studies.load import build_study, cached_study, study_path

MAP = "(the map)"


def load_target(path: Path, added: dict[str, dict[str, Any]]) -> Study:
    """Read a study that needs no landslides, and whose factors may be constant."""
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems, kind=TargetFile)
    # Without a DEM, terrain that the run added must be among the study's own factors.
    own = {
        n: FactorEntry.model_validate(e) for n, e in added.items() if file.dem and "terrain" in e
    }
    return _load(path, file.model_copy(update={"factors": own | file.factors}), problems)


def load_under_map(path: Path, entry: dict[str, Any]) -> Study:
    """Read a study's landslides on its cells, with a map and the slope as its only factors."""
    path, problems = study_path(path), Problems()
    file = read_study_file(path, problems, {MAP: entry}, kind=TargetFile)
    if not file.samples:
        problems.stop_if_any()
    if not file.inventory:
        raise InputError(f"{path.name}: to score a map, the study needs an `inventory`.")
    factors = {MAP: file.factors[MAP]} | (
        {"slope": FactorEntry(terrain="slope")} if file.dem else {}
    )
    unused = dict.fromkeys(("units", "zones", "rain", "truth"))
    return _load(path, file.model_copy(update={"factors": factors, **unused}), problems)


def _load(path: Path, file: StudyFile, problems: Problems) -> Study:
    return cached_study(path, file, problems, "target", partial(build_study, costly=True))
