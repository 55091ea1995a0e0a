"""k-means and logistic regression, as the library fits them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from lsmlib.core.errors import InputError


def fit_clusters(points: NDArray, count: int, seed: int, **options: Any) -> KMeans:
    """Return fitted k-means, with at most ``count`` clusters.

    On a grid, or among classes, a point often lies exactly as far from two centres, and rounding
    would settle it. A seeded nudge of a millionth of the spread settles it first.
    """
    count = min(count, len(np.unique(points, axis=0)))
    nudge = np.random.default_rng(seed).uniform(-1e-6, 1e-6, points.shape) * points.std(axis=0)
    return KMeans(count, random_state=seed, **options).fit(points + nudge)


# Beyond this, the penalty is lost in rounding.
_LARGEST = 1e30
# The rows are weighted so many at a time, so that no second copy of them all is needed.
_ROWS = 512


def fit_logistic(
    X: NDArray, y: NDArray, C: float, weights: ArrayLike = 1, tol: float = 1e-4
) -> LogisticRegression:
    """Return the fit that minimises C Σ weight · loss + |slopes|² / 2.

    It takes the steps of scikit-learn's Newton solver, in less time: a Hessian is
    symmetric, and only one triangle is computed.
    """
    if not C > 0:
        raise InputError(f"C is {C}, and must be above 0.")
    design, shares = np.ones((X.shape[1] + 1, len(y))), np.full(len(y), min(C, _LARGEST)) * weights
    # Centred, a column far from 0 cannot be mistaken for the intercept.
    middle = np.r_[X.mean(axis=0, dtype=float), 0]
    np.subtract(X.T, middle[:-1, None], out=design[:-1])
    shares, total = shares / shares.sum(), shares.sum()
    ridge = np.r_[np.full(X.shape[1], 1 / total), 0]

    def at(terms: NDArray) -> tuple[float, NDArray, NDArray]:
        chance = expit(odds := terms @ design)
        loss = shares @ np.logaddexp(0, np.where(y, -odds, odds)) + ridge @ terms**2 / 2
        return loss, design @ (shares * (chance - y)) + ridge * terms, chance

    loss, slope, chance = at(terms := np.zeros(len(design)))
    for _ in range(100):
        roots, starts = np.sqrt(shares * chance * (1 - chance)), range(0, len(y), _ROWS)
        parts = (design[:, k : k + _ROWS] * roots[k : k + _ROWS] for k in starts)
        hessian: NDArray = sum((part @ part.T for part in parts), np.diag(ridge))
        # Without a penalty, columns that follow from others would leave it singular.
        step = -np.linalg.solve(hessian + np.diag(1e-13 * hessian.diagonal()), slope)
        fall = -slope @ step
        for length in 0.5 ** np.arange(21):
            if (found := at(terms + length * step))[0] <= loss * (1 + 1e-14) - length * fall / 2048:
                break
        terms, (loss, slope, chance) = terms + length * step, found
        if max(np.abs(slope + middle * slope[-1]).max(), fall / 2) <= tol:
            break
    model, terms[-1] = LogisticRegression(), terms[-1] - middle @ terms
    model.coef_, model.intercept_, model.classes_ = terms[None, :-1], terms[-1:], np.arange(2)
    return model
