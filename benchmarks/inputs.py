"""The studies that the cases work on. Making them is never timed."""

import math
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from numpy.typing import NDArray

import lsmlib as lsm
from lsmlib.core.cache import cached_folder, source_hash
from lsmlib.core.study import Study
from lsmlib.learn.pipelines import steps_of
from lsmlib.maps.surface import CELLS_AT_ONCE
from lsmlib.studies.load import load_study
from lsmlib.twins.write import recipe, twin_study, write_twin


def twin_file(name: str, cells: int | None) -> Path:
    """Return the study file of a twin with this many cells, or with the paper's."""
    if cells is None:
        return twin_study(name)
    twin = recipe(name)
    key = twin.model_dump_json(), cells, source_hash("lsmlib.twins.write")
    folder = cached_folder("benchmarks", key, lambda folder: write_twin(twin, folder, cells))
    return folder / "study.yml"


def twin(name: str, cells: int | None) -> Study:
    """Return a twin with this many cells, or with the paper's."""
    return load_study(twin_file(name, cells))


def model_inputs(model: Any, study: Study) -> list[pd.DataFrame]:
    """Return what the last step of a fitted pipeline is given in each window with cells."""
    tables = [
        study.table(cells)
        for cells in map(study.mapped_cells, study.windows(CELLS_AT_ONCE))
        if len(cells)
    ]
    for step in steps_of(model)[:-1]:
        if hasattr(step, "transform"):
            tables = [step.transform(table) for table in tables]
    return tables


def mirrored_kaghan(folder: Path, cells: int, count: int = 0) -> Path:
    """Write Kaghan's DEM mirrored out to a square, with each landslide in one of its copies.

    With a ``count``, that many are drawn from the copies of all.
    """
    kaghan, side, random = lsm.open_study("kaghan"), math.isqrt(cells), np.random.default_rng(0)
    grid, heights = kaghan.grid, np.nan_to_num(kaghan.elevation[:], nan=1000)
    down, across = (np.pad(np.arange(n), (0, side), "symmetric")[:side] for n in grid.shape)
    place = {"crs": grid.crs.to_wkt(), "transform": grid.transform, "dtype": "float32"}
    with rasterio.open(folder / "dem.tif", "w", "GTiff", side, side, 1, **place) as raster:
        for top in range(0, side, 500):
            band = heights[down[top : top + 500]][:, across]
            raster.write(band, 1, window=((top, top + len(band)), (0, side)))
    slides = kaghan.landslides["cell"].to_numpy()
    slides = random.choice(slides, count) if count else slides
    spots = [
        [random.choice(np.flatnonzero(own == k)) for own, k in ((down, row), (across, column))]
        for row, column in zip(*np.divmod(slides, grid.width), strict=True)
        if max(row, column) < side
    ]
    x, y = rasterio.transform.xy(grid.transform, *np.transpose(spots))
    pd.DataFrame({"x": x, "y": y}).to_csv(folder / "slides.csv", index=False)
    (folder / "study.yml").write_text("dem: dem.tif\ninventory: slides.csv\nsurveyed: all\n")
    return folder / "study.yml"


def voronoi(area: tuple[float, ...], count: int, seed: int) -> NDArray:
    """Return so many polygons that tile a box."""
    seeds, box = (
        np.random.default_rng(seed).uniform(area[:2], area[2:], (count, 2)),
        shapely.box(*area),
    )
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=box))
    return shapely.intersection(cells, box)


def crowded_kaghan(folder: Path, buildings: int, units: int = 0, vertices: int = 20) -> Path:
    """Write Kaghan with made-up buildings in villages, a tenth as many roads, and 300 districts."""
    grid, random = lsm.open_study("kaghan").grid, np.random.default_rng(1)
    low, high = np.reshape(grid.bounds, (2, 2))
    homes = random.uniform(low, high, (buildings // 100, 1, 2)) + random.normal(0, 150, (100, 2))
    homes = homes.reshape(-1, 1, 2) + random.normal(0, 60, (buildings, 1, 2))
    turns = random.uniform(0, 7, (buildings, 1)) + np.array([0, 1.2, np.pi, np.pi + 1.2])
    corners = np.dstack([np.cos(turns), np.sin(turns)]) * random.uniform(5, 12, (buildings, 1, 1))
    ways = random.uniform(0, 7, (buildings // 10, 1)) + random.normal(
        0, 0.3, (buildings // 10, vertices)
    ).cumsum(1)
    steps = 600 / vertices * np.dstack([np.cos(ways), np.sin(ways)])
    layers = {
        "buildings": shapely.polygons(homes + corners),
        "roads": shapely.linestrings(
            random.uniform(low, high, (len(ways), 1, 2)) + steps.cumsum(1)
        ),
        "districts": voronoi(grid.bounds, 300, 2),
        **({"units": voronoi(grid.bounds, units, 3)} if units else {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, shapes in layers.items():
        table = gpd.GeoDataFrame({"name": np.arange(len(shapes))}, geometry=shapes, crs=grid.crs)
        table.to_file(folder / f"{name}.gpkg", use_arrow=True)
    entries: dict[str, Any] = {name: f"{name}.gpkg" for name in layers}
    entries["exposure"] = {name: entries.pop(name) for name in ("buildings", "roads")}
    return lsm.vary_study("kaghan", folder / "study.yml", **entries)
