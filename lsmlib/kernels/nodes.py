"""Decision trees as plain arrays, whoever grew them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.compiled import compiled
from lsmlib.kernels.arrays import read_only


class Nodes(NamedTuple):
    """The nodes of several trees, one tree after the other, and parents before their children.

    Attributes
    ----------
    starts
        Each tree's root, and then the number of nodes.
    column, threshold, left, right
        A row goes right if its float32 value exceeds the threshold. A leaf's column is −1.
    value
        What a node says of a row that ends in it.
    """

    starts: NDArray
    column: NDArray
    threshold: NDArray
    left: NDArray
    right: NDArray
    value: NDArray


def check_nodes(nodes: Nodes, columns: int) -> None:
    """Refuse arrays that are not trees on so many columns. The kernels check no index."""
    starts, column, threshold, left, right, _ = nodes
    kinds = np.int64, np.int32, np.float32, np.int32, np.int32, np.float64
    if not (
        all(a.ndim == 1 and a.dtype == kind for a, kind in zip(nodes, kinds, strict=True))
        and len(starts) > 1
        and starts[0] == 0
        and (starts[1:] > starts[:-1]).all()
        and all(len(array) == starts[-1] for array in nodes[1:])
    ):
        raise ValueError("the arrays of its trees do not fit together")
    inner = np.flatnonzero(column >= 0)
    ends, children = starts[1:].repeat(np.diff(starts))[inner], np.array([left, right])[:, inner]
    if not (
        column.max() < columns
        and np.isfinite(threshold[inner]).all()
        and ((inner < children) & (children < ends)).all()
        and np.bincount(children.ravel()).max(initial=0) <= 1
    ):
        raise ValueError("a node of its trees points to no column, or to no node of its own")


def joined(trees: Sequence[tuple[NDArray, ...]]) -> Nodes:
    """Join trees that each give column, threshold, left, right and value, counting from 0."""
    sizes = [len(tree[0]) for tree in trees]
    starts = np.cumsum([0, *sizes])
    column, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    # The float32 limits that part float32 values just as the given ones do.
    limits = threshold.astype(np.float32)
    over = np.flatnonzero(limits > threshold)
    limits[over] = np.nextafter(limits[over], np.float32(-np.inf))
    children = ((side + starts[:-1].repeat(sizes)).astype(np.int32) for side in (left, right))
    column = np.where(left > 0, column, -1).astype(np.int32)
    return Nodes(starts, column, limits, next(children), next(children), value.astype(float))


def pooled(forests: list[Nodes]) -> Nodes:
    """Return all the trees of several forests, with values that sum to the mean of their means."""
    firsts = np.cumsum([0, *(each.starts[-1] for each in forests)])
    moved = [
        (
            n.starts[:-1] + k,
            n.column,
            n.threshold,
            n.left + int(k),
            n.right + int(k),
            n.value / (len(n.starts) - 1),
        )
        for n, k in zip(forests, firsts, strict=False)
    ]
    starts, *links, value = map(np.concatenate, zip(*moved, strict=True))
    return Nodes._make([np.append(starts, firsts[-1]), *links, value / len(forests)])


def of_scikit_learn(model: Any) -> Nodes:
    """Return a fitted forest or tree, whose values are the share of the second of two classes."""
    if model.n_outputs_ != 1 or len(model.classes_) != 2:
        raise ValueError(f"The model must have two classes, but has {model.classes_}.")
    trees = (tree.tree_ for tree in getattr(model, "estimators_", [model]))
    return joined(
        [
            (t.feature, t.threshold, t.children_left, t.children_right, t.value[:, 0, 1])
            for t in trees
        ]
    )


def of_xgboost(saved: bytes) -> Nodes:
    """Return the trees in a booster's JSON, whose leaves add up to the log odds less a constant."""
    found = []
    for tree in json.loads(saved)["learner"]["gradient_booster"]["model"]["trees"]:
        numbers = np.array(tree["split_conditions"], np.float32)  # A leaf keeps its value here.
        column, left, right = (
            np.array(tree[k]) for k in ("split_indices", "left_children", "right_children")
        )
        found.append((column, np.nextafter(numbers, np.float32(-np.inf)), left, right, numbers))
    return joined(found)


def votes(nodes: Nodes, X: NDArray, depths: Any = (2**30,)) -> NDArray:
    """Return each tree's value for each row if cut at each rising depth: trees × depths × rows."""
    table, cuts = read_only(np.asarray(X, np.float32)), read_only(np.array(depths, np.int64))
    return _walk(Nodes(*map(read_only, nodes)), table, cuts)


@compiled()
def _walk(nodes: Nodes, X: NDArray, depths: NDArray) -> NDArray:
    found = np.empty((len(nodes.starts) - 1, len(depths), len(X)))
    column, threshold, left, right = nodes.column, nodes.threshold, nodes.left, nodes.right
    at, moving = np.empty(len(X), np.uint32), np.empty(len(X), np.uint32)
    for tree in range(len(found)):
        # All rows take one step at a time, so that none waits for a mispredicted branch.
        at[:], depth, count = nodes.starts[tree], 0, len(X) * (column[nodes.starts[tree]] >= 0)
        for row in range(len(X)):
            moving[row] = row
        for cut in range(len(depths)):
            while depth < depths[cut] and count:
                before, count, depth = count, 0, depth + 1
                for index in range(before):
                    own = moving[index]
                    node = at[own]
                    goes_right = X[own, np.uint32(column[node])] > threshold[node]
                    at[own] = node = np.uint32(left[node] + goes_right * (right[node] - left[node]))
                    moving[count] = own
                    count += column[node] >= 0
            for row in range(len(X)):
                found[tree, cut, row] = nodes.value[at[row]]
    return found
