"""A fitted forest's probabilities, many times as fast as its own ``predict_proba``."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from lsmlib.kernels.arrays import as_table, read_only
from lsmlib.kernels.bitsets import sum_of_trees

# The bit sets visit every node, so past this size one walk a row is as fast.
MOST_LEAVES = 8_192


class Layout(NamedTuple):
    """Trees, as the arrays that `lsmlib.kernels.bitsets.sum_of_trees` reads.

    Attributes
    ----------
    thresholds, column_starts
        Each column's distinct thresholds, ascending, and where each column's begin.
    splits
        One row a split, parents first: its ``middle``, ``first`` and ``end`` leaf, and its
        position in ``thresholds``.
    values
        Each tree's leaf values, placed by the Gray code of the leaf's number.
    tree_starts
        Where each tree begins in ``splits`` and in ``values``.
    """

    thresholds: NDArray
    column_starts: NDArray
    splits: NDArray
    values: NDArray
    tree_starts: NDArray


class FastForest:
    """The probability that a fitted forest or tree gives to the second of its two classes.

    It equals ``model.predict_proba(X)[:, 1]`` up to the rounding of a sum, for rows in any
    order. It works on one thread and releases the interpreter's lock. Rows with NaN, and trees
    of more than 8,192 leaves, go through scikit-learn's own walk.

    Parameters
    ----------
    model
        A fitted ``RandomForestClassifier``, ``ExtraTreesClassifier`` or
        ``DecisionTreeClassifier`` with two classes.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[10], [20]], [0, 1])
    >>> FastForest(tree).predict([[14], [15], [16]]).tolist()
    [0.0, 0.0, 1.0]
    """

    def __init__(self, model: Any) -> None:
        if model.n_outputs_ != 1 or len(model.classes_) != 2:
            raise ValueError(f"The model must have two classes, but has {model.classes_}.")
        trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
        self._columns = model.n_features_in_
        self._small = [tree for tree in trees if tree.n_leaves <= MOST_LEAVES]
        self._large = [tree for tree in trees if tree.n_leaves > MOST_LEAVES]
        self._layout = _lay_out(self._small, self._columns) if self._small else None

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the probability for each row of ``X``, which is read as float32."""
        table = as_table(X, self._columns).astype(np.float32, copy=False)
        sums = _walk(self._large, table)
        if self._layout and len(table):
            sums += self._sum_of_small_trees(self._layout, table)
        return sums / (len(self._small) + len(self._large))

    def _sum_of_small_trees(self, layout: Layout, table: NDArray) -> NDArray:
        by_column = table.strides[0] < table.strides[1]
        flat = read_only(table.ravel("F" if by_column else "C"))
        steps = (1, len(table)) if by_column else (self._columns, 1)
        sums = sum_of_trees(flat, len(table), steps, *map(read_only, layout))
        if np.isnan(flat.min()):
            gaps = np.isnan(table).any(axis=1)
            sums[gaps] = _walk(self._small, np.ascontiguousarray(table[gaps]))
        return sums


def _walk(trees: list, table: NDArray) -> NDArray:
    sums = np.zeros(len(table))
    for tree in trees:
        sums += tree.value[:, 0, 1][tree.apply(table)]
    return sums


def _lay_out(trees: list, columns: int) -> Layout:
    splits, values, features, limits = [], [], [], []
    for tree in trees:
        children = read_only(tree.children_left), read_only(tree.children_right)
        order, first, end = _number_leaves(*children)
        is_leaf = children[0][order] < 0
        nodes, leaves = order[~is_leaf], order[is_leaf]
        splits.append(np.column_stack([first[children[1][nodes]], first[nodes], end[nodes]]))
        features.append(tree.feature[nodes])
        limits.append(tree.threshold[nodes])
        values.append(np.zeros(1 << len(nodes).bit_length()))
        values[-1][first[leaves] ^ (first[leaves] >> 1)] = tree.value[leaves, 0, 1]
    # Complex numbers sort by their real part first: here by column, then by threshold.
    pairs = np.concatenate(features).astype(np.complex64)
    pairs.imag = _round_down(np.concatenate(limits))
    tests, positions = np.unique(pairs, return_inverse=True)
    sizes = [(len(own), len(table)) for own, table in zip(splits, values, strict=True)]
    return Layout(
        thresholds=tests.imag.copy(),
        column_starts=np.searchsorted(tests.real, np.arange(columns + 1)),
        splits=np.column_stack([np.concatenate(splits), positions]).astype(np.uint32),
        values=np.concatenate(values),
        tree_starts=np.cumsum([(0, 0), *sizes], axis=0),
    )


def _round_down(thresholds: NDArray) -> NDArray:
    """Return the float32 limits that part float32 values just as the float64 ones do."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@njit(cache=True, nogil=True)
def _number_leaves(left: NDArray, right: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the nodes level by level, each node's first leaf, and the leaf after its last."""
    leaves = np.ones(len(left), np.int64)
    for node in range(len(left) - 1, -1, -1):
        if left[node] >= 0:
            leaves[node] = leaves[left[node]] + leaves[right[node]]
    order, first, end = np.zeros_like(leaves), np.zeros_like(leaves), np.zeros_like(leaves)
    queued = 1
    for position in range(len(left)):
        node = order[position]
        end[node] = first[node] + leaves[node]
        if left[node] >= 0:
            first[left[node]], first[right[node]] = first[node], first[node] + leaves[left[node]]
            order[queued], order[queued + 1] = left[node], right[node]
            queued += 2
    return order, first, end
