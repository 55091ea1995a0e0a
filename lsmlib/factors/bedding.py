"""How a slope lies to the bedding of its rock."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

BEDDING_CLASSES = (
    "BS1 near-level beds",
    "BS2 dip slope, steeper than the beds",
    "BS3 dip slope, parallel to the beds",
    "BS4 dip slope, gentler than the beds",
    "BS5 oblique dip slope",
    "BS6 cross slope",
    "BS7 oblique reverse slope",
    "BS8 reverse slope",
)


def bedding_structure(
    slope: ArrayLike, aspect: ArrayLike, dip: ArrayLike, dip_direction: ArrayLike
) -> NDArray:
    """Return each cell's position in `BEDDING_CLASSES`, after Yu et al. (2019), Table 3.

    All angles are in degrees. Beds that dip under 10° are BS1. Otherwise the angle between
    aspect and dip direction decides: under 30° is a dip slope (BS2 to BS4, and BS3 if slope and
    dip are within half a degree), and BS5 to BS8 start at 30°, 60°, 120° and 150°. Flat ground,
    whose aspect is NaN, faces neither with the beds nor against them, and is BS6.

    >>> bedding_structure(slope=35, aspect=[350, 170], dip=20, dip_direction=10).tolist()
    [1.0, 7.0]
    """
    slope, aspect, dip, dip_direction = np.broadcast_arrays(slope, aspect, dip, dip_direction)
    turn = np.abs(aspect - dip_direction) % 360
    angle = np.minimum(turn, 360 - turn)
    rules = [
        (np.isnan(slope + dip), np.nan),
        (dip < 10, 0),
        (np.isnan(dip_direction), np.nan),
        ((angle < 30) & (slope > dip + 0.5), 1),
        ((angle < 30) & (slope >= dip - 0.5), 2),
        (angle < 30, 3),
        (angle < 60, 4),
        (angle >= 150, 7),
        (angle >= 120, 6),
    ]
    return np.select([rule for rule, _ in rules], [np.float32(c) for _, c in rules], np.float32(5))
