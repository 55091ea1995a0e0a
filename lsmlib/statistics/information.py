"""How much a factor's classes tell about landslides, in bits."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr

from lsmlib.statistics.weights import class_counts, stable_cells


def information_gain(landslides: ArrayLike, cells: ArrayLike) -> float:
    r"""Return the fall in the entropy of "landslide or not" once a cell's class is known.

    .. math:: G = H(T) - \sum_j \frac{|T_j|}{|T|} H(T_j)

    ``cells`` counts all cells :math:`T_j` of each class, its ``landslides`` among them.

    Parameters
    ----------
    landslides
        The number of landslides in each class.
    cells
        The number of cells in each class.

    Examples
    --------
    >>> round(information_gain([10, 0], [10, 10]), 6)
    1.0
    """
    hits, sizes = class_counts(landslides, cells)
    joint = np.stack([hits, stable_cells(hits, sizes)])
    return max(0.0, _entropy(joint.sum(axis=1)) + _entropy(sizes) - _entropy(joint))


def gain_ratio(landslides: ArrayLike, cells: ArrayLike) -> float:
    """Return the information gain over the entropy of the classes' sizes (Wushan, equation 3).

    A factor with one class gets 0.

    Parameters
    ----------
    landslides
        The number of landslides in each class.
    cells
        The number of cells in each class.
    """
    gain = information_gain(landslides, cells)
    split = _entropy(np.asarray(cells, dtype=float))
    return gain / split if split > 0 else 0.0


def _entropy(counts: NDArray) -> float:
    return float(entr(counts / (counts.sum() or 1)).sum() / np.log(2))
