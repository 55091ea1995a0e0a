"""Recognising values that cannot be what a file says they are."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError

MAX_CATEGORIES = 250
_CODES = (-9999, -32768, -32767, 32767, 65535, -999, 9999, -99999, -999999, -(2**31))


def untagged_nodata(values: NDArray) -> int | None:
    """Return a usual code for no data that occurs in ``values`` far from every other value.

    >>> untagged_nodata(np.array([310.0, -9999.0, 280.0]))
    -9999
    """
    low = np.fmin.reduce(values, axis=None, initial=np.inf)
    high = np.fmax.reduce(values, axis=None, initial=-np.inf)
    for code in _CODES:
        if code in (low, high):
            others = values[values != code]
            if not (np.abs(others - code) < abs(code) / 2).any():
                return code
    return None


def refuse_unless_classes(what: str, classes: Collection) -> None:
    """Refuse distinct values that are measurements, though declared categorical."""
    remedy = "It looks continuous: write `categorical: false`, or give it whole class codes."
    numbers = pd.to_numeric(pd.Series(list(classes)).replace(",", ".", regex=True), "coerce")
    if numbers.notna().all() and len(fractions := numbers[numbers % 1 != 0]):
        held = f"{fractions.iloc[0]:g}"
        raise InputError(f"{what} is taken as categorical, but holds {held}. {remedy}")
    if len(classes) > MAX_CATEGORIES:
        raise InputError(
            f"{what} is taken as categorical, but has over {MAX_CATEGORIES} distinct values, "
            f"the limit for classes. {remedy}"
        )


def is_named_aspect(*names: str) -> bool:
    """Tell whether one of a factor's names says that it is the aspect."""
    return any(re.search(r"(?<![a-z])aspect(?![a-z])|坡向", name.lower()) for name in names)


def holds_bearings(what: str, values: NDArray) -> bool:
    """Tell whether an aspect is in degrees, and refuse one that looks like class codes."""
    values = values[~np.isnan(values)]
    if not values.size or values.min() < -1 or values.max() > 360:
        return False
    if values.max() > 17:
        return True
    if values.max() > 1 and not (values % 1).any():
        raise InputError(
            f"{what} is an aspect with whole values up to {values.max():g}, which look like "
            "classes. Add `categorical: true`, or `circular: true` if they are degrees."
        )
    return False


def refuse_unless_bearings(what: str, values: NDArray) -> None:
    """Refuse a circular factor that is not in degrees."""
    if (values > 360).any():
        raise InputError(
            f"{what} is taken as a direction, but holds {np.nanmax(values):g}. "
            "Give degrees from 0 to 360, or write `circular: false`."
        )
