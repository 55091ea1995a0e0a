"""Where a map can be trusted: its uncertainty, its area of applicability, and disagreement."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lsmlib.core.estimator import Step
from lsmlib.core.factor import Factor
from lsmlib.core.parallel import run_tasks
from lsmlib.core.study import Study
from lsmlib.kernels.arrays import checked
from lsmlib.learn.encoding import Encode
from lsmlib.learn.explain import permutation_importance
from lsmlib.learn.pipelines import fit_models, susceptibility
from lsmlib.learn.samples import Samples
from lsmlib.learn.splits import inner_folds, spatial_blocks
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface, compute_surfaces, surface_of
from lsmlib.statistics.ranking import share_below

_OWN = "(the map's own index)"


def spatial_resamples(
    models: Mapping[str, Any],
    samples: Samples,
    count: int = 8,
    seed: int = 0,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Refit pipelines on ``count`` random halves of twenty spatial blocks.

    The spread of fits on halves estimates the error of the fit on the whole, and whole blocks
    carry the likeness of neighbours with them. Halves come in complementary pairs.

    Parameters
    ----------
    models
        Unfitted pipelines, by name.
    samples
        The landslides and the other rows.
    count
        The number of refits.
    seed
        The same seed gives the same result.
    scheduler
        The address of a Dask cluster; this machine's cores if None.

    Returns
    -------
    list[dict[str, Any]]
        For each half, the fitted pipelines by name.
    """
    random = np.random.default_rng(seed)
    halves: list[Samples] = []
    while len(halves) < count:
        blocks = spatial_blocks(samples.X, samples.y, 20, random)
        chosen = random.permutation(blocks.max() + 1)[blocks] % 2 == 0
        halves += [samples[chosen], samples[~chosen]]
    options: dict[str, Any] = {"label": "resamples", "prefer": "processes", "scheduler": scheduler}
    return list(run_tasks(fit_models, models, halves[:count], total=count, **options))


def uncertainty_maps(
    model: Any, refits: list[Any], classes: ClassMap, area: Samples, scheduler: str | None = None
) -> dict[str, Surface]:
    """Map the ``uncertainty`` of a model's index, and the ``stability`` of its classes.

    Uncertainty is the standard deviation of the refitted models' indices. Stability is the share
    of them that put a cell in the map's own class, when each is cut to the same shares of
    ``area``, a sample of the study.

    Parameters
    ----------
    model
        A fitted pipeline.
    refits
        The same model, from :func:`spatial_resamples`.
    classes
        The model's class map.
    area
        A sample of the study's ground, such as ``samples.background``.
    scheduler
        The address of a Dask cluster; this machine's cores if None.

    Returns
    -------
    dict[str, Surface]
        Both surfaces, by those names.
    """
    shares = np.cumsum(np.bincount(classes.at(area), minlength=len(classes.names) + 1)[1:-1])
    limits = [np.quantile(index, shares / len(area)) for index in _on_rows(refits, area)]
    surface = classes.surface
    if surface.model is model:  # Its index is on disk already, and is read like a factor.
        layers: dict[str, Any] = {**surface.study.layers, _OWN: surface.layer}
        factors = surface.study.factors | {_OWN: Factor()}
        wider = replace(surface.study, factors=factors, layers=layers)
        found = compute_surfaces(
            _spread, (None, classes.breaks[0], refits, limits), wider, scheduler
        )
        return {name: replace(each, study=surface.study) for name, each in found.items()}
    return compute_surfaces(
        _spread, (model, classes.breaks[0], refits, limits), surface.study, scheduler
    )


def disagreement_map(
    models: Mapping[str, Any], study: Study, area: Samples, scheduler: str | None = None
) -> Surface:
    """Map the range of the percentiles of ``area`` at which several models rank each cell.

    Parameters
    ----------
    models
        Fitted pipelines, by name.
    study
        The open study.
    area
        A sample of the study's ground, such as ``samples.background``.
    scheduler
        The address of a Dask cluster; this machine's cores if None.

    Returns
    -------
    Surface
        From 0, where all agree, to 100.
    """
    ranked = list(zip(models.values(), map(np.sort, _on_rows(models.values(), area)), strict=True))
    return compute_surfaces(_range, ranked, study, scheduler)["disagreement"]


def _on_rows(models: Collection[Any], rows: Samples) -> list[NDArray]:
    how: dict[str, Any] = {"total": len(models), "label": "models", "prefer": "threads"}
    return list(run_tasks(lambda X, model: susceptibility(model, X), rows.X, models, **how))


def extrapolation_map(study: Study) -> Surface | None:
    """Map 1 where nobody looked for landslides and 0 elsewhere; None if all was surveyed."""
    surveyed = study.surveyed
    return surface_of(study, "extrapolated", lambda rows: ~surveyed[rows]) if surveyed else None


