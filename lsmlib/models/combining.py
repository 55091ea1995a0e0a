"""Models made of other models: the best of several, their blend, and one for each zone."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone

from lsmlib.models.base import Classifier, fit_models, susceptibility
from lsmlib.sampling.samples import Samples, level
from lsmlib.sampling.splits import Scheme, make_folds
from lsmlib.statistics.ranking import roc_area


class BestOf(Classifier):
    """The Xiaojin paper's cluster: fit every candidate, and use the best on a validation set.

    One of ``parts`` of the rows is kept for validation. A seventh of a 70% training set is the
    paper's tenth.

    Attributes
    ----------
    members_, validation_, best_
        The fitted candidates, their validation AUC, and the winner's name.
    training_
        The positions of the rows that the candidates were fitted on.
    """

    def __init__(
        self, candidates: Mapping[str, Any], parts: int = 7, inner: Scheme = "random", seed: int = 0
    ) -> None:
        self.candidates = candidates
        self.parts = parts
        self.inner = inner
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: NDArray) -> Self:
        """Fit and choose."""
        self.training_, aside = make_folds(X, y, self.inner, self.parts, seed=self.seed)[0]
        self.members_ = fit_models(self.candidates, Samples(X, y)[self.training_])
        self.validation_ = _areas(self.members_, Samples(X, y)[aside])
        self.best_ = self.validation_.idxmax()
        return self

    def index(self, X: pd.DataFrame) -> NDArray:
        """Return the winner's index."""
        return susceptibility(self.members_[self.best_], X)


class Tuned(Classifier):
    """The candidate with the best mean AUC on three inner folds, refitted on all rows."""

    def __init__(
        self, candidates: Mapping[str, Any], inner: Scheme = "spatial", seed: int = 0
    ) -> None:
        self.candidates = candidates
        self.inner = inner
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: NDArray) -> Self:
        """Choose and refit."""
        rows = Samples(X, y)
        folds = make_folds(X, y, self.inner, 3, seed=self.seed)
        areas = [_areas(fit_models(self.candidates, rows[a]), rows[b]) for a, b in folds]
        self.best_ = pd.DataFrame(areas).mean().idxmax()
        self.model_ = clone(self.candidates[self.best_]).fit(X, y)
        return self

    def index(self, X: pd.DataFrame) -> NDArray:
        """Return the chosen model's index."""
        return susceptibility(self.model_, X)


class Blend(Classifier):
    """The plain mean of several models' indices. The fitted models are in ``parts_``."""

    def __init__(self, parts: Mapping[str, Any]) -> None:
        self.parts = parts

    def fit(self, X: pd.DataFrame, y: NDArray) -> Self:
        """Fit every part."""
        self.parts_ = fit_models(self.parts, Samples(X, y))
        return self

    def index(self, X: pd.DataFrame) -> NDArray:
        """Return the mean index."""
        return np.mean([susceptibility(part, X) for part in self.parts_.values()], axis=0)


class ByZone(Classifier):
    """The Yunyang paper's sub-models: one model for each zone, and a parent for the whole area.

    A zone with fewer than ``fewest`` landslides, or non-landslides, in training uses the parent.

    Attributes
    ----------
    zones_
        The sub-models, by zone number.
    members_
        The parent, under the name ``parent``.
    """

    def __init__(self, model: Any, fewest: int = 30) -> None:
        self.model = model
        self.fewest = fewest

    def fit(self, X: pd.DataFrame, y: NDArray) -> Self:
        """Fit the parent and the sub-models."""
        zones = level(X, "zone")
        self.members_ = {"parent": clone(self.model).fit(X, y)}
        self.zones_ = {
            int(zone): clone(self.model).fit(X[zones == zone], y[zones == zone])
            for zone in np.unique(zones)
            if np.bincount(y[zones == zone], minlength=2).min() >= self.fewest
        }
        return self

    def model_of(self, zone: int) -> Any:
        """Return the model that serves a zone."""
        return self.zones_.get(zone, self.members_["parent"])

    def index(self, X: pd.DataFrame) -> NDArray:
        """Return each row's index from its zone's model."""
        zones, index = level(X, "zone"), np.empty(len(X))
        present = pd.unique(zones)
        for zone in present:
            rows = slice(None) if len(present) == 1 else zones == zone
            index[rows] = susceptibility(self.model_of(zone), X.iloc[rows])
        return index


class AddZone(TransformerMixin, BaseEstimator):
    """Give a model each row's zone as one more categorical factor."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Choose a name that no factor has."""
        self.name_ = "zone"
        while self.name_ in X:
            self.name_ += "_"
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the factors and the zone."""
        return X.assign(**{self.name_: pd.Categorical(level(X, "zone"))})


def _areas(models: Mapping[str, Any], samples: Samples) -> pd.Series:
    return pd.Series(
        {
            name: roc_area(samples.y, susceptibility(model, samples.X))
            for name, model in models.items()
        }
    )
