"""A notebook's parameters: which there are, and what each may be."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from lsmlib.core.errors import InputError
from lsmlib.core.folders import CHAPTERS
from lsmlib.inputs.problems import suggestion
from lsmlib.models.vectors import MAX_PENALTY
from lsmlib.screening.classes import ClassMethod
from lsmlib.screening.smoothing import Kernel
from lsmlib.statistics.weighted_q import READINGS

CHAPTER_NAMES = ("duwen", "xiaojin", "hong_kong", "wushan", "yunyang", "compare")


def _whole(least: int, most: int) -> Any:
    return Annotated[int, Field(ge=least, le=most)]


def _some(kind: Any) -> Any:
    return Annotated[list[kind], Field(min_length=1, max_length=50)]


_TEXT = Annotated[str, Field(min_length=1)]
_SHARE = Annotated[float, Field(gt=0, lt=1)]
_POSITIVE = Annotated[float, Field(gt=0, le=1e6)]
_ZERO_UP = Annotated[float, Field(ge=0, le=1e6)]
RULES: dict[str, Any] = {
    "study": _TEXT,
    "output_dir": _TEXT | None,
    "seed": _whole(0, 2**31 - 1),
    "size": Literal["paper", "small"],
    "scheduler": _TEXT | None,
    "background": _whole(100, 2_000_000),
    "folds": _whole(2, 50),
    "repeats": _whole(1, 100),
    "fold_landslides": _whole(20, 1_000_000),
    "fold_background": _whole(100, 2_000_000),
    "test_share": _SHARE,
    "map_classes": _whole(2, 12),
    "factor_classes": _whole(2, 30),
    "class_method": ClassMethod,
    "draws": _whole(1, 1000),
    "least_q": _ZERO_UP,
    "alpha": Annotated[float, Field(ge=0.001, lt=1)],
    "kernel": Kernel,
    "buffer": _ZERO_UP,
    "validation_parts": _whole(2, 20),
    "scales": _some(_POSITIVE),
    "screening_scale": _POSITIVE,
    "reading": Literal[tuple(READINGS)],
    "top": _whole(1, 200),
    "clusters": _whole(2, 100),
    "later_from": _whole(1, 3000) | None,
    "vif_limit": Annotated[float, Field(gt=1)],
    "measure": Literal["gain ratio", "gain"],
    "penalty": Annotated[float, Field(gt=0, le=MAX_PENALTY)],
    "gamma": _POSITIVE,
    "neurons": _whole(1, 1000),
    "momentum": Annotated[float, Field(ge=0, lt=1)],
    "class_shares": _some(_SHARE),
    "training_cells": _whole(20, 100_000),
    "elimination_cells": _whole(20, 100_000),
    "trees": _some(_whole(1, 2000)),
    "depths": _some(_whole(1, 100)),
    "zone_count": _whole(2, 50),
    "fewest": _whole(6, 1_000_000),
    "resamples": _whole(2, 200),
    "flat_slope": Annotated[float, Field(ge=0, lt=90)],
    "road_factor": _TEXT | None,
}


def notebook_of(chapter: str) -> Path:
    """Return the path of a chapter's ``method.ipynb``."""
    if chapter not in CHAPTER_NAMES:
        raise InputError(f"There is no chapter {chapter!r}. {suggestion(chapter, CHAPTER_NAMES)}")
    return CHAPTERS / chapter / "method.ipynb"


def declared_parameters(chapter: str) -> dict[str, dict[str, str]]:
    """Return the ``default`` and ``help`` of each parameter of a chapter's notebook."""
    cells = json.loads(notebook_of(chapter).read_bytes())["cells"]
    (lines,) = (
        cell["source"] for cell in cells if "parameters" in cell["metadata"].get("tags", [])
    )
    found = re.findall(r"^(\w+) = (.+?)  # (.+)$", "".join(lines), flags=re.MULTILINE)
    return {name: {"default": default, "help": text} for name, default, text in found}


def check_parameters(chapter: str, given: Mapping[str, Any]) -> None:
    """Raise :class:`InputError` for every name that the chapter lacks, and every bad value."""
    declared, problems = declared_parameters(chapter), []
    for name, value in given.items():
        if name not in declared:
            problems.append(f"{chapter} has no parameter {name!r}. {suggestion(name, declared)}")
            continue
        try:
            TypeAdapter(RULES[name]).validate_python(value, strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            rule = first["msg"].replace("Input should", "it should")
            hint = {"list_type": "-y 'NAME: [1, 2]'", "string_type": "-r NAME TEXT"}.get(
                first["type"]
            )
            remedy = f" With papermill, pass it as {hint.replace('NAME', name)}." if hint else ""
            problems.append(f"The parameter {name} cannot be {value!r}: {rule}.{remedy}")
    if problems:
        raise InputError(*problems)


def notebook_parameters(chapter: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return a running notebook's parameters, checked.

    Papermill only warns of a name that the notebook lacks, and runs on with the default. Such
    a name shows in the cell that papermill injects, and in no cell before it.
    """
    names, assigned = list(declared_parameters(chapter)), set()
    for source in namespace.get("In", []):
        found = re.findall(r"^([^\s=#]+) = ", source, flags=re.MULTILINE)
        if source.startswith("# Parameters\n"):
            names += [name for name in found if name not in assigned]
        assigned.update(found)
    values = {name: namespace.get(name) for name in names}
    values = {name: str(v) if isinstance(v, Path) else v for name, v in values.items()}
    check_parameters(chapter, values)
    return values
