"""How well each factor follows from the others."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError

_ROUNDING = 1e-12


def variance_inflation(table: pd.DataFrame) -> pd.DataFrame:
    """VIF: return ``vif`` = 1 / (1 − R²) and ``tolerance`` = 1 − R² for each column.

    R² is from the column's least-squares fit on all other columns and a constant (Hong Kong,
    section 2.3.3). A column that is constant, or follows exactly from others, has tolerance 0
    and VIF ∞. Rows with a missing value are left out.

    Parameters
    ----------
    table
        One numeric column for each factor.

    Returns
    -------
    pd.DataFrame
        One row a factor.

    Examples
    --------
    >>> variance_inflation(pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]})).round(2)
        vif  tolerance
    a  2.78       0.36
    b  2.78       0.36
    """
    values = _complete_rows(table)
    varies = np.ptp(values, axis=0) > 0
    centred = values[:, varies] - values[:, varies].mean(axis=0)
    # The triangle has the columns' lengths and angles, so each fit is small and loses no digits.
    triangle = np.asarray(np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r"))
    tolerance = np.zeros(table.shape[1])
    tolerance[varies] = _tolerances(triangle)
    tolerance[tolerance < _ROUNDING] = 0
    with np.errstate(divide="ignore"):
        return pd.DataFrame({"vif": 1 / tolerance, "tolerance": tolerance}, index=table.columns)


def _tolerances(triangle: NDArray) -> NDArray:
    """Read all off one decomposition. A column that has a part in a null direction gets 0."""
    if not triangle.size:
        return np.empty(0)
    _, sizes, directions = np.linalg.svd(triangle)
    sizes = np.pad(sizes, (0, len(directions) - len(sizes)))
    solid = sizes > 1e-10 * sizes[0]
    follows = (directions[~solid] ** 2).sum(axis=0) > 1e-14
    inflation = ((directions[solid] / sizes[solid, None]) ** 2).sum(axis=0)
    return np.where(follows, 0, 1 / inflation.clip(1))


def _complete_rows(table: pd.DataFrame) -> NDArray:
    for name, dtype in table.dtypes.items():
        if not pd.api.types.is_numeric_dtype(dtype):
            raise InputError(
                f"The factor {name!r} holds categories, and VIF needs numbers. "
                "Replace each class by its weight, or leave the factor out."
            )
    values = table.to_numpy(dtype=float)
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < 2:
        raise InputError(
            f"VIF needs at least 2 rows without gaps, and has {len(values)} sample(s)."
        )
    return values
