"""The planner's files: the runout, the classes as polygons, the ranked places and the sheet."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, starmap
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from lsmlib.core.grid import Layer, write_layer
from lsmlib.core.parallel import meanwhile
from lsmlib.core.study import Study
from lsmlib.core.units import Polygons, Units
from lsmlib.io.crs import window_of
from lsmlib.kernels.tracing import traced
from lsmlib.maps.files import write_maps, write_raster, write_style
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.plan import CLASS, RUNOUT, Plan
from lsmlib.report import wording
from lsmlib.report.briefing import Briefing
from lsmlib.report.places import UNWRITTEN
from lsmlib.report.sheet import sheet_pdf
from lsmlib.studies.outlines import beside, read_polygons, write_polygons

TRACED_CELLS = 4_000_000


def class_polygons(units: Units, classes: Layer) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield polygons and their classes, window by window. Mapping units are only joined."""
    if isinstance(units, Polygons):
        own = classes[:]
        for number in np.unique(own[own > 0]):
            shapes = shapely.get_parts(shapely.union_all(units.shapes[own == number]))
            yield shapes, np.full(len(shapes), number)
        return
    assert units.raster
    for rows in units.raster.windows(TRACED_CELLS):
        if (own := classes[rows]).any():
            yield traced(own, window_of(units.raster, rows))


def start_polygons(folder: Path, classes: ClassMap) -> Callable[[], None]:
    """Start to write ``classes.gpkg``, if the map covers an area. Return what waits for it."""
    if not Plan(classes).grid:
        return lambda: None
    study = classes.surface.study
    parts = (classes[window] for window in study.windows())
    layer = write_layer(Layer(folder / "classes.npy"), study.shape, parts, np.uint8)
    given = study.units, layer, classes.names, study.crs, _tags(study)
    return meanwhile(_write_classes, folder / "classes.gpkg", *given)


def _tags(study: Study) -> dict[str, str]:
    return {"STUDY": study.name, "SYNTHETIC": "yes: not a real place" if study.synthetic else "no"}


def write_plan(
    folder: Path, briefing: Briefing, meantime: Callable[[], object] = str
) -> dict[str, pd.DataFrame]:
    """Write the map and all that applies to it, and return the tables.

    ``meantime`` is called while other processes draw and write.
    """
    plan, study = briefing.plan, briefing.plan.study
    tables, tags = {"class_summary": briefing.summary}, _tags(study)
    waiting = [briefing.polygons or start_polygons(folder, plan.classes)]
    if plan.rated:
        files = study.context.exposure
        waiting.append(
            meanwhile(_write_exposure, folder / "exposure.gpkg", files, plan.rated, tags)
        )
        tables["exposure"] = pd.concat(plan.exposed, names=["layer"])
    if briefing.priorities:
        own = tags | {"VERDICT": wording.grade(briefing.verdict)}
        tables["priorities"] = _write_priorities(folder / "priorities.gpkg", briefing, own)
    picture, sheet = briefing.picture, sheet_pdf(briefing)
    write_maps(folder, plan.classes, plan.surfaces)
    if plan.angle:
        _write_runout(folder / "reach.tif", plan, tags | {"ANGLE_OF_REACH": f"{plan.angle:g}"})
    if briefing.districts is not None:
        tables["districts"] = briefing.districts
    meantime()
    (folder / "map.pdf").write_bytes(sheet())
    (folder / "figures").mkdir(exist_ok=True)
    (folder / "figures/plan.png").write_bytes(picture())
    for wait in waiting:
        wait()
    return tables


def _write_runout(path: Path, plan: Plan, tags: dict[str, str]) -> None:
    def values(rows: slice) -> NDArray:
        codes = plan.codes[rows]
        return np.where(codes & (CLASS | RUNOUT), codes & RUNOUT > 0, np.nan).astype(np.float32)

    write_raster(path, plan.on_cells, values, tags, ("within reach", ""))
    write_style(path.with_suffix(".qml"), "Blues", 0, 1)


def _write_classes(
    path: Path, units: Units, classes: Layer, names: Sequence[str], crs: CRS, tags: dict[str, str]
) -> None:
    def rows(shapes: NDArray, numbers: NDArray) -> pa.RecordBatch:
        columns = {
            "class": numbers.astype(np.int32),
            "class_name": pa.array(names).take(numbers - 1),
        }
        return pa.record_batch(
            columns | {"km2": shapely.area(shapes) / 1e6, "geom": shapely.to_wkb(shapes)}
        )

    # In one stream, GDAL builds the spatial index at once, and not row by row.
    first = next(parts := starmap(rows, class_polygons(units, classes)))
    stream = pa.RecordBatchReader.from_batches(first.schema, chain([first], parts))
    kind = {"geometry_name": "geom", "geometry_type": "Polygon", "crs": crs.to_wkt()}
    pyogrio.write_arrow(stream, path, "classes", metadata=tags, **kind)
    classes.path.unlink()


def _write_exposure(
    path: Path, files: dict[str, Path], rated: dict[str, pd.DataFrame], tags: dict[str, str]
) -> None:
    for name, file in files.items():
        own, shapes, crs = read_polygons(file)
        write_polygons(path, beside(own, rated[name]), shapes, crs, _free(name), **tags)


def _write_priorities(path: Path, briefing: Briefing, tags: dict[str, str]) -> pd.DataFrame:
    rows = {name: table.drop(columns=UNWRITTEN) for name, table in briefing.priorities.items()}
    for name, table in briefing.priorities.items():
        shapes = table["shape"].to_numpy()
        write_polygons(path, rows[name], shapes, briefing.plan.study.crs, _free(name), **tags)
    return pd.concat(rows, names=["layer"]).droplevel(1)


def _free(name: str) -> str:
    """Return a layer's name in a GeoPackage, which keeps some beginnings for its own tables."""
    is_free = name[0].isalnum() and not name.lower().startswith(("gpkg", "rtree", "sqlite"))
    return name if is_free else f"layer {name}"
