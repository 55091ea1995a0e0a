"""The steps from a study file's entries to a study, in their order."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rasterio.errors import NotGeoreferencedWarning

from lsmlib.core.command import progress
from lsmlib.core.errors import Finding, InputError, Problems
from lsmlib.core.grid import Layer, write_layer
from lsmlib.core.study import MAPPED, Study
from lsmlib.factors.aligned import mask_layer
from lsmlib.factors.derived import flow_layer
from lsmlib.factors.recipes import Ground, LayerPlan, Part, study_recipes
from lsmlib.factors.store import Hashes, Stored
from lsmlib.io.entries import FLOW, StudyFile
from lsmlib.io.polygons import read_units
from lsmlib.io.study_file import made_from_inventory
from lsmlib.studies import findings, inventory
from lsmlib.studies.context import read_context, site_of, with_angle
from lsmlib.studies.ground import CONSTANT, lay_ground, mappable_cells, varies_where_mapped
from lsmlib.studies.inventory import MIN_LANDSLIDES, Records
from lsmlib.studies.leaks import leaking_layers
from lsmlib.studies.load import UNFAIR
from lsmlib.studies.table_study import table_study
from lsmlib.studies.unit_study import unit_study

# A grid of so many cells gets its costly layers even in a check.
THREADS, SMALL = 2, 2_000_000
NO_STREAMS = "no catchment reaches the area that starts a stream; lower its `area`"
Plans = Mapping[Part, LayerPlan]
Parts = dict[Part, Stored | Callable[[], Stored]]


def build_study(
    file: StudyFile, hashes: Hashes, problems: Problems, folder: Path, costly: bool, on_cells: bool
) -> Study:
    """Read a study's files, or raise all their problems. What is its own goes into ``folder``.

    ``costly`` computes the layers that can hold no problem; ``on_cells`` leaves out the units.
    """
    if file.samples:
        study = table_study(file, file.samples, problems, folder)
        context, accounts = read_context(file, site_of(study), problems, folder)
        problems.stop_if_any()
        study = replace(study, context=context, accounts=study.accounts | accounts)
        return _finished(file, study, folder)

    # 1. The grid, from the DEM or whatever stands for it; and the landslides in its system.
    ground = units = None
    with problems.gathered():
        units = read_units(file.units)
        ground = lay_ground(file, hashes, units)
    unfair, records = problems if file.to_fit else Problems(made_from_inventory(file)), Records()
    with unfair.gathered():
        if (read := file.inventory and inventory.read_inventory(file.inventory)) and ground:
            records = inventory.gather(read, ground.site)
            if ground.dem:
                unfair += findings.displaced(records, ground.dem.values, ground.site.grid)

    # 2. Each layer that can fail or have gaps. The others stay functions to call.
    planned = study_recipes(file, problems)
    if not ground:
        problems.stop_if_any()
    assert ground
    parts: Parts = {}
    with _threads() as pool:
        for part, future in {p: pool.submit(r.prepare, ground) for p, r in planned.items()}.items():
            with problems.gathered():
                parts[part] = future.result()
    ready = {part: layer for part, layer in parts.items() if isinstance(layer, Stored)}
    context, accounts = read_context(file, ground.site, problems, folder)

    # 3. The cells that have all their data, and the landslides on those.
    with problems.gathered():
        if records.parts and not file.surveyed and (raster := inventory.searched(file.inventory)):
            ready["surveyed", "surveyed"] = mask_layer(ground.store, raster, zero=1)
        study = mappable_cells(file, ground, ready, folder)
        study, used = inventory.place_landslides(records, study)
        if file.to_fit and records.parts and len(used) < MIN_LANDSLIDES:
            raise inventory.too_few(str(records), len(used), study.dropped)
    problems.stop_if_any()

    # 4. The landslides against the ground and the user's own layers.
    if len(used) >= MIN_LANDSLIDES and not unfair:
        unfair += _judge(file, records, used, _with_factors(file, study, planned, ready))
    problems.stop_if_any()

    # 5. The costly layers, and all else that was read.
    if costly := costly or (file.to_fit and math.prod(study.shape) <= SMALL):
        ready |= _compute(planned, parts, ground)
    study = _with_factors(file, study, planned, ready)
    if zones := ready.get(("zones", "zones")):
        study = replace(study, zones=zones.values, zone_names=zones.categories)
    notes = [*study.notes, *records.notes(), *(n for plan in planned.values() for n in plan.notes)]
    features = {what: entry for plan in planned.values() for what, entry in plan.accounts.items()}
    study = replace(
        study,
        rain={int(year): layer.values for (role, year), layer in ready.items() if role == "rain"},
        truth=ready["truth", "truth"].values if file.truth else None,
        notes=list(dict.fromkeys([*notes, *(UNFAIR + why for why in unfair)])),
        accounts=study.accounts | features | accounts,
        context=context,
    )

    # 6. From cells to the mapping units.
    if costly and not on_cells:
        study = replace(study, context=with_angle(context, study))
    if file.units and not on_cells:
        study = unit_study(file, units, ground.site, study, records.geometries[used], folder)
    return _finished(file, study, folder)


def _finished(file: StudyFile, study: Study, folder: Path) -> Study:
    """Refuse a study without a factor. Keep the zones that hold mapped units; others have -1."""
    if not study.factors and (file.factors or file.to_fit):
        constant = ", ".join(study.left_out)
        raise InputError(f"{study.name}: every factor is constant ({constant}). Add others.")
    if not (given := study.zones):
        return study
    present = np.zeros(len(study.zone_names) + 1, bool)
    for rows in study.windows():
        present[given[rows][study.status[rows] == MAPPED].astype(int)] = True
    positions = np.where(present, present.cumsum() - 1, -1)
    codes = (np.nan_to_num(given[rows], nan=-1).astype(int) for rows in study.windows())
    zones = write_layer(Layer(folder / "zones.npy"), study.shape, map(positions.take, codes), "i2")
    return replace(study, zones=zones, zone_names=tuple(compress(study.zone_names, present)))


def _judge(file: StudyFile, records: Records, used: NDArray, study: Study) -> list[Finding]:
    """Set the landslides against an even sample of about 30,000 mapped and surveyed cells."""
    step = max(1, round(np.sqrt((study.cells - study.extrapolated) / 30_000)))
    rows, columns = np.nonzero(study.status[::step, ::step] == MAPPED)
    cells = step * (rows * study.shape[1] + columns)
    cells = cells[study.surveyed.take(cells)] if study.surveyed else cells
    own = [name for name, layer in study.layers.items() if layer != study.elevation]
    found = list(findings.stable_rows(records, used, study, cells))
    found += leaking_layers(study, [n for n in own if not file.factors[n].independent], cells)
    # Leakage would make all other ground look unlike the landslides'.
    return found or list(findings.unsurveyed(file, records, study, cells))


def _with_factors(file: StudyFile, study: Study, planned: Plans, made: dict[Part, Stored]) -> Study:
    """Add the factors that vary, with those of their layers that are made."""
    factors, layers, left_out = {}, {}, dict(study.left_out)
    for name in (name for role, name in planned if role == "factor" and name not in left_out):
        factor, layer = planned["factor", name].factor, made.get(("factor", name))
        is_stream = factor.source == "distance_to_streams"
        must_vary = file.to_fit or is_stream
        if not layer:
            factors[name] = factor
        elif must_vary and not varies_where_mapped(layer.values, study.status, study.windows()):
            left_out[name] = NO_STREAMS if is_stream else CONSTANT
        else:
            factors[name], layers[name] = replace(factor, categories=layer.categories), layer.values
    return replace(study, factors=factors, layers=layers, left_out=left_out)


def _compute(planned: Plans, parts: Parts, ground: Ground) -> dict[Part, Stored]:
    """Route the flow first, beside the other layers, and make what needs it last."""
    waiting = {part: make for part, make in parts.items() if not isinstance(make, Stored)}
    need_flow = {part for part in waiting if planned[part].factor.source in FLOW}
    with _threads() as pool:
        if need_flow and ground.dem:
            pool.submit(flow_layer, ground.store, ground.dem)
        order = sorted(waiting, key=lambda part: part in need_flow)
        futures = {part: pool.submit(waiting[part]) for part in order}
        shown = progress(order, "factors", len(order))
        return {part: futures[part].result() for part in shown}


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """Yield the threads that make layers. Work that has not begun ends with the block."""
    # rasterio silences this warning for rasters in memory, but threads undo each other's filters.
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        pool = ThreadPoolExecutor(THREADS)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
