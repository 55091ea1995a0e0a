"""The grid of a raster study, and the ground on it: from the DEM, or else the finest factor."""

import numpy as np

from lsmlib.factors.aligned import elevation_layer, mask_layer
from lsmlib.factors.derived import lake_layer
from lsmlib.factors.recipes import Ground
from lsmlib.factors.store import Hashes, Store
from lsmlib.inputs.entries import StudyFile
from lsmlib.inputs.heights import judge_heights
from lsmlib.inputs.rasters import Raster, open_raster
from lsmlib.inputs.site import Site, choose_grid, metric_crs


def lay_ground(file: StudyFile, hashes: Hashes) -> Ground | None:
    """Return the ground, or None if no sound entry gives one."""
    if file.dem:
        raster = open_raster(*file.dem)
        site, store = _site(raster, file, hashes)
        heights = judge_heights(raster)
        dem = elevation_layer(store, heights.raster)
        lakes = lake_layer(store, dem, heights.lakes) if heights.lakes else None
        return Ground(site, store, dem, dem, lakes, tuple(heights.notes()))
    rasters = [open_raster(*entry.raster) for entry in file.factors.values() if entry.raster]
    if not rasters or any(entry.terrain or entry.bedding for entry in file.factors.values()):
        return None
    sizes = np.array([_cell_area(raster) for raster in rasters])
    raster = rasters[np.argmax(sizes < 1.1 * sizes.min())]
    site, store = _site(raster, file, hashes)
    note = f"There is no DEM, so the grid is that of the finest factor, {raster}."
    return Ground(site, store, mask_layer(store, raster, zero=1), notes=(note,))


def _site(raster: Raster, file: StudyFile, hashes: Hashes) -> tuple[Site, Store]:
    grid = choose_grid(raster.sources[0], raster.frame, file.cell_size)
    return Site(grid, raster.frame.crs), Store(grid, hashes)


def _cell_area(raster: Raster) -> float:
    frame = raster.frame
    return frame.cell_sides(metric_crs(frame.crs, *frame.middle, raster.sources[0])).prod()
