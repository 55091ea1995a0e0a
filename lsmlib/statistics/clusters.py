"""k-means that gives the same clusters on any processor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans


def fit_clusters(points: NDArray, count: int, seed: int, **options: Any) -> KMeans:
    """Return fitted k-means, with at most ``count`` clusters.

    On a grid, or among classes, a point often lies exactly as far from two centres, and rounding
    would settle it. A seeded nudge of a millionth of the spread settles it first.
    """
    count = min(count, len(np.unique(points, axis=0)))
    nudge = np.random.default_rng(seed).uniform(-1e-6, 1e-6, points.shape) * points.std(axis=0)
    return KMeans(count, random_state=seed, **options).fit(points + nudge)
