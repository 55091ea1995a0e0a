"""From a study on cells to one on polygons: factors are summarised, and landslides handed on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import Finding, InputError, Problems
from lsmlib.core.factor import Factor
from lsmlib.core.grid import Layer, write_layer
from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE, Study, account
from lsmlib.core.units import Polygons
from lsmlib.factors.aligned import as_bearings
from lsmlib.io.crs import Site
from lsmlib.io.entries import SlopeUnits, StudyFile
from lsmlib.io.features import Features, first_reasons, place
from lsmlib.io.polygons import listed, only_areas, refuse_overlaps, unit_names
from lsmlib.studies import outlines
from lsmlib.studies.ground import CONSTANT, varies
from lsmlib.studies.inventory import LACKS_DATA, MIN_LANDSLIDES, OFF_AREA, OFF_UNITS, UNSURVEYED
from lsmlib.studies.table_study import read_factor

# The least shares of a unit that must have data for it to be mapped, and be surveyed for samples.
LEAST_MAPPED, LEAST_SURVEYED = 0.5, 0.9


class Summary:
    """Running sums of one factor in each of ``count`` groups."""

    def __init__(self, factor: Factor, count: int) -> None:
        self.factor, self.cells = factor, np.zeros(count)
        self.sums = np.zeros((count, len(factor.categories) or 2))

    def add(self, groups: NDArray, values: NDArray) -> None:
        """Count more cells. A class is given by its position, and flat ground has no direction."""
        count, values = len(self.cells), values.astype(float)
        self.cells += np.bincount(groups, minlength=count)
        if self.factor.categories:
            np.add.at(self.sums, (groups, values.astype(int)), 1)
            return
        parts = values, values**2
        if self.factor.kind == "circular":
            radians = np.radians(values)
            parts = np.nan_to_num(np.sin(radians)), np.nan_to_num(np.cos(radians))
        self.sums += np.column_stack([np.bincount(groups, part, count) for part in parts])

    def typical(self) -> NDArray:
        """Return the mean, the mean direction or the commonest class; NaN without cells."""
        if self.factor.categories:
            return np.where(self.cells > 0, self.sums.argmax(axis=1), np.nan)
        if self.factor.kind == "circular":
            degrees = np.degrees(np.arctan2(*self.sums.T)).round(4) % 360
            return np.where(self.sums.any(axis=1), degrees, np.nan)
        return self._means()[:, 0]

    def spread(self) -> NDArray:
        """Return a measurement's standard deviation."""
        mean, square = self._means().T
        variance = square - mean**2
        return np.sqrt(variance * (variance > 1e-13 * square))

    def _means(self) -> NDArray:
        return self.sums / np.where(self.cells > 0, self.cells, np.nan)[:, None]


class Overlay:
    """Polygons over a study's cells. One that holds no cell's centre has the cell under its middle.

    Attributes
    ----------
    inside, mapped, surveyed, tiny
        Which polygons reach the area, have data enough, were searched, and hold no cell's centre.
    """

    def __init__(self, units: Polygons, shapes: NDArray, cells: Study) -> None:
        self.units, self.cells, grid = units, cells, units.raster
        held, inside = np.zeros((2, len(shapes)))
        for rows in grid.windows():
            labels = units.labels[rows].ravel() + 1
            held += np.bincount(labels, minlength=len(shapes) + 1)[1:]
            inside += np.bincount(labels, cells.status[rows].ravel() != OUTSIDE, len(shapes) + 1)[
                1:
            ]
        middles = grid.locate(*shapely.bounds(shapely.point_on_surface(shapes))[:, :2].T)
        self.tiny = (held == 0) & (middles >= 0)
        self._middles = middles[self.tiny]
        known, sought = np.zeros((2, len(shapes)))
        for unit, cell in self._pairs():
            known += np.bincount(unit, minlength=len(shapes))
            searched = cells.surveyed.take(cell) if cells.surveyed else None
            sought += np.bincount(unit, searched, len(shapes))
        on_grid = shapely.area(shapely.clip_by_rect(shapes, *grid.bounds))
        areas = on_grid * known / held.clip(1)
        self.mapped = (areas > 0) & (areas >= LEAST_MAPPED * shapely.area(shapes))
        self.inside, self.surveyed = inside + known > 0, sought >= LEAST_SURVEYED * known
        units.store(shapes, areas, np.arange(len(shapes)))

    def summary(self, layer: Layer, factor: Factor) -> Summary:
        """Return a layer's sums over each polygon's mapped cells."""
        summary = Summary(factor, len(self.tiny))
        for unit, cell in self._pairs():
            summary.add(unit, layer.take(cell))
        return summary

    def _pairs(self) -> Iterator[tuple[NDArray, NDArray]]:
        """Yield polygons and their mapped cells, window by window."""
        grid, status = self.units.raster, self.cells.status
        for rows in grid.windows(2_000_000):
            labels = self.units.labels[rows].ravel()
            at = np.flatnonzero((labels >= 0) & (status[rows].ravel() == MAPPED))
            yield labels[at], at + rows.start * grid.width
        known = status.take(self._middles) == MAPPED
        yield np.flatnonzero(self.tiny)[known], self._middles[known]


