"""From the ``study`` parameter to a study: a twin, a real data set, or a user's own file."""

from pathlib import Path
from typing import Any

from lsmlib.core.errors import InputError
from lsmlib.core.study import Study
from lsmlib.inputs.problems import suggestion
from lsmlib.studies.datasets import DATASETS, dataset_study
from lsmlib.studies.load import load_study
from lsmlib.twins.write import TWINS, twin_study


def study_file(study: str | Path, size: str = "paper", seed: int = 0) -> Path:
    """Return the study file behind a name or path, building or fetching it if need be."""
    name = str(study)
    twins = {f"synthetic:{twin}": twin for twin in TWINS} | {"synthetic": "duwen"}
    if name in twins:
        return twin_study(twins[name], size, seed)
    if name in DATASETS:
        return dataset_study(name)
    path = Path(study).expanduser()
    if path.is_file():
        return path
    if path.is_dir():
        raise InputError(f"{name} is a folder. Name its study file; `lsmlib init` drafts one.")
    hint = suggestion(name, [*DATASETS, *twins])
    raise InputError(f"The study {name!r} is neither a file nor a known name. {hint}")


def open_study(
    study: str | Path,
    size: str = "paper",
    seed: int = 0,
    extra_factors: dict[str, dict[str, Any]] | None = None,
    units: str | dict | None = None,
) -> Study:
    """Open a study.

    Parameters
    ----------
    study
        The path of a study file, a real data set's name, or a twin's, as ``"synthetic:duwen"``.
    size, seed
        Twins only: ``"paper"`` or ``"small"``, and the seed that draws the landslides.
    extra_factors
        More entries for the study file's ``factors``.
    units
        Takes the place of the study file's ``units``, such as ``"slope"``.
    """
    return load_study(study_file(study, size, seed), extra_factors=extra_factors, units=units)
