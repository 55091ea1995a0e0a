"""The standard error of an AUC, from its value and the sizes of the two groups."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def auc_standard_error(auc: ArrayLike, positives: ArrayLike, negatives: ArrayLike) -> NDArray:
    r"""Return the approximation of Hanley and McNeil (1982), for independent samples.

    .. math:: SE^2 = \frac{A(1 - A) + (m - 1)(Q_1 - A^2) + (n - 1)(Q_2 - A^2)}{m n}

    with :math:`Q_1 = A / (2 - A)`, :math:`Q_2 = 2A^2 / (1 + A)`, m positives and n negatives.

    Examples
    --------
    Without skill it is the Mann–Whitney value, the root of (m + n + 1) / 12mn.

    >>> auc_standard_error(0.5, 10, 20).round(6).item(), round((31 / 2400) ** 0.5, 6)
    (0.113652, 0.113652)
    """
    area, m, n = (np.asarray(value, dtype=float) for value in (auc, positives, negatives))
    first, second = area / (2 - area) - area**2, 2 * area**2 / (1 + area) - area**2
    return np.sqrt((area * (1 - area) + (m - 1) * first + (n - 1) * second) / (m * n))
