"""The planner's files: the runout, the classes as polygons, the ranked places and the sheet."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio.features
import shapely
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.core.units import Polygons
from lsmlib.io.crs import window_of
from lsmlib.maps.files import write_raster, write_style
from lsmlib.maps.plan import CLASS, RUNOUT, Plan
from lsmlib.report import wording
from lsmlib.report.briefing import Briefing
from lsmlib.report.places import UNWRITTEN
from lsmlib.report.sheet import write_sheet
from lsmlib.studies.outlines import beside, read_polygons, write_polygons

TRACED_CELLS = 4_000_000


def class_polygons(plan: Plan) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield polygons and their classes, window by window. Mapping units are only joined."""
    units, grid = plan.study.units, plan.grid
    assert grid
    if isinstance(units, Polygons):
        classes = plan.classes[:]
        for number in np.unique(classes[classes > 0]):
            shapes = shapely.get_parts(shapely.union_all(units.shapes[classes == number]))
            yield shapes, np.full(len(shapes), number)
        return
    for rows in grid.windows(TRACED_CELLS):
        classes = (plan.codes[rows] & CLASS).astype(np.uint8)
        if classes.any():
            yield _traced(classes, window_of(grid, rows))


def _traced(classes: NDArray, grid: Grid) -> tuple[NDArray, NDArray]:
    vertices, lengths, rings, numbers = [], [0], [0], []
    for outline, number in rasterio.features.shapes(classes, classes > 0, 4, grid.transform):
        own = outline["coordinates"]
        vertices.append(np.fromiter(chain.from_iterable(chain.from_iterable(own)), float))
        lengths += map(len, own)
        rings.append(len(own))
        numbers.append(int(number))
    places, offsets = (
        np.concatenate(vertices).reshape(-1, 2),
        (np.cumsum(lengths), np.cumsum(rings)),
    )
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, places, offsets), np.array(
        numbers
    )


def write_plan(folder: Path, briefing: Briefing) -> dict[str, pd.DataFrame]:
    """Write all that applies to a study, and return its tables."""
    plan, study = briefing.plan, briefing.plan.study
    tables = {"class_summary": briefing.summary}
    tags = {"STUDY": study.name, "SYNTHETIC": "yes: not a real place" if study.synthetic else "no"}
    if plan.angle:
        _write_runout(folder / "reach.tif", plan, tags | {"ANGLE_OF_REACH": f"{plan.angle:g}"})
    if plan.grid:
        _write_classes(folder / "classes.gpkg", plan, tags)
    for name, rated in plan.rated.items():
        own, shapes, crs = read_polygons(study.context.exposure[name])
        write_polygons(
            folder / "exposure.gpkg", beside(own, rated), shapes, crs, _free(name), **tags
        )
    if plan.exposed:
        tables["exposure"] = pd.concat(plan.exposed, names=["layer"])
    if briefing.priorities:
        path, tags["VERDICT"] = folder / "priorities.gpkg", wording.grade(briefing.verdict)
        rows = {name: table.drop(columns=UNWRITTEN) for name, table in briefing.priorities.items()}
        for name, table in briefing.priorities.items():
            write_polygons(
                path, rows[name], table["shape"].to_numpy(), study.crs, _free(name), **tags
            )
        tables["priorities"] = pd.concat(rows, names=["layer"]).droplevel(1)
    if briefing.districts is not None:
        tables["districts"] = briefing.districts
    write_sheet(folder / "map.pdf", briefing)
    return tables


def _write_runout(path: Path, plan: Plan, tags: dict[str, str]) -> None:
    def values(rows: slice) -> NDArray:
        codes = plan.codes[rows]
        return np.where(codes & (CLASS | RUNOUT), codes & RUNOUT > 0, np.nan).astype(np.float32)

    write_raster(path, plan.on_cells, values, tags, ("within reach", ""))
    write_style(path.with_suffix(".qml"), "Blues", 0, 1)


def _write_classes(path: Path, plan: Plan, tags: dict[str, str]) -> None:
    names = np.array(plan.classes.names)
    for shapes, classes in class_polygons(plan):
        columns = {"class": classes.astype(np.int32), "class_name": names[classes - 1]}
        table = pd.DataFrame(columns | {"km2": shapely.area(shapes) / 1e6})
        frame = gpd.GeoDataFrame(table, geometry=shapes, crs=plan.study.crs)
        frame.to_file(path, layer="classes", append=path.exists(), metadata=tags, use_arrow=True)


def _free(name: str) -> str:
    """Return a layer's name in a GeoPackage, which keeps some beginnings for its own tables."""
    is_free = name[0].isalnum() and not name.lower().startswith(("gpkg", "rtree", "sqlite"))
    return name if is_free else f"layer {name}"
