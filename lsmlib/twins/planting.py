"""From a recipe's drivers, or its table, to the truth on the twin's grid."""

import numpy as np
from numpy.typing import NDArray

from lsmlib.twins.fields import storm_factor, surface
from lsmlib.twins.landscape import coarser, nearest
from lsmlib.twins.landslides import landslide_count
from lsmlib.twins.layers import Layers, write_raster
from lsmlib.twins.noise import resize
from lsmlib.twins.recipe import Gauges, Storms
from lsmlib.twins.tables import class_codes, matching_breaks, published_classes
from lsmlib.twins.truth import chances, class_effects, fit_to_counts, log_odds, rank_score

RAIN_CELLS = 60_000


def write_truth(layers: Layers) -> dict[str, list[float]]:
    """Write ``truth.tif``, and return the breaks that give the factors the table's shares."""
    land, recipe = layers.land, layers.land.recipe
    cells = int(land.inside.sum())
    count: float = landslide_count(recipe, cells)
    if recipe.footprints:
        count = round(recipe.footprints.cells * cells / recipe.cells)
    truth = np.full(land.grid.shape, np.nan, np.float32)
    breaks: dict[str, list[float]] = {}
    if recipe.table:
        truth[land.inside], breaks = _fitted(layers, count)
    else:
        truth[land.inside] = _planted(layers, count)
    write_raster(layers.folder / "truth.tif", truth, land.grid)
    return breaks


def _fitted(layers: Layers, count: float) -> tuple[NDArray, dict[str, list[float]]]:
    recipe = layers.land.recipe
    dry = ~layers.land.water[layers.land.inside]
    breaks, classes, landslides = {}, [], []
    for name, rows in published_classes(recipe).items():
        values, names = layers.factor(name)
        if printed := recipe.factors[name].get("breaks"):
            breaks[name] = matching_breaks(values, printed, rows.cells)
        classes.append(class_codes(values, breaks.get(name, []), names, rows.index)[dry])
        landslides.append(rows.landslides.to_numpy())
    truth = np.zeros(len(dry))
    truth[dry] = fit_to_counts(classes, landslides, count)
    return truth, breaks


def _planted(layers: Layers, count: float) -> NDArray:
    land, recipe = layers.land, layers.land.recipe
    dry = ~land.water[land.inside]
    logits = np.full(len(dry), -np.inf, np.float32)
    logits[dry] = log_odds(recipe.drivers, layers.factor, dry)
    # Each group of cells gets its own number of landslides.
    groups, counts = np.zeros(len(dry), np.uint8), np.array([count])
    if recipe.zones:
        codes, names = layers.classes("zones")
        groups = codes[land.inside]
        counts = np.rint(
            [recipe.zones[name].landslides * count / recipe.landslides for name in names]
        )
        for position, name in enumerate(names):
            zone = dry & (groups == position)
            logits[zone] += log_odds(recipe.zones[name].drivers, layers.factor, zone)
    if interaction := recipe.interaction:
        groups, names = layers.factor(interaction.factor)
        partner = rank_score(layers.factor(interaction.partner)[0])
        logits += class_effects(interaction.effects, groups, names) * partner
        counts = count * np.bincount(groups) / len(groups)
    if recipe.storms:
        logits += _storms(layers, recipe.storms, logits)
    for position, landslides in enumerate(counts):
        logits[groups == position] = chances(logits[groups == position], landslides)
    return logits


def _storms(layers: Layers, storms: Storms, logits: NDArray) -> NDArray:
    """Write each year's share of the truth, and return the log odds that all the rain adds."""
    land, recipe = layers.land, layers.land.recipe
    gauges = recipe.layers[storms.gauges]
    assert isinstance(gauges, Gauges)
    grid = coarser(land.grid, RAIN_CELLS)
    usual = surface(land, storms.gauges, gauges)
    yearly = (usual * storm_factor(land.grid, recipe.seed, year, gauges) for year in gauges.years)
    rain = np.array([nearest(one_year, grid.shape) for one_year in yearly])
    weights = (rain / rain.mean()) ** storms.exponent
    ground = np.zeros(land.grid.shape, np.float32)
    ground[land.inside] = np.exp(logits)
    totals = (weights * nearest(ground, grid.shape)).sum(axis=(1, 2))
    later = np.array(list(gauges.years)) >= storms.first_later_year
    odds = storms.later / (recipe.landslides - storms.later)
    weights[later] *= odds * totals[~later].sum() / totals[later].sum()
    total = weights.sum(axis=0)
    years = [str(year) for year in gauges.years]
    write_raster(layers.folder / "truth_by_year.tif", weights / total, grid, years)
    return np.log(resize(total, land.grid.shape)[land.inside])
