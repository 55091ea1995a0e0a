"""Judging a DEM: whether it holds heights, in what unit, and where it is not ground."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.inputs.fills import refuse_fill
from lsmlib.inputs.level import Level, find_levels, has_blended_rim, pit_value
from lsmlib.inputs.rasters import Raster, Tile, refuse_picture
from lsmlib.inputs.resampling import sample_values
from lsmlib.inputs.site import metric_crs
from lsmlib.inputs.values import metres_in, stray_value

FEWEST_HEIGHTS = 20
_LEAST_LAKE, _RIM = 0.01, 2
_BLENDED = "Heights at the edge of the DEM's data are blended with its fill, and are not used."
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
        ] + [_BLENDED] * bool(self.raster.rim)


def judge_heights(raster: Raster) -> Heights:
    """Refuse a raster that cannot be heights, or whose unit is in doubt."""
    units = [_unit(tile) for tile in raster.tiles]
    tiles = (
        replace(tile, scale=tile.scale * (unit or 1), offset=tile.offset * (unit or 1))
        for tile, unit in zip(raster.tiles, units, strict=True)
    )
    raster = replace(raster, tiles=tuple(tiles))
    sample, step = sample_values(raster)
    fills, lakes, rim = [], [], 0
    if not any(getattr(source, "unit", None) for source in raster.sources):
        _refuse_classes(raster, sample)
    if raster.sources[0].doubts_values:
        for level in find_levels(sample):
            if level.cliff or (level.at_edge and abs(level.value) < 1):
                fills.append(level)
            elif level.share >= _LEAST_LAKE:
                lakes.append(replace(level, only=False))
        for level in fills:
            sample[level.cells(sample)] = np.nan
        rim = _RIM * has_blended_rim(sample, step)
        for level in lakes:
            sample[level.cells(sample)] = np.nan
        refuse_fill(raster, pit_value(sample))
        refuse_fill(raster, stray_value(sample))
        _refuse_seams(raster, sample, step)
    if None in units:
        _refuse_unlikely_metres(raster, sample, step)
    return Heights(replace(raster, fills=tuple(fills), rim=rim), tuple(lakes))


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


def _refuse_seams(raster: Raster, sample: NDArray, step: int) -> None:
    """Refuse tiles that meet in a step, as tiles in two units or height systems do."""
    owner = np.full(sample.shape, -1)
    for number, tile in reversed(list(enumerate(raster.tiles))):
        top, left, height, width = raster.frame.block_over(tile.frame) or (0, 0, 0, 0)
        rows, columns = (
            slice(-(-a // step), -(-(a + n) // step)) for a, n in ((top, height), (left, width))
        )
        owner[rows, columns] = number
    for z, of in ((sample, owner), (sample.T, owner.T)) if len(raster.tiles) > 1 else ():
        jumps = np.diff(z, 3, axis=0) / 2
        known = ~np.isnan(jumps)
        seam = known & (of[1:-2] != of[2:-1])
        for pair in set(zip(of[1:-2][seam], of[2:-1][seam], strict=True)):
            found = jumps[seam & (of[1:-2] == pair[0]) & (of[2:-1] == pair[1])]
            jump = abs(np.median(found))
            if len(found) > 10 and jump > max(5, 2 * np.median(np.abs(jumps[known]))):
                first, second = (raster.sources[number] for number in pair)
                raise InputError(
                    f"{first} and {second} meet in a step of about {jump:,.0f} m. Give each its "
                    "own `unit`, as [{path: A, unit: ft}, B], or bring them to one height system."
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
