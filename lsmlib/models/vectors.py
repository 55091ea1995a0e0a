"""The support vector machine."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.svm import SVC

from lsmlib.kernels.rows import distinct_rows
from lsmlib.kernels.svm import FastSupportVectors
from lsmlib.models.base import Classifier


class SupportVectors(Classifier):
    """A support vector machine with the kernel exp(−γ‖a − b‖²).

    Rows that repeat are fitted once, with their count as weight, which is the same problem.
    The index is the logistic of the decision value: it ranks cells, and is not calibrated.
    Without ``gamma``, γ is one over the summed variance of the columns.
    """

    def __init__(self, C: float = 1, gamma: float | None = None) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: NDArray) -> Self:
        """Find the support vectors."""
        values = np.asarray(X, float)
        gamma = self.gamma or 1 / (values.var(axis=0).sum() or 1)
        rows, member = distinct_rows(np.column_stack([values, y]))
        self.machine_ = SVC(C=self.C, gamma=gamma, cache_size=500)
        self.machine_.fit(rows[:, :-1], rows[:, -1].astype(int), np.bincount(member))
        self.kernel_ = FastSupportVectors(self.machine_)
        return self

    def decision_function(self, X: Any) -> NDArray:
        """Return the signed distance from the separating surface."""
        return self.kernel_.decision_function(np.asarray(X))

    def index(self, X: Any) -> NDArray:
        """Return the logistic of the decision value."""
        return expit(self.decision_function(X))
