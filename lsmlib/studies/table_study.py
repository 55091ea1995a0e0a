"""A study that is only a table of samples."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from lsmlib.core.errors import InputError, Problems
from lsmlib.core.factor import Factor
from lsmlib.core.grid import Layer, write_layer
from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE, Study, account
from lsmlib.core.units import Points, Polygons, Units
from lsmlib.factors.aligned import as_bearings
from lsmlib.io import columns, values
from lsmlib.io.dates import when
from lsmlib.io.entries import FactorEntry, SampleFile, StudyFile
from lsmlib.io.features import Features, chosen_rows, first_reasons, read_all_features
from lsmlib.io.polygons import grid_over, in_metres, only_areas, tile_an_area
from lsmlib.io.tables import Table
from lsmlib.studies import inventory
from lsmlib.studies.findings import one_sided
from lsmlib.studies.ground import CONSTANT, varies
from lsmlib.studies.leaks import refuse_leak
from lsmlib.studies.outlines import lay_given

_UNLABELLED = "Rows without a label, which are mapped and not scored"


def table_study(file: StudyFile, samples: SampleFile, problems: Problems, folder: Path) -> Study:
    """Read a table study, and raise all its problems at once. Its layers go into ``folder``."""
    label = samples.label if file.to_fit or samples.label != "none" else None
    wanted = [label, samples.date, samples.zone, *(f.column for f in file.factors.values())]
    features = is_landslide = zones = None
    with problems.gathered():
        whole = read_all_features(samples, wanted)
        (features,) = chosen_rows([whole])
    if features is None:
        raise InputError(*problems)
    table, factors, data = features.table, {}, {}
    with problems.gathered():
        crs, points = _metric_points(features)
    with problems.gathered():
        # A model that is only applied can do without some labels, or all.
        known = np.full(len(table.rows), bool(label))
        known &= True if file.to_fit or not label else (table.text(label) != "").to_numpy()
        is_landslide = known.copy()
        if label and known.any():
            is_landslide[known] = columns.labels(features[known].table, label)
    with problems.gathered():
        dates = inventory.dates_of(table)
    if samples.zone:
        with problems.gathered():
            zones, zone_names = columns.classes(table, samples.zone, {})
            values.refuse_unless_classes(what := f"{samples}: column {samples.zone!r}", zone_names)
            if not zone_names:
                raise InputError(f"{what} is empty. Name another as `zone`, or remove that key.")
    labels = is_landslide if file.to_fit else None
    for name, entry in file.factors.items():
        if entry.kind == "column":
            with problems.gathered():
                factors[name], data[name] = read_factor(table, name, entry, labels)
    problems.stop_if_any()
    assert is_landslide is not None

    left_out = {name: CONSTANT for name in data if file.to_fit and not varies(data[name])}
    gaps = {name: np.isnan(data[name]) for name in data if name not in left_out}
    gaps |= {} if zones is None else {"the zones": np.isnan(zones)}
    located = ~np.isnan(points[:, 0])
    repeats = inventory.repeated([features], features.geometries)
    mapped = located & ~repeats & ~np.any(list(gaps.values()), axis=0)
    masks = {inventory.REPEAT: repeats, inventory.NO_PLACE: ~located}
    reasons = first_reasons(masks | {f"no data for {name}": gap for name, gap in gaps.items()})
    lost = first_reasons(masks | {inventory.LACKS_DATA: ~mapped})
    dropped = Counter(lost[is_landslide & ~mapped].tolist())
    if label and len(whole.geometries) > len(mapped):
        with suppress(InputError):  # The rows that `where` left out need no label.
            dropped["`where`"] = columns.labels(whole.table, label).sum() - is_landslide.sum()
    if file.to_fit:
        _refuse_too_few(samples, is_landslide[mapped], dropped)
        left_out |= {name: CONSTANT for name in data if not varies(data[name][mapped])}
        problems += one_sided(file, *(points[mapped & (is_landslide == k)] for k in (True, False)))
        problems.stop_if_any()
    elif not mapped.any():
        raise InputError(f"{samples}: no row has its coordinates and all its factors.")

    def layer(name: str, column: NDArray, dtype: type = np.float32) -> Layer:
        kept = column[located]
        return write_layer(Layer(folder / f"{name}.npy"), kept.shape, [kept], dtype)

    layers = {
        name: layer(str(n), as_bearings(data[name]) if factor.kind == "circular" else data[name])
        for n, (name, factor) in enumerate(factors.items())
        if name not in left_out
    }
    units = _units(features, points, located, folder)
    used = is_landslide & mapped
    cells = np.flatnonzero(used[located])
    groups = cells if units.cover_area else pd.factorize(points[used] @ np.array([1, 1j]))[0]
    unknown = int((mapped & ~known).sum())
    is_partial = bool(0 < unknown < mapped.sum())
    return Study(
        name=str(file.name),
        crs=crs,
        units=units,
        factors={name: factors[name] for name in layers},
        layers=layers,
        status=layer("status", np.select([mapped, repeats], [MAPPED, OUTSIDE], NO_DATA), np.uint8),
        cells=int(mapped.sum()),
        landslides=pd.DataFrame({"cell": cells, **when(dates[used]), "group": groups}),
        footprints=pd.DataFrame({"landslide": np.arange(len(cells)), "cell": cells}),
        dropped=dict(+dropped),
        accounts={"rows": account(mapped.sum(), features.without(reasons).left_out)},
        synthetic=file.synthetic,
        surveyed=layer("surveyed", known, bool) if is_partial else None,
        extrapolated=unknown * is_partial,
        zones=None if zones is None else layer("all-zones", zones),
        zone_names=() if zones is None else zone_names,
        missing={n: int(g.sum()) for n, g in (gaps | {"coordinates": ~located}).items() if g.any()},
        left_out=left_out,
        notes=[*table.notes(), *[f"{_UNLABELLED}: {unknown:,}."] * bool(unknown)],
    )


def _units(features: Features, points: NDArray, located: NDArray, folder: Path) -> Units:
    """Return the rows as polygons if they all are, and else as points."""
    if (shapely.get_dimensions(features.geometries[located]) < 2).any():
        return Points(points[located])
    crs, shapes = in_metres(features, features.geometries[located])
    shapes = only_areas(shapes)
    if (blank := shapely.is_empty(shapes)).any():
        raise InputError(
            f"{features.table.source}: feature {features.table.rows.index[located][blank][0]} is a "
            "polygon without any area. Mend it, or remove it."
        )
    units = Polygons(folder, grid_over(crs, shapes), tile_an_area(shapes), counted=False)
    lay_given(features, shapes, units)
    units.store(shapes, shapely.area(shapes), np.flatnonzero(located))
    return units


def read_factor(
    table: Table, name: str, entry: FactorEntry, is_landslide: NDArray | None
) -> tuple[Factor, NDArray]:
    """Return a column's meaning and its values. A column of words is categorical."""
    column = str(entry.column)
    what = f"{table.source}: column {column!r}"
    categorical = entry.categorical
    if categorical is None and not (entry.circular or entry.breaks):
        categorical = bool(entry.names) or columns.is_mostly_text(table, column)
    if categorical:
        data, categories = columns.classes(table, column, entry.names)
        values.refuse_unless_classes(what, categories, name)
        factor = Factor("categorical", entry.unit or "", categories)
    else:
        data, circular = columns.numbers(table, column), entry.circular
        if circular is None:
            circular = values.holds_bearings(data)
        factor = Factor("continuous", entry.unit or "", breaks=entry.breaks)
        if circular:
            values.refuse_unless_bearings(what, data, name)
            factor = Factor("circular", entry.unit or "°", breaks=entry.breaks)
    if np.isnan(data).all():
        raise InputError(f"{what} is empty. Remove it from the factors.")
    if is_landslide is not None and not entry.independent:
        refuse_leak(name, what, data, is_landslide, bool(categorical))
    return factor, data


