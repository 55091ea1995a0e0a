import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import lsmlib as lsm
from lsmlib.kernels.bitsets import BLOCK
from lsmlib.kernels.forest import FastForest, block_kernel
from lsmlib.kernels.growing import grow_forest
from lsmlib.kernels.nearest import NearestRows
from lsmlib.kernels.nodes import of_scikit_learn, votes

seeds = st.integers(0, 10**6)
kinds = st.sampled_from([RandomForestClassifier, ExtraTreesClassifier, DecisionTreeClassifier])
settings = st.sampled_from(
    [
        {},
        {"max_depth": 1},
        {"max_depth": 21, "class_weight": "balanced"},
        {"min_samples_leaf": 3},
        {"max_leaf_nodes": 17},
        {"min_samples_split": 10_000},
    ]
)


def table(random, rows):
    """Columns with many thresholds, few, one and none, and one of neighbouring floats."""
    X = np.column_stack(
        [
            random.normal(size=rows),
            random.lognormal(0, 5, rows),
            random.integers(0, 9, rows),
            random.random(rows) < 0.3,
            np.zeros(rows),
            1024 + random.integers(0, 60, rows) * 2.0**-13,
        ]
    ).astype(np.float32)
    return X


def fit(random, kind=RandomForestClassifier, rows=200, **options):
    X = table(random, rows)
    y = X[:, 0] + random.normal(size=rows) > 0
    y[:2] = False, True
    if kind is not DecisionTreeClassifier:
        options["n_estimators"] = 70
    return kind(random_state=0, **options).fit(X, y)


def assert_agrees(model, X):
    expected = model.predict_proba(X)[:, 1]
    nodes, X = of_scikit_learn(model), np.asarray(X, np.float32)
    for sums in (block_kernel(nodes, X.shape[1])(X), votes(nodes, X).sum(axis=(0, 1))):
        np.testing.assert_allclose(sums / (len(nodes.starts) - 1), expected, rtol=0, atol=1e-12)


@given(seeds, kinds, settings, st.sampled_from([1, 63, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK + 7]))
def test_equals_scikit_learn_at_ragged_edges(seed, kind, options, rows):
    random = np.random.default_rng(seed)
    assert_agrees(fit(random, kind, **options), np.asfortranarray(table(random, rows)))


@given(seeds, kinds)
def test_values_at_and_next_to_each_threshold(seed, kind):
    random = np.random.default_rng(seed)
    model = fit(random, kind)
    trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
    X = table(random, 3000)
    for column in range(X.shape[1]):
        limits = np.concatenate([tree.threshold[tree.feature == column] for tree in trees])
        limits = np.append(limits, 0).astype(np.float32)
        near = [limits, np.nextafter(limits, np.inf), np.nextafter(limits, -np.inf)]
        X[:, column] = random.choice(np.concatenate(near), len(X))
    assert_agrees(model, X)


@given(
    seeds,
    st.booleans(),
    st.sampled_from([None, 3]),
    st.integers(1, 5),
    st.sampled_from([2, 40, 300, 5000]),
)
def test_the_grown_trees_are_scikit_learns(seed, extra, depth, leaf, rows):
    random = np.random.default_rng(seed)
    X, y = table(random, rows), np.r_[0, 1, random.integers(0, 2, rows - 2)]
    kind = ExtraTreesClassifier if extra else RandomForestClassifier
    theirs = kind(4, max_depth=depth, min_samples_leaf=leaf, random_state=seed).fit(X, y)
    nodes, shares = grow_forest(X, y, 4, depth, leaf, extra, seed)
    expected = of_scikit_learn(theirs)
    assert np.array_equal(nodes.column, expected.column) and np.array_equal(
        nodes.value, expected.value
    )
    assert np.array_equal(nodes.threshold[nodes.column >= 0], expected.threshold[nodes.column >= 0])
    assert shares == pytest.approx(theirs.feature_importances_, abs=1e-9)


