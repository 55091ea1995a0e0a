"""Recognising values that cannot be what a file says they are."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError

MAX_CATEGORIES = 250
_TYPE_LIMITS = (-32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
_LENGTHS = {
    r"(us|u\.s\.|international|survey|[ _-])*(ft|foot|feet).*": 0.3048,
    r"m|met(er|re|ro)s?|masl|米": 1.0,
    r"dm|decimet(er|re)s?": 0.1,
    r"cm|centimet(er|re)s?|厘米": 0.01,
    r"mm|millimet(er|re)s?|毫米": 0.001,
    r"km|kilomet(er|re)s?|千米|公里": 1000.0,
}


def metres_in(unit: str) -> float | None:
    """Return the length of a unit in metres, or None if it is no length.

    >>> metres_in("cm"), metres_in("US survey foot"), metres_in("m a.s.l."), metres_in("mm/yr")
    (0.01, 0.3048, 1.0, None)
    """
    words = unit.strip().lower()
    found = (size for name, size in _LENGTHS.items() if re.fullmatch(rf"({name})([ (].*)?", words))
    return next(found, None)


def written(value: float) -> str:
    """Return a stored value as a user would type it."""
    return f"{value:.0f}" if value % 1 == 0 and abs(value) < 1e10 else str(np.float32(value))


def untagged_nodata(values: NDArray) -> float | None:
    """Return a usual code for no data that occurs in ``values`` far from every other value.

    >>> untagged_nodata(np.array([310.0, -9999.9, 280.0]))
    -9999.9
    """
    for code in _extremes(values):
        is_nines = re.fullmatch(r"(-9{2,}|9{4,})(\.9+)?", written(code))
        if is_nines or np.isclose(code, _TYPE_LIMITS, 1e-7).any() or 1e19 < abs(code) < np.inf:
            others = values[values != code]
            if not (np.abs(others - code) < abs(code) / 2).any():
                return code
    return None


def stray_value(values: NDArray) -> float | None:
    """Return a repeated value that lies further from all other measurements than they spread.

    >>> stray_value(np.append(np.linspace(1100, 1400, 30), [0, 0]))
    0.0
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) > 20:
        for end, others in ((0, distinct[1:]), (-1, distinct[:-1])):
            if counts[end] > 1 and abs(others[end] - distinct[end]) > np.ptp(others):
                return float(distinct[end])
    return None


def _extremes(values: NDArray) -> tuple[float, ...]:
    low = float(np.fmin.reduce(values, axis=None, initial=np.inf))
    high = float(np.fmax.reduce(values, axis=None, initial=-np.inf))
    return (low, high) if low <= high else ()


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


def holds_bearings(what: str, values: NDArray) -> bool:
    """Tell whether an aspect is in degrees, and refuse one that looks like class codes."""
    values = values[~np.isnan(values)]
    values = values[values != stray_value(values)]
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
