"""What the models share, and how pipelines are fitted and asked for scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline, make_pipeline
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from threadpoolctl import threadpool_limits

from lsmlib.sampling.samples import Samples


class Classifier(ClassifierMixin, BaseEstimator):
    """A model of landslides (1) against other ground (0) whose index lies in [0, 1]."""

    classes_ = np.array([0, 1])

    def index(self, X: Any) -> NDArray:
        """Return the susceptibility index of each row."""
        raise NotImplementedError

    def predict_proba(self, X: Any) -> NDArray:
        """Return one minus the index, and the index."""
        index = self.index(X)
        return np.column_stack([1 - index, index])

    def predict(self, X: Any) -> NDArray:
        """Return 1 where the index is above a half."""
        return (self.index(X) > 0.5).astype(int)


def pipeline(*steps: Any) -> Pipeline:
    """Chain steps into one estimator. Steps that draw samples act in fitting only."""
    return make_pipeline(*steps)


def steps_of(model: Any) -> list[Any]:
    """Return a pipeline's steps, or a lone estimator as the only step."""
    return [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]


def susceptibility(model: Any, X: pd.DataFrame) -> NDArray:
    """Return a fitted model's index for each row; higher is more susceptible."""
    *steps, last = steps_of(model)
    for step in steps:
        if hasattr(step, "transform"):
            X = step.transform(X)
    if isinstance(last, Classifier):
        return last.index(X)
    if hasattr(last, "predict_proba"):
        return last.predict_proba(X)[:, 1]
    return last.decision_function(X)


def selected_factors(model: Any) -> list[str] | None:
    """Return the factors that a fitted pipeline's last screening kept; None without screening."""
    chosen = [step.selected_ for step in steps_of(model) if hasattr(step, "selected_")]
    return chosen[-1] if chosen else None


def fit_models(models: Mapping[str, Any], samples: Samples) -> dict[str, Pipeline]:
    """Fit copies of several pipelines. Leading steps that are the same objects are fitted once.

    A last step with ``members_``, such as the candidates of :class:`BestOf`, adds each of them
    under its own name.
    """
    done: dict[tuple[int, ...], tuple[Any, Any]] = {}
    fitted = {}
    # On one thread, sums run in one order, and a seed gives the same result on any machine size.
    with threadpool_limits(1):
        for name, model in models.items():
            *steps, last = steps_of(model)
            data, ready = tuple(samples), []
            for count, step in enumerate(steps, 1):
                key = tuple(map(id, steps[:count]))
                if key not in done:
                    done[key] = _fit_step(clone(step), *data)
                step, data = done[key]
                ready.append(step)
            last = clone(last).fit(*data)
            for label, member in {**getattr(last, "members_", {}), name: last}.items():
                fitted[label] = pipeline(*ready, *steps_of(member))
    return fitted


def _fit_step(step: Any, X: pd.DataFrame, y: NDArray) -> tuple[Any, tuple]:
    if hasattr(step, "fit_resample"):
        return step, step.fit_resample(X, y)
    return step, (step.fit_transform(X, y), y)
