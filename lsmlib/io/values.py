"""Recognising values that cannot be what a file says: codes, and wide patches of one value."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import Finding, InputError
from lsmlib.core.factor import fills_compass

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
# The cells round a block that `Level.cells` must see.
MARGIN = 5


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
    for end in (np.fmin, np.fmax):
        code = float(end.reduce(values, axis=None, initial=0))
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


def refuse_unless_classes(what: object, classes: Collection, factor: str = "") -> None:
    """Refuse distinct values that are measurements, though the named factor is categorical.

    Zones have no such name. Theirs may be written as 1.1 and 1.2.
    """
    are_names = all(isinstance(each, str) for each in classes)
    numbers = pd.to_numeric(pd.Series(list(classes)).replace(",", ".", regex=True), "coerce")
    fractions = numbers[
        (numbers % 1 != 0) & numbers.notna().all() & (bool(factor) or not are_names)
    ]
    if len(fractions) or len(classes) > MAX_CATEGORIES:
        held = f"{fractions.iloc[0]:g}" if len(fractions) else f"over {MAX_CATEGORIES} values"
        evidence = f"is taken as categorical, but holds {held}, and looks continuous."
        keys = {"If it is": {"categorical": False}} if factor else {}
        raise InputError(Finding(what, evidence, keys | {"Classes need whole codes": {}}, factor))


def holds_bearings(values: NDArray) -> bool:
    """Tell whether a column fills the compass, or a raster wraps round from 360° to 0°."""
    if values.ndim == 1:
        return fills_compass(values)
    turning = np.where(values > 0, values, np.nan)
    wraps = sum((np.abs(np.diff(turning, axis=axis)) > 300).sum() for axis in (0, 1))
    return bool(wraps > np.sqrt(np.isfinite(turning).sum()) / 4 and np.nanmax(values) <= 360)


def refuse_unless_bearings(what: object, values: NDArray, factor: str = "") -> None:
    """Refuse a circular factor that is not in degrees."""
    if (values > 360).any():
        evidence = f"is taken as a direction, but holds {np.nanmax(values):g}."
        keys = {"If it is none": {"circular": False}} if factor else {}
        raise InputError(Finding(what, evidence, keys | {"Give degrees from 0 to 360": {}}, factor))


@dataclass(frozen=True)
class Level:
    """A height that forms a wide patch, with its share of the cells that have data.

    ``only`` is whether no ordinary cell has this value, as many would among whole numbers.
    """

    value: float
    share: float
    is_lake: bool
    only: bool

    def cells(self, values: NDArray) -> NDArray:
        """Return which cells belong to the patch."""
        from scipy import ndimage

        equal = np.abs(values - self.value) <= 2e-7 * abs(self.value)
        if self.only or not equal.any():
            return equal
        square = np.ones((3, 3), bool)
        core = ndimage.binary_erosion(equal | np.isnan(values), square, border_value=1) & equal
        return ndimage.binary_dilation(core, square, MARGIN - 2, mask=equal)
