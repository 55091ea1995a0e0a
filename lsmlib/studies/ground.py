"""The ground of a raster study: its grid, and the cells that have all their data."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.core.grid import Layer, append_to_layer, write_layer
from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE, Study, account
from lsmlib.core.units import Cells
from lsmlib.factors.aligned import mask_layer
from lsmlib.factors.derived import lake_layer
from lsmlib.factors.recipes import Ground, Part
from lsmlib.factors.store import Hashes, Store, Stored
from lsmlib.io.crs import Site, choose_grid
from lsmlib.io.entries import StudyFile
from lsmlib.io.features import Features, place
from lsmlib.io.nodata import height_notes, judge_heights
from lsmlib.io.polygons import grid_over, in_metres, only_areas
from lsmlib.io.rasters import open_raster
from lsmlib.io.resampling import read_onto
from lsmlib.studies.outlines import burnt

UPSAMPLED = "was upsampled"
CONSTANT = "it is constant over the study area"


def lay_ground(file: StudyFile, hashes: Hashes, own: Features | None) -> Ground | None:
    """Return the ground, or None if no sound entry gives one. Given units are its extent."""
    ground = _raster_ground(file, hashes)
    if not own:
        return ground
    if ground:
        site, shapes = ground.site, only_areas(place(own, ground.site))
    else:
        crs, shapes = in_metres(own, own.geometries)
        shapes = only_areas(shapes)
        site = Site(grid_over(crs, shapes, file.cell_size), own.crs or crs)
    store = Store(site.grid, hashes)
    under = (np.where(units >= 0, 1, np.nan) for units in burnt(shapes, site.grid, touched=True))
    extent = store.layer(("under the units", file.units), lambda: under)
    return replace(ground, extent=extent) if ground else Ground(site, store, extent)


def _raster_ground(file: StudyFile, hashes: Hashes) -> Ground | None:
    if file.dem:
        raster = open_raster(*file.dem)
    else:
        rasters = [open_raster(*entry.raster) for entry in file.factors.values() if entry.raster]
        if not rasters or any(entry.terrain or entry.bedding for entry in file.factors.values()):
            return None
        sizes = np.array([raster.cell_metres.prod() for raster in rasters])
        raster = rasters[np.argmax(sizes < 1.1 * sizes.min())]
    grid = choose_grid(raster.sources[0], raster.frame, file.cell_size)
    site, store = Site(grid, raster.frame.crs), Store(grid, hashes)
    if not file.dem:
        note = f"There is no DEM, so the grid is that of the finest factor, {raster}."
        return Ground(site, store, mask_layer(store, raster, zero=1), notes=(note,))
    raster = judge_heights(raster)
    # Cubic resampling leaves no stripes in the derivatives.
    dem = store.layer(("elevation", raster.sources), lambda: read_onto(raster, grid, "cubic"))
    lakes = lake_layer(store, dem, raster.lakes) if raster.lakes else None
    own = max(np.sqrt(tile.frame.cell_sides(grid.crs).prod()) for tile in raster.tiles)
    notes = height_notes(raster) + [
        f"The DEM, {raster}, has cells of {own:.3g} m, and {UPSAMPLED} to {grid.cell_size:.3g} "
        "m. That adds no detail: slopes come out gentler than on a DEM of the finer cells."
    ] * bool(own > 1.05 * grid.cell_size)
    return Ground(site, store, dem, dem, lakes, tuple(notes))


def mappable_cells(
    file: StudyFile, ground: Ground, ready: Mapping[Part, Stored], folder: Path
) -> Study:
    """Return a study of the cells that have all their data, as yet without factors or landslides.

    Constant factors are left out, and their gaps do not count.
    """
    grid, status = ground.site.grid, Layer(folder / "status.npy")
    factors = {name: layer for (role, name), layer in ready.items() if role == "factor"}
    areas = {role: layer for (role, _), layer in ready.items()}
    needed = {"the DEM": ground.dem} if ground.dem and ground.dem not in factors.values() else {}
    needed |= {"the zones": areas["zones"]} if "zones" in areas else {}
    tally, missing = _write_status(status, ground, areas.get("boundary"), factors | needed)
    constant = [
        name
        for name, layer in factors.items()
        if file.to_fit and not varies_where_mapped(layer.values, status, grid.windows())
    ]
    if any(name in missing for name in constant):
        kept = {n: each for n, each in factors.items() if n not in constant or each == ground.dem}
        tally, missing = _write_status(status, ground, areas.get("boundary"), kept | needed)
    surveyed, beyond = Layer(folder / "surveyed.npy"), 0
    if "surveyed" in areas:
        inside = (~np.isnan(areas["surveyed"].values[rows]) for rows in grid.windows())
        write_layer(surveyed, grid.shape, inside, bool)
        beyond = sum(int(((status[r] == MAPPED) & ~surveyed[r]).sum()) for r in grid.windows())
    return Study(
        name=str(file.name),
        crs=grid.crs,
        units=Cells(grid),
        factors={},
        layers={},
        status=status,
        cells=tally["used"],
        landslides=pd.DataFrame({"cell": np.empty(0, int)}),
        footprints=pd.DataFrame({"cell": np.empty(0, int)}),
        synthetic=file.synthetic,
        surveyed=surveyed if beyond else None,
        extrapolated=beyond,
        elevation=ground.dem.values if ground.dem else None,
        missing=missing,
        left_out=dict.fromkeys(constant, CONSTANT),
        notes=list(ground.notes),
        accounts={"cells": tally},
    )


def _write_status(
    status: Layer, ground: Ground, boundary: Stored | None, needed: Mapping[str, Stored]
) -> tuple[dict, dict[str, int]]:
    """Write each cell's status. Return the cells' account, and the gaps of each needed layer.

    Without a boundary, the area is where the DEM has data. A lake is never part of it.
    """
    grid, mapped, missing, left_out = ground.site.grid, 0, Counter[str](), Counter[str]()
    status.path.unlink(missing_ok=True)
    for rows in grid.windows():
        inside = ~np.isnan((boundary or ground.extent).values[rows])
        left_out["outside the study area"] += int(np.count_nonzero(~inside))
        if ground.lakes:
            lake = inside & (ground.lakes.values[rows] != 0)
            left_out["a lake"], inside = left_out["a lake"] + int(lake.sum()), inside & ~lake
        window = np.where(inside, np.uint8(MAPPED), np.uint8(OUTSIDE))
        for name, stored in needed.items():
            gaps = inside & (stored.gaps[rows] if stored.gaps else np.isnan(stored.values[rows]))
            if count := int(np.count_nonzero(gaps)):
                missing[name] += count
                left_out[f"no data for {name}"] += int(np.count_nonzero(window[gaps] == MAPPED))
                window[gaps] = NO_DATA
        mapped += int(np.count_nonzero(window == MAPPED))
        append_to_layer(status.path, grid.shape, window)
    if not mapped:
        worst = ", ".join(f"{name} lacks {count:,}" for name, count in missing.most_common(5))
        raise InputError(
            f"No cell of the study area has data for every factor ({worst or 'it has no cells'}). "
            "Check the boundary, and remove or replace the layer that misses the DEM's data."
        )
    return account(mapped, left_out), dict(missing)


def varies(values: NDArray) -> bool:
    """Tell whether values differ by more than rounding. NaN does not count."""
    low = np.fmin.reduce(values, axis=None, initial=np.inf)
    high = np.fmax.reduce(values, axis=None, initial=-np.inf)
    return bool(high - low > 3e-7 * max(abs(low), abs(high)))


def varies_where_mapped(layer: Layer, status: Layer, windows: Iterator[slice]) -> bool:
    """Tell whether a layer varies on the mapped cells, reading no more of it than needed."""
    seen = np.empty(0, np.float32)
    for rows in windows:
        values = np.append(layer[rows][status[rows] == MAPPED], seen)
        if varies(values):
            return True
        seen = values[~np.isnan(values)][:1]
    return False
