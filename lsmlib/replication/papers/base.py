"""What all chapters share: validated settings, and the parts that a paper must give."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

import lsmlib as lsm
from lsmlib.catalog import open_study
from lsmlib.core.errors import InputError
from lsmlib.core.published import published_table
from lsmlib.core.schemes import Scheme
from lsmlib.core.study import Study
from lsmlib.inputs.problems import suggestion
from lsmlib.twins.recipe import TWINS

Steps = SimpleNamespace
Models = dict[str, Any]
Scores = dict[str, pd.DataFrame]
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
    trial_repeats: ClassVar[int] = 2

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
        """The study. A plain ``synthetic`` is the chapter's own twin, or else Duwen's."""
        own = type(self).__module__.rpartition(".")[2]
        twin = own if own in TWINS else "duwen"
        return f"synthetic:{twin}" if self.study == "synthetic" else self.study

    def area(self, study: Study) -> Study:
        """Return the study with whatever the method must add to it."""
        return study

    def folds_of(self, scheme: Scheme) -> Scheme:
        """Return the folds on which its claims are fairly tested, of the given kind."""
        return scheme

    def tested(self, study: Study) -> Models:
        """Return the pipelines that its claims are about."""
        raise NotImplementedError

    def scores(self, study: Study, validation: "lsm.Validation", scheme: Scheme) -> Scores:
        """Return, by measure, each model's score in each fold."""
        return {"AUC": validation.areas()}

    def sample(self, study: Study) -> "lsm.Samples":
        """Return the landslides and the background from which the method learns."""
        return lsm.draw_samples(study, self.background, seed=self.seed)

    def thin(self, samples: "lsm.Samples") -> "lsm.Samples":
        """Return as many of the samples as go into the folds."""
        return samples.thin(self.fold_landslides, self.fold_background, self.seed)


@dataclass(frozen=True)
class Claim:
    """That ``subject`` scores better than each of ``rivals`` by ``measure``.

    Attributes
    ----------
    printed, source
        Returns the paper's own gain over its nearest rival, or NaN if it prints none; and where
        that comes from.
    how
        What is compared, in words.
    needs
        Why a study may be unable to feed the measure.
    screens
        The step acts only where the two sides keep different factors.
    """

    text: str
    subject: str
    rivals: tuple[str, ...]
    printed: Callable[[], float] = lambda: math.nan
    source: str = "The paper prints no effect."
    how: str = ""
    measure: str = "AUC"
    needs: str = ""
    screens: bool = False

    def gains(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Return the subject's gain over each rival in each fold. A lower error is a gain."""
        gains = scores[list(self.rivals)].rsub(scores[self.subject], axis=0)
        return -gains if self.measure == "MAE" else gains


class Paper(Settings):
    """A paper's method: its settings, sampling, steps, pipelines and claims.

    The notebook, the claims and the contest all take them from here.

    Parameters
    ----------
    given
        Settings in place of the paper's own, as in its notebook's first cell.

    Attributes
    ----------
    recommended : str
        The name of the pipeline that the paper maps with.
    cited : str
        Its authors and year.
    about : str
        Its method, in a few words.
    claims : tuple
        What the paper says.
    controls : tuple
        Comparisons of our own that help to read the verdicts.
    inner : str
        The kind of fold on which the steps make their own choices.
    """

    recommended: ClassVar[str]
    cited: ClassVar[str] = ""
    about: ClassVar[str] = ""
    claims: ClassVar[tuple[Claim, ...]] = ()
    controls: ClassVar[tuple[Claim, ...]] = ()
    inner: Scheme = "random"

    @cached_property
    def steps(self) -> Steps:
        """The method's steps as unfitted estimators, each under its name."""
        self.make_steps(steps := Steps())
        return steps

    def make_steps(self, steps: Steps) -> None:
        """Give ``steps`` its attributes."""

    def pipelines(self, study: Study | None = None) -> Models:
        """Return the pipelines that the paper compares, by name."""
        raise NotImplementedError

    def tested(self, study: Study) -> Models:
        return self.pipelines(study)


def printed_gain(paper: str, first: str, *others: str) -> float:
    """Return a number in a paper's text, less the mean of others."""
    numbers = published_table(paper, "text").set_index("id")["printed"]
    return float(numbers[first]) - float(numbers[list(others)].astype(float).mean())
