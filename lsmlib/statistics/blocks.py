"""The error of a mean over folds, from leaving out blocks of ground in turn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from lsmlib.statistics.ranking import Estimate, share_below

# What an AUC can vary by if all its landslides lie in one block: the variance of a uniform rank.
_UNKNOWN = 1 / 12


def areas_without(y: NDArray, scores: NDArray, blocks: NDArray) -> NDArray:
    """Return the AUC on all rows, and then without each block; NaN if one kind of row is gone."""
    count, slides = blocks.max() + 1, y == 1
    wins, sizes = np.zeros((count, count)), np.bincount(blocks[~slides], minlength=count)
    for block in np.flatnonzero(sizes):
        below = share_below(scores[slides], np.sort(scores[~slides & (blocks == block)]))
        wins[:, block] = np.bincount(blocks[slides], below * sizes[block], count)
    pairs = np.outer(np.bincount(blocks[slides], minlength=count), sizes)
    won, all_ = (
        np.r_[m.sum(), m.sum() - m.sum(0) - m.sum(1) + m.diagonal()] for m in (wins, pairs)
    )
    return won / np.where(all_ > 0, all_, np.nan)


def block_estimate(folds: Sequence[NDArray], count: int) -> Estimate:
    """Return the mean of the folds' scores with a 95% interval, by the jackknife over blocks.

    Each of ``folds`` holds a score on all rows, and then without each block. Neighbours share
    their unknown causes, so blocks are the independent pieces. Repeats see the same landslides, so
    only the ``count`` folds of one repeat add evidence. The degrees of freedom are Satterthwaite's.
    """
    value, count = float(np.mean([fold[0] for fold in folds])), min(count, len(folds))
    parts = [fold[1:] for fold in folds]
    known = [len(part) > 1 and not np.isnan(part).any() for part in parts]
    variances = np.array(
        [(len(p) - 1) * p.var() if k else _UNKNOWN for p, k in zip(parts, known, strict=True)]
    )
    freedoms = np.array([max(1, len(part) - 1) for part in parts])
    if not (error := float(np.sqrt(variances.mean() / count))):
        return Estimate(value, 0, value, value)
    freedom = count * variances.mean() ** 2 / (variances**2 / freedoms).mean()
    reach = float(stats.t.ppf(0.975, max(1, freedom))) * error
    return Estimate(value, error, value - reach, value + reach)