class Applicability(Step):
    """The area of applicability of Meyer and Pebesma 2021 (doi:10.1111/2041-210X.13650).

    Factors are standardised and multiplied by any ``importance``. A cell's dissimilarity is its
    distance to the nearest training row, over the mean distance between training rows.

    Parameters
    ----------
    importance
        Each factor's weight. Those at 0 or under are left out; all count alike if None.
    folds
        The number of spatial folds that set the threshold.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    threshold_ : float
        The upper whisker of the training rows' dissimilarity to the other spatial folds: the
        largest that is within 1.5 interquartile ranges of the third quartile.
    """

    def __init__(self, importance: pd.Series | None = None, folds: int = 5, seed: int = 0) -> None:
        self.importance = importance
        self.folds = folds
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        used = pd.Series(1.0, X.columns)
        if self.importance is not None and (self.importance > 0).any():
            used = self.importance[self.importance > 0]
        self.encoding_ = Encode(scale=True).fit(X[used.index])
        self.weights_ = (used / used.max())[self.encoding_.sources_].to_numpy(np.float32)
        self.rows_ = self._place(X)
        self.nearest_ = nearest_rows(self.rows_)
        self.spacing_ = _mean_distance(self.rows_[:: max(1, len(X) // 2000)])
        folds = inner_folds(X, y, "spatial", self.folds, self.seed)
        found = np.concatenate([nearest_rows(self.rows_[a])(self.rows_[b]) for a, b in folds])
        first, third = np.quantile(found, [0.25, 0.75])
        self.threshold_ = float(found[found <= third + 1.5 * (third - first)].max() / self.spacing_)

    def dissimilarity(self, X: pd.DataFrame) -> NDArray:
        """Return each row's dissimilarity index."""
        return self.nearest_(self._place(self._known_input(X, ()))) / self.spacing_

    def maps(
        self, study: Study, scheduler: str | None = None, distances: bool = True
    ) -> dict[str, Surface]:
        """Map the ``dissimilarity``, and the ``applicability``: 1 inside the area, 0 outside.

        Ground that was not surveyed is outside, however like the training rows it is. Without
        ``distances`` there is no dissimilarity, and the search is much shorter.
        """
        task, names = applicable if distances else _inside, list(self.encoding_.factors_)
        found = compute_surfaces(task, self, study, scheduler, names)
        if beyond := extrapolation_map(study):
            inside = found["applicability"].layer
            found["applicability"] = surface_of(
                study, "applicability", lambda window: inside[window] * (1 - beyond.layer[window])
            )
        return {name: replace(surface, model=self) for name, surface in found.items()}

    def causes(self, X: pd.DataFrame) -> pd.Series:
        """Return the share of rows that each factor sets farthest from the nearest training row."""
        places = self._place(X)
        gaps = pd.DataFrame(places - self.rows_[KDTree(self.rows_).query(places)[1]]).T ** 2
        return gaps.groupby(np.array(self.encoding_.sources_)).sum().idxmax().value_counts(True)

    def _place(self, X: pd.DataFrame) -> NDArray:
        return self.encoding_.transform(X).to_numpy() * self.weights_


def _mean_distance(rows: NDArray) -> float:
    """Return the mean distance between two rows. Matrix products give it faster than `pdist`."""
    rows, total = rows - rows.mean(axis=0, dtype=float), 0.0
    squares, ones = (rows**2).sum(axis=1), np.ones(len(rows))
    left, right = np.c_[-2 * rows, squares, ones], np.c_[rows, ones, squares]
    for start in range(0, len(rows), 64):
        apart = np.sqrt(np.abs(left[start : start + 64] @ right[start:].T))
        total += apart[:, 64:].sum() + np.triu(apart[:, :64], 1).sum()
    return total / math.comb(len(rows), 2)


def nearest_rows(rows: NDArray) -> Any:
    """Return what gives each point's distance to the nearest of the rows."""

    def fast() -> Any:
        from lsmlib.kernels.nearest import NearestRows

        return NearestRows(rows).distances

    return checked(
        "nearest rows", fast, partial(_by_tree, KDTree(rows)), rows[:16] + np.float32(0.1), 1e-4
    )


def _by_tree(tree: KDTree, points: NDArray, enough: float = 0) -> NDArray:
    return tree.query(points)[0]


def applicability_of(model: Any, samples: Samples) -> Applicability:
    """Return the area of applicability of a fitted model, from its training samples."""
    importance = permutation_importance(model, samples.thin(300, 600), 1)
    return Applicability(importance).fit(*samples.thin(1000, 2000))


def _inside(area: Applicability, table: pd.DataFrame) -> dict[str, NDArray]:
    found = area.nearest_(area._place(table), 0.999 * area.threshold_ * area.spacing_)
    return {"applicability": found / area.spacing_ <= area.threshold_}


def applicable(area: Applicability, table: pd.DataFrame) -> dict[str, NDArray]:
    """Return the rows' ``dissimilarity`` and ``applicability``."""
    index = area.dissimilarity(table)
    return {"dissimilarity": index, "applicability": index <= area.threshold_}


def _spread(shared: tuple, table: pd.DataFrame) -> dict[str, NDArray]:
    model, breaks, refits, limits = shared
    index = table.pop(_OWN).to_numpy() if model is None else susceptibility(model, table)
    own = np.searchsorted(breaks, index.astype(np.float32), "right")
    indices = [susceptibility(each, table) for each in refits]
    same = [(i >= b[:, None]).sum(0, np.uint8) == own for b, i in zip(limits, indices, strict=True)]
    spread = np.std(indices, axis=0, ddof=1, dtype=float).round(9)
    return {"uncertainty": spread, "stability": np.mean(same, axis=0)}


def _range(ranked: list, table: pd.DataFrame) -> dict[str, NDArray]:
    ranks = [share_below(susceptibility(model, table), area) for model, area in ranked]
    return {"disagreement": 100 * np.ptp(ranks, axis=0)}
