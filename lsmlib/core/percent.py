"""Shares, as a sentence gives them."""

import math


def percent(share: float) -> str:
    """Return a share in whole percent, without rounding a part to none or to all.

    >>> percent(0.002), percent(0.26)
    ('under 1%', '26%')
    """
    if math.isnan(share):
        return "–"
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
