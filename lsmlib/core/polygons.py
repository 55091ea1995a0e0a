"""Mapping units that are polygons, such as slope units."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.core.layer import Layer
from lsmlib.core.units import Units

_TRIES = 100


@dataclass(frozen=True)
class Polygons(Units):
    """Polygons, kept in ``folder``. Their areas differ, so each counts by its own."""

    folder: Path
    base: Grid
    cover_area: bool = True
    counted: bool = True
    noun = "units"

    def __str__(self) -> str:
        return f"units, of {np.median(self._stored['areas']) / 1e4:,.3g} ha at the median"

    def store(self, shapes: NDArray, areas: NDArray, rows: NDArray) -> None:
        """Keep the shapes in metres, their mapped areas, and their rows in `given`."""
        parts = shapely.to_wkb(shapes)
        ends, packed = np.cumsum(list(map(len, parts))), np.frombuffer(b"".join(parts), np.uint8)
        np.savez(self.folder / "units.npz", packed=packed, ends=ends, areas=areas, rows=rows)

    @property
    def given(self) -> Path:
        """A GeoPackage of the polygons as their user has them: attributes, geometry and CRS."""
        return self.folder / "given.gpkg"

    @property
    def rows(self) -> NDArray:
        """Each unit's row in `given`."""
        return self._stored["rows"]

    @cached_property
    def shapes(self) -> NDArray:
        """The valid polygons in the study's own system. One without a shape is empty."""
        parts = np.split(self._stored["packed"], self._stored["ends"][:-1])
        return shapely.from_wkb([part.tobytes() for part in parts])

    @property
    def labels(self) -> Layer:
        """The unit at each cell of the raster, or −1."""
        return Layer(self.folder / "labels.npy")

    @property
    def raster(self) -> Grid:
        return self.base

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.rows),)

    @property
    def weights(self) -> NDArray | None:
        return self._stored["areas"] if self.cover_area else None

    def places(self, numbers: NDArray) -> NDArray:
        return self._middles[numbers]

    def areas(self, numbers: NDArray) -> NDArray:
        return self._stored["areas"][numbers]

    def locate(self, places: NDArray) -> NDArray:
        point, unit = shapely.STRtree(self.shapes).query(shapely.points(places), "intersects")
        found = np.full(len(places), len(self.shapes))
        np.minimum.at(found, point, unit)  # A place on a border joins the first of its units.
        return np.where(found < len(self.shapes), found, -1)

    def scatter(self, numbers: NDArray, random: np.random.Generator) -> NDArray:
        shapely.prepare(self.shapes)
        boxes, waiting = shapely.bounds(self.shapes)[numbers], np.arange(len(numbers))
        places = np.empty((len(numbers), 2))
        for _ in range(_TRIES):
            places[waiting] = random.uniform(boxes[waiting, :2], boxes[waiting, 2:])
            waiting = waiting[~shapely.contains_xy(self.shapes[numbers[waiting]], places[waiting])]
        inner = shapely.point_on_surface(self.shapes[numbers[waiting]])
        places[waiting] = shapely.get_coordinates(inner)
        return places

    def squares(self, size: float) -> Grid | None:
        gathers = self.counted and size**2 >= np.median(self._stored["areas"])
        return self.base.coarser(size) if gathers else None

    def pieces(self, numbers: NDArray) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
        for rows in self.base.windows():
            labels = self.labels[rows].ravel()
            cells = np.flatnonzero(np.isin(labels, numbers))
            places = self.base.centres(cells + rows.start * self.base.width)
            yield places, np.full(len(cells), self.base.cell_size**2), labels[cells]

    @cached_property
    def _stored(self) -> dict[str, NDArray]:
        with np.load(self.folder / "units.npz") as file:
            return dict(file)

    @cached_property
    def _middles(self) -> NDArray:
        return np.nan_to_num(shapely.bounds(shapely.centroid(self.shapes))[:, :2])
