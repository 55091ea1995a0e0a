"""Models made of other models: the best of several, their blend, and one for each zone."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from lsmlib.core.chapters import Scheme
from lsmlib.core.errors import InputError
from lsmlib.core.estimator import Transformer
from lsmlib.core.parallel import one_thread
from lsmlib.kernels.forest import FastForest
from lsmlib.kernels.nodes import pooled
from lsmlib.learn.pipelines import (
    Classifier,
    called_landslides,
    fit_parts,
    indices,
    steps_of,
    susceptibility,
    threshold_of,
)
from lsmlib.learn.samples import Samples, zones_among, zones_of
from lsmlib.learn.splits import inner_folds
from lsmlib.learn.trees import TreeModel
from lsmlib.statistics.ranking import roc_area


class Ensemble(Classifier):
    """Named models, whose settings are nested ones, such as ``parts__forest__leaf``."""

    _takes_table, _named = True, "candidates"

    def __sklearn_clone__(self) -> Self:
        """Copy the models together, so that a step that they share is still fitted once."""
        return type(self)(**deepcopy(self.get_params(deep=False)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings; with ``deep``, the named models and theirs too."""
        found, models = super().get_params(deep), getattr(self, self._named)
        for name, model in models.items() if deep and isinstance(models, Mapping) else ():
            found[own := f"{self._named}__{name}"] = model
            found |= {f"{own}__{key}": value for key, value in model.get_params().items()}
        return found

    def set_params(self, **settings: Any) -> Self:
        """Change settings. The models that were passed in stay as they are."""
        nested = {k: v for k, v in settings.items() if k.startswith(f"{self._named}__")}
        super().set_params(**{k: v for k, v in settings.items() if k not in nested})
        for key, value in sorted(nested.items(), key=lambda item: len(item[0])):
            models, (_, name, *rest) = getattr(self, self._named), key.split("__", 2)
            if name not in models:
                raise InputError(f"There is no model {name!r} among {list(models)}.")
            changed = clone(models[name]).set_params(**{rest[0]: value}) if rest else value
            setattr(self, self._named, {**models, name: changed})
        return self


class BestOf(Ensemble):
    """The Xiaojin paper's cluster: fit every candidate, and use the best on a validation set.

    One of ``parts`` of the rows is kept for validation. A seventh of a 70% training set is the
    paper's tenth.

    Parameters
    ----------
    candidates
        Unfitted models, by name.
    parts
        One of so many parts picks the model.
    inner
        The kind of fold on which the step makes its own choices.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    members_ : dict
        The fitted candidates.
    validation_ : Series
        Their validation AUC.
    best_ : str
        The winner's name.
    training_ : ndarray
        The positions of the rows that the candidates were fitted on.
    """

    def __init__(
        self, candidates: Mapping[str, Any], parts: int = 7, inner: Scheme = "random", seed: int = 0
    ) -> None:
        self.candidates = candidates
        self.parts = parts
        self.inner = inner
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        self.training_, aside = inner_folds(X, y, self.inner, self.parts, self.seed)[0]
        self.members_ = fit_parts(self.candidates, Samples(X, y)[self.training_])
        self.validation_ = _areas(self.members_, Samples(X, y)[aside])[list(self.candidates)]
        self.best_ = self.validation_.idxmax()

    def _index(self, X: pd.DataFrame) -> NDArray:
        return susceptibility(self.members_[self.best_], X)

    def _above(self, X: pd.DataFrame) -> NDArray:
        return called_landslides(self.members_[self.best_], X)

    def _threshold(self) -> float:
        return threshold_of(self.members_[self.best_])


class Tuned(Ensemble):
    """The candidate with the best mean AUC on three inner folds, refitted on all rows.

    The folds use at most ``limit`` rows of each kind, if that is given.

    Parameters
    ----------
    candidates
        Unfitted models, by name.
    inner
        The kind of fold on which the step makes its own choices.
    seed
        The same seed gives the same result.
    limit
        The most rows of each kind in the inner folds.
    """

    def __init__(
        self,
        candidates: Mapping[str, Any],
        inner: Scheme = "spatial",
        seed: int = 0,
        limit: int | None = None,
    ) -> None:
        self.candidates = candidates
        self.inner = inner
        self.seed = seed
        self.limit = limit

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        rows = Samples(X, y).thin(self.limit or len(y), self.limit or len(y), self.seed)
        folds = inner_folds(rows.X, rows.y, self.inner, 3, self.seed)
        areas = [_areas(fit_parts(self.candidates, rows[a]), rows[b]) for a, b in folds]
        self.best_ = pd.DataFrame(areas)[list(self.candidates)].mean().idxmax()
        self.model_ = clone(self.candidates[self.best_]).fit(X, y)

    def _index(self, X: pd.DataFrame) -> NDArray:
        return susceptibility(self.model_, X)

    def _above(self, X: pd.DataFrame) -> NDArray:
        return called_landslides(self.model_, X)

    def _threshold(self) -> float:
        return threshold_of(self.model_)


