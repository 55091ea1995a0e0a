"""Reading all of a raster study's files, and doing all the work that can find a problem."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from lsmlib.core.factor import Factor
from lsmlib.factors.aligned import mask_layer
from lsmlib.factors.recipes import Ground, Part, study_recipes
from lsmlib.factors.store import Hashes, Stored
from lsmlib.inputs.entries import StudyFile, UnitFile
from lsmlib.inputs.polygons import UnitFeatures, read_units
from lsmlib.inputs.problems import Problems
from lsmlib.studies.coverage import CONSTANT, Coverage, find_coverage
from lsmlib.studies.ground import lay_ground
from lsmlib.studies.inventory import Placed, place_landslides
from lsmlib.studies.leaks import Probes, refuse_leaking_layer
from lsmlib.studies.records import gather, read_inventory, searched_raster
from lsmlib.studies.unsurveyed import refuse_huddle, refuse_unsurveyed

THREADS = 2


@dataclass(frozen=True)
class Survey:
    """A sound raster study, whose costly layers are still functions to call."""

    ground: Ground
    factors: dict[str, Factor]
    parts: dict[Part, Stored | Callable[[], Stored]]
    coverage: Coverage
    placed: Placed
    left_out: dict[str, str]
    notes: list[str]
    own: UnitFeatures | None


def survey(file: StudyFile, hashes: Hashes, problems: Problems, folder: Path) -> Survey:
    """Check a raster study, and raise all its problems at once. The status goes into ``folder``."""
    ground = records = units = None
    with problems.gathered():
        units = read_units(file.units) if isinstance(file.units, UnitFile) else None
        ground = lay_ground(file, hashes, units)
    with problems.gathered():
        found = read_inventory(file.inventory) if file.inventory else None
        records = gather(found, ground.site) if ground and found else None
    planned, parts = study_recipes(file, problems), {}
    with ThreadPoolExecutor(THREADS) as pool:
        futures = {part: pool.submit(r.prepare, ground) for part, r in planned.items() if ground}
        for part, future in futures.items():
            with problems.gathered():
                parts[part] = future.result()
    ready = {part: layer for part, layer in parts.items() if isinstance(layer, Stored)}
    layers = {name: layer for (role, name), layer in ready.items() if role == "factor"}
    if ground and records:
        with problems.gathered():
            others = {role: layer for (role, _), layer in ready.items()}
            if not file.surveyed and (searched := searched_raster(file.inventory)):
                others["surveyed"] = mask_layer(ground.store, searched, zero=1)
            coverage, constant = find_coverage(folder, ground, layers, others)
            placed = place_landslides(records, ground.store.grid, coverage)
    problems.stop_if_any()
    assert ground and records

    factors = {
        name: plan.factor
        for (role, name), plan in planned.items()
        if role == "factor" and name not in constant
    }
    own = {name: layers[name] for name in factors if name in layers and layers[name] != ground.dem}
    probes = Probes(placed, ground.store.grid, cells := coverage.sample())
    for name, layer in own.items():
        factors[name] = replace(factors[name], categories=layer.categories)
        with problems.gathered():
            if not file.factors[name].independent:
                refuse_leaking_layer(
                    f"factors.{name}", layer.values, probes, bool(layer.categories)
                )
    if not (file.surveyed or problems):
        refuse_unsurveyed(records.name, ground, coverage, cells, placed, own)
    problems.stop_if_any()
    refuse_huddle(records.name, ground.store.grid, cells, placed)
    notes = [*ground.notes, *records.notes, *(n for each in planned.values() for n in each.notes)]
    left_out = dict.fromkeys(constant, CONSTANT)
    notes = list(dict.fromkeys(notes))
    return Survey(ground, factors, parts, coverage, placed, left_out, notes, units)
