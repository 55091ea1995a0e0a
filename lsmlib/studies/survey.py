"""Reading all of a raster study's files, and doing all the work that can find a problem."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from lsmlib.core.factor import Factor
from lsmlib.core.layer import Layer
from lsmlib.factors import recipes
from lsmlib.factors.aligned import elevation_layer
from lsmlib.factors.recipes import Ground, Recipe
from lsmlib.factors.store import Hashes, Store, Stored
from lsmlib.inputs.entries import Dem, StudyFile
from lsmlib.inputs.features import place
from lsmlib.inputs.problems import Problems
from lsmlib.inputs.rasters import metres_per_height_unit, open_raster, refuse_zero_fill
from lsmlib.inputs.site import Site, choose_grid
from lsmlib.studies.coverage import CONSTANT, Coverage, find_coverage, varies_where_mapped
from lsmlib.studies.inventory import Placed, place_landslides, read_inventory

THREADS = 2
# A layer's role in the study, such as "factor" or "rain", and its name or year within that role.
Part = tuple[str, str]
Pending = Stored | Callable[[], Stored]


@dataclass(frozen=True)
class Survey:
    """A sound raster study, whose costly layers are still functions to call."""

    ground: Ground
    factors: dict[str, Factor]
    parts: dict[Part, Pending]
    coverage: Coverage
    placed: Placed
    left_out: dict[str, str]


def survey(file: StudyFile, hashes: Hashes, problems: Problems, folder: Path) -> Survey:
    """Check a raster study, and raise all its problems at once. The status goes into ``folder``."""
    ground = features = geometries = None
    if file.dem:
        with problems.gathered():
            ground = _ground(file.dem, file.cell_size, hashes)
    if file.inventory:
        with problems.gathered():
            features, years = read_inventory(file.inventory)
            geometries = place(features, ground.site) if ground else None
    planned = _recipes(file, problems)
    parts = _prepare(planned, ground, problems) if ground else {}
    if ground and file.inventory and geometries is not None:
        with problems.gathered():
            coverage, constant = _coverage(Layer(folder / "status.npy"), ground, parts)
            grid = ground.store.grid
            placed = place_landslides(file.inventory, geometries, years, grid, coverage.status)
    problems.stop_if_any()
    assert ground
    factors = {}
    for name in file.factors:
        layer = parts["factor", name]
        categories = layer.categories if isinstance(layer, Stored) else ()
        if name not in constant:
            factors[name] = replace(planned["factor", name].factor, categories=categories)
    return Survey(ground, factors, parts, coverage, placed, dict.fromkeys(constant, CONSTANT))


def _ground(dem: Dem, cell_size: float | None, hashes: Hashes) -> Ground:
    raster = open_raster(dem)
    grid = choose_grid(dem, raster.crs, raster.transform, raster.shape, cell_size)
    refuse_zero_fill(raster)
    store = Store(grid, hashes)
    heights = elevation_layer(store, raster, metres_per_height_unit(raster, dem))
    return Ground(Site(grid, raster.crs), store, heights)


def _recipes(file: StudyFile, problems: Problems) -> dict[Part, Recipe]:
    planned = {}
    for name, entry in file.factors.items():
        if entry.kind != "column":
            with problems.gathered():
                planned["factor", name] = recipes.factor_recipe(name, entry)
    makers: dict[str, Callable[..., Recipe]] = {
        "boundary": recipes.boundary_recipe,
        "zones": recipes.zones_recipe,
        "truth": recipes.continuous_recipe,
    }
    for role, make in makers.items():
        if source := getattr(file, role):
            with problems.gathered():
                planned[role, role] = make(source)
    if file.rain:
        with problems.gathered():
            for year, recipe in recipes.rain_recipes(file.rain).items():
                planned["rain", str(year)] = recipe
    return planned


def _prepare(
    planned: dict[Part, Recipe], ground: Ground, problems: Problems
) -> dict[Part, Pending]:
    parts = {}
    with ThreadPoolExecutor(THREADS) as pool:
        futures = {part: pool.submit(recipe.prepare, ground) for part, recipe in planned.items()}
        for part, future in futures.items():
            with problems.gathered():
                parts[part] = future.result()
    return parts


def _coverage(
    status: Layer, ground: Ground, parts: dict[Part, Pending]
) -> tuple[Coverage, list[str]]:
    """Return the coverage, and the constant factors, whose gaps do not count."""
    ready = {part: layer for part, layer in parts.items() if isinstance(layer, Stored)}
    factors = {name: layer for (role, name), layer in ready.items() if role == "factor"}
    boundary, zones = ready.get(("boundary", "boundary")), ready.get(("zones", "zones"))
    others = {} if ground.dem in factors.values() else {"the DEM": ground.dem}
    others |= {"the zones": zones} if zones else {}
    coverage = find_coverage(status, ground, boundary, factors | others)
    constant = [
        name
        for name, layer in factors.items()
        if not varies_where_mapped(layer.values, status, ground.store.grid.windows())
    ]
    if any(name in coverage.missing for name in constant):
        kept = {
            n: layer for n, layer in factors.items() if n not in constant or layer == ground.dem
        }
        coverage = find_coverage(status, ground, boundary, kept | others)
    return coverage, constant
