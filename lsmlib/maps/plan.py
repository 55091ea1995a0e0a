"""A map's classes, its doubts and its runout together, and what lies in each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.grid import Grid, ScratchLayer
from lsmlib.core.language import Text
from lsmlib.core.study import Study
from lsmlib.core.units import Cells, Polygons
from lsmlib.factors.reach import DEFAULT_ANGLE, reach
from lsmlib.learn.pipelines import selected_factors
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.overlay import Tiling, clipped, cut_by, overlay, wholly_in
from lsmlib.maps.surface import Surface
from lsmlib.studies.context import Places, places_in
from lsmlib.studies.outlines import burnt

# A place's code is its class, plus any of these.
CLASS, RUNOUT, UNSURVEYED, UNLIKE, UNSTEADY = 255, 256, 512, 1024, 2048
DOUBTS = {
    UNSURVEYED: Text("nobody looked for landslides there"),
    UNLIKE: Text("the ground is unlike any that the map was made from"),
    UNSTEADY: Text("its class changes when the map is made from other landslides"),
}
DOUBTFUL = sum(DOUBTS)


@dataclass(frozen=True, eq=False)
class Plan:
    """A class map, and those of its trust surfaces that were made. All outputs read from here.

    Somebody else's map has the names of its classes as ``given``, and gets no runout.
    """

    classes: ClassMap
    surfaces: Mapping[str, Surface] = field(default_factory=dict)
    given: tuple[str, ...] = ()

    @property
    def study(self) -> Study:
        """The mapped study."""
        return self.classes.surface.study

    @property
    def grid(self) -> Grid | None:
        """The cells under the map, if it covers an area."""
        return self.study.units.raster if self.study.units.cover_area else None

    @property
    def on_cells(self) -> Study:
        """The study with those cells as its units, for writing rasters."""
        assert self.grid
        return replace(self.study, units=Cells(self.grid))

    @property
    def first_high(self) -> int:
        """The lowest of the high classes, which are the upper two in five."""
        count = len(self.classes.names)
        return count + 1 - max(1, 2 * count // 5)

    @property
    def factors(self) -> list[str]:
        """The factors that the map rests on: those that the model's screening kept."""
        return selected_factors(self.classes.surface.model) or list(self.study.factors)

    @property
    def angle(self) -> float | None:
        """The angle of reach, or None without a DEM."""
        has_terrain = self.grid and self.study.elevation and not self.given
        return (self.study.context.reach_angle or DEFAULT_ANGLE) if has_terrain else None

    @cached_property
    def exposure(self) -> dict[str, Places]:
        """The exposed features, by layer."""
        return {name: places_in(path) for name, path in self.study.context.exposure.items()}

    @cached_property
    def lying(self) -> dict[str, pd.DataFrame]:
        """Where each layer's features lie, as `lying_in` gives it."""
        return {name: self.lying_in(places.shapes) for name, places in self.exposure.items()}

    @cached_property
    def rated(self) -> dict[str, pd.DataFrame]:
        """Each layer's features, as `by_feature` rates them. A table rates none."""
        lying = self.lying.items() if self.grid else ()
        return {n: by_feature(self, own, len(self.exposure[n].shapes)) for n, own in lying}

    @cached_property
    def exposed(self) -> dict[str, pd.DataFrame]:
        """Each of those layers' totals, as `by_class` gives them."""
        return {n: by_class(self, self.lying[n], len(own)) for n, own in self.rated.items()}

    @cached_property
    def shown(self) -> dict[str, Places]:
        """The exposed features as they are drawn. One that is off the map has no shape or name."""
        found = {}
        for name, places in self.exposure.items():
            shapes = self.clipped(places.shapes)
            if self.grid:
                rated = self.lying[name].query("value > 0")["feature"]
                shapes[~np.isin(np.arange(len(shapes)), rated)] = shapely.Point()
            found[name] = Places(shapes, np.where(shapely.is_empty(shapes), "", places.names))
        return found

    def in_view(self, places: Places) -> Places:
        """Return what lies within the map's frame."""
        kept = ~shapely.is_empty(shapes := self.clipped(places.shapes))
        return Places(shapes[kept], places.names[kept])

    def clipped(self, shapes: NDArray) -> NDArray:
        """Return the part of each shape that lies within the map's frame."""
        return clipped(shapes, self._frame)

    @cached_property
    def _frame(self) -> tuple[float, ...]:
        return self.grid.bounds if self.grid else self.study.frame()

    def lying_in(self, shapes: NDArray) -> pd.DataFrame:
        """Return the size of each ``feature`` on each ``value`` of class and runout."""
        grid = self.grid
        assert grid
        if not self.crosses_cells:
            return overlay(shapes, grid, lambda rows: self.codes[rows] & (CLASS | RUNOUT))

        def by_runout(parts: NDArray) -> pd.DataFrame:
            return overlay(
                parts[: None if self.angle else 0], grid, lambda w: self.codes[w] & RUNOUT
            )

        # A unit's own outline decides the class, and not the cells under it.
        classes = self.classes[:].astype(int)
        values = classes | RUNOUT * (classes >= self.first_high) * bool(self.angle)
        return self._tiling.overlay(shapes, values, RUNOUT, by_runout)

    @cached_property
    def _tiling(self) -> Tiling:
        return Tiling(self.study.units.shapes)  # type: ignore[attr-defined]

    @cached_property
    def districts(self) -> Places | None:
        """The districts, if there are any."""
        return places_in(path) if (path := self.study.context.districts) else None

    @cached_property
    def codes(self) -> ScratchLayer:
        """The code of each cell of the grid, or else of each row."""
        if self.grid is None:
            return ScratchLayer(self.study.shape, np.uint16, [self.of_units()])
        grid, units = self.grid, self.study.units
        by_unit = np.append(self.of_units(), np.uint16(0)) if isinstance(units, Polygons) else None
        labels: Any = getattr(units, "labels", None)
        parts = (
            self.of_units(w) if by_unit is None else by_unit[labels[w]] for w in grid.windows()
        )
        plain = ScratchLayer(grid.shape, np.uint16, parts)
        if not (self.angle and self.study.elevation):
            return plain
        sources = np.concatenate([plain[w] & CLASS >= self.first_high for w in grid.windows()])
        if self.crosses_cells:  # Every cell that a high unit touches, so all of it is within reach.
            high = units.shapes[self.classes[:] >= self.first_high]  # type: ignore[attr-defined]
            sources |= np.concatenate([part >= 0 for part in burnt(high, grid, touched=True)])
        heights = np.load(self.study.elevation.path, mmap_mode="r")
        reached = reach(heights, sources, grid.cell_size, self.angle)
        parts = (plain[w] | reached[w] * np.uint16(RUNOUT) for w in grid.windows())
        return ScratchLayer(grid.shape, np.uint16, parts)

    @cached_property
    def crosses_cells(self) -> bool:
        """Whether the units are polygons whose outlines cut through the grid's cells."""
        if not (self.grid and isinstance(units := self.study.units, Polygons)):
            return False
        corner = self.grid.west, self.grid.north
        steps = (shapely.get_coordinates(units.shapes) - corner) / self.grid.cell_size
        return bool(np.abs(steps - steps.round()).max() > 1e-6)

    def codes_at(self, places: NDArray) -> NDArray:
        """Return the code at each x and y. A unit's own outline decides its class and doubts."""
        assert self.grid
        cells = self.grid.locate(*places.T)
        codes = self.codes.take(cells) * (cells >= 0)
        if not self.crosses_cells:
            return codes
        own = np.append(self.of_units(), np.uint16(0))[self.study.units.locate(places)]
        return own | codes & RUNOUT

    def finer(self, cells: tuple[slice, slice], times: int) -> NDArray:
        """Return the codes of some cells, each cut into ``times`` rows and columns of pixels."""
        codes, grid = self.codes[cells].repeat(times, 0).repeat(times, 1), self.grid
        if not (grid and self.crosses_cells):
            return codes
        rows, columns = cells
        size = grid.cell_size * rows.step
        west = grid.west + (columns.start + 0.5) * grid.cell_size - size / 2
        north = grid.north - (rows.start + 0.5) * grid.cell_size + size / 2
        pixels = Grid(grid.crs, west, north, size / times, *codes.shape)
        labels = np.concatenate(list(burnt(self.study.units.shapes, pixels)))  # type: ignore[attr-defined]
        return np.append(self.of_units(), np.uint16(0))[labels] | codes & RUNOUT

    @cached_property
    def shares(self) -> dict[int, float]:
        """The share of the map that has each mark, or any doubt."""
        counts = np.zeros(2 * UNSTEADY)
        for window in (self.grid or self.study).windows():
            counts += np.bincount(self.codes[window].ravel(), minlength=len(counts))
        codes = np.arange(len(counts))
        counts[codes & CLASS == 0] = 0
        marks = (RUNOUT, *DOUBTS, DOUBTFUL)
        return {mark: float(counts[codes & mark > 0].sum() / counts.sum()) for mark in marks}

    def of_units(self, part: slice = slice(None)) -> NDArray:
        """Return the class and the doubts of some mapping units."""
        codes, surveyed = self.classes[part].astype(np.uint16), self.study.surveyed
        mapped = sought = codes > 0
        if surveyed:
            sought = mapped & surveyed[part]
            codes[mapped & ~sought] |= UNSURVEYED
        if found := self.surfaces.get("applicability"):
            codes[sought & (found.layer[part] == 0)] |= UNLIKE
        if found := self.surfaces.get("stability"):
            codes[mapped & (found.layer[part] < 0.5)] |= UNSTEADY
        return codes