class Blend(Ensemble):
    """The mean of several models' indices. The fitted models are in ``parts_``.

    Parameters
    ----------
    parts
        Unfitted models, by name.
    weights
        Each model's weight, in their order; equal if None.
    """

    _named = "parts"

    def __init__(self, parts: Mapping[str, Any], weights: Sequence[float] | None = None) -> None:
        self.parts = parts
        self.weights = weights

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        is_equal = self.weights is None
        weights = np.ones(len(self.parts)) if is_equal else np.asarray(self.weights, float)
        if weights.shape != (len(self.parts),) or not np.all((weights > 0) & (weights < np.inf)):
            raise InputError(f"The blend needs {len(self.parts)} weights above 0, one a model.")
        self.parts_ = fit_parts(self.parts, Samples(X, y), threads=True)
        self.__dict__.pop("forest_", None)
        _ = self.forest_  # Predicting must change no attribute. A stored model leaves this one out.

    @cached_property
    def forest_(self) -> FastForest | None:
        """All the parts as one, if they are forests of equal weight on the very same columns."""
        chains = [steps_of(self.parts_[name]) for name in self.parts]
        is_plain = not any(hasattr(step, "transform") for *steps, _ in chains for step in steps)
        if self.weights is None and is_plain and all(isinstance(c[-1], TreeModel) for c in chains):
            own = [chain[-1].kernel_ for chain in chains]
            return FastForest(pooled([k.nodes for k in own]), max(k.columns for k in own))
        return None

    def _index(self, X: pd.DataFrame) -> NDArray:
        parts = {name: self.parts_[name] for name in self.parts}
        if self.forest_:
            return self.forest_.sums(steps_of(next(iter(parts.values())))[-1]._known_input(X))
        return np.average(list(indices(parts, X).values()), 0, self.weights)


class ByZone(Classifier):
    """The Yunyang paper's sub-models: one model for each zone, and a parent for the whole area.

    A zone with fewer than ``fewest`` landslides, or non-landslides, in training uses the parent.
    The zones are those in the index of :class:`Samples`, or else in a column ``zone``. Rows with
    neither, such as an array's, are all in one. Another study's zones are matched by name.

    Parameters
    ----------
    model
        The unfitted model that is copied for each zone.
    fewest
        The fewest rows of each kind for a model of a zone's own.

    Attributes
    ----------
    zones_ : dict
        The sub-models, by zone number.
    zone_names_ : sequence of str
        The zones of fitting, in that order. A cluster's name includes its centre.
    """

    _takes_table = True
    zone_names_: Sequence[str] = ()

    def __init__(self, model: Any, fewest: int = 30) -> None:
        self.model = model
        self.fewest = fewest

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        zones, self.zone_names_ = zones_of(X), X.attrs.get("zones", ())
        self.__dict__.pop("members_", None)
        self._unfitted = clone(self.model), X.copy(), y
        self.zones_ = {
            zone: clone(self.model).fit(X[zones == zone], y[zones == zone])
            for zone in np.unique(zones).tolist()
            if np.bincount(y[zones == zone], minlength=2).min() >= self.fewest
        }
        if len(self.zones_) < len(np.unique(zones)):
            _ = self.members_

    @cached_property
    def members_(self) -> dict[str, Any]:
        """The parent, under the name ``parent``. If no zone needs it, it is fitted on first use."""
        model, X, y = self._unfitted
        with one_thread():
            return {"parent": clone(model).fit(X, y)}

    def model_of(self, zone: Any) -> Any:
        """Return the model that serves a zone, given by its number or as in ``zone_names_``."""
        zone = self.zone_names_.index(zone) if zone in self.zone_names_ else zone
        return self.zones_[zone] if zone in self.zones_ else self.members_["parent"]

    def _index(self, X: pd.DataFrame) -> NDArray:
        return self._by_zone(susceptibility, X)

    def _above(self, X: pd.DataFrame) -> NDArray:
        return self._by_zone(called_landslides, X) == 1

    def _threshold(self) -> float:
        return threshold_of(self.model_of(min(self.zones_, default=0)))

    def _by_zone(self, ask: Callable, X: pd.DataFrame) -> NDArray:
        zones, index = zones_among(X, self.zone_names_), np.empty(len(X))
        present = pd.unique(zones)
        for zone in present:
            rows = slice(None) if len(present) == 1 else zones == zone
            index[rows] = ask(self.model_of(zone), X.iloc[rows])
        return index


class AddZone(Transformer):
    """Give a model each row's zone as one more categorical factor."""

    _needs_labels = None
    zone_names_: Sequence[str] = ()

    def _fit(self, X: pd.DataFrame, y: Any) -> None:
        """Choose a name that no factor has."""
        self.name_, self.zone_names_ = "zone", X.attrs.get("zones", ())
        while self.name_ in X:
            self.name_ += "_"

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{self.name_: pd.Categorical(zones_among(X, self.zone_names_))})


def _areas(models: Mapping[str, Any], samples: Samples) -> pd.Series:
    return pd.Series(
        {
            name: roc_area(samples.y, susceptibility(model, samples.X))
            for name, model in models.items()
        }
    )
