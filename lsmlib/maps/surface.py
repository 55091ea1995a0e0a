"""Maps of one value a cell, computed window by window."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.grid import OnDisk, ScratchLayer
from lsmlib.core.parallel import run_tasks
from lsmlib.core.study import MAPPED, Study
from lsmlib.learn.pipelines import indices
from lsmlib.learn.samples import Samples, groups_of, level
from lsmlib.learn.scores import Curve, ranking_curve

# Each thread holds this many cells, with all their factors and encoded columns.
CELLS_AT_ONCE = 80_000


@dataclass(frozen=True, eq=False)
class Surface:
    """One float32 value for each mapped cell of a study, and NaN elsewhere, kept on disk.

    Parameters
    ----------
    study
        The open study.
    name
        The name of its model, or of its kind.
    layer
        The values. ``layer[:]`` reads them all.
    model
        The fitted model whose values they are, if any.
    """

    study: Study
    name: str
    layer: OnDisk
    model: Any = None

    def values(self, zone: int | None = None, surveyed: bool = False) -> NDArray:
        """Return the values of all mapped cells, or of one zone's, or of the surveyed ones.

        Polygons come as often as their areas are large, so that a share of values is one of area.
        """
        parts, times = [], _times(self.study.units.weights)
        for window in self.study.windows():
            wanted = self.study.status[window] == MAPPED
            if zone is not None and self.study.zones:
                wanted &= self.study.zones[window] == zone
            if surveyed and self.study.surveyed:
                wanted &= self.study.surveyed[window]
            values = self.layer[window][wanted]
            parts.append(values if times is None else values.repeat(times[window][wanted]))
        return np.concatenate(parts)

    def at(self, samples: Samples) -> NDArray:
        """Return the values at the samples' cells."""
        return self.layer.take(level(samples.X, "cell"))

    def rate_curve(self, samples: Samples) -> Curve:
        """Return the share of the samples' landslides against the share of the surveyed area.

        A table has no area, so there the samples' non-landslide rows stand in for it.
        """
        area = (
            self.values(surveyed=True) if self.study.units.counted else self.at(samples.background)
        )
        slides = samples.landslides
        return ranking_curve(self.at(slides), area, groups_of(slides.X))


def predict_maps(
    models: Mapping[str, Any], study: Study, scheduler: str | None = None
) -> dict[str, Surface]:
    """Return each fitted model's index on every mapped cell.

    Parameters
    ----------
    models
        Fitted pipelines, by name.
    study
        The open study.
    scheduler
        The address of a Dask cluster that computes the windows.
    """
    surfaces = compute_surfaces(indices, models, study, scheduler)
    return {name: replace(surface, model=models[name]) for name, surface in surfaces.items()}


def compute_surfaces(
    function: Callable[[Any, pd.DataFrame], Mapping[str, NDArray]],
    shared: Any,
    study: Study,
    scheduler: str | None = None,
    names: list[str] | None = None,
) -> dict[str, Surface]:
    """Map each array that ``function(shared, factors)`` returns for a window's named factors."""
    # Each window has a fixed cost, so one of a mostly empty grid takes in more rows.
    emptiness = min(3, np.prod(study.shape) / max(1, study.cells))
    windows = list(study.windows(int(CELLS_AT_ONCE * emptiness)))
    read = replace(study, factors={name: study.factors[name] for name in names or study.factors})
    filled = [window for window in windows if (study.status[window] == MAPPED).any()]
    # A cluster's workers cannot read this machine's files, so they are sent the tables.
    items = (_read(read, w) if scheduler else (read, w) for w in filled)
    results = run_tasks(
        _compute,
        (function, shared),
        items,
        total=len(filled),
        label="windows",
        prefer="threads",
        scheduler=scheduler,
    )
    first = next(results)
    results = chain([first], results)
    layers = {name: ScratchLayer(study.shape, np.float32) for name in first[1]}
    for window in windows:
        places, found = next(results) if window in filled else ([], {})
        for name, layer in layers.items():
            part = np.full(study.status[window].shape, np.nan, np.float32)
            part.put(places, found.get(name, []))
            layer.append(part)
    next(results, None)
    return {name: Surface(study, name, layer) for name, layer in layers.items()}


def surface_of(study: Study, name: str, values: Callable[[slice], NDArray]) -> Surface:
    """Map what ``values`` returns for each window."""
    parts = (np.where(study.status[w] == MAPPED, values(w), np.nan) for w in study.windows())
    return Surface(study, name, ScratchLayer(study.shape, np.float32, parts))


def _times(weights: NDArray | None) -> NDArray | None:
    """Return whole numbers, at least 1, in the proportions of the weights."""
    if weights is None:
        return None
    marks = np.cumsum(weights) * max(200_000, 20 * len(weights)) / weights.sum()
    return np.diff(marks.round().astype(int), prepend=0).clip(1)


def _read(study: Study, window: slice) -> tuple[NDArray, pd.DataFrame]:
    cells = study.mapped_cells(window)
    return cells - study.units.first(window), study.zoned_table(cells)


def _compute(task: tuple, item: tuple) -> tuple[NDArray, Mapping[str, NDArray]]:
    function, shared = task
    places, table = _read(*item) if isinstance(item[0], Study) else item
    return places, function(shared, table)
