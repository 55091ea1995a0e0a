"""A map's grade: good, fair or not to be planned by, against a coin and against slope alone."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from lsmlib.core.grid import OnDisk
from lsmlib.core.study import Study
from lsmlib.learn.samples import level
from lsmlib.learn.validation import Validation, slope_factor
from lsmlib.maps.evidence import ALIKE
from lsmlib.maps.surface import surface_of
from lsmlib.statistics.ranking import Estimate

# The least AUC of a fair map, and the least lower limit of a good one's.
FAIR, GOOD = 0.65, 0.7
Grade = Literal["good", "fair", "poor", "untested"]


@dataclass(frozen=True)
class Verdict:
    """A map's AUC with its 95% interval; that of slope alone; and the interval of their gap."""

    auc: float | None = None
    interval: tuple[float, ...] = ()
    slope_alone: float | None = None
    lead: tuple[float, ...] = ()

    @classmethod
    def of(cls, skill: Estimate, slope: float | None, lead: Estimate | None) -> "Verdict":
        """Return the verdict on these scores, rounded as ``metrics.json`` has them."""
        ends = [tuple(round(end, 6) for end in (e.low, e.high)) if e else () for e in (skill, lead)]
        return cls(round(skill.value, 6), ends[0], slope and round(slope, 6), ends[1])

    @property
    def beats_coin(self) -> bool:
        """Whether the map clearly does better than chance."""
        return bool(self.interval) and self.interval[0] > 0.5

    @property
    def against_slope(self) -> int | None:
        """1 if the map is clearly better than slope alone, −1 if worse, and else 0; or None."""
        if self.auc is None or self.slope_alone is None:
            return None
        is_apart = abs(self.auc - self.slope_alone) > ALIKE
        return is_apart * ((self.lead[0] > 0) - (self.lead[1] < 0))

    @property
    def grade(self) -> Grade:
        """The verdict in a word.

        >>> [Verdict(a, (a - 0.03, a + 0.03), 0.6, (0.01, 0.3)).grade for a in (0.62, 0.7, 0.81)]
        ['poor', 'fair', 'good']
        """
        if self.auc is None:
            return "untested"
        if not self.beats_coin or self.auc < FAIR or self.against_slope == -1:
            return "poor"
        return "good" if self.interval[0] >= GOOD and self.against_slope == 1 else "fair"

    @classmethod
    def read(cls, entry: dict[str, Any]) -> "Verdict":
        """Undo `record`."""
        return cls(**{name: value for name, value in entry.items() if name != "grade"})

    def record(self) -> dict[str, Any]:
        """Return the entry of ``metrics.json``."""
        return {"grade": self.grade, **asdict(self)}


def steepness(study: Study) -> OnDisk | None:
    """Return a study's slope: its own factor, or else that of its DEM's cells."""
    if name := slope_factor(study):
        return study.layers[name]
    if not (study.grid and (dem := study.elevation)):
        return None
    from lsmlib.factors.terrain import slope

    def degrees(rows: slice) -> Any:
        top = max(0, rows.start - 1)
        return slope(dem[top : rows.stop + 1], size)[rows.start - top : rows.stop - top]

    size = study.grid.cell_size
    return surface_of(study, "slope", degrees).layer


def verdict_in_folds(study: Study, spatial: Validation, name: str, skill: Estimate) -> Verdict:
    """Set a model against slope alone in its own folds. ``skill`` may count a cost of picking."""
    if (slopes := steepness(study)) is None:
        return Verdict.of(skill, None, None)
    values = slopes.take(level(spatial.samples.X, "cell"))
    pairs = zip(spatial.folds, spatial.predictions, strict=True)
    both = [p[[name]].set_axis(["map"], axis=1).assign(slope=values[t]) for (_, t), p in pairs]
    folds = replace(spatial, predictions=both)
    areas, lead = folds.areas().mean(), folds.difference("map", "slope")
    return Verdict.of(skill, float(areas["slope"]), moved(lead, skill.value - areas["slope"]))


def moved(estimate: Estimate, value: float) -> Estimate:
    """Return an interval of the same width round another value."""
    low, high = (float(value + end - estimate.value) for end in (estimate.low, estimate.high))
    return Estimate(value, estimate.error, low, high)
