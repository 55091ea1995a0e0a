"""What all steps that choose factors have in common."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin


class Selector(TransformerMixin, BaseEstimator):
    """A step whose ``fit`` names the factors to keep, in ``selected_``."""

    selected_: list[str]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the chosen factors, in the order of ``selected_``."""
        return X[self.selected_]


class Keep(Selector):
    """Keep the named factors, or all of them."""

    def __init__(self, names: Sequence[str] | None = None) -> None:
        self.names = names

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Note the names."""
        self.selected_ = list(X.columns if self.names is None else self.names)
        return self
