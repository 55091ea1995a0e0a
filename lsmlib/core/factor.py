"""What a factor is, and how a table of samples carries that knowledge."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

import pandas as pd

from lsmlib.core.errors import InputError


@dataclass(frozen=True)
class Factor:
    """The meaning of one factor's values.

    Parameters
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
    reach
        The ``radius`` or ``area`` with which it was made, if any.
    """

    kind: Literal["continuous", "categorical", "circular"] = "continuous"
    unit: str = ""
    categories: tuple[str, ...] = ()
    breaks: tuple[float, ...] = ()
    source: str = "column"
    reach: float | None = None

    def __deepcopy__(self, memo: Any) -> Self:
        # pandas deep-copies a table's attrs at every step, and a factor cannot change.
        return self


class Meanings(dict[str, Factor]):
    """Factors by name, as a table's ``attrs`` holds them. pandas would copy them at every step."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def factors_of(table: pd.DataFrame) -> dict[str, Factor]:
    """Return each column's meaning: from ``table.attrs["factors"]``, or else from its contents."""
    if "factors" not in table.attrs and {"cell", "group"} <= set(table.index.names):
        raise InputError(
            "These samples have lost what their factors mean, as after a join, so an aspect would "
            'pass for a plain number. Restore it: `X.attrs["factors"] = study.factors`.'
        )
    known = table.attrs.get("factors", {})
    if not known and all(kind.kind == "f" for kind in table.dtypes):
        known = {name: Factor() for name in table.columns if not isinstance(name, str)}
    return {name: known.get(name) or _from_contents(table[name]) for name in table.columns}


def is_named_aspect(*names: str) -> bool:
    """Tell whether one of a factor's names says that it is the aspect."""
    return any(re.search(r"(?<![a-z])aspect(?![a-z])|坡向", name.lower()) for name in names)


def _from_contents(column: pd.Series) -> Factor:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Factor("categorical", categories=tuple(map(str, column.cat.categories)))
    is_bearing = (
        is_named_aspect(str(column.name)) and column.min() >= 0 and 180 < column.max() <= 360
    )
    return Factor("circular", "°") if is_bearing else Factor()
