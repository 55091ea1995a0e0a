"""Kernels that a run needs late, compiled by idle workers while it opens its study."""

import numpy as np

from lsmlib.core.grid import Grid
from lsmlib.core.parallel import has_workers, meanwhile
from lsmlib.factors.distance import distance_to_segments
from lsmlib.factors.reach import reach
from lsmlib.factors.terrain import box_mean
from lsmlib.kernels.forest import FEW_ROWS
from lsmlib.kernels.tracing import traced
from lsmlib.learn.linear import Additive
from lsmlib.learn.svm import SupportVectors
from lsmlib.learn.trees import Forest
from lsmlib.maps.trust import nearest_rows
from lsmlib.statistics.breaks import natural_breaks


def compile_ahead(every_model: bool) -> None:
    """Start the compiling. After the first run, this only loads a few kernels."""
    if has_workers():
        meanwhile(_of_maps)
        if every_model:
            meanwhile(_of_models)


def _of_maps() -> None:
    grid = Grid(None, 0, 0, 1, 2, 2)  # type: ignore[arg-type]
    distance_to_segments(np.zeros((1, 4)), grid)
    box_mean(np.zeros((2, 2), np.float32), 1, False)
    for kind in (np.float32, np.float64):
        natural_breaks(np.arange(9000, dtype=kind) ** 2, 3)
    reach(np.zeros((2, 2)), np.zeros((2, 2), bool), 30.0, 14.0)
    nearest_rows(np.eye(20, dtype=np.float32))
    traced(np.eye(2), grid)


def _of_models() -> None:
    """Each process of the first folds would else compile these for itself."""
    X = np.linspace(0, 1, 2 * FEW_ROWS, dtype=np.float32).reshape(-1, 2)
    for model in (SupportVectors(), Forest(1), Additive()):
        model.fit(X[::200], X[::200, 0] > 0.5).index(X)
