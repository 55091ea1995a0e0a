"""Cutting factors into classes, and the models that sum a weight for each class."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, clone

from lsmlib.core.errors import InputError
from lsmlib.core.estimator import Transformer, bare
from lsmlib.core.factor import Factor
from lsmlib.statistics import weights
from lsmlib.statistics.breaks import METHODS, classify, information_breaks

ClassMethod = Literal["natural", "equal", "quantile", "mixed", "information"]
COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Classes(Transformer):
    """Turn every factor into a categorical one.

    A continuous factor is cut by ``method`` on the non-landslide rows, which stand for the area.
    A direction falls in one of eight compass sectors, or is flat.

    Parameters
    ----------
    method
        ``"natural"``, ``"equal"`` or ``"quantile"``; or ``"mixed"``, as in the Duwen paper's
        Table 1: equal steps for heights and distances, with an open top class that holds a third
        of the area; concave, plane and convex for curvatures; and natural breaks for the rest.
        ``"information"``, as the Wushan paper cites, cuts where the share of landslides changes.
    classes
        The number of classes.
    given
        Prefer the breaks that the study file gives.

    Attributes
    ----------
    breaks_ : dict
        Each factor's inner limits.
    labels_ : dict
        The names of its classes.
    """

    _needs_labels = False

    def __init__(
        self, method: ClassMethod = "natural", classes: int = 5, given: bool = True
    ) -> None:
        self.method = method
        self.classes = classes
        self.given = given

    def _fit(self, X: pd.DataFrame, y: NDArray | None) -> None:
        if y is None and self.method == "information":
            raise InputError("Classes by information need the labels y.")
        X, y = bare(X), np.zeros(len(X)) if y is None else y
        self.breaks_: dict[str, NDArray] = {}
        self.labels_: dict[str, list[str]] = {}
        for name, factor in self.factors_.items():
            if factor.kind != "categorical":
                self.breaks_[name], self.labels_[name] = self._cut(factor, X[name].to_numpy(), y)

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        own = bare(X)
        return pd.DataFrame({name: self.column(own, name) for name in self.factors_}, index=X.index)

    def column(self, X: pd.DataFrame, name: str) -> pd.Categorical:
        """Return one factor's classes."""
        if name not in self.breaks_:
            return X[name].array
        values, labels = X[name].to_numpy(), self.labels_[name]
        codes = classify(values, self.breaks_[name])
        if self.factors_[name].kind == "circular":
            flat = len(labels) - 1
            # With compass sectors, the class past the last break is north again.
            codes = np.where(np.isnan(values), flat, np.where(codes == flat, 0, codes))
        return pd.Categorical.from_codes(codes, dtype=_kind(tuple(labels)), validate=False)

    def limits(self) -> pd.Series:
        """Return each cut factor's classes as one line of text."""
        lines = {name: "; ".join(labels) for name, labels in self.labels_.items()}
        return pd.Series(lines, name="classes", dtype=str).rename_axis("factor")

    def _cut(self, factor: Factor, rows: NDArray, y: NDArray) -> tuple[NDArray, list[str]]:
        circular, values = factor.kind == "circular", rows[y == 0]
        if self.given and factor.breaks:
            breaks = np.array(factor.breaks)
        elif circular:
            return np.arange(22.5, 360, 45), [*COMPASS, "flat"]
        elif self.method == "information":
            breaks = information_breaks(rows, y, self.classes)
        elif self.method != "mixed":
            breaks = METHODS[self.method](values, self.classes)
        elif factor.source == "elevation" or factor.source.startswith("distance_to"):
            steps = np.linspace(values.min(), np.quantile(values, 2 / 3), self.classes)
            breaks = np.unique(steps)[1:]
        elif factor.source.endswith("curvature"):
            breaks = np.array([-0.001, 0.001])
        else:
            breaks = METHODS["natural"](values, self.classes)
        unit = f" {factor.unit}" if factor.unit[:1].isalpha() else f" ({factor.unit})"
        unit = factor.unit if factor.unit in ("", "°") else unit
        labels = [label + unit for label in class_labels(breaks)] if len(breaks) else ["all"]
        return breaks, labels + ["flat"] * circular


_kind = lru_cache(1024)(lambda labels: pd.CategoricalDtype(list(labels)))


