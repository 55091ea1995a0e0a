"""What all steps that choose factors have in common."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from lsmlib.core.errors import InputError
from lsmlib.core.estimator import Transformer


class Selector(Transformer):
    """A step whose ``fit`` names the factors to keep, in ``selected_``."""

    selected_: list[str]

    def transform(self, X: Any) -> pd.DataFrame:
        """Return the chosen factors, in the order of ``selected_``."""
        return self._known_input(X, getattr(self, "selected_", None))[self.selected_]


class Keep(Selector):
    """Keep the named factors, or all of them.

    Parameters
    ----------
    names
        The factors to keep; all if None.
    """

    _needs_labels = None

    def __init__(self, names: Sequence[str] | None = None) -> None:
        self.names = names

    def _learn_input(self, X: Any, y: Any) -> tuple[pd.DataFrame, Any]:
        if self.names is not None and isinstance(X, pd.DataFrame):
            if absent := [name for name in self.names if name not in X]:
                raise InputError(f"The table lacks the factors {absent}, which are to be kept.")
            X = X[list(self.names)]
        return super()._learn_input(X, y)

    def _fit(self, X: pd.DataFrame, y: None) -> None:
        self.selected_ = list(X.columns if self.names is None else self.names)
