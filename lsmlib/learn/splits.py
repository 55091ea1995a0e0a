"""Hold-out splits and cross-validation folds that never part a landslide."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.chapters import Scheme
from lsmlib.core.errors import InputError
from lsmlib.learn.samples import Samples, groups_of, level, positions
from lsmlib.statistics.fitting import fit_clusters

Folds = list[tuple[NDArray, NDArray]]


def split(
    samples: Samples, test_share: float, seed: int = 0, by: Literal["group", "cell"] = "group"
) -> tuple[Samples, Samples]:
    """Split at random into training and test samples, in the same shares in every zone.

    ``by="cell"`` lets one landslide's cells fall on both sides. That is data leakage, and
    is there only to measure its optimistic bias.

    Parameters
    ----------
    samples
        The landslides and the other rows.
    test_share
        The share that is held out.
    seed
        The same seed gives the same result.
    by
        ``"group"`` keeps each landslide whole.

    Returns
    -------
    tuple[Samples, Samples]
        The training samples, and the test samples.
    """
    units = groups_of(samples.X) if by == "group" else np.arange(len(samples))
    strata = 2 * level(samples.X, "zone").astype(int) + samples.y
    test = _shuffled_shares(units, strata, np.random.default_rng(seed)) < test_share
    if min(len(set(samples.y[part])) for part in (test, ~test)) < 2:
        raise InputError(
            f"A test share of {test_share} leaves one side without landslides or without "
            "other samples. Choose a share nearer 0.5."
        )
    return samples[~test], samples[test]


def first_later_year(samples: Samples, share: float = 0.1) -> int | None:
    """Return the last year from which on at least ``share`` of the dated landslides fall.

    Returns None if over a tenth of the landslides have no date, since a split by year cannot
    use those, or if either side would have under 20 landslides.

    Parameters
    ----------
    samples
        The landslides and the other rows.
    share
        The least share of later landslides.
    """
    years = level(samples.landslides.X, "year")
    if np.isnan(years).mean() > 0.1:
        return None
    years = np.sort(years[~np.isnan(years)])
    wanted = max(20, int(np.ceil(share * len(years))))
    if len(years) < wanted or (years < years[-wanted]).sum() < 20:
        return None
    return int(years[-wanted])


def split_by_year(samples: Samples, year: int, seed: int = 0) -> tuple[Samples, Samples]:
    """Split into the landslides before ``year`` and those from then on.

    The later side gets a fifth of the background. An undated landslide might be a later one,
    and a later one in an earlier one's cell has been seen: both are on neither side.

    Parameters
    ----------
    samples
        The landslides and the other rows.
    year
        The first year of the later side.
    seed
        The same seed gives the same result.

    Returns
    -------
    tuple[Samples, Samples]
        The earlier samples, and the later.
    """
    years, groups = level(samples.X, "year"), groups_of(samples.X)
    background = samples.y == 0
    if np.isin(groups[background], groups[~background]).any():  # A polygon holds many places.
        groups = np.unique(positions(samples.X), axis=0, return_inverse=True)[1].ravel()
    aside = _shuffled_shares(groups, samples.y, np.random.default_rng(seed)) < 0.2
    earlier = np.where(background, ~aside, years < year)
    later = np.where(background, aside, (years >= year) & ~np.isin(groups, groups[earlier]))
    if not (samples.y[earlier].any() and samples.y[later].any()):
        raise InputError(f"No landslides lie on one side of the year {year}. Choose another.")
    return samples[earlier], samples[later]


def make_folds(
    X: Any, y: NDArray, scheme: Scheme = "spatial", folds: int = 5, repeats: int = 1, seed: int = 0
) -> Folds:
    """Return the training and test rows of each fold, as scikit-learn's ``cv`` takes them.

    Spatial folds are k-means clusters of the landslides' positions, fitted to a new random half
    of them in each repeat; every row joins the nearest centre. A fold is left out if it repeats
    another, or lacks either kind of row on either side. ``within zones`` clusters each zone on
    its own, so that every fold leaves most of every zone in training.

    Parameters
    ----------
    X
        The factors, one row a sample.
    y
        1 for a landslide, and 0 for other ground.
    scheme
        ``"spatial"``, ``"random"`` or ``"within zones"``.
    folds
        The number of folds.
    repeats
        The times that the folds are drawn.
    seed
        The same seed gives the same result.
    """
    random, y = np.random.default_rng(seed), np.asarray(y)
    pairs = []
    for _ in range(repeats):
        if scheme == "spatial":
            fold = spatial_blocks(X, y, folds, random)
        elif scheme == "within zones":
            fold = _blocks_within_zones(X, y, folds, random)
        else:
            fold = (_shuffled_shares(groups_of(X), y, random) * folds).astype(int)
        pairs += [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]
    distinct = {test.tobytes(): (train, test) for train, test in pairs}.values()
    usable = [pair for pair in distinct if all(len(pd.unique(y[rows])) == 2 for rows in pair)]
    if not usable:
        raise InputError(
            f"The samples cannot be cut into {scheme} folds that hold both landslides and other "
            "ground. Are the landslides too few, or all in one small part of the area?"
        )
    return usable


def inner_folds(X: Any, y: NDArray, scheme: Scheme | Callable, folds: int, seed: int) -> Folds:
    """Return the folds on which a step makes its own choices: random, in a table without places.

    A function that marks the test rows gives that one fold, to measure what choosing on them adds.
    """
    if callable(scheme):
        return [(np.flatnonzero(~scheme(X)), np.flatnonzero(scheme(X)))]
    return make_folds(X, y, scheme if has_places(X) else "random", folds, seed=seed)


def has_places(X: Any) -> bool:
    """Tell whether a table's index holds its rows' positions."""
    return isinstance(X, pd.DataFrame) and {"x", "y"} <= set(X.index.names)


def _blocks_within_zones(
    X: pd.DataFrame, y: NDArray, count: int, random: np.random.Generator
) -> NDArray:
    _, first, member = np.unique(groups_of(X), return_index=True, return_inverse=True)
    zones, blocks = level(X, "zone")[first][member], np.full(len(y), -1)
    for zone in np.unique(zones[y == 1]):
        rows = zones == zone
        blocks[rows] = random.permutation(count)[spatial_blocks(X[rows], y[rows], count, random)]
    return blocks


def spatial_blocks(X: pd.DataFrame, y: NDArray, count: int, random: np.random.Generator) -> NDArray:
    """Return each row's block among ``count`` compact regions that all hold landslides."""
    _, first, member = np.unique(groups_of(X), return_index=True, return_inverse=True)
    places = positions(X)[first]
    slides = np.unique(places[y[first] == 1], axis=0)
    slides = random.permutation(slides)[: max(4 * count, len(slides) // 2)]
    clusters = fit_clusters(slides, count, int(random.integers(2**31)), init="random", n_init=1)
    return clusters.predict(places)[member]


def _shuffled_shares(units: NDArray, strata: NDArray, random: np.random.Generator) -> NDArray:
    """Give each unit a place in (0, 1), evenly spaced within its stratum, in random order."""
    _, first, member = np.unique(units, return_index=True, return_inverse=True)
    shares, strata = random.random(len(first)), strata[first]
    for stratum in pd.unique(strata):
        own = np.flatnonzero(strata == stratum)
        shares[own[shares[own].argsort()]] = (np.arange(len(own)) + 0.5) / len(own)
    return shares[member]
