"""A fitted forest's probabilities, many times as fast as its own ``predict_proba``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import as_table, read_only
from lsmlib.kernels.bitsets import Layout, sum_of_trees

# The bit sets visit every node, so past this size one walk a row is as fast.
MOST_LEAVES = 8_192
# Trees share a code while it has no more bits than this, so that its table stays small.
SHARED_BITS = 8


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
        sums = sum_of_trees(Layout(*map(read_only, layout)), flat, len(table), steps)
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
    splits, pairs, leaf_values = zip(*map(_describe, trees), strict=True)
    changes, tables = zip(*map(_encode, leaf_values), strict=True)
    values = _share_codes(tables)
    tests, positions = np.unique(np.concatenate(pairs), return_inverse=True)
    bits = [leaves for own in changes for leaves in own]
    sizes = [list(map(len, parts)) for parts in zip(splits, changes, values, strict=True)]
    return Layout(
        thresholds=tests.imag.copy(),
        column_starts=np.searchsorted(tests.real, np.arange(columns + 1)),
        splits=np.column_stack([np.concatenate(splits), positions]).astype(np.uint32),
        changes=np.concatenate(bits).astype(np.uint32),
        bit_starts=np.cumsum([0, *map(len, bits)]),
        values=np.concatenate(values),
        tree_starts=np.cumsum([[0, 0, 0], *sizes], axis=0),
    )


def _describe(tree: Any) -> tuple[NDArray, NDArray, NDArray]:
    """Return a tree's splits, their tests, and its leaves' values from left to right."""
    left, right = read_only(tree.children_left), read_only(tree.children_right)
    order, first, end = _number_leaves(left, right)
    nodes, leaves = order[left[order] >= 0], order[left[order] < 0]
    # Complex numbers sort by their real part first: here by column, then by threshold.
    tests = tree.feature[nodes].astype(np.complex64)
    tests.imag = _round_down(tree.threshold[nodes])
    values = np.empty(len(leaves))
    values[first[leaves]] = tree.value[leaves, 0, 1]
    return np.column_stack([first[right[nodes]], first[nodes], end[nodes]]), tests, values


def _encode(values: NDArray) -> tuple[list[NDArray], NDArray]:
    """Return the leaves at which each bit of the code changes, and the table of the code."""
    distinct, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    # The commonest values get the lowest codes, between which few bits change.
    ranks = np.argsort(np.argsort(-counts))
    bits = max(1, (len(distinct) - 1).bit_length())
    table = np.zeros(1 << bits)
    table[ranks] = distinct
    changed = ranks[positions]
    changed[1:] ^= changed[:-1].copy()
    return [np.flatnonzero(changed & 1 << bit) for bit in reversed(range(bits))], table


def _share_codes(tables: tuple[NDArray, ...]) -> list[NDArray]:
    shared = list(tables)
    for tree in range(1, len(shared)):
        if len(shared[tree - 1]) * len(shared[tree]) <= 1 << SHARED_BITS:
            shared[tree] = np.add.outer(shared[tree - 1], shared[tree]).ravel()
            shared[tree - 1] = np.empty(0)
    return shared


def _round_down(thresholds: NDArray) -> NDArray:
    """Return the float32 limits that part float32 values just as the float64 ones do."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@compiled()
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
