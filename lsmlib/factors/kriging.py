"""Ordinary kriging of gauges onto a grid."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.grid import Grid


@dataclass(frozen=True)
class Kriging:
    """A fitted surface z(x) = mean + Σ wᵢ C(|x − xᵢ|), the dual form of ordinary kriging.

    C(h) = sill (1 − 1.5 h/range + 0.5 (h/range)³) up to the range, and 0 beyond it. ``sill`` is
    the partial sill. With a nugget the surface passes near the gauges, not through them.
    """

    points: NDArray
    weights: NDArray
    mean: float
    sill: float
    range: float
    nugget: float
    floor: float

    def on(self, grid: Grid) -> NDArray:
        """Return the surface at the cells' centres."""
        x, y = ((self.points - grid.centres([0])) / [self.range, -self.range]).T.copy()
        surface = np.empty(grid.shape, np.float32)
        step = grid.cell_size / self.range
        _fill_surface(x, y, self.weights * self.sill, self.mean, step, surface)
        return np.maximum(surface, self.floor)


def fit_kriging(points: NDArray, values: NDArray) -> Kriging:
    """Fit ordinary kriging with a spherical variogram (Cressie 1993), which PyKrige estimates.

    Parameters
    ----------
    points
        x and y in metres, one row a reading. Readings at one place are averaged.
    values
        The readings. If none is negative, the surface is not negative either.
    """
    from pykrige.ok import OrdinaryKriging

    means = pd.Series(values, dtype=float).groupby(list(np.round(points, 2).T)).mean()
    points, values = np.array(means.index.tolist()), means.to_numpy()
    floor = 0 if values.min() >= 0 else -np.inf
    if np.ptp(values) == 0:
        return Kriging(points, np.zeros(len(points)), values[0], 0, 1, 0, floor)
    # The fit is made without units, so that millimetres and inches give the same map.
    extent, spread = np.ptp(points, axis=0).max(), values.std()
    scaled = (points - points.mean(axis=0)) / extent
    fit = OrdinaryKriging(*scaled.T, values / spread, "spherical", nlags=12, weight=True)
    # The search ends within its tolerance, at a place that depends on the processor.
    sill, length, nugget = fit.variogram_model_parameters.round(4).clip(1e-9) * np.array(
        [spread**2, extent, spread**2]
    )
    lags = np.minimum(np.linalg.norm(points[:, None] - points, axis=2) / length, 1)
    system = np.ones((len(points) + 1,) * 2)
    system[:-1, :-1] = (sill * (1 - 1.5 * lags + 0.5 * lags**3) + nugget * (lags == 0)) / spread**2
    system[-1, -1] = 0
    solution = np.linalg.solve(system, np.append(values, 0))
    return Kriging(points, solution[:-1] / spread**2, solution[-1], sill, length, nugget, floor)


@compiled(fastmath=True)
def _fill_surface(
    x: NDArray, y: NDArray, weights: NDArray, mean: float, step: float, surface: NDArray
) -> None:
    height, width = surface.shape
    eastings, line = np.arange(width) * step, np.empty(width)
    for row in range(height):
        line[:] = mean
        for k in range(len(x)):
            across, east, weight = (row * step - y[k]) ** 2, x[k], weights[k]
            if across < 1:
                for j in range(width):
                    lag = np.sqrt(min((eastings[j] - east) ** 2 + across, 1.0))
                    line[j] += weight * (1 - lag * (1.5 - 0.5 * lag * lag))
        surface[row] = line
