import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from lsmlib.kernels import forest
from lsmlib.kernels.bitsets import BLOCK
from lsmlib.kernels.forest import FastForest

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


def table(random, rows, gaps=0.0):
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
    X[random.random(X.shape) < gaps] = np.nan
    return X


def fit(random, kind=RandomForestClassifier, rows=200, gaps=0.0, **options):
    X = table(random, rows, gaps)
    y = np.nan_to_num(X[:, 0]) + random.normal(size=rows) > 0
    y[:2] = False, True
    if kind is not DecisionTreeClassifier:
        options["n_estimators"] = 11
    return kind(random_state=0, **options).fit(X, y)


def assert_agrees(model, X):
    expected = model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(FastForest(model).predict(X), expected, rtol=0, atol=1e-12)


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


@given(seeds, kinds, st.sampled_from([0.0, 0.2]), st.sampled_from([0.0, 0.001, 0.3, 1.0]))
def test_missing_values_go_where_scikit_learn_sends_them(seed, kind, in_training, in_map):
    random = np.random.default_rng(seed)
    assert_agrees(fit(random, kind, gaps=in_training), table(random, 600, in_map))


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


@pytest.mark.parametrize("quantile", [0, 0.5])
def test_large_trees_are_walked_and_counted(monkeypatch, quantile):
    random = np.random.default_rng(0)
    model = fit(random)
    sizes = [tree.tree_.n_leaves for tree in model.estimators_]
    monkeypatch.setattr(forest, "MOST_LEAVES", np.quantile(sizes, quantile) - 1)
    assert_agrees(model, table(random, 700, gaps=0.01))


def test_order_layout_threads_and_pickling_change_nothing():
    random = np.random.default_rng(0)
    fast, X = FastForest(fit(random, min_samples_leaf=3)), table(random, 2000)
    expected = fast.predict(X)
    order = random.permutation(len(X))
    assert (fast.predict(X[order]) == expected[order]).all()
    assert (fast.predict(X[::-3]) == expected[::-3]).all()
    assert (fast.predict(np.asfortranarray(X)[5:900]) == expected[5:900]).all()
    assert (fast.predict(X.astype(float)) == expected).all()
    assert (pickle.loads(pickle.dumps(fast)).predict(X) == expected).all()
    with ThreadPoolExecutor(2) as pool:
        assert (np.concatenate([*pool.map(fast.predict, np.split(X, 8))]) == expected).all()
    assert fast.predict(X[:0]).shape == (0,)


def test_refuses_what_it_cannot_predict():
    with pytest.raises(ValueError, match="needs 6 columns"):
        FastForest(fit(np.random.default_rng(0))).predict(np.zeros((3, 5)))
    with pytest.raises(ValueError, match="two classes"):
        FastForest(DecisionTreeClassifier().fit([[0], [1], [2]], [0, 1, 2]))
