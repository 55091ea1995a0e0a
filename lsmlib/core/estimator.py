"""What every step that learns does with its input, once, before it looks at it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lsmlib.core.errors import InputError
from lsmlib.core.factor import Factor, factors_of


def two_classes(X: Any, y: Any) -> tuple[NDArray, NDArray]:
    """Return the two labels, and 1 where a row has the greater. Rows pair up by position."""
    if y is None:
        raise InputError("This step requires y to be passed, but the target y is None.")
    is_plain = isinstance(y, np.ndarray) and y.dtype == int and y.shape == (len(X),)
    if is_plain and y.min() == 0 and y.max() == 1:
        return np.arange(2), y.copy()
    y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
    check_consistent_length(X, y)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        raise InputError(
            f"Only binary classification is supported. The labels have {len(classes)} class(es), "
            "and must have both landslides (1) and other ground (0)."
        )
    return classes, codes


def refuse_other_labels(classes: NDArray) -> None:
    """Refuse labels that do not say which class the landslides are."""
    if classes.tolist() not in ([0, 1], [-1, 1]):
        raise InputError(
            f"The labels are {classes.tolist()}. Use 1 for a landslide, and 0 for other ground."
        )


def is_encoded(X: Any) -> bool:
    """Tell quickly whether a table is of finite float32 in numbered columns, as `Encode` gives."""
    if not (isinstance(X, pd.DataFrame) and isinstance(X.columns, pd.RangeIndex) and X.size):
        return False
    return (values := X.to_numpy()).dtype == np.float32 and bool(np.isfinite(values).all())


def as_table(X: Any) -> pd.DataFrame:
    """Return factors as a table, in which a column of words is categorical."""
    if not isinstance(X, pd.DataFrame):
        return pd.DataFrame(check_array(X))
    if X.empty or not X.columns.is_unique:
        raise InputError(f"The table of factors, of shape {X.shape}, is empty or repeats a name.")
    words = [
        n for n, kind in X.dtypes.items() if kind.kind != "f" and pd.api.types.is_string_dtype(kind)
    ]
    return X.astype(dict.fromkeys(words, "category")) if words else X


def bare(X: pd.DataFrame) -> pd.DataFrame:
    """Return a view without index or ``attrs``: pandas copies both for each column taken."""
    view = pd.DataFrame(X, copy=False)
    view.index = pd.RangeIndex(len(X))
    return view


def refuse_gaps(X: pd.DataFrame, factors: dict[str, Factor]) -> None:
    """Refuse a table that lacks one of the factors, or a value of it, or has it in another kind."""
    if is_encoded(X) and all(
        f.kind != "categorical" and n in X.columns for n, f in factors.items()
    ):
        return
    X = bare(X)
    for name, factor in factors.items():
        if name not in X:
            raise InputError(f"The table lacks the factor {name!r}, which was there in fitting.")
        column = X[name].array
        if isinstance(column, pd.Categorical) != (factor.kind == "categorical"):
            raise InputError(f"The factor {name!r} must be {factor.kind}, but is {column.dtype}.")
        if factor.kind == "categorical":
            has_gaps = column.codes.min() < 0
        else:
            values = np.asarray(column)
            has_gaps = (
                np.isinf(values).any()
                if factor.kind == "circular"
                else not np.isfinite(values).all()
            )
        if has_gaps:
            raise InputError(f"The factor {name!r} holds NaN or inf. Drop or fill those rows.")


class Step(BaseEstimator):
    """A step that is fitted on a table of factors, and later finds them by name.

    A subclass gives ``_fit``, whose labels are 0 and 1. One that can do without labels sets
    ``_needs_labels`` to False; one that never looks at them, to None.
    """

    _needs_labels: bool | None = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a table of factors, and labels of 1 for a landslide and 0 for other ground."""
        self._fit(*self._learn_input(X, y))
        return self

    def _fit(self, X: pd.DataFrame, y: Any) -> None:
        raise NotImplementedError

    def _learn_input(self, X: Any, y: Any) -> tuple[pd.DataFrame, Any]:
        X = as_table(X)
        self.n_features_in_, self.factors_ = X.shape[1], factors_of(X)
        refuse_gaps(X, self.factors_)
        if self._needs_labels is None or (y is None and not self._needs_labels):
            return X, None
        self.classes_, y = two_classes(X, y)
        refuse_other_labels(self.classes_)
        return X, y

    def _known_input(self, X: Any, names: Any = None) -> pd.DataFrame:
        check_is_fitted(self)
        table = as_table(X)
        if not isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=False, skip_check_array=True)
        refuse_gaps(table, self.factors_ if names is None else {n: self.factors_[n] for n in names})
        return table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self._needs_labels)
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class Transformer(TransformerMixin, Step):
    """A step that turns one table into another. A subclass gives ``_fit`` and ``_transform``."""

    def transform(self, X: Any) -> pd.DataFrame:
        """Return the new table, with the index of ``X``."""
        table = self._transform(X := self._known_input(X))
        table.attrs = X.attrs | {"factors": {}} | table.attrs
        return table

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