def _metric_points(features: Features) -> tuple[CRS, NDArray]:
    table, centres = features.table, shapely.centroid(features.geometries)
    target, placed = in_metres(features, centres)
    found, rows = shapely.get_coordinates(placed, return_index=True)
    points = np.full((len(centres), 2), np.nan)
    points[rows] = found
    # A row at 0, 0 or with swapped coordinates would make a spatial fold of its own.
    away = np.hypot(*(points - np.median(found, axis=0)).T)
    stray = shapely.is_empty(placed) | (away > max(1e6, 20 * np.nanmedian(away)))
    if stray.any():
        first = centres[stray][0]
        raise InputError(
            f"{table.source}, {table.row_word} {table.rows.index[stray][0]}: the point "
            f"({first.x:g}, {first.y:g}) lies over 1,000 km from most others; {stray.sum():,} do. "
            "Check for swapped or missing coordinates, and mend them or leave them empty."
        )
    return target, points


def _refuse_too_few(samples: SampleFile, is_landslide: NDArray, dropped: dict[str, int]) -> None:
    if is_landslide.sum() < inventory.MIN_LANDSLIDES:
        raise inventory.too_few(str(samples), int(is_landslide.sum()), dropped)
    if (others := int((~is_landslide).sum())) < inventory.MIN_LANDSLIDES:
        raise InputError(
            f"{samples}: only {others} usable rows are not landslides, and a table study needs "
            f"{inventory.MIN_LANDSLIDES}. Add such rows, or give it as an inventory with a DEM."
        )
