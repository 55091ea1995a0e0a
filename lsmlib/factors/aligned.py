"""Layers that are a user's rasters and polygons, brought onto the grid."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.core.grid import Layer, append_to_layer, write_layer
from lsmlib.factors.shapes import burn, simple_parts
from lsmlib.factors.store import Store, Stored
from lsmlib.io.columns import class_key
from lsmlib.io.crs import window_of
from lsmlib.io.entries import Source
from lsmlib.io.nodata import refuse_code, refuse_untagged_measurements, suspect_code
from lsmlib.io.rasters import Raster, class_names, refuse_picture
from lsmlib.io.resampling import own_windows, read_onto, take_sample
from lsmlib.io.values import holds_bearings, refuse_unless_bearings, refuse_unless_classes

_WINDOW, _SPARE_CODE = 300, 2**40


def continuous_layer(store: Store, raster: Raster) -> Stored:
    """Return a raster of measurements, resampled bilinearly."""

    def windows() -> Iterator[NDArray]:
        refuse_untagged_measurements(raster, store.grid)
        return read_onto(raster, store.grid, "bilinear")

    return store.layer(("continuous", raster.sources), windows)


def mask_layer(store: Store, raster: Raster, zero: float = np.nan) -> Stored:
    """Return 1 where a raster has a value, ``zero`` where that is 0, and NaN elsewhere."""

    def windows() -> Iterator[NDArray]:
        for window in read_onto(raster, store.grid, "nearest"):
            yield np.where(window == 0, zero, window * 0 + 1)

    return store.layer(("mask", raster.sources, zero), windows)


def is_circular(raster: Raster) -> bool:
    """Tell whether a raster holds directions, by up to nine windows of neighbouring cells."""
    first = raster.tiles[0]  # Untagged NoData is asked about later, and only in the study area.
    raster = replace(
        raster, tiles=(replace(first, source=first.source.trusted()), *raster.tiles[1:])
    )
    if np.prod(raster.frame.shape) > (3 * _WINDOW) ** 2:
        tops, lefts = (
            np.array([1, 3, 5]) * side // 6 - _WINDOW // 2 for side in raster.frame.shape
        )
        parts = (raster.frame.part(top, left, _WINDOW, _WINDOW) for top in tops for left in lefts)
        values = np.vstack([cells for part in parts for cells, _ in own_windows(raster, part)])
        if np.isfinite(values).sum() >= _WINDOW**2:
            return holds_bearings(values)
    return holds_bearings(take_sample(raster).values)


def circular_layer(store: Store, raster: Raster, factor: str = "") -> Stored:
    """Return a raster of directions. A cell takes the nearest, so 359° and 1° never give 180°."""

    def fill(stored: Stored) -> None:
        refuse_untagged_measurements(raster, store.grid, flat=-1)
        for window in read_onto(raster, store.grid, "nearest"):
            refuse_unless_bearings(raster, window, factor)
            append_to_layer(stored.folder / "gaps.npy", store.grid.shape, np.isnan(window))
            append_to_layer(stored.values.path, store.grid.shape, as_bearings(window))

    return store.build(("circular", raster.sources), fill)


def as_bearings(degrees: NDArray) -> NDArray:
    """Return directions in [0, 360), with NaN for the negative values that mark flat ground."""
    degrees = degrees.astype(np.float32)
    degrees[degrees < 0] = np.nan
    degrees[degrees == 360] = 0
    return degrees


def categorical_layer(
    store: Store, raster: Raster, names: Mapping[str, str], factor: str = ""
) -> Stored:
    """Return a raster of classes, as positions among those found on the grid."""
    seen: dict[float, int] = {}

    def in_order_of_sight(raster: Raster) -> Iterator[NDArray]:
        for window in read_onto(raster, store.grid, "nearest", np.float64):
            positions, codes = pd.factorize(window.ravel())
            refuse_unless_classes(raster, {*seen, *codes[:1000].tolist()}, factor)
            known = [seen.setdefault(code, len(seen)) for code in codes.tolist()]
            yield np.array([*known, -1], np.int16)[positions]

    def fill(stored: Stored) -> None:
        recoded, given = _with_one_table(raster)
        renamed = {class_key(old): new for old, new in names.items()}
        given = {code: renamed.get(class_key(name), name) for code, name in given.items()}
        given |= {key: new for key, new in renamed.items() if key.lstrip("-").isdigit()}
        _refuse_untagged_classes(raster, store, given)
        draft = Layer(stored.folder / "draft.npy")
        write_layer(draft, store.grid.shape, in_order_of_sight(recoded), np.int16)
        named = {code: given.get(str(int(code)), str(int(code))) for code in sorted(seen)}
        categories = list(dict.fromkeys(named.values()))
        lookup = np.array([*(categories.index(named[code]) for code in seen), np.nan], np.float32)
        write_layer(stored.values, store.grid.shape, (lookup[draft[r]] for r in store.windows()))
        stored.name_categories(categories)
        draft.path.unlink()

    return store.build(("categorical", raster.sources, dict(names)), fill)


def _with_one_table(raster: Raster) -> tuple[Raster, dict[str, str]]:
    """Return tiles in which a code means one class throughout, and each code's name."""
    names: dict[str, str] = {}
    codes: dict[str, str] = {}
    tiles = []
    for tile in raster.tiles:
        if tile.colours == "picture":
            raise refuse_picture(tile.source)
        recoded = []
        for code, name in class_names(tile.source).items():
            free = str(_SPARE_CODE + len(names)) if code in names else code
            shared = codes.setdefault(class_key(name), free)
            names.setdefault(shared, name)
            if shared != code:
                recoded.append((int(code), int(shared)))
        tiles.append(replace(tile, recoded=tuple(recoded)))
    return replace(raster, tiles=tuple(tiles)), names


def _refuse_untagged_classes(raster: Raster, store: Store, named: Mapping[str, str]) -> None:
    """Refuse an unnamed code that looks like NoData, or that alone is unnamed and not above 0."""
    if raster.doubts_values:
        sample = take_sample(raster, store.grid)
        codes = np.unique(sample.values[~np.isnan(sample.values)]).tolist()
        unnamed = [code for code in codes if f"{code:.0f}" not in named]
        if named and len(unnamed) == 1 and unnamed[0] <= 0:
            refuse_code(raster, sample, unnamed[0])
        if unnamed and (code := suspect_code(sample.values, classes=True)) in unnamed:
            refuse_code(raster, sample, code)


def polygon_layer(
    store: Store,
    source: Source,
    settings: tuple,
    geometries: NDArray,
    values: NDArray,
    categories: tuple[str, ...] = (),
) -> Stored:
    """Return the value of the polygon over each cell's centre; the smaller of two that overlap."""

    def fill(stored: Stored) -> None:
        parts, owners = simple_parts(geometries)
        if not (shapely.area(parts) > 0).any():
            raise InputError(
                f"{source} holds no polygons, so it covers no cells. Export it as polygons; "
                "points and lines make factors with distance_to or density_of."
            )
        order = np.argsort(-shapely.area(parts), kind="stable")
        order = order[(shapely.area(parts[order]) > 0) & ~np.isnan(values[owners[order]])]
        polygons, burnt = parts[order], values[owners[order]]
        windows = (burn(polygons, burnt, window_of(store.grid, rows)) for rows in store.windows())
        write_layer(stored.values, store.grid.shape, windows)
        if categories:
            stored.name_categories(categories)

    return store.build(("polygons", source, settings), fill)
