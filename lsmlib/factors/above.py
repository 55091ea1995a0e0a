"""How much prone ground faces a place from above, and the part of it that counts most."""

import math

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import read_only

# In metres: how far slopes are sought, the distance at which one counts half, and the least step.
FARTHEST, HALVING, STEP = 800.0, 100.0, 25.0
_RAYS = 16
# A slope faces a place if it falls within 60° of the way there. Five rays meet an even slope so.
_FACING, _RAYS_OF_A_SLOPE = 0.5, 5


def ground_above(
    heights: NDArray,
    classes: NDArray,
    weights: NDArray,
    cells: NDArray,
    cell_size: float,
    angle: float,
    first_high: int,
) -> tuple[NDArray, NDArray]:
    """Return for each of ``cells`` the weight of the ground above it, and its chief source or −1.

    Rays go out from a cell, and end behind a ridge. Ground on them counts its class's weight if it
    faces the cell and stands over the ``angle`` of reach, and half as much with each 100 m. Under
    an even, endless slope of one class, the sum is about that class's weight. The chief source is
    the cell of a high class that counts most.

    >>> heights = 20.0 * np.mgrid[:60, :61][0]
    >>> found = ground_above(heights, np.ones((60, 61), "u1"), np.array([0, 9.0]), [91], 25, 14, 1)
    >>> found[0].round().item(), divmod(found[1].item(), 61)[0]
    (9.0, 2)
    """
    step = max(STEP, cell_size)
    metres = np.arange(step, max(FARTHEST, step) + 1e-6, step)
    shares = 0.5 ** (metres / HALVING)
    turns = np.arange(_RAYS) * 2 * np.pi / _RAYS
    ways = np.c_[np.cos(turns), np.sin(turns)]
    # Rounded, so that the processor's last digit of a cosine cannot choose the cell.
    offsets = np.rint((ways[:, None] * metres[:, None] / cell_size).round(6)).astype(np.int64)
    rises = math.tan(math.radians(angle)) * metres
    given = read_only(np.asarray(heights, np.float32)), read_only(classes)
    shares /= shares.sum() * _RAYS_OF_A_SLOPE
    return _look_up(*given, weights, np.asarray(cells), ways, offsets, rises, shares, first_high)


@compiled()
def _look_up(
    z: NDArray,
    classes: NDArray,
    weights: NDArray,
    cells: NDArray,
    ways: NDArray,
    offsets: NDArray,
    rises: NDArray,
    shares: NDArray,
    first_high: int,
) -> tuple[NDArray, NDArray]:
    height, width = z.shape
    sums, sources = np.zeros(len(cells)), np.full(len(cells), -1)
    for k in range(len(cells)):
        row, column = divmod(cells[k], width)
        own, most = z[row, column], 0.0
        for ray in range(len(ways)):
            top = own
            for step in range(len(rises)):
                r, c = row + offsets[ray, step, 0], column + offsets[ray, step, 1]
                if r < 0 or c < 0 or r >= height or c >= width:
                    break
                if top - z[r, c] > rises[0] and top - own > rises[0]:
                    break
                top = z[r, c] if z[r, c] > top else top
                if z[r, c] - own >= rises[step]:
                    south = z[min(r + 1, height - 1), c] - z[max(r - 1, 0), c]
                    east = z[r, min(c + 1, width - 1)] - z[r, max(c - 1, 0)]
                    along = south * ways[ray, 0] + east * ways[ray, 1]
                    if along > _FACING * math.sqrt(south**2 + east**2):
                        weight = weights[classes[r, c]] * shares[step]
                        sums[k] += weight
                        if classes[r, c] >= first_high and weight * along > most:
                            most, sources[k] = weight * along, r * width + c
    return sums, sources
