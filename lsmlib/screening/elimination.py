"""Backward elimination of factors, scored on folds inside the training set."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from lsmlib.core.schemes import Scheme
from lsmlib.sampling.balance import Balance
from lsmlib.sampling.splits import inner_folds
from lsmlib.screening.classes import Classes
from lsmlib.screening.selector import Selector
from lsmlib.screening.weights import ClassWeights
from lsmlib.statistics.collinearity import variance_inflation
from lsmlib.statistics.information import gain_ratio, information_gain
from lsmlib.statistics.ranking import TIE_DIGITS, roc_area


class RecursiveElimination(Selector):
    """Duwen's elimination: drop each factor whose removal raised the statistical index's AUC.

    The columns must come strongest first, and are removed from the last.

    Parameters
    ----------
    classes
        How factors are cut; five natural classes by default.
    inner
        The kind of fold on which the step makes its own choices.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    curve_ : DataFrame
        For each factor: the number of factors down to it, their AUC, and whether it is kept.
    """

    def __init__(
        self, classes: Classes | None = None, inner: Scheme = "random", seed: int = 0
    ) -> None:
        self.classes = classes
        self.inner = inner
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        strata = clone(self.classes or Classes()).fit_transform(X, y)
        areas = []
        for train, test in inner_folds(X, y, self.inner, 5, self.seed):
            weights = ClassWeights().fit(strata.iloc[train], y[train]).transform(strata.iloc[test])
            sums = weights.to_numpy().cumsum(axis=1).round(TIE_DIGITS)
            areas.append([roc_area(y[test], index) for index in sums.T])
        auc = np.mean(areas, axis=0)
        kept = np.r_[True, np.diff(auc) >= 0]
        curve = {"factors": np.arange(len(auc)) + 1, "AUC": auc, "kept": kept}
        self.curve_ = pd.DataFrame(curve, index=X.columns)
        self.selected_ = list(X.columns[kept])


class CollinearityScreen(Selector):
    """Drop the factor with the largest variance inflation while that is ``limit`` or more.

    Parameters
    ----------
    limit
        The VIF at which a factor is dropped.

    Attributes
    ----------
    table_ : DataFrame
        VIF and tolerance before and after.
    """

    _needs_labels = None

    def __init__(self, limit: float = 5) -> None:
        self.limit = limit

    def _fit(self, X: pd.DataFrame, y: NDArray | None) -> None:
        before = after = variance_inflation(X)
        while len(after) > 1 and after["vif"].max() >= self.limit:
            after = variance_inflation(X[after.index.drop(after["tolerance"].round(9).idxmin())])
        self.table_ = before.join(after.add_suffix(" after"))
        self.selected_ = list(after.index)


class GainElimination(Selector):
    """Wushan's elimination: remove factors from the lowest gain up, and keep the best set.

    Each distinct value of a column is a class. Of sets that score alike, the smallest wins.

    Parameters
    ----------
    model
        Scores each set by its ``decision_function``.
    measure
        What ranks the factors.
    limit
        The most landslide rows that the inner folds use, with as many others.
    inner
        The kind of fold on which the step makes its own choices.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    curve_ : DataFrame
        For each factor: both measures, the number of factors down to it, their AUC, and
        whether it is kept.
    """

    def __init__(
        self,
        model: BaseEstimator,
        measure: Literal["gain ratio", "gain"] = "gain ratio",
        limit: int = 750,
        inner: Scheme = "random",
        seed: int = 0,
    ) -> None:
        self.model = model
        self.measure = measure
        self.limit = limit
        self.inner = inner
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        gains = pd.DataFrame({name: _gains(X[name].to_numpy(), y) for name in X}).T
        gains = gains.sort_values(self.measure, ascending=False, kind="stable")
        X, y = Balance(limit=self.limit, seed=self.seed).fit_resample(X[gains.index], y)
        folds = inner_folds(X, y, self.inner, 3, self.seed)
        sizes = np.arange(len(gains)) + 1
        values = X.to_numpy()
        auc = [np.mean([self._score(values[:, :n], y, *f) for f in folds]) for n in sizes]
        self.curve_ = gains.assign(factors=sizes, AUC=auc, kept=sizes <= np.argmax(auc) + 1)
        self.selected_ = list(gains.index[self.curve_["kept"]])

    def _score(self, X: NDArray, y: NDArray, train: NDArray, test: NDArray) -> float:
        model = clone(self.model).fit(X[train], y[train])
        return roc_area(y[test], model.decision_function(X[test]).round(TIE_DIGITS))


def _gains(values: NDArray, y: NDArray) -> dict[str, float]:
    _, classes = np.unique(values, return_inverse=True)
    counts = np.bincount(classes, y), np.bincount(classes)
    return {"gain ratio": gain_ratio(*counts), "gain": information_gain(*counts)}
