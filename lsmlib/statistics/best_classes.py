"""The search for the classes of a continuous factor that explain most."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lsmlib.core.errors import InputError
from lsmlib.statistics.breaks import METHODS, classify
from lsmlib.statistics.strata import response_of, strata_of


def best_classes(
    values: ArrayLike,
    y: ArrayLike,
    classes: Iterable[int] = range(2, 9),
    methods: Iterable[str] = ("natural", "equal_interval", "quantile"),
) -> pd.DataFrame:
    """Try each method with each number of classes, and rank the results, the best first.

    More strata raise q by chance, so the rank is by 1 − (1 − q)(N − 1)/(N − L), for L strata
    and N rows. The search looks at y: give it training rows only.

    Parameters
    ----------
    values
        The numbers to cut.
    y
        The variable to explain, one number a row.
    classes
        The numbers of classes to try.
    methods
        The ways of cutting to try.

    Returns
    -------
    DataFrame
        ``method``, the number of ``classes`` that it gave, ``breaks``, ``q`` and ``q_adjusted``.
    """
    numbers = np.asarray(values, dtype=float)
    response = response_of(y, len(numbers))
    rows = []
    for count, method in product(classes, methods):
        if method not in METHODS:
            raise InputError(f"The method {method!r} is unknown. Use: {', '.join(METHODS)}.")
        breaks = METHODS[method](numbers, count)
        strata = strata_of(pd.Series(classify(numbers, breaks)))
        q, freedom = strata.q(response), len(numbers) - len(strata.labels)
        adjusted = 1 - (1 - q) * (len(numbers) - 1) / freedom if freedom else np.nan
        rows.append((method, len(breaks) + 1, tuple(breaks.tolist()), q, adjusted))
    table = pd.DataFrame(rows, columns=["method", "classes", "breaks", "q", "q_adjusted"])
    return table.sort_values("q_adjusted", ascending=False, kind="stable", ignore_index=True)
