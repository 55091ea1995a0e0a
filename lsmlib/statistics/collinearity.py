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
    tolerance[varies] = [_unexplained(triangle, column) for column in range(varies.sum())]
    tolerance[tolerance < _ROUNDING] = 0
    with np.errstate(divide="ignore"):
        return pd.DataFrame({"vif": 1 / tolerance, "tolerance": tolerance}, index=table.columns)


def _unexplained(columns: NDArray, column: int) -> float:
    target, others = columns[:, column], np.delete(columns, column, axis=1)
    residual = target - others @ np.linalg.lstsq(others, target, rcond=1e-10)[0]
    return min(1.0, float(residual @ residual))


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
