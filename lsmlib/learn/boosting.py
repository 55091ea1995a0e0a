"""Boosted trees."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from lsmlib.core.chapters import Scheme
from lsmlib.kernels.forest import FastForest
from lsmlib.kernels.nodes import of_xgboost
from lsmlib.learn.pipelines import Classifier, balancing_weights
from lsmlib.learn.splits import inner_folds
from lsmlib.statistics.ranking import roc_area


class BoostedTrees(Classifier):
    """XGBoost, with its own defaults unless told otherwise. Both kinds of row weigh the same.

    Parameters
    ----------
    trees
        The number of trees.
    depth
        The most levels of a tree.
    rate
        The learning rate.
    share
        The share of rows, and of columns, that each tree sees.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    kernel_, start_
        The trees, and the log odds to which they add. Predicting needs no more, and no XGBoost.
    saved_ : ndarray
        The bytes of XGBoost's own JSON.
    """

    def __init__(
        self, trees: int = 100, depth: int = 6, rate: float = 0.3, share: float = 1, seed: int = 0
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.rate = rate
        self.share = share
        self.seed = seed

    def _trained(self, table: Any) -> Any:
        from xgboost import Booster

        settings = {
            "objective": "binary:logistic",
            "max_depth": self.depth,
            "learning_rate": self.rate,
            "subsample": self.share,
            "colsample_bytree": self.share,
            "seed": self.seed,
            "nthread": 1,
        }
        booster = Booster(settings, [table])
        for turn in range(self.trees):
            booster.update(table, turn)
        return booster

    def _fit(self, X: Any, y: NDArray) -> None:
        values = np.asarray(X, np.float32)
        self.__dict__.pop("booster_", None)
        booster = self._trained(_table(values, y))
        self.saved_ = np.frombuffer(booster.save_raw("json"), np.uint8)
        self.kernel_ = FastForest(of_xgboost(self.saved_.tobytes()), values.shape[1])
        first = booster.inplace_predict(values[:1], predict_type="margin")
        self.start_ = first[0] - self.kernel_.sums(values[:1])[0]

    def _index(self, X: Any) -> NDArray:
        return expit(self.start_ + self.kernel_.sums(X))

    @cached_property
    def booster_(self) -> Any:
        """The same trees as XGBoost's own model, for tools that need one."""
        from xgboost import Booster

        return Booster({"nthread": 1}, model_file=bytearray(self.saved_))


class TunedBoosting(Classifier):
    """:class:`BoostedTrees` of the depth and size that do best on three inner folds.

    A smaller model is the first trees of the largest, so each fold trains one for each depth.

    Parameters
    ----------
    trees
        The sizes to try.
    depths
        The depths to try.
    rate
        The learning rate.
    share
        The share of rows, and of columns, that each tree sees.
    inner
        The kind of fold on which the step makes its own choices.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    search_ : DataFrame
        The inner AUC by depth and number of trees.
    """

    def __init__(
        self,
        trees: Sequence[int] = (60, 200),
        depths: Sequence[int] = (2, 4),
        rate: float = 0.08,
        share: float = 0.7,
        inner: Scheme = "spatial",
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.depths = depths
        self.rate = rate
        self.share = share
        self.inner = inner
        self.seed = seed

    def _fit(self, X: Any, y: NDArray) -> None:
        values, areas = np.asarray(X, np.float32), []
        for rows, test in inner_folds(X, y, self.inner, 3, self.seed):
            table = _table(values[rows], y[rows])
            for depth in self.depths:
                booster = self._model(max(self.trees), depth)._trained(table)
                odds = partial(booster.inplace_predict, values[test], predict_type="margin")
                areas.append([roc_area(y[test], odds(iteration_range=(0, n))) for n in self.trees])
        means = np.reshape(areas, (-1, len(self.depths), len(self.trees))).mean(axis=0)
        self.search_ = pd.DataFrame(means, list(self.depths), list(self.trees))
        depth, size = map(int, self.search_.stack().idxmax())
        self.model_ = self._model(size, depth).fit(values, y)

    def _index(self, X: Any) -> NDArray:
        return self.model_._index(X)

    def _model(self, trees: int, depth: int) -> BoostedTrees:
        return BoostedTrees(trees, depth, self.rate, self.share, self.seed)


def _table(values: NDArray, y: NDArray) -> Any:
    from xgboost import DMatrix

    return DMatrix(values, y, weight=balancing_weights(y), nthread=1)
