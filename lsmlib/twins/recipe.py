"""What a synthetic data set is made from: one YAML file a paper, in ``data/twins``."""

from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field

from lsmlib.core.errors import InputError
from lsmlib.core.folders import DATA

TWINS = tuple(sorted(path.stem for path in (DATA / "twins").glob("*.yml")))

# East and north, as shares of the grid's width and height.
Place = tuple[float, float]


class Part(BaseModel):
    """A part of a recipe. Lengths are in metres, areas in km² and angles in degrees."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Outline(Part):
    """The study area: overlapping ellipses with a ragged edge, grown to the number of cells.

    An ellipse is its centre's east and north, and its two radii, as shares of the grid. The
    edge is pushed about by ``ragged`` metres, in bends of about ``wavelength``.
    """

    extent: tuple[float, float]
    ellipses: list[tuple[float, float, float, float]]
    ragged: float
    wavelength: float


class Folds(Part):
    """Parallel folds, whose anticlines stand out as ridges by the factor ``strength``."""

    strike: float
    wavelength: float
    strength: float


class Terrain(Part):
    """The land surface. It drains to a ``river``, from source to mouth, or else to the sea.

    ``steepness`` and ``hillslope`` are those of `lsmlib.twins.landscape.erode`. ``variety`` is
    the deviation of the first's logarithm, and ``tilt`` its rise toward the east and the north.
    ``floor`` is the half-width of the main valleys' floors, and their walls are steeper by the
    share ``gorge``. A reservoir covers the lowest share ``flooded`` of the area, and is left out
    of the area unless ``water_is_mapped``. A main valley drains at least ``river_area``.
    """

    elevation: tuple[float, float]
    steepness: float
    hillslope: float
    variety: float
    floor: float
    gorge: float = 0
    river_area: float = 8
    tilt: Place = (0, 0)
    river: list[Place] = []
    fall: float = 0
    flooded: float = 0
    water_is_mapped: bool = True
    folds: Folds | None = None


class Channels(Part):
    """Lines along the valleys that drain at least ``area``, with the reservoir."""

    kind: Literal["channels"]
    area: float


class Sites(Part):
    """Points on gentle ground, thinning out over ``reach`` metres of height above a river.

    ``lowland`` is the weight of their liking for low ground, and ``clustering`` that of patches.
    """

    kind: Literal["sites"]
    count: int
    reach: float
    lowland: float = 1.2
    clustering: float = 0.7


class Roads(Part):
    """The easiest routes that join ``count`` points of the layer named by ``between``."""

    kind: Literal["roads"]
    between: str
    count: int


class Traces(Part):
    """Gently wavering lines through the given places, such as faults."""

    kind: Literal["traces"]
    lines: list[list[Place]]


class Axes(Part):
    """The axes of the folds."""

    kind: Literal["anticlines", "synclines"]


class Mix(Part):
    """A field: a weighted sum of ingredients (see `lsmlib.twins.layers.mixture`)."""

    mix: dict[str, float]
    wavelength: float


class SmoothField(Mix):
    """A raster whose ranks are the field's, and whose evenly spaced quantiles are given."""

    kind: Literal["surface"]
    quantiles: list[float]


class Units(Mix):
    """Classes that take the field's values from low to high, as a raster or as polygons.

    ``shares`` gives each class's share of the area, or only the order if the paper's table
    gives the shares. The class named by ``water`` takes the open water first.
    """

    kind: Literal["classes", "polygons"]
    shares: dict[str, float] | list[str]
    water: str | None = None


class Gauges(Mix):
    """Rain gauges that read the field as a `SmoothField` does.

    With ``years``, each year's rain is multiplied by its number and by storms of its own.
    """

    kind: Literal["gauges"]
    count: int
    quantiles: list[float]
    years: dict[int, float] = {}


class Fitted(Part):
    """Rasters made from the terrain so that their classes have the table's shares."""

    kind: Literal["aspect", "bedding"]


Layer = Channels | Sites | Roads | Traces | Axes | SmoothField | Units | Gauges | Fitted


class PrintedTable(Part):
    """The published table that the synthetic data follow.

    ``rows`` gives each factor's name in the table. ``exchange`` lists the factors whose first two
    counts of cells are printed in each other's place.
    """

    name: str
    rows: dict[str, str]
    exchange: list[str] = []


# A number is the rise of the log odds for each standard deviation of the factor's rank.
# A categorical factor has the log odds of its classes instead; those not named have 0.
Drivers = dict[str, float | dict[str, float]]


class Zone(Part):
    """A zone's own number of landslides, and its own drivers, the strongest first."""

    landslides: int
    drivers: Drivers


class Interaction(Part):
    """A categorical ``factor`` that only sets, class by class, the effect of its ``partner``."""

    factor: str
    partner: str
    effects: dict[str, float]


class Footprints(Part):
    """Landslides as polygons that cover ``cells`` in all, at the paper's size."""

    cells: int
    smallest: int
    largest: int


class Storms(Part):
    """Dated landslides, whose rate grows as the year's rain to the power ``exponent``.

    ``later`` of them fall in the years from ``first_later_year`` on.
    """

    gauges: str
    exponent: float
    later: int
    first_later_year: int


class Recipe(Part):
    """All that defines a synthetic data set.

    Attributes
    ----------
    title, description
        For a page that shows the data set.
    cells, cell_size, landslides
        The paper's figures.
    layers
        The files to make, by name, in order.
    factors
        The study file's entries.
    table
        If given, the truth is fitted to this table's counts, and nothing else is planted.
    drivers, zones, interaction, storms
        What is planted. The zones are the classes of the layer ``zones``.
    noise
        Factors that are neither planted nor made from anything that is.
    """

    name: str
    title: str
    description: str
    seed: int
    crs: str
    north_west: tuple[float, float]
    cells: int
    cell_size: float
    landslides: int
    outline: Outline
    terrain: Terrain
    layers: dict[str, Annotated[Layer, Field(discriminator="kind")]]
    factors: dict[str, dict[str, Any]]
    table: PrintedTable | None = None
    drivers: Drivers = {}
    zones: dict[str, Zone] = {}
    interaction: Interaction | None = None
    storms: Storms | None = None
    footprints: Footprints | None = None
    noise: list[str] = []

    @property
    def planted(self) -> list[str]:
        """The factors on which the truth depends."""
        names = {*self.drivers, *(name for zone in self.zones.values() for name in zone.drivers)}
        if self.table:
            names |= set(self.table.rows)
        if self.interaction:
            names |= {self.interaction.factor, self.interaction.partner}
        return [name for name in self.factors if name in names]


def recipe(name: str) -> Recipe:
    """Return the recipe of the synthetic data set ``name``, one of `TWINS`.

    >>> recipe("xiaojin").interaction.factor
    'seismic_intensity'
    """
    if name not in TWINS:
        raise InputError(f"{name!r} is no synthetic data set. Choose from {', '.join(TWINS)}.")
    text = (DATA / "twins" / f"{name}.yml").read_text(encoding="utf-8")
    return Recipe(name=name, **yaml.safe_load(text))
