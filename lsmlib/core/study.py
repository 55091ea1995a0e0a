"""A study: factors on one grid, or in one table, and the landslides on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import CRS

from lsmlib.core.factor import Factor, Meanings
from lsmlib.core.grid import WINDOW_CELLS, Grid, Layer
from lsmlib.core.language import Language
from lsmlib.core.units import Units


@dataclass(frozen=True)
class Context:
    """What labels and the planner's outputs need.

    Attributes
    ----------
    credit : str
        Whose the data are.
    reach_angle : float or None
        The runout's angle of reach in degrees, from the study file or the inventory's outlines.
    measured : int
        The number of outlines behind that angle.
    exposure : dict of str to Path
        The features that may be in harm's way, each layer as a GeoPackage in the cache.
    districts : Path or None
        The districts, in the same form.
    rain_unit : str
        The gauges' column, which names what they measure.
    language : Language
        Of the planner's part, the live map and the sheet.
    """

    credit: str = ""
    reach_angle: float | None = None
    measured: int = 0
    exposure: dict[str, Path] = field(default_factory=dict)
    districts: Path | None = None
    rain_unit: str = ""
    language: Language = field(default_factory=Language)


OUTSIDE, MAPPED, NO_DATA = 0, 1, 2


def account(used: int, left_out: Mapping[str, int]) -> dict[str, Any]:
    """Return an entry of the ledger."""
    counts = {str(reason): int(count) for reason, count in left_out.items() if count}
    return {"read": int(used) + sum(counts.values()), "used": int(used), "left_out": counts}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """All that a method needs to know about an area. Rows and polygons count as its cells.

    Parameters
    ----------
    name
        What results are labelled with.
    crs
        The metric reference system.
    units
        The mapping units: a grid's cells, points or polygons.
    factors
        Each factor's meaning.
    layers
        Each factor's float32 values.
    status
        uint8: 0 outside the area, 1 mapped, 2 inside but without data for some factor.
        On mapped cells only circular factors can be NaN.
    cells
        The number of mapped cells.
    landslides
        One row for each landslide used, indexed from 0: its representative ``cell``, its
        ``year`` (NaN if unknown), its ``date`` (NaT unless the day is known), and its ``group``.
        Landslides that share a cell, or a table's
        coordinates, share a group, and a group is never split. In a polygon, ``x`` and ``y`` are
        its source.
    footprints
        ``landslide`` and ``cell`` for every mapped cell that a used landslide covers.
    dropped
        How many landslides were dropped, by reason.
    accounts
        The other entries of the ``ledger``.
    overruled
        What the study file states in place of the evidence, as sentences.
    lost
        x and y of those that have a place.
    synthetic
        Whether the study is made up. Its results are then marked so.
    surveyed
        True where landslides were sought, or None if that is everywhere.
    extrapolated
        The number of mapped cells elsewhere, which give no sample and enter no score.
    elevation
        For the hillshade, if there is a DEM.
    zones
        Each cell's position in ``zone_names``, as int16. Every mapped cell has a zone.
    zone_names
        The zones' names.
    zone_centres
        The zones' centres, if they were clustered by position.
    rain
        Kriged rain by year.
    truth
        A synthetic data set's true susceptibility: the chance that a cell holds a landslide.
    missing
        For each factor with gaps, the number of cells inside the area without its data.
    left_out
        Factors of the study file that are not used, with the reason.
    notes
        How the files were read, where a user should know.
    inputs
        SHA-256 of each input file, by its name relative to the study file.
    files
        Their paths.
    context
        The credit, the angle of reach, the exposure layers and the districts.
    """

    name: str
    crs: CRS
    units: Units
    factors: dict[str, Factor]
    layers: dict[str, Layer]
    status: Layer
    cells: int
    landslides: pd.DataFrame
    footprints: pd.DataFrame
    dropped: dict[str, int] = field(default_factory=dict)
    lost: list[list[float]] = field(default_factory=list)
    synthetic: bool = False
    surveyed: Layer | None = None
    extrapolated: int = 0
    elevation: Layer | None = None
    zones: Layer | None = None
    zone_names: tuple[str, ...] = ()
    zone_centres: tuple[tuple[float, float], ...] = ()
    rain: dict[int, Layer] = field(default_factory=dict)
    truth: Layer | None = None
    missing: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    context: Context = field(default_factory=Context)
    accounts: dict[str, dict[str, Any]] = field(default_factory=dict)
    overruled: tuple[str, ...] = ()

    def __repr__(self) -> str:
        counts = f"{self.cells:,} cells, {len(self.landslides):,} landslides"
        return f"Study({self.name!r}: {counts}, {len(self.factors)} factors)"

    @property
    def ledger(self) -> dict[str, dict[str, Any]]:
        """Landslides, rows, cells and features: ``read``, ``used`` and ``left_out``."""
        return {"landslides": account(len(self.landslides), self.dropped), **self.accounts}

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of every layer."""
        return self.units.shape

    @property
    def grid(self) -> Grid | None:
        """The grid, if the units are cells."""
        return getattr(self.units, "grid", None)

    @property
    def points(self) -> NDArray | None:
        """x and y of each row, if the units are a table's."""
        return getattr(self.units, "points", None)

    def coordinates(self, cells: NDArray) -> NDArray:
        """Return x and y of the cells in metres, one row a cell."""
        return self.units.places(cells)

    def frame(self) -> tuple[float, ...]:
        """Return west, south, east and north of the mapped units' places, with a margin."""
        places = self.coordinates(np.flatnonzero(self.status[:] == MAPPED))
        margin = 0.03 * np.ptp(places, axis=0).max() or 100
        return *(places.min(axis=0) - margin), *(places.max(axis=0) + margin)

    def landslide_places(self) -> NDArray:
        """Return x and y of each landslide."""
        slides = self.landslides
        if "x" in slides:
            return slides[["x", "y"]].to_numpy()
        return self.coordinates(slides["cell"].to_numpy())

    def table(self, cells: NDArray, names: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the factors at mapped cells, with categories as pandas categoricals."""
        columns = {}
        for name in self.factors if names is None else names:
            values = self.layers[name].take(cells)
            if categories := self.factors[name].categories:
                values = pd.Categorical.from_codes(values.astype(np.int32), categories)
            columns[name] = values
        table = pd.DataFrame(columns, copy=False)
        table.attrs["factors"] = Meanings(self.factors)
        return table

    def zoned_table(self, cells: NDArray) -> pd.DataFrame:
        """Return :meth:`table` with the zones' numbers as index, and their names in ``attrs``."""
        table, names = self.table(cells), self.zone_names
        zones = self.zones.take(cells) if self.zones else np.zeros(len(cells), np.int16)
        if self.zone_centres:  # Another area's clusters have the same names.
            pairs = zip(names, self.zone_centres, strict=True)
            names = tuple(f"{name} at {x:.0f} {y:.0f}" for name, (x, y) in pairs)
        table.index, table.attrs["zones"] = pd.Index(zones, name="zone"), names
        return table

    def windows(self, cells: int = WINDOW_CELLS) -> Iterator[slice]:
        """Yield the windows in which the study is read and mapped."""
        return self.units.windows(cells)

    def surveyed_cells(self, window: slice) -> NDArray:
        """Return a window's mapped cells in which landslides were sought."""
        cells = self.mapped_cells(window)
        return cells[self.surveyed.take(cells)] if self.surveyed else cells

    def mapped_cells(self, window: slice) -> NDArray:
        """Return a window's mapped cells, tile by tile, so that neighbours stay together."""
        return self.units.chosen(window, self.status[window] == MAPPED)