def _lay_units(
    file: StudyFile, own: Features | None, site: Site, cells: Study, folder: Path
) -> tuple[Overlay, list[str]]:
    """Return a study's polygons over its cells, and what a user should know of them."""
    units = Polygons(folder, site.grid)
    if own is None:
        assert isinstance(file.units, SlopeUnits) and cells.elevation
        shapes = outlines.lay_slope_units(file.units, cells.elevation, cells.status, units)
        return Overlay(units, shapes, cells), []
    shapes = only_areas(place(own, site))
    refuse_overlaps(own, shapes)
    outlines.lay_given(own, shapes, units)
    overlay, given = Overlay(units, shapes, cells), own.geometries
    blank = ~(shapely.area(given) > 0) & shapely.is_empty(shapes)
    remarks = {
        "have no area, and are not mapped": blank,
        "are invalid, and were mended for the work": ~shapely.is_valid(given) & ~blank,
        "hold no cell's centre, and take the values of the cell under their middle": overlay.tiny,
    }
    names = unit_names(own)
    said = (f"These units {what}: {listed(names[at])}." for what, at in remarks.items() if at.any())
    off = int((~overlay.mapped & ~blank).sum())
    count = f"Units that lie mostly outside the area that has data, and are not mapped: {off:,}."
    return overlay, [*own.table.notes(), *said, *[count] * bool(off)]


