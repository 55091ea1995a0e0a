"""Layers that cover the ground: climate, vegetation, rock and rain."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from lsmlib.core.grid import Grid
from lsmlib.twins.landscape import Landscape, fold_phase, nearest
from lsmlib.twins.noise import axes, fractal, generator, resize, standard, thin
from lsmlib.twins.recipe import Gauges, Mix, SmoothField, Units
from lsmlib.twins.tables import cumulative_shares, published_classes

# The deviation of the logarithm of one year's rain from place to place, and a storm's width.
STORM_DEVIATION = 0.13
STORM_WIDTH = 11_000


def mixture(land: Landscape, name: str, layer: Mix) -> NDArray:
    """Return the weighted sum of a layer's ingredients on the twin's grid.

    The ingredients are ``noise``, ``east``, ``north``, ``north_of_river``, ``elevation``,
    ``summits``, ``slope``, ``height_above_river`` and ``folds``, each with a deviation of 1, and
    ``water``, which is 0 or 1.
    """
    field = np.zeros(land.eroded.shape, np.float32)
    for ingredient, weight in layer.mix.items():
        if ingredient == "noise":
            field += weight * fractal(land.eroded, land.recipe.seed, name, layer.wavelength, 0.6)
        elif ingredient == "water":
            field += weight * nearest(land.water, field.shape)
        else:
            field += weight * standard(_ingredient(land, ingredient))
    return resize(field, land.grid.shape)


def surface(land: Landscape, name: str, layer: SmoothField | Gauges) -> NDArray:
    """Return a field stretched to the layer's quantiles, or to the table's breaks and shares."""
    values = list(layer.quantiles)
    shares = np.linspace(0, 1, len(values))
    if (classes := published_classes(land.recipe).get(name)) is not None:
        values[1:-1] = land.recipe.factors[name]["breaks"]
        shares = np.r_[0, cumulative_shares(classes.cells), 1]
    field = mixture(land, name, layer)
    knots = np.quantile(thin(field[land.inside]), shares)
    stretch = PchipInterpolator(knots, values)
    return stretch(np.clip(field, knots[0], knots[-1])).astype(np.float32)


def units(land: Landscape, name: str, layer: Units) -> NDArray:
    """Return each cell's position in the layer's list of classes."""
    if isinstance(layer.shares, dict):
        shares = list(layer.shares.values())
    else:
        shares = published_classes(land.recipe)[name].cells[layer.shares].tolist()
    field = mixture(land, name, layer)
    counted = land.inside
    if layer.water:
        position = list(layer.shares).index(layer.water)
        wet = land.water[land.inside].mean() * sum(shares)
        shares[position] = max(0, shares[position] - wet)
        counted = land.inside & ~land.water
    limits = np.quantile(thin(field[counted]), cumulative_shares(shares)).astype(np.float32)
    codes = np.searchsorted(limits, field).astype(np.uint8)
    if layer.water:
        codes[land.water] = position
    return codes


def storm_factor(grid: Grid, seed: int, year: int, layer: Gauges) -> NDArray:
    """Return one year's rain over the long-term rain."""
    storms = fractal(grid, seed, f"storms of {year}", STORM_WIDTH, gain=0.3)
    return layer.years[year] * np.exp(STORM_DEVIATION * storms)


def gauges(land: Landscape, name: str, layer: Gauges) -> pd.DataFrame:
    """Return well-spread gauges, with a record for each year if the layer has years."""
    random = generator(land.recipe.seed, name)
    candidates = random.choice(np.flatnonzero(land.inside & ~land.water), 5 * layer.count, False)
    places = land.grid.centres(candidates)
    chosen, gaps = [], np.full(len(places), np.inf)
    for _ in range(layer.count):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.hypot(*(places - places[chosen[-1]]).T))
    cells = candidates[chosen]
    table = pd.DataFrame(places[chosen], columns=["X", "Y"])
    table["mm"] = surface(land, name, layer).take(cells).astype(float)
    records = [
        table.assign(
            year=year,
            mm=table.mm * storm_factor(land.grid, land.recipe.seed, year, layer).take(cells),
        )
        for year in layer.years
    ]
    return pd.concat(records or [table]).round({"mm": 1})


def _ingredient(land: Landscape, name: str) -> NDArray:
    east, north = axes(land.eroded)
    terrain = land.recipe.terrain
    match name:
        case "east":
            return east
        case "north":
            return north
        case "north_of_river":
            return north - np.interp(east, *np.transpose(sorted(terrain.river)))
        case "elevation":
            return land.heights
        case "summits":
            return np.maximum(land.heights, np.quantile(land.heights, 0.6))
        case "slope":
            return land.gradient
        case "height_above_river":
            return np.sqrt(land.height_above_river)
        case "folds" if terrain.folds:
            return np.abs(fold_phase(terrain.folds, land.eroded, land.recipe.seed) % 1 - 0.5)
    raise ValueError(f"The recipe {land.recipe.name} has no ingredient {name!r}.")
