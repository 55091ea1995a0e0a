"""Laying a study's polygons on its grid: slope units from the DEM, or the user's own."""

from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio.features
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from lsmlib.core.grid import Grid, Layer, write_layer
from lsmlib.core.study import OUTSIDE
from lsmlib.core.units import Polygons
from lsmlib.factors.slope_units import slope_units
from lsmlib.io.crs import window_of
from lsmlib.io.entries import SlopeUnits
from lsmlib.io.features import Features
from lsmlib.io.vectors import read_layer, typed

# A GeoPackage's own two columns. The usual names are ones that users' attributes have too.
KEYS = {"FID": "lsmlib_fid", "GEOMETRY_NAME": "lsmlib_shape"}


def lay_slope_units(entry: SlopeUnits, dem: Layer, status: Layer, units: Polygons) -> NDArray:
    """Draw slope units over the study area, write their labels and their file, and return them."""
    heights, grid = np.load(dem.path, mmap_mode="r"), units.raster
    options = entry.min_area, entry.circular_variance, status[:] != OUTSIDE
    labels = np.ascontiguousarray(slope_units(heights, grid.cell_size, *options))
    shapes = np.empty(labels.max(), object)
    for outline, number in rasterio.features.shapes(labels, labels > 0, 4, grid.transform):
        shapes[int(number) - 1] = shapely.geometry.shape(outline)
    write_layer(units.labels, grid.shape, (labels[rows] - 1 for rows in grid.windows()), np.int32)
    table = pd.DataFrame({"unit": np.arange(len(shapes)) + 1, "area": shapely.area(shapes)})
    write_polygons(units.given, table, shapes, grid.crs)
    return shapes


def lay_given(features: Features, shapes: NDArray, units: Polygons) -> None:
    """Write the labels of a user's polygons, and a copy of them as they came."""
    write_layer(units.labels, units.raster.shape, burnt(shapes, units.raster), np.int32)
    write_polygons(units.given, typed(features.table), features.geometries, features.crs)


def burnt(shapes: NDArray, grid: Grid, touched: bool = False) -> Iterator[NDArray]:
    """Yield by window the polygon that holds each cell's centre, or touches the cell; else −1."""
    tree = shapely.STRtree(shapes)
    for rows in grid.windows(4_000_000):
        window = window_of(grid, rows)
        near = np.sort(tree.query(shapely.box(*window.bounds)))
        pairs = zip(shapes[near], near.tolist(), strict=True)
        where = {"out_shape": window.shape, "transform": window.transform, "all_touched": touched}
        yield rasterio.features.rasterize(pairs, fill=-1, dtype=np.int32, **where)


def beside(own: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Join columns to a user's attributes. One of those with a taken name ends in ``_given``."""
    for name in [name for name in own if name.lower() in map(str.lower, added)]:
        new = f"{name}_given"
        while new.lower() in map(str.lower, own):
            new += "_"
        own = own.rename(columns={name: new})
    return own.join(added)


def write_polygons(
    path: Path,
    table: pd.DataFrame,
    shapes: NDArray,
    crs: CRS | None,
    layer: str | None = None,
    **notes: str,
) -> None:
    """Write features and their attributes as a layer of a GeoPackage."""
    names: dict[str, str] = {}
    for name in map(str, table.columns):  # A GeoPackage's names differ by more than case.
        while not name or name.lower() in names:
            name += "_"
        names[name.lower()] = name
    frame = table.set_axis(list(names.values()), axis=1).reset_index(drop=True)
    frame = frame.assign(**{KEYS["GEOMETRY_NAME"]: shapes})
    gpd.GeoDataFrame(frame, geometry=KEYS["GEOMETRY_NAME"], crs=crs).to_file(
        path,
        "GPKG",
        layer=layer,
        layer_options=KEYS,
        metadata=notes or None,
        promote_to_multi=False,
        use_arrow=True,
    )


def read_polygons(path: Path) -> tuple[pd.DataFrame, NDArray, CRS]:
    """Return what `write_polygons` was given."""
    table, shapes, crs = read_layer(str(path))
    return table, shapely.from_wkb(shapes), CRS(crs)
