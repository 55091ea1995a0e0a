"""What a study knows besides its factors and landslides. No model sees any of it."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Context:
    """What labels and the planner's outputs need.

    Attributes
    ----------
    credit : str
        Whose the data are.
    reach_angle : float or None
        The angle of reach in degrees, from the study file or the inventory's outlines.
    measured : int
        The number of outlines behind that angle.
    exposure : dict of str to Path
        The features that may be in harm's way, each layer as a GeoPackage in the cache.
    districts : Path or None
        The districts, in the same form.
    rain_unit : str
        The gauges' column, which names what they measure.
    """

    credit: str = ""
    reach_angle: float | None = None
    measured: int = 0
    exposure: dict[str, Path] = field(default_factory=dict)
    districts: Path | None = None
    rain_unit: str = ""
