"""Pipeline steps that choose the non-landslides to train on. They act in fitting only."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans

from lsmlib.core.errors import InputError
from lsmlib.sampling.encoding import Encode
from lsmlib.sampling.samples import Samples, level, positions


class Sampler(BaseEstimator):
    """A step that keeps some rows of a training set."""

    def rows(self, X: pd.DataFrame, y: NDArray) -> NDArray:
        """Return the positions of the rows to keep."""
        raise NotImplementedError

    def fit_resample(self, X: pd.DataFrame, y: NDArray) -> tuple[pd.DataFrame, NDArray]:
        """Return the kept rows, as a pipeline asks for them."""
        self.kept_ = self.rows(X, y)
        return X.iloc[self.kept_], y[self.kept_]

    def __call__(self, samples: Samples) -> Samples:
        """Return the kept samples."""
        return samples[self.rows(*samples)]


class Balance(Sampler):
    """Keep as many non-landslides as landslides, drawn at random.

    Parameters
    ----------
    buffer
        Non-landslides must lie at least this many metres from every landslide in the set.
    by_zone
        Balance within each zone.
    limit
        The most rows of each kind (in each zone, with ``by_zone``).
    """

    def __init__(
        self, buffer: float = 0, by_zone: bool = False, limit: int | None = None, seed: int = 0
    ) -> None:
        self.buffer = buffer
        self.by_zone = by_zone
        self.limit = limit
        self.seed = seed

    def rows(self, X: pd.DataFrame, y: NDArray) -> NDArray:
        """Return the positions of the rows to keep."""
        random = np.random.default_rng(self.seed)
        free = y == 0
        if self.buffer:
            places = positions(X)
            distance, _ = KDTree(places[y == 1]).query(places, distance_upper_bound=self.buffer)
            free &= distance >= self.buffer
        zones = level(X, "zone") if self.by_zone else np.zeros(len(y))
        kept = []
        for zone in np.unique(zones):
            kinds = [np.flatnonzero(kind & (zones == zone)) for kind in (y == 1, free)]
            count = min(*map(len, kinds), self.limit or len(y))
            kept += [random.choice(kind, count, replace=False) for kind in kinds]
        rows = np.sort(np.concatenate(kept))
        if not len(rows):
            raise InputError(
                f"No non-landslide lies {self.buffer:g} m or more from the landslides"
                f"{' in a zone that has any' if self.by_zone else ''}. Lower `buffer`, or add some."
            )
        return rows


class RejectFalseNegatives(Sampler):
    """Drop the non-landslides that cluster with landslides, as the Hong Kong paper does.

    The rows are grouped by k-means on the standardised factors. A cluster is the landslides'
    if they make up more than ``share`` of it.
    """

    def __init__(self, clusters: int = 8, share: float = 2 / 3, seed: int = 0) -> None:
        self.clusters = clusters
        self.share = share
        self.seed = seed

    def rows(self, X: pd.DataFrame, y: NDArray) -> NDArray:
        """Return the positions of the rows to keep."""
        values = Encode(scale=True).fit_transform(X).to_numpy(float)
        count = min(self.clusters, len(np.unique(values, axis=0)))
        cluster = KMeans(count, n_init=2, random_state=self.seed).fit_predict(values)
        theirs = pd.Series(y).groupby(cluster).transform("mean").to_numpy() > self.share
        rejected = theirs & (y == 0)
        # Without any non-landslide there would be nothing to learn.
        return np.flatnonzero(~rejected) if rejected.sum() < (y == 0).sum() else np.arange(len(y))
