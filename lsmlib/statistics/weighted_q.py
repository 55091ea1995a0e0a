"""The frequency-ratio-weighted q of the Hong Kong paper."""

from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.errors import InputError
from lsmlib.statistics.strata import response_of, strata_of

Reading = Literal["plain", "raw_ordinary", "raw", "maximum", "sum"]
READINGS = get_args(Reading)


def weighted_q(
    strata_codes: ArrayLike, y: ArrayLike, ratios: ArrayLike, reading: str = "maximum"
) -> float:
    r"""Return q with each stratum weighted by its frequency ratio (Hong Kong, equation 2).

    .. math:: q = 1 - \frac{\sum_h N_h w_h \sigma_h^2}{N \sigma_w^2}

    The paper defines neither the normalised ratio w nor the weighted variance, so there are
    several readings. ``maximum`` keeps q in [0, 1] and gives the plain q when the ratios are
    alike, as the paper requires. It also credits a factor for uneven ratios alone: always
    compare with a layer of noise.

    Parameters
    ----------
    strata_codes
        Each row's class, as a position in ``ratios``.
    y
        The variable to explain, one number a row.
    ratios
        Each class's frequency ratio. NaN, for a class without cells, counts as 0.
    reading
        ``plain``: w = 1. ``raw``, ``maximum``, ``sum``: w is the ratio as it is, over the largest
        or over the sum, and :math:`\sigma_w^2` is the variance of y with weights w.
        ``raw_ordinary``: w is the ratio, and the variance is unweighted.

    Returns
    -------
    float
        0 if there is no variance to explain.
    """
    weights = _weights(np.nan_to_num(np.asarray(ratios, dtype=float)), reading)
    codes = np.asarray(strata_codes)
    response = response_of(y, len(codes))
    if codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= len(weights):
        raise InputError(
            f"The classes run from {codes.min()} to {codes.max()}, and there are {len(weights)} "
            f"ratios. Give every row an integer class from 0 to {len(weights) - 1}."
        )
    strata = strata_of(pd.Series(codes))
    counts, means, squares = strata.moments(response)
    weights = weights[strata.labels.to_numpy()]
    within, mass = weights @ squares, weights * counts
    if reading == "raw_ordinary":
        return float(1 - within / response.squares) if response.squares else 0.0
    if not mass.any() or not np.ptp(response.deviations[weights[strata.codes] > 0]):
        return 0.0
    between = mass @ (means - np.average(means, weights=mass)) ** 2
    return float(1 - within / (len(codes) * (within + between) / mass.sum()))


def _weights(ratios: NDArray, reading: str) -> NDArray:
    if reading not in READINGS:
        raise InputError(f"The reading {reading!r} is unknown. Use: {', '.join(READINGS)}.")
    if reading == "plain":
        return np.ones_like(ratios)
    scale = {"maximum": ratios.max(initial=0), "sum": ratios.sum()}.get(reading, 1)
    return ratios / (scale or 1)
