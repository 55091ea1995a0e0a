"""Judging a DEM: whether it holds heights, in what unit, and where it is not ground."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.inputs.fills import refuse_fill
from lsmlib.inputs.level import Level, find_levels
from lsmlib.inputs.rasters import Raster, Tile, refuse_picture
from lsmlib.inputs.resampling import sample_values
from lsmlib.inputs.site import metric_crs
from lsmlib.inputs.values import metres_in, stray_value

FEWEST_HEIGHTS = 20
_LEAST_LAKE = 0.01
_UNSTATED = ("", "unknown", "unspecified", "none", "1", "height", "elevation")


@dataclass(frozen=True)
class Heights:
    """A DEM that reads in metres, without its sea and fill; and its lakes, which stay in it."""

    raster: Raster
    lakes: tuple[Level, ...]

    def notes(self) -> list[str]:
        """Say what is not ground."""
        kinds = {"the sea or a fill": self.raster.fills, "a lake": self.lakes}
        return [
            f"{level.share:.1%} of the DEM is level at exactly {level.value:g} m. It is taken as "
            f"{kind}, and not mapped; `nodata: nan` beside the DEM's path keeps it."
            for kind, levels in kinds.items()
            for level in levels
            if level.share
        ]


def judge_heights(raster: Raster) -> Heights:
    """Refuse a raster that cannot be heights, or whose unit is in doubt."""
    units = [_unit(tile) for tile in raster.tiles]
    tiles = (
        replace(tile, scale=tile.scale * (unit or 1), offset=tile.offset * (unit or 1))
        for tile, unit in zip(raster.tiles, units, strict=True)
    )
    raster = replace(raster, tiles=tuple(tiles))
    sample, step = sample_values(raster)
    nodata, fills, lakes = raster.sources[0].nodata, [], []
    if not any(getattr(source, "unit", None) for source in raster.sources):
        _refuse_classes(raster, sample)
    if nodata is None or not np.isnan(nodata):
        for level in find_levels(sample):
            if level.cliff or (level.at_edge and abs(level.value) < 1):
                fills.append(level)
            elif level.share >= _LEAST_LAKE:
                lakes.append(replace(level, only=False))
        for level in fills + lakes:
            sample[level.cells(sample)] = np.nan
        if (sample == 0).any() and np.fmin.reduce(sample[sample != 0], initial=np.inf) > 100:
            refuse_fill(raster, 0)
        refuse_fill(raster, stray_value(sample))
    if None in units:
        _refuse_unlikely_metres(raster, sample, step)
    return Heights(replace(raster, fills=tuple(fills)), tuple(lakes))


def _unit(tile: Tile) -> float | None:
    """Return the length of a tile's unit in metres, if it or the study file states one."""
    source, crs = tile.source, tile.frame.crs
    if tile.colours == "picture":
        raise refuse_picture(source)
    if unit := metres_in(getattr(source, "unit", None) or tile.unit):
        return unit
    remedy = f"Write {{path: {source}, unit: feet}} or {{path: {source}, unit: metres}}."
    if tile.unit.strip().lower() not in _UNSTATED:
        raise InputError(
            f"{source}: its unit is {tile.unit!r}. If it holds heights, say so. {remedy}"
        )
    if crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1:
        raise InputError(
            f"{source}: its CRS is in feet, and it does not say whether its heights are in feet "
            f"or metres. {remedy}"
        )
    return None


def _refuse_classes(raster: Raster, sample: NDArray) -> None:
    first, tile = raster.sources[0], raster.tiles[0]
    remedy = f"If it does hold heights, write {{path: {first}, unit: metres}}."
    if 1 < (count := len(np.unique(sample[~np.isnan(sample)]))) <= FEWEST_HEIGHTS:
        raise InputError(
            f"{raster} is not a DEM: it has only {count} values, which look like classes. Use it "
            f"as a factor, {{raster: {first}, categorical: true}}, with or without a DEM. {remedy}"
        )
    if tile.colours or (tile.dtype == "uint8" and not tile.unit and tile.scale == 1):
        raise InputError(
            f"{raster} is not a DEM: its cells run from 0 to 255 or stand for colours, as in a "
            f"picture or a hillshade. Export the heights that it was drawn from. {remedy}"
        )


def _refuse_unlikely_metres(raster: Raster, sample: NDArray, step: int) -> None:
    frame, first = raster.frame, raster.sources[0]
    if min(sample.shape) < 3:
        return
    across, down = step * frame.cell_sides(metric_crs(frame.crs, *frame.middle, first))
    slopes = np.degrees(np.arctan(np.hypot(*np.gradient(sample, down, across))))
    if not len(slopes := slopes[slopes > 0]):
        return
    middle, top = np.quantile(slopes, [0.5, 0.999])
    highest = np.nanmax(sample)
    if highest > 9000 or middle > 45 or (top < 1 and highest < 10):
        raise InputError(
            f"{raster}: read as metres, it rises to {highest:,.6g} m and has a median slope of "
            f"{middle:.2g}°, which is unlikely ground. If it holds heights, give their unit, as "
            f"{{path: {first}, unit: cm}}: one of m, ft, dm, cm, mm and km."
        )
