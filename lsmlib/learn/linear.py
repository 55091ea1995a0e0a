"""Logistic regression, plain and with splines."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.preprocessing import SplineTransformer

from lsmlib.kernels.curves import sum_of_curves
from lsmlib.learn.pipelines import Classifier, balancing_weights
from lsmlib.learn.screening import Keep
from lsmlib.statistics.fitting import fit_logistic

_SHARES = np.linspace(0, 1, 33)


class Logistic(Classifier):
    """Logistic regression with a ridge penalty of 1/``C``. Both kinds of row weigh the same.

    Parameters
    ----------
    C
        The larger, the closer the fit to the training rows.
    """

    def __init__(self, C: float = 1) -> None:
        self.C = C

    def _fit(self, X: NDArray, y: NDArray) -> None:
        self.regression_ = fit_logistic(X, y, self.C, balancing_weights(y))

    def _index(self, X: Any) -> NDArray:
        return expit(
            np.einsum("ij,j", X, self.regression_.coef_[0], dtype=float)
            + self.regression_.intercept_[0]
        )

    def equation(self) -> str:
        """Return the linear sum as text, in the form of the Wushan paper's equation 14."""
        terms = zip(self.regression_.coef_[0], self.names_, strict=True)
        sums = "".join(f" {'−' if b < 0 else '+'} {abs(b):.3f} × {name}" for b, name in terms)
        return f"{self.regression_.intercept_[0]:.3f}{sums}".replace("-", "−", 1)


class Additive(Classifier):
    """GAM: a logistic model that adds one cubic spline for each column with many values.

    Splines are drawn on a column's quantiles, so they stay level past the training range.

    Parameters
    ----------
    knots
        The number of each spline's knots.
    C
        The larger, the closer the fit to the training rows.

    Attributes
    ----------
    curves_ : list
        Each column's knots, and its part of the log odds there.
    """

    def __init__(self, knots: int = 4, C: float = 0.3) -> None:
        self.knots = knots
        self.C = C

    def _fit(self, X: NDArray, y: NDArray) -> None:
        columns = np.asarray(X, float).T
        bases = [self._basis(column) for column in columns]
        design = [
            sum_of_curves(column[:, None], [(knots, part)])
            for column, (knots, basis) in zip(columns, bases, strict=True)
            for part in basis.T
        ]
        regression = fit_logistic(np.array(design).T, y, self.C, balancing_weights(y))
        parts = np.split(regression.coef_[0], np.cumsum([basis.shape[1] for _, basis in bases]))
        self.curves_ = [(x, basis @ part) for (x, basis), part in zip(bases, parts, strict=False)]
        self.intercept_ = regression.intercept_[0]

    def _index(self, X: Any) -> NDArray:
        return expit(self.intercept_ + sum_of_curves(X, self.curves_))

    def _basis(self, column: NDArray) -> tuple[NDArray, NDArray]:
        # So many quantiles are found faster in a sorted column.
        knots, first = np.unique(np.quantile(np.sort(column), _SHARES), return_index=True)
        if len(knots) <= self.knots + 2:
            return np.array([column.min(), column.max()]), np.array([[0.0], [1.0]])
        return knots, _splines(self.knots, tuple(first))


@lru_cache(256)
def _splines(knots: int, places: tuple[int, ...]) -> NDArray:
    return SplineTransformer(knots).fit_transform(_SHARES[list(places), None])


class OneFactor(Keep):
    """One factor's own value as the index, such as slope alone. It learns nothing."""

    def decision_function(self, X: Any) -> NDArray:
        """Return the factor."""
        return self.transform(X).to_numpy()[:, 0]
