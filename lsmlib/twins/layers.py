"""A twin's layers: written as files, and read as the study file's factors."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pyogrio
import rasterio
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.factors import hydrology, terrain
from lsmlib.factors.aligned import as_bearings
from lsmlib.factors.bedding import BEDDING_CLASSES, bedding_structure
from lsmlib.factors.density import density_of
from lsmlib.factors.distance import distance_to
from lsmlib.twins import features, fields, fitted, recipe
from lsmlib.twins.landscape import Landscape


def write_raster(path: Path, values: NDArray, grid: Grid, names: list[str] | None = None) -> None:
    """Write one band, or several with their ``names``, as a compressed GeoTIFF."""
    bands = values.reshape(-1, *grid.shape)
    floating = values.dtype.kind == "f"
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        count=len(bands),
        height=grid.height,
        width=grid.width,
        dtype=values.dtype,
        crs=grid.crs,
        transform=grid.transform,
        nodata=np.nan if floating else None,
        tiled=True,
        compress="deflate",
        zlevel=1,
        predictor=3 if floating else 1,
    ) as file:
        file.write(bands)
        if names:
            file.descriptions = names


def write_features(path: Path, frame: gpd.GeoDataFrame) -> None:
    """Write a GeoPackage whose bytes do not depend on the time of writing."""
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"})
    try:
        frame.to_file(path)
    finally:
        pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": None})


class Layers:
    """The files of a landscape, in ``folder``."""

    def __init__(self, land: Landscape, folder: Path) -> None:
        self.land, self.folder = land, folder
        self._shapes: dict[str, NDArray] = {}
        self._codes: dict[str, NDArray] = {}

    def write(self) -> None:
        """Write the DEM, the boundary and each of the recipe's layers."""
        land = self.land
        self._raster("dem", land.elevation)
        self._vector("boundary", features.outlines(land.inside, land.grid))
        for name, layer in land.recipe.layers.items():
            self._write(name, layer)

    def classes(self, name: str) -> tuple[NDArray, tuple[str, ...]]:
        """Return a layer of classes: each cell's position, and the names."""
        layer = self.land.recipe.layers[name]
        assert isinstance(layer, recipe.Units)
        return self._codes[name], tuple(layer.shares)

    def factor(self, name: str) -> tuple[NDArray, tuple[str, ...]]:
        """Return a factor on the area's cells as the loader will, and its categories' names."""
        values, names = self._factor(self.land.recipe.factors[name])
        return values[self.land.inside], names

    def _write(self, name: str, layer: recipe.Layer) -> None:
        land = self.land
        match layer:
            case recipe.Channels():
                self._vector(name, features.channels(land, layer))
            case recipe.Sites():
                self._vector(name, features.sites(land, name, layer))
            case recipe.Roads():
                self._vector(name, features.roads(land, layer, self._shapes[layer.between]))
            case recipe.Traces():
                self._vector(name, features.traces(land, name, layer))
            case recipe.Axes():
                self._vector(name, features.fold_axes(land, layer))
            case recipe.SmoothField():
                self._raster(name, fields.surface(land, name, layer))
            case recipe.Gauges():
                fields.gauges(land, name, layer).to_csv(self.folder / f"{name}.csv", index=False)
            case recipe.Units():
                codes = self._codes[name] = fields.units(land, name, layer)
                if layer.kind == "polygons":
                    shapes, positions = features.polygons(codes, land.grid)
                    self._vector(name, shapes, unit=np.array(list(layer.shares))[positions])
                else:
                    self._raster(name, codes + 1)
            case recipe.Fitted(kind="aspect"):
                self._raster(name, fitted.aspect(land))
            case recipe.Fitted(kind="bedding"):
                dip, direction = fitted.bedding(land)
                self._raster("dip", dip)
                self._raster("dip_direction", direction)

    def _factor(self, entry: dict[str, Any]) -> tuple[NDArray, tuple[str, ...]]:
        grid = self.land.grid
        match entry:
            case {"terrain": kind}:
                return self._terrain(kind, entry.get("radius")), ()
            case {"vector": path} | {"raster": path, "categorical": True}:
                return self.classes(Path(path).stem)
            case {"raster": path, "circular": True}:
                return as_bearings(self._read(path)), ()
            case {"raster": path}:
                return self._read(path), ()
            case {"distance_to": path}:
                return distance_to(self._shapes[Path(path).stem], grid), ()
            case {"density_of": path, "radius": radius}:
                return density_of(self._shapes[Path(path).stem], grid, radius), ()
            case {"bedding": {"dip": dip, "dip_direction": direction}}:
                angles = self._terrain("slope"), self._terrain("aspect")
                codes = bedding_structure(*angles, self._read(dip), self._read(direction))
                return codes, BEDDING_CLASSES
        raise ValueError(f"A twin's truth cannot depend on the factor {entry}.")

    def _terrain(self, kind: str, radius: float | None = None) -> NDArray:
        elevation, size = self.land.elevation, self.land.grid.cell_size
        if kind == "elevation":
            return elevation
        if kind in ("twi", "spi", "sti"):
            flow = hydrology.flow_accumulation(elevation)
            return getattr(hydrology, kind)(flow, self._terrain("slope"), size)
        return getattr(terrain, kind)(elevation, size, *([radius] if radius else []))

    def _read(self, path: str) -> NDArray:
        with rasterio.open(self.folder / path) as file:
            return file.read(1)

    def _raster(self, name: str, values: NDArray) -> None:
        write_raster(self.folder / f"{name}.tif", values, self.land.grid)

    def _vector(self, name: str, shapes: NDArray, **columns: NDArray) -> None:
        self._shapes[name] = shapes
        frame = gpd.GeoDataFrame(columns, geometry=shapes, crs=self.land.grid.crs)
        write_features(self.folder / f"{name}.gpkg", frame)
