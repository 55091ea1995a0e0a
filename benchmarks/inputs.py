"""The twins that the cases work on. Making them is never timed."""

from pathlib import Path
from typing import Any

import pandas as pd

from lsmlib.core.cache import cached_folder
from lsmlib.core.source import source_hash
from lsmlib.core.study import Study
from lsmlib.models.base import steps_of
from lsmlib.studies.load import load_study
from lsmlib.twins.write import recipe, twin_study, write_twin


def twin_file(name: str, cells: int | None) -> Path:
    """Return the study file of a twin with this many cells, or with the paper's."""
    if cells is None:
        return twin_study(name)
    twin = recipe(name)
    key = twin.model_dump_json(), cells, source_hash("lsmlib.twins.write")
    folder = cached_folder("benchmarks", key, lambda folder: write_twin(twin, folder, cells))
    return folder / "study.yml"


def twin(name: str, cells: int | None) -> Study:
    """Return a twin with this many cells, or with the paper's."""
    return load_study(twin_file(name, cells))


def model_inputs(model: Any, study: Study) -> list[pd.DataFrame]:
    """Return what the last step of a fitted pipeline is given in each window with cells."""
    tables = [
        study.table(cells) for cells in map(study.mapped_cells, study.windows()) if len(cells)
    ]
    for step in steps_of(model)[:-1]:
        if hasattr(step, "transform"):
            tables = [step.transform(table) for table in tables]
    return tables