def unit_study(
    file: StudyFile, own: Features | None, site: Site, cells: Study, shapes: NDArray, folder: Path
) -> Study:
    """Return the study on polygons. ``shapes`` are those of its landslides."""
    overlay, notes = _lay_units(file, own, site, cells, folder)
    units, places = overlay.units, _sources(cells, shapes)
    factors, data = _factors(file, own, overlay, home := units.locate(places))
    gaps = {n: np.isnan(data[n]) & overlay.mapped for n in data if factors[n].source == "column"}
    data = {**data, **{n: as_bearings(data[n]) for n in gaps if factors[n].kind == "circular"}}
    counted = [gap for name, gap in gaps.items() if varies(data[name]) or not file.to_fit]
    mapped = overlay.mapped & ~np.any(counted, axis=0)
    lost = {OFF_UNITS: home < 0, LACKS_DATA: ~mapped[home], UNSURVEYED: ~overlay.surveyed[home]}
    reasons = first_reasons(lost)
    used = reasons == ""
    dropped = Counter(cells.dropped) + Counter(reasons[~used].tolist())
    if (failed := len(set(home[used]))) < MIN_LANDSLIDES and file.to_fit:
        cause = f"lie in only {failed} of the {mapped.sum():,} mapped units"
        remedy = "Use smaller units"
        if (held := len(set(home[used | (reasons == UNSURVEYED)]))) > failed:
            cause = f"lie in {held} units, but only {failed} of those are nine tenths surveyed"
            remedy = "Widen `surveyed` to whole units, if they were searched"
        evidence = f"has landslides that {cause}, and a study needs {MIN_LANDSLIDES}."
        remedies = {remedy: {}, "To map by cells": {"units": "cells"}}
        raise InputError(Finding(cells.name, evidence, remedies, "study"))
    left_out = {name: CONSTANT for name in data if file.to_fit and not varies(data[name][mapped])}
    factors = {name: factor for name, factor in factors.items() if name not in left_out}

    def layer(name: object, values: NDArray, dtype: type = np.float32) -> Layer:
        return write_layer(Layer(folder / f"unit-{name}.npy"), units.shape, [values], dtype)

    def typical(name: object, of: Layer, categories: tuple[str, ...] = ()) -> Layer:
        return layer(name, overlay.summary(of, Factor(categories=categories)).typical())

    beyond, (x, y) = int((mapped & ~overlay.surveyed).sum()), places[used].T
    slides = cells.landslides[used].assign(cell=home[used], group=home[used], x=x, y=y)
    status = np.where(mapped, MAPPED, np.where(overlay.inside, NO_DATA, OUTSIDE))
    missing = {"most of their cells": (status == NO_DATA) & ~overlay.mapped, **gaps}
    masks = {OFF_AREA: status == OUTSIDE} | {f"no data for {n}": gap for n, gap in missing.items()}
    unused = Counter(first_reasons(masks)[~mapped].tolist())
    unused += Counter(own.left_out if own else {})
    return replace(
        cells,
        units=units,
        factors=factors,
        layers={name: layer(k, data[name]) for k, name in enumerate(factors) if name in data},
        status=layer("status", status, np.uint8),
        cells=int(mapped.sum()),
        landslides=slides.reset_index(drop=True),
        footprints=pd.DataFrame({"landslide": np.arange(len(slides)), "cell": home[used]}),
        dropped=dict(dropped),
        accounts=cells.accounts | {"units": account(mapped.sum(), unused)},
        lost=[*cells.lost, *places[~used].tolist()],
        surveyed=layer("surveyed", overlay.surveyed, bool) if beyond else None,
        extrapolated=beyond,
        zones=cells.zones and typical("zones", cells.zones, cells.zone_names),
        rain={year: typical(f"rain-{year}", rain) for year, rain in cells.rain.items()},
        truth=cells.truth and typical("truth", cells.truth),
        missing={name: int(gap.sum()) for name, gap in missing.items() if gap.any()},
        left_out=cells.left_out | {n: why for n, why in left_out.items() if n in file.factors},
        notes=[*cells.notes, *notes],
    )


def _sources(cells: Study, shapes: NDArray) -> NDArray:
    """Return where each landslide started: in its highest cell, if it covers several."""
    spots = shapely.get_coordinates(shapely.point_on_surface(shapes))
    if not (cells.elevation and len(spots)):
        return spots
    covered = cells.footprints
    heights = pd.Series(cells.elevation.take(covered["cell"])).groupby(covered["landslide"])
    tops = cells.coordinates(covered["cell"].to_numpy()[heights.idxmax()])
    return np.where(heights.size().to_numpy()[:, None] > 1, tops, spots)


def _factors(
    file: StudyFile, own: Features | None, overlay: Overlay, home: NDArray
) -> tuple[dict[str, Factor], Mapping[str, NDArray]]:
    """Return each factor's meaning and its values. A measurement also gives its spread."""
    cells, problems, factors, data = overlay.cells, Problems(), {}, {}
    failed = np.isin(np.arange(len(overlay.mapped)), home)
    for name, entry in file.factors.items():
        if own and entry.kind == "column":
            with problems.gathered():
                labels = failed if file.to_fit else None
                factors[name], data[name] = read_factor(own.table, name, entry, labels)
        elif factor := cells.factors.get(name):
            factors[name], spread = factor, f"{name} spread"
            summary = overlay.summary(cells.layers[name], factor) if name in cells.layers else None
            data |= {name: summary.typical()} if summary else {}
            if factor.kind == "continuous" and spread not in file.factors:
                factors[spread] = Factor(unit=factor.unit, source="spread")
                data |= {spread: summary.spread()} if summary else {}
    problems.stop_if_any()
    return factors, data