UNMAPPED, WITHIN = "not mapped", "within reach"
# A district is barely on the map if its mapped part is less than this share of itself and of the
# map; or, in a table, if it has fewer rows than this.
BARELY, FEWEST_ROWS = 0.1, 10


def by_feature(plan: Plan, found: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return the highest class that each feature touches, and whether any of it is in the runout.

    That is unknown for one that no mapped slide reaches, and that is wholly or partly off the map.
    """
    classes, reached = np.zeros((2, count), int)
    np.maximum.at(classes, found["feature"], found["value"] & CLASS)
    np.maximum.at(reached, found["feature"], found["value"] & RUNOUT)
    unknown, within = classes == 0, pd.array(reached > 0)
    unknown[found["feature"][found["value"] == 0]] = True
    within[unknown & (reached == 0)] = pd.NA
    names = pd.array([UNMAPPED, *plan.classes.names], "str")
    columns = {"class": classes, "class_name": names.take(classes)}
    return pd.DataFrame(columns | ({"within_reach": within} if plan.angle else {}))


def by_class(plan: Plan, found: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return a layer's features, km and km² in each class, highest first; and in the runout."""
    each, names = by_feature(plan, found, count), [UNMAPPED, *plan.classes.names]

    def totals(features: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
        table = pd.DataFrame({"features": np.bincount(features["class"], minlength=len(names))})
        for name in ("km", "km²"):
            table[name] = np.bincount(parts["value"] & CLASS, parts[name], len(names)) * 1.0
        return table

    table = totals(each, found)
    if plan.angle:
        reached = totals(
            each[each["within_reach"].fillna(False)], found[found["value"] & RUNOUT > 0]
        )
        table = table.join(reached.add_suffix(f" {WITHIN}"))
    return table.set_axis(pd.Index(names, name="class"))[::-1]


def by_district(plan: Plan) -> pd.DataFrame:
    """Return each district's ground and features by class, ranked by its share of high ground.

    One that is barely on the map has no rank, and none has if each zone has its own class limits.
    """
    assert plan.districts
    areas, study, count = plan.districts.shapes, plan.study, len(plan.districts.shapes)
    if plan.grid:
        found = plan.lying_in(areas)
        unit, ground = "km²", _spread(plan, count, found["feature"], found["value"], found["km²"])
    else:
        rows = shapely.points(study.coordinates(np.arange(study.shape[0])))
        _, row, area = cut_by(rows, areas)
        unit, ground = "rows", _spread(plan, count, area, plan.codes.take(row) & CLASS)
    mapped = ground[list(plan.classes.names)]
    size = mapped.sum(axis=1)
    high = mapped.iloc[:, plan.first_high - 1 :].sum(axis=1) / size
    least = BARELY * np.minimum(ground[UNMAPPED] + size, size.sum()) if plan.grid else FEWEST_ROWS
    barely = (size < least) | (size == 0)
    ranked = high.round(9).mask(barely | (len(plan.classes.breaks) > 1))
    slides = np.bincount(cut_by(shapely.points(study.landslide_places()), areas)[2], None, count)
    first = {"rank": ranked.rank(method="min", ascending=False).astype("Int64")}
    first["share in high classes"] = high.mask(barely)
    first["landslides"] = pd.Series(slides, dtype="Int64").mask(
        (size == 0) | (not len(study.landslides))
    )
    first |= {"share on the map": size / (size + ground[UNMAPPED]), "barely on the map": barely}
    tables = [pd.DataFrame(first), ground.add_prefix(f"{unit} ")]
    for name, places in plan.exposure.items() if plan.grid else ():
        home, lying = wholly_in(places.shapes, areas), plan.lying[name]
        pieces, feature, area = cut_by(places.shapes[home < 0], areas)
        found, whole = plan.lying_in(pieces), lying[home[lying["feature"]] >= 0]
        keys = (np.flatnonzero(home < 0)[feature] * count + area)[found["feature"]]
        keys = np.r_[keys, whole["feature"] * count + home[whole["feature"]]]
        pairs, pair = np.unique(keys, return_inverse=True)
        found, area = pd.concat([found, whole]).assign(feature=pair), pairs % count
        each = by_feature(plan, found, len(pairs))
        reached = each["within_reach"].to_numpy(bool, na_value=False) if plan.angle else 0
        marks = each["class"] + RUNOUT * reached
        tables.append(_spread(plan, count, area, marks).add_prefix(f"{name}: features "))
        for measure in (m for m in ("km", "km²") if lying[m].any()):
            table = _spread(plan, count, area[found["feature"]], found["value"], found[measure])
            tables.append(table.add_prefix(f"{name}: {measure} "))
    table = pd.concat(tables, axis=1).set_axis(pd.Index(plan.districts.names, name="district"))
    table = table.astype(
        {
            name: "Int64" if table[name].dtype == int else "Float64"
            for name in table
            if name.endswith(WITHIN)
        }
    )
    table.loc[(size == 0).to_numpy(), table.columns.str.endswith(WITHIN)] = pd.NA
    return table.sort_values(["rank", "barely on the map"], kind="stable")


def _spread(
    plan: Plan, count: int, district: NDArray, values: NDArray, weights: NDArray | None = None
) -> pd.DataFrame:
    """Return sums by district, with a column for each class and one for the runout."""
    names, district, values = (
        [UNMAPPED, *plan.classes.names],
        np.asarray(district),
        np.asarray(values),
    )
    sums = np.bincount(district * len(names) + (values & CLASS), weights, count * len(names))
    table = pd.DataFrame(sums.reshape(count, -1), columns=names).iloc[:, ::-1]
    if plan.angle:
        own = values & RUNOUT > 0
        table[WITHIN] = np.bincount(district[own], None if weights is None else weights[own], count)
    return table
