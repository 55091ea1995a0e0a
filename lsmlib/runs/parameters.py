"""A notebook's parameters: which there are, their limits, and their values as they stand."""

import ast
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

import lsmlib as lsm
from lsmlib.catalog import open_study
from lsmlib.core.chapters import CHAPTER_NAMES, chapter_class
from lsmlib.core.errors import InputError, suggestion
from lsmlib.core.folders import CHAPTERS
from lsmlib.core.study import Study
from lsmlib.twins.recipe import TWINS

Text = Annotated[str, Field(min_length=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
ZeroUp = Annotated[float, Field(ge=0, le=1e6)]
Year = Annotated[int, Field(ge=1, le=3000)]
Level = Annotated[float, Field(ge=0.001, lt=1)]
ClassCount = Annotated[int, Field(ge=2, le=30)]
MapClasses = Annotated[int, Field(ge=2, le=12)]
Rows = Annotated[int, Field(ge=20, le=1_000_000)]
Background = Annotated[int, Field(ge=100, le=2_000_000)]
Repeats = Annotated[int, Field(ge=1, le=100)]
_HOW_TO_PASS = {"list_type": "-y '{}: [1, 2]'", "string_type": "-r {} TEXT"}


class Settings(BaseModel):
    """A chapter's parameters. Its notebook's first cell says what each means."""

    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", defer_build=True)
    title: ClassVar[str] = "A method of your own"

    study: Text = "synthetic"
    output_dir: Text | None = None
    seed: int = Field(0, ge=0, lt=2**31)
    size: Literal["paper", "small"] = "paper"
    scheduler: Text | None = None
    map_classes: MapClasses = 5
    landslide_shares: list[Share] | None = Field(None, min_length=2, max_length=12)
    background: Background = 20_000
    folds: int = Field(5, ge=2, le=50)
    repeats: Repeats = 2
    fold_landslides: Rows = 1500
    fold_background: Background = 10_000

    def __init__(self, **given: Any) -> None:
        try:
            super().__init__(**given)
        except ValidationError as error:
            faults = {str(fault["loc"][0]): fault for fault in reversed(error.errors())}
            raise InputError(*(self._problem(n, given[n], f) for n, f in faults.items())) from None

    @classmethod
    def parameters(cls) -> list[str]:
        """Return the names that its notebook declares. The other settings serve the verdicts."""
        return [name for name, field in cls.model_fields.items() if not field.exclude]

    @field_validator("landslide_shares")
    @classmethod
    def _whole(cls, shares: list[float] | None) -> list[float] | None:
        if shares and not math.isclose(sum(shares), 1):
            raise ValueError("the shares must sum to 1")
        return shares

    @classmethod
    def _problem(cls, name: str, value: Any, fault: Any) -> str:
        if fault["type"] == "extra_forbidden":
            return f"There is no parameter {name!r}. {suggestion(name, cls.model_fields)}"
        rule, how = (
            fault["msg"].replace("Input should", "it should").removeprefix("Value error, "),
            _HOW_TO_PASS.get(fault["type"]),
        )
        remedy = f" With papermill, pass it as {how.format(name)}." if how else ""
        return f"The parameter {name} cannot be {value!r}: {rule}.{remedy}"

    def open(self, extra_factors: dict[str, dict[str, Any]] | None = None) -> Study:
        """Open the study, with more factors if any are given."""
        return open_study(self.study_name, self.size, self.seed, extra_factors)

    @property
    def study_name(self) -> str:
        """The study. A plain ``synthetic`` is the chapter's own data set, or else Duwen's."""
        own = type(self).__module__.rpartition(".")[2]
        twin = own if own in TWINS else "duwen"
        return f"synthetic:{twin}" if self.study == "synthetic" else self.study

    def area(self, study: Study) -> Study:
        """Return the study with whatever the method must add to it."""
        return study

    def sample(self, study: Study) -> "lsm.Samples":
        """Return the landslides and the background from which the method learns."""
        return lsm.draw_samples(study, self.background, seed=self.seed)

    def thin(self, samples: "lsm.Samples") -> "lsm.Samples":
        """Return as many of the samples as go into the folds."""
        return samples.thin(self.fold_landslides, self.fold_background, self.seed)


_INJECTED = "# Parameters\n"


def notebook_of(chapter: str) -> Path:
    """Return a chapter's ``method.ipynb``, or the user's own notebook that ``chapter`` names."""
    if not chapter.endswith(".ipynb"):
        chapter_class(chapter)
        return CHAPTERS / chapter / "method.ipynb"
    if not Path(chapter).is_file():
        raise InputError(f"The notebook {chapter} does not exist.")
    return Path(chapter)


def for_papermill(notebook: Path) -> str:
    """Return a path as papermill must be given it, since it fills in any braces."""
    return str(notebook).replace("{", "{{").replace("}", "}}")


def declared_parameters(chapter: str) -> dict[str, dict[str, str]]:
    """Return the ``default`` and ``help`` of each parameter of a notebook."""
    from papermill import inspect_notebook

    return inspect_notebook(for_papermill(notebook_of(chapter)))


def parameter_cell(values: Mapping[str, Any]) -> str:
    """Return the cell that sets parameters, as papermill writes it. A date becomes text.

    >>> parameter_cell({"study": "a.yml", "shares": (0.7, 0.3), "limit": float("inf")}).splitlines()
    ['# Parameters', "study = 'a.yml'", 'shares = [0.7, 0.3]', 'limit = 1e309']
    """
    plain = json.loads(json.dumps(values, default=str))
    return _INJECTED + "".join(f"{n} = {ast.unparse(ast.Constant(v))}\n" for n, v in plain.items())


def notebook_calls(notebook: Path, name: str, place: int) -> list[str]:
    """Return each text that a notebook gives, as the argument at ``place``, to ``name``."""
    found = []
    for cell in json.loads(notebook.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            for node in ast.walk(_parsed("".join(cell["source"]))):
                if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name:
                    found += node.args[place : place + 1]
    return [str(node.value) for node in found if isinstance(node, ast.Constant)]


def settings_of(chapter: str, values: Mapping[str, Any]) -> Settings:
    """Return the checked settings. A notebook of another name has those of the one it copies."""
    kind = Settings
    for name in [chapter] if chapter in CHAPTER_NAMES else CHAPTER_NAMES:
        own = set(chapter_class(name).parameters()) - set(Settings.model_fields)
        if name == chapter or (own and own <= set(values)):
            kind = chapter_class(name)
    return kind(**{name: value for name, value in values.items() if name in kind.model_fields})


def check_parameters(chapter: str, given: Mapping[str, Any]) -> Settings:
    """Return the settings of a run of a notebook, or raise every bad name and value."""
    if chapter in CHAPTER_NAMES:
        _refuse_unknown(list(given), list(chapter_class(chapter).parameters()))
        return settings_of(chapter, given)
    declared, defaults = declared_parameters(chapter), {}
    _refuse_unknown(list(given), list(declared))
    for name, parameter in declared.items():
        with suppress(ValueError, SyntaxError):
            defaults[name] = ast.literal_eval(parameter["default"])
    return settings_of(chapter, defaults | dict(given))


def notebook_parameters(chapter: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return a running notebook's parameters as they stand, each read by its name.

    They are the chapter's settings, and any others that papermill was able to set. A notebook
    of another name may have any chapter's settings; run by hand, all its plain values count.
    """
    chapters = [chapter] if chapter in CHAPTER_NAMES else CHAPTER_NAMES
    ours = {name for each in chapters for name in chapter_class(each).model_fields}
    own = _declared_to_papermill(namespace)
    if not own and chapter not in CHAPTER_NAMES:
        own = [name for name in namespace if name[0] != "_" and name not in ("In", "Out")]
    values = {n: str(v) if isinstance(v, Path) else v for n, v in namespace.items()}
    return {n: v for n, v in values.items() if n in ours or (n in own and _is_plain(v))}


def _declared_to_papermill(namespace: Mapping[str, Any]) -> list[str]:
    """Return the names in the cell of defaults, and refuse others that papermill has set.

    Papermill only warns of a misspelt name, and tells the kernel nothing. So its own cell, which
    follows the defaults, is the one thing that tells such a name from a user's parameter.
    """
    for defaults, given in reversed(list(pairwise(namespace.get("In", [])))):
        if given.startswith(_INJECTED) and not defaults.startswith(_INJECTED):
            declared = _assigned(defaults)
            if set(declared) & set(Settings.model_fields):
                _refuse_unknown([name for name in _assigned(given) if name in namespace], declared)
                return declared
    return []


def _assigned(source: str) -> list[str]:
    names = (node for node in ast.walk(_parsed(source)) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _parsed(source: str) -> ast.Module:
    """Parse a cell, less IPython's magic. One that is no Python counts as empty."""
    try:
        return ast.parse(re.sub(r"(?m)^[%!].*", "", source))
    except SyntaxError:
        return ast.parse("")


def _refuse_unknown(names: list[str], known: list[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(*(f"There is no parameter {n!r}. {suggestion(n, known)}" for n in unknown))


def _is_plain(value: Any) -> bool:
    try:
        return bool(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        return False
