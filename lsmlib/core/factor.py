"""What a factor is, and how a table of samples carries that knowledge."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import pandas as pd


@dataclass(frozen=True)
class Factor:
    """The meaning of one factor's values.

    Attributes
    ----------
    kind
        A ``categorical`` factor is stored as positions in ``categories``. A ``circular`` one is
        in degrees clockwise from north, in [0, 360), and is NaN on flat ground.
    unit
        For axis labels; empty if unknown.
    categories
        The names of a categorical factor's classes.
    breaks
        Inner class limits given in the study file, ascending. A value equal to a limit belongs
        to the class above it.
    source
        How it was made: a terrain factor's name, such as ``slope``, or the study file's key,
        such as ``distance_to`` or ``column``.
    """

    kind: Literal["continuous", "categorical", "circular"] = "continuous"
    unit: str = ""
    categories: tuple[str, ...] = ()
    breaks: tuple[float, ...] = ()
    source: str = "column"

    def __deepcopy__(self, memo: Any) -> Self:
        # pandas deep-copies a table's attrs at every step, and a factor cannot change.
        return self


def factors_of(table: pd.DataFrame) -> dict[str, Factor]:
    """Return each column's meaning: from ``table.attrs["factors"]``, or else from its dtype."""
    known = table.attrs.get("factors", {})
    return {name: known.get(name) or _from_dtype(dtype) for name, dtype in table.dtypes.items()}


def _from_dtype(dtype: Any) -> Factor:
    if isinstance(dtype, pd.CategoricalDtype):
        return Factor("categorical", categories=tuple(map(str, dtype.categories)))
    return Factor()
