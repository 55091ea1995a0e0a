"""Half-basins: the ground that drains to one bank of a stream between two confluences.

All arrays are flat, and have the blank border of `lsmlib.factors.hydrology.drainage`.
"""

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.factors.hydrology import OUTLET

# Each direction's place clockwise from north, and its steps to the east and the north.
_RING = (7, 0, 1, 6, 2, 5, 4, 3)
_EAST, _NORTH = (-1, 0, 1, -1, 1, -1, 0, 1), (1, 1, 1, 0, 0, -1, -1, -1)


@compiled()
def half_basins(
    directions: NDArray, counts: NDArray, steps: NDArray, facing: NDArray, least: float
) -> NDArray:
    """Number the half-basins of the streams that drain ``least`` cells, from 2.

    A stream runs on along its largest feeder up to the divide, so that its head has two sides as
    well. Smaller basins, which reach the sea or the edge by themselves, have their halves below 0.
    """
    labels, links = np.zeros(directions.size, np.int32), 0
    stack, in_stream = np.empty(directions.size, np.int32), np.zeros(directions.size, np.bool_)
    for outlet in np.flatnonzero(directions == OUTLET):
        links += 1
        in_stream[outlet], labels[outlet] = True, 2 * links * (1 if counts[outlet] >= least else -1)
        stack[0], size = outlet, 1
        while size:
            size -= 1
            cell = stack[size]
            main, large = -1, 0
            if in_stream[cell]:
                main, large = _feeders(directions, counts, steps, facing, cell, least)
            down = directions[cell] if directions[cell] < OUTLET else 7 - max(main, 0)
            link = labels[cell]
            for k in range(8):
                other = cell + steps[k]
                if directions[other] != 7 - k:
                    continue
                stack[size], size, labels[other] = other, size + 1, link
                if not in_stream[cell]:
                    continue
                if k == main or counts[other] >= least:
                    in_stream[other] = True
                    if large > 1:
                        links += 1
                        labels[other] = 2 * links
                elif k == down:  # It meets the stream head on, at the outlet, and has no bank.
                    links += 1
                    in_stream[other], labels[other] = True, -2 * links
                else:
                    labels[other] += (_RING[k] - _RING[down]) % 8 < (_RING[main] - _RING[down]) % 8
            if in_stream[cell]:  # The right bank faces to the left. Straight on keeps its bank.
                left = _EAST[down] * facing[1, cell] - _NORTH[down] * facing[0, cell]
                labels[cell] += (left > 0) if left else labels[cell + steps[down]] % 2
    return labels


@compiled()
def _feeders(
    directions: NDArray, counts: NDArray, steps: NDArray, facing: NDArray, cell: int, least: float
) -> tuple[int, int]:
    """Return the direction of a cell's largest feeder, and how many feeders are streams.

    Of equal feeders, the one wins that faces the cell most squarely.
    """
    main, most, large = -1, 0.0, 0
    for k in range(8):
        other = cell + steps[k]
        if directions[other] == 7 - k:
            large += counts[other] >= least
            size = (
                counts[other] - (_EAST[k] * facing[0, other] + _NORTH[k] * facing[1, other]) / 1e3
            )
            if size > most:
                main, most = k, size
    return main, large
