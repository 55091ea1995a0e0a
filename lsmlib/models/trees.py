"""Decision trees, forests and boosted trees."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from lsmlib.kernels.checked import Predictor, checked
from lsmlib.models.base import Classifier
from lsmlib.sampling.splits import Scheme, inner_folds
from lsmlib.statistics.ranking import roc_area


class TreeModel(Classifier):
    """Trees grown by scikit-learn, kept in ``trees_``, and evaluated by our own kernel."""

    def _index(self, X: Any) -> NDArray:
        """Return the trees' mean share of landslides."""
        return self.kernel_(np.asarray(X, np.float32))

    @property
    def feature_importances_(self) -> NDArray:
        """Each column's share of the decrease in impurity."""
        return self.trees_.feature_importances_

    def _grow(self, trees: Any, X: Any, y: NDArray) -> None:
        values = np.asarray(X, np.float32)
        self.trees_ = trees.fit(values, y)
        self.kernel_ = checked(partial(_fast, trees), partial(_plain, trees), values)


def _fast(trees: Any) -> Predictor:
    from lsmlib.kernels.forest import FastForest

    return FastForest(trees).predict


def _plain(trees: Any, X: NDArray) -> NDArray:
    return trees.predict_proba(X)[:, 1]


class Forest(TreeModel):
    """Random forest, or with ``extra`` one of extremely randomised trees.

    ``leaf`` is the fewest samples in a leaf.
    """

    def __init__(self, trees: int = 100, leaf: int = 1, extra: bool = False, seed: int = 0) -> None:
        self.trees = trees
        self.leaf = leaf
        self.extra = extra
        self.seed = seed

    def _fit(self, X: Any, y: NDArray) -> None:
        kind = ExtraTreesClassifier if self.extra else RandomForestClassifier
        forest = kind(self.trees, min_samples_leaf=self.leaf, random_state=self.seed)
        self._grow(forest, X, y)


class TunedForest(TreeModel):
    """A random forest whose size and depth come from a grid search on three inner folds.

    A smaller forest is the first trees of the largest, and a shallower tree is the top of the
    deepest, so each fold grows one forest for the whole grid.

    Attributes
    ----------
    search_
        The inner AUC by depth and number of trees.
    """

    def __init__(
        self,
        trees: Sequence[int] = (10, 25, 50, 75, 95, 100, 125, 150, 175),
        depths: Sequence[int] = (4, 6, 8, 10, 12, 15, 18, 21),
        inner: Scheme = "random",
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.depths = depths
        self.inner = inner
        self.seed = seed

    def _fit(self, X: Any, y: NDArray) -> None:
        """Search the grid, then grow the best forest on all rows."""
        values = np.ascontiguousarray(X, np.float32)
        areas = []
        for train, test in inner_folds(X, y, self.inner, 3, self.seed):
            largest = self._forest(max(self.trees), max(self.depths)).fit(values[train], y[train])
            votes = truncated_votes(largest, values[test], self.depths).cumsum(axis=0)
            sizes = votes[np.array(self.trees) - 1].swapaxes(0, 1)
            areas.append([[roc_area(y[test], sums) for sums in depth] for depth in sizes])
        self.search_ = pd.DataFrame(np.mean(areas, axis=0), list(self.depths), list(self.trees))
        self.search_ = self.search_.rename_axis(index="depth", columns="trees")
        self.depth_, self.size_ = map(int, self.search_.stack().idxmax())
        self._grow(self._forest(self.size_, self.depth_), values, y)

    def _forest(self, trees: int, depth: int) -> RandomForestClassifier:
        return RandomForestClassifier(trees, max_depth=depth, random_state=self.seed)


def truncated_votes(forest: RandomForestClassifier, X: NDArray, depths: Sequence[int]) -> NDArray:
    """Return each tree's share of landslides if cut at each depth: trees × depths × rows."""
    votes = []
    for tree in forest.estimators_:
        paths, counts = tree.decision_path(X, check_input=False), tree.tree_.value[:, 0]
        steps = np.minimum(paths.indptr[:-1] + np.array(depths)[:, None], paths.indptr[1:] - 1)
        votes.append((counts[:, 1] / counts.sum(axis=1))[paths.indices[steps]])
    return np.array(votes)


class PrunedTree(TreeModel):
    """CART with Gini splits, pruned by cost and complexity as far as three inner folds favour."""

    def __init__(self, inner: Scheme = "random", seed: int = 0) -> None:
        self.inner = inner
        self.seed = seed

    def _fit(self, X: Any, y: NDArray) -> None:
        """Choose the penalty, then grow and prune on all rows."""
        values = np.asarray(X, np.float32)
        folds = inner_folds(X, y, self.inner, 3, self.seed)

        penalties = {"ccp_alpha": np.geomspace(0.03, 0.0001, 8).round(6)}
        tree = DecisionTreeClassifier(random_state=self.seed)
        search = GridSearchCV(tree, penalties, scoring="roc_auc", cv=folds, refit=False)
        self.penalty_ = search.fit(values, y).best_params_["ccp_alpha"]
        self._grow(tree.set_params(ccp_alpha=self.penalty_), values, y)


class BoostedTrees(Classifier):
    """XGBoost, with its own defaults unless told otherwise. Both kinds of row weigh the same.

    Parameters
    ----------
    rate
        The learning rate.
    share
        The share of rows, and of columns, that each tree sees.
    """

    def __init__(
        self, trees: int = 100, depth: int = 6, rate: float = 0.3, share: float = 1, seed: int = 0
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.rate = rate
        self.share = share
        self.seed = seed

    def _fit(self, X: Any, y: NDArray) -> None:
        from xgboost import XGBClassifier

        self.booster_ = XGBClassifier(
            n_estimators=self.trees,
            max_depth=self.depth,
            learning_rate=self.rate,
            subsample=self.share,
            colsample_bytree=self.share,
            random_state=self.seed,
            n_jobs=1,
        )
        weights = np.where(y == 1, 1, y.sum() / (y == 0).sum())
        self.booster_.fit(np.asarray(X, np.float32), y, sample_weight=weights)

    def _index(self, X: Any) -> NDArray:
        return self.booster_.get_booster().inplace_predict(np.ascontiguousarray(X, np.float32))