def class_labels(breaks: Any) -> list[str]:
    """Name the classes between ``breaks``, with as many digits as tell the limits apart.

    >>> class_labels([200, 400.04])
    ['< 200', '200 to 400', '≥ 400']
    """
    if not len(breaks):
        return ["all"]
    for digits in range(4, 18):
        limits = [np.format_float_positional(b, digits, False, False, "-") for b in breaks]
        if len(set(limits)) == len(limits):
            break
    limits = [limit.replace("-", "−") for limit in limits]
    return [f"< {limits[0]}", *(f"{a} to {b}" for a, b in pairwise(limits)), f"≥ {limits[-1]}"]


def class_counts(classes: pd.Categorical, y: NDArray) -> pd.DataFrame:
    """Count the ``landslides`` and the other samples, ``sampled cells``, in each class.

    A class with landslides counts at least one cell, though the sample of the area missed it.
    """
    size = len(classes.categories)
    landslides, cells = (np.bincount(classes.codes[y == k], minlength=size) for k in (1, 0))
    cells = np.maximum(cells, landslides > 0)
    return pd.DataFrame({"sampled cells": cells, "landslides": landslides}, classes.categories)


Measure = Literal["statistical_index", "frequency_ratio", "weights_of_evidence", "normalised_class"]
NEUTRAL = {"frequency_ratio": 1.0, "normalised_class": 0.5}


class ClassWeights(ClassifierMixin, Transformer):
    """Replace each factor by the weight of its class; their sum is the susceptibility index.

    A class that training did not see gets the weight that says nothing.

    Parameters
    ----------
    measure
        Duwen's ``statistical_index``, where a class without landslides goes just under the
        smallest weight; the ``frequency_ratio``; the contrast of ``weights_of_evidence``; or
        Wushan's ``normalised_class``, the rank of the information value in [0.01, 0.99].
    classes
        How factors are cut; five natural classes by default.

    Attributes
    ----------
    table_ : DataFrame
        By factor and class: the ``sampled cells`` without a landslide and the ``landslides`` that
        it was fitted on, which are not the map's counts; and the ``weight``.
    """

    def __init__(
        self, measure: Measure = "statistical_index", classes: Classes | None = None
    ) -> None:
        self.measure = measure
        self.classes = classes

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        self.cut_ = clone(self.classes or Classes()).fit(X, y)
        X = bare(X)
        tables = {name: self._weigh(class_counts(self.cut_.column(X, name), y)) for name in X}
        self.table_ = pd.concat(tables, names=["factor", "class"])
        weight = self.table_["weight"].fillna(NEUTRAL.get(self.measure, 0.0))
        if np.isneginf(weight).any():
            weight = weight.replace(-np.inf, weights.empty_class_weight(weight.to_numpy()))
        self.table_["weight"] = weight
        self.weights_ = {name: weight.xs(name) for name in X}

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        own = bare(X)
        return pd.DataFrame({name: self.weight(own, name) for name in self.weights_}, index=X.index)

    def decision_function(self, X: pd.DataFrame) -> NDArray:
        """Return the sum of each row's weights."""
        X = bare(self._known_input(X))
        return sum((self.weight(X, name) for name in self.weights_), np.zeros(len(X)))

    def predict(self, X: pd.DataFrame) -> NDArray:
        """Return 1 where the sum is above that of weights that say nothing."""
        above = self.decision_function(X) > self._threshold()
        return self.classes_[above.astype(int)]

    def _threshold(self) -> float:
        return NEUTRAL.get(self.measure, 0) * len(self.weights_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def weight(self, X: pd.DataFrame, name: str) -> NDArray:
        """Return each row's weight for one factor."""
        classes = self.cut_.column(X, name)
        neutral = NEUTRAL.get(self.measure, 0.0)
        known = self.weights_[name].reindex(classes.categories, fill_value=neutral)
        return known.to_numpy()[classes.codes]

    def _weigh(self, counts: pd.DataFrame) -> pd.DataFrame:
        columns = {name: counts[name].to_numpy() for name in counts}
        seen = columns["sampled cells"] > 0
        pair = columns["landslides"][seen], columns["sampled cells"][seen]
        if self.measure == "normalised_class":
            value = weights.information_value(*pair)
            found = {"information value": value, "weight": weights.normalised_class(value)}
        elif self.measure == "weights_of_evidence":
            found = {"weight": weights.weights_of_evidence(pair[0], pair[0] + pair[1])}
        else:
            found = {"weight": getattr(weights, self.measure)(*pair)}
        for name, values in found.items():
            columns[name] = np.full(len(seen), np.nan)
            columns[name][seen] = values
        return pd.DataFrame(columns, counts.index)
