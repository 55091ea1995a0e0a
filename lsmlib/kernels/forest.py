"""The sum of many trees' values for each row, many times as fast as their own libraries give it."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmlib.kernels.arrays import Predictor, as_table, checked, read_only
from lsmlib.kernels.nodes import Nodes, votes

# Trees share a code while it has no more bits than this, so that its table stays small.
SHARED_BITS = 8
# Fewer rows than this walk down the trees one by one: laying those out would take longer.
FEW_ROWS = 4000


class FastForest:
    """Trees' summed values, for finite rows in any order. It releases the interpreter's lock.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from lsmlib.kernels.nodes import of_scikit_learn
    >>> tree = DecisionTreeClassifier().fit([[10], [20]], [0, 1])
    >>> FastForest(of_scikit_learn(tree), 1).sums([[14], [15], [16]]).tolist()
    [0.0, 0.0, 1.0]
    """

    def __init__(self, nodes: Nodes, columns: int) -> None:
        self.nodes, self.columns = nodes, columns

    def sums(self, X: ArrayLike) -> NDArray:
        """Return the sum for each row of ``X``, which is read as float32."""
        table = as_table(X, self.columns).astype(np.float32, copy=False)
        return self._walk(table) if len(table) < FEW_ROWS else self._by_blocks(table)

    def __getstate__(self) -> dict:
        return {"nodes": self.nodes, "columns": self.columns}

    def _walk(self, table: NDArray) -> NDArray:
        parts = np.array_split(table, len(table) // 2000 + 1)
        return np.concatenate([votes(self.nodes, part)[:, 0].sum(axis=0) for part in parts])

    @cached_property
    def _by_blocks(self) -> Predictor:
        limits = np.append(self.nodes.threshold[self.nodes.column >= 0], np.float32(0))
        probes = np.random.default_rng(0).choice(limits, (64, self.columns))
        return checked("trees", lambda: block_kernel(self.nodes, self.columns), self._walk, probes)


def block_kernel(nodes: Nodes, columns: int) -> Predictor:
    """Lay trees out for `sum_of_trees`, and return what calls it."""
    from lsmlib.kernels.bitsets import FAN, LEAF, TOGETHER, Layout, sum_of_trees

    inner = np.flatnonzero(nodes.column >= 0)
    # Complex numbers sort by their real part first: here by column, then by threshold.
    tests = np.r_[nodes.column[inner], np.arange(columns).repeat(2)].astype(np.complex64)
    tests.imag = np.r_[nodes.threshold[inner], np.tile([-np.inf, np.inf], columns)]
    tests, positions = np.unique(tests, return_inverse=True)
    names, groups, tables = _coded(nodes, LEAF, TOGETHER)
    names[inner] = np.arange(len(inner))
    splits = (
        nodes.column[inner],
        positions[: len(inner)],
        names[nodes.left[inner]],
        names[nodes.right[inner]],
    )
    starts = np.searchsorted(tests.real, np.arange(columns + 1))
    arrays = (
        tests.imag,
        starts,
        *_search_trees(np.split(tests.imag, starts[1:-1]), FAN),
        np.column_stack(splits).astype(np.uint32),
        names[nodes.starts[:-1]],
        np.array(groups),
        np.concatenate(tables),
    )
    layout = Layout(*map(read_only, arrays))

    def predict(table: NDArray) -> NDArray:
        by_column = table.strides[0] < table.strides[1]
        flat = read_only(table.ravel("F" if by_column else "C"))
        return sum_of_trees(
            layout, flat, len(table), (1, len(table)) if by_column else (columns, 1)
        )

    return predict


def _search_trees(thresholds: list[NDArray], fan: int) -> tuple[NDArray, NDArray]:
    """Return the nodes of each column's search tree, and where its levels begin, from the root."""
    nodes, count, levels = [], 0, np.full((len(thresholds), 8), -1)
    for own, level in zip(thresholds, levels, strict=True):
        for height in range(1, 9):
            nodes.append(
                np.append(own, [np.inf] * (-len(own) % fan)).astype(np.float32).reshape(-1, fan)
            )
            level[-height], count, own = count, count + len(nodes[-1]), nodes[-1][:, -1]
            if len(own) == 1:
                break
    return np.concatenate(nodes), levels


def _coded(
    nodes: Nodes, mark: int, together: int
) -> tuple[NDArray, list[list[int]], list[NDArray]]:
    """Return each leaf's name, the groups of trees that share a code, and their tables."""
    names, groups, tables = (
        np.zeros(len(nodes.column), np.uint32),
        list[list[int]](),
        list[NDArray](),
    )
    for tree, (start, end) in enumerate(pairwise(nodes.starts)):
        leaves = start + np.flatnonzero(nodes.column[start:end] < 0)
        distinct, codes = np.unique(nodes.value[leaves], return_inverse=True)
        order = np.argsort(-np.bincount(codes))  # Each set bit of a code takes time.
        distinct, codes = distinct[order], order.argsort()[codes]
        if (bits := max(1, (len(distinct) - 1).bit_length())) > 16:
            raise ValueError("A tree has more distinct values than a code can tell apart.")
        if not groups or groups[-1][2] + bits > SHARED_BITS:
            groups.append([tree, tree, 0, sum(map(len, tables))])
            tables.append(np.zeros(1))
        first, _, shift, place = groups[-1]
        names[leaves] = mark | (len(groups) - 1) % together * 16 + shift << 16 | codes
        groups[-1] = [first, tree + 1, shift + bits, place]
        tables[-1] = np.add.outer(np.resize(distinct, 1 << bits), tables[-1]).ravel()
    return names, groups, tables