def test_boosted_trees_and_blended_forests_give_their_own_libraries_answers():
    random = np.random.default_rng(0)
    X, many = table(random, 500), table(random, 5000)
    y = (X[:, 0] + random.normal(size=500) > 0).astype(int)
    boosted = lsm.BoostedTrees().fit(X, y)
    assert boosted.kernel_._by_blocks.__name__ == "predict"
    theirs = XGBClassifier().fit(X, y, sample_weight=np.where(y, 1, y.sum() / (1 - y).sum()))
    assert boosted.index(many) == pytest.approx(theirs.predict_proba(many)[:, 1], abs=2e-6)
    blend = lsm.Blend({"a": lsm.Forest(7, 3), "b": lsm.Forest(12, extra=True)}).fit(X, y)
    each = [part[-1].trees_.predict_proba(many)[:, 1] for part in blend.parts_.values()]
    assert blend.forest_ and blend.index(many) == pytest.approx(np.mean(each, axis=0), abs=1e-12)


@given(seeds, st.integers(1, 300), st.integers(1, 21))
def test_nearest_rows_are_a_kd_trees(seed, count, width):
    random = np.random.default_rng(seed)
    rows, points = (random.normal(size=(n, width)).round(1).astype(np.float32) for n in (count, 99))
    exact, nearest = KDTree(rows).query(points)[0], NearestRows(rows)
    assert nearest.distances(points) == pytest.approx(exact, rel=1e-5, abs=1e-6)
    assert ((nearest.distances(points, 1.234) < 1.234) == (exact < 1.234)).all()


@given(seeds, st.integers(1, 30))
def test_points_on_a_winding_path_find_their_nearest_rows_too(seed, width):
    random = np.random.default_rng(seed)
    scales = 0.7 ** random.permutation(width)
    rows = (scales * random.normal(size=(500, width))).astype(np.float32)
    path = (scales * np.sin(random.normal(0, 0.05, (333, width)).cumsum(axis=0))).astype(np.float32)
    exact = KDTree(rows).query(points := np.r_[path, rows[:5]])[0]
    assert NearestRows(rows).distances(points) == pytest.approx(exact, rel=1e-5, abs=1e-7)


def test_single_leaf_trees_among_others():
    model = RandomForestClassifier(40, random_state=0).fit([[0], [1], [2]], [0, 0, 1])
    assert {tree.tree_.n_leaves for tree in model.estimators_} == {1, 2}
    assert_agrees(model, np.arange(-1, 4, 0.5)[:, None])


def test_a_tree_with_hundreds_of_distinct_leaf_values():
    random = np.random.default_rng(0)
    X, y, weights = table(random, 9000), random.random(9000) < 0.5, random.random(9000)
    model = DecisionTreeClassifier(min_samples_leaf=8, random_state=0).fit(X, y, weights)
    assert len(np.unique(model.tree_.value[model.tree_.feature < 0, 0, 1])) > 512
    assert_agrees(model, table(random, 2000))


def test_order_layout_threads_and_pickling_change_nothing():
    random = np.random.default_rng(0)
    fast, X = FastForest(of_scikit_learn(fit(random, min_samples_leaf=3)), 6), table(random, 40_000)
    expected = fast.sums(X)
    order = random.permutation(len(X))
    assert (fast.sums(X[order]) == expected[order]).all()
    assert (fast.sums(X[::-3]) == expected[::-3]).all()
    assert (fast.sums(np.asfortranarray(X)[5:9000]) == expected[5:9000]).all()
    assert (fast.sums(X.astype(float)) == expected).all()
    assert (pickle.loads(pickle.dumps(fast)).sums(X) == expected).all()
    with ThreadPoolExecutor(2) as pool:
        assert (np.concatenate([*pool.map(fast.sums, np.split(X, 8))]) == expected).all()
    assert fast.sums(X[:0]).shape == (0,)


def test_refuses_what_it_cannot_predict():
    with pytest.raises(ValueError, match="needs 6 columns"):
        FastForest(of_scikit_learn(fit(np.random.default_rng(0))), 6).sums(np.zeros((3, 5)))
    with pytest.raises(ValueError, match="two classes"):
        of_scikit_learn(DecisionTreeClassifier().fit([[0], [1], [2]], [0, 1, 2]))
