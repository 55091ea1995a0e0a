"""Every public estimator is a sound scikit-learn estimator, and cannot be silently wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import lsmlib as lsm
from lsmlib.kernels import bitsets, growing, nearest

TWO = {"line": lsm.Logistic(), "trees": lsm.Forest(5)}
MADE = {
    "BestOf": lsm.BestOf(TWO, 3),
    "Blend": lsm.Blend(TWO),
    "Tuned": lsm.Tuned(TWO),
    "ByZone": lsm.ByZone(lsm.Logistic()),
    "Forest": lsm.Forest(10),
    "TunedForest": lsm.TunedForest((3, 8), (2, 5)),
    "BoostedTrees": lsm.BoostedTrees(10),
    "TunedBoosting": lsm.TunedBoosting((3, 8), (1, 2)),
    "BoostedPerceptron": lsm.BoostedPerceptron(2),
    "BackPropagation": lsm.BackPropagation(epochs=15),
    "DetectorScreen": lsm.DetectorScreen(draws=1),
    "GainElimination": lsm.GainElimination(lsm.SupportVectors()),
}
PUBLIC = {name: getattr(lsm, name) for name in lsm.__all__}
ESTIMATORS = {
    name: MADE.get(name) or kind()
    for name, kind in PUBLIC.items()
    if isinstance(kind, type) and issubclass(kind, BaseEstimator)
}
_LABELS = "it uses the labels 1 and 2, or words, which do not say which class the landslides are"
_NEED_ZERO_AND_ONE = dict.fromkeys(("check_estimators_dtypes", "check_fit2d_1feature"), _LABELS)
_WEIGHTS = _NEED_ZERO_AND_ONE | dict.fromkeys(
    ("check_classifiers_classes", "check_classifier_data_not_an_array"), _LABELS
)
_CATEGORIES = dict.fromkeys(
    (
        *("check_pipeline_consistency", "check_estimators_pickle", "check_fit_idempotent"),
        *("check_transformer_general", "check_transformer_data_not_an_array"),
        *("check_methods_sample_order_invariance", "check_methods_subset_invariance"),
    ),
    "it subtracts outputs, which are the names of classes",
)
_STEPS = (
    *("Applicability", "Balance", "RejectFalseNegatives", "DetectorScreen", "WeightedScreen"),
    *("GainElimination", "RecursiveElimination"),
)
EXCEPTIONS = dict.fromkeys(_STEPS, _NEED_ZERO_AND_ONE) | {
    "ClassWeights": _WEIGHTS,
    "SmoothedWeights": _WEIGHTS,
    "Classes": _NEED_ZERO_AND_ONE | _CATEGORIES,
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_checks_of_scikit_learn(name):
    declared = EXCEPTIONS.get(name, {})
    results = check_estimator(ESTIMATORS[name], on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert set(failed) == set(declared)
    assert len(results) > 30


@pytest.fixture(scope="module")
def plain():
    """A user's own table: shuffled, with words, and with labels as a column."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"slope": random.normal(size=600), "noise": random.normal(size=600)})
    table["rock"] = random.choice(["shale", "granite"], 600)
    odds = 2.5 * table["slope"] + (table["rock"] == "shale") - 1.5
    table["slid"] = odds + random.logistic(size=600) > 0
    table = table.sample(frac=1, random_state=0)
    return table, table.pop("slid")


def chained(step):
    """Return a pipeline in which the step has its usual place."""
    if isinstance(step, lsm.ClassWeights):
        return lsm.pipeline(step)
    if is_classifier(step):
        return lsm.pipeline(lsm.Encode(scale=True), step)
    if isinstance(step, lsm.CollinearityScreen | lsm.GainElimination):
        return lsm.pipeline(lsm.ClassWeights(), step, lsm.Logistic())
    return lsm.pipeline(step, lsm.Encode(), lsm.Logistic())


@pytest.mark.parametrize("name", sorted(set(ESTIMATORS) - {"Applicability"}))
def test_each_works_on_a_plain_table_whose_index_is_shuffled(plain, name):
    model, (X, y) = chained(ESTIMATORS[name]), plain
    scores = cross_val_score(model, X, y, cv=2, scoring="roc_auc", error_score="raise")
    assert scores.mean() > 0.75
    tidy = clone(model).fit(X.reset_index(drop=True), y.to_numpy(int))
    assert np.array_equal(
        lsm.susceptibility(clone(model).fit(X, y), X), lsm.susceptibility(tidy, X)
    )


@pytest.mark.parametrize(
    ("model", "key", "useless", "good"),
    [
        (lsm.ClassWeights(classes=lsm.Classes()), "classes__classes", 1, 5),
        (lsm.Blend({"a": chained(lsm.Keep())}), "parts__a__keep__names", ["noise"], ["slope"]),
        (
            lsm.Tuned({"a": lsm.ClassWeights()}),
            "candidates__a__classes",
            lsm.Classes(classes=1),
            None,
        ),
        (lsm.ByZone(chained(lsm.Keep())), "model__keep__names", ["noise"], ["slope"]),
    ],
)
def test_a_search_reaches_nested_settings(plain, model, key, useless, good):
    search = GridSearchCV(
        model, {key: [useless, good]}, cv=3, scoring="roc_auc", error_score="raise"
    )
    assert search.fit(*plain).best_index_ == 1
    assert search.best_estimator_.get_params()[key] == good


@pytest.mark.parametrize("names", [["a", "b"], [0, 1]])
def test_reordered_columns_are_refused_or_found_by_name(plain, names):
    X, y = plain[0][["slope", "noise"]].set_axis(names, axis=1), plain[1]
    with pytest.raises(ValueError, match="order"):
        lsm.Logistic().fit(X, y).predict_proba(X[names[::-1]])
    weights = lsm.ClassWeights().fit(X, y)
    assert np.array_equal(weights.decision_function(X[names[::-1]]), weights.decision_function(X))


@pytest.mark.parametrize("column", ["slope", "rock"])
@pytest.mark.parametrize("step", [lsm.ClassWeights(), lsm.SmoothedWeights(), lsm.Encode()])
def test_a_missing_value_gets_no_weight(plain, step, column):
    X, y = plain
    with pytest.raises(lsm.InputError, match=f"{column}' holds NaN"):
        clone(step).fit(X, y).transform(X.assign(**{column: X[column].where(y)}))


def test_labels_in_words_give_no_map(plain):
    X, y = plain[0][["slope"]], np.where(plain[1], "landslide", "stable")
    with pytest.raises(lsm.InputError, match="Use 1 for a landslide"):
        lsm.susceptibility(lsm.Logistic().fit(X, y), X)


def test_a_candidate_never_replaces_a_model_of_its_name(samples):
    own, other = (lsm.pipeline(lsm.Keep([n]), lsm.Logistic()) for n in ("slope", "noise"))
    models = {"LR": own, "cluster": lsm.BestOf({"LR": other})}
    fitted = lsm.fit_models(models, samples)
    assert [lsm.selected_factors(fitted[n]) for n in ("LR", "cluster: LR")] == [
        ["slope"],
        ["noise"],
    ]


@pytest.mark.parametrize("change", ["wrong", "gone"])
def test_a_changed_private_part_costs_only_speed(plain, monkeypatch, change):
    X, y = plain[0][["slope", "noise"]], plain[1]
    many = X.sample(5000, replace=True, random_state=0)

    def answers():
        found = [model.fit(X, y).index(many) for model in (lsm.Forest(5), lsm.BoostedTrees(5))]
        return np.array([*found, lsm.Applicability().fit(X, y).dissimilarity(many + 0.5)])

    expected, is_wrong = answers(), change == "wrong"
    monkeypatch.setattr(bitsets, "sum_of_trees", is_wrong and (lambda *a: np.zeros(a[2])))
    monkeypatch.setattr(
        nearest, "_least_squares", is_wrong and (lambda *a: np.zeros(a[0].shape[1]))
    )
    monkeypatch.setattr(growing, "_grow", None)
    assert answers() == pytest.approx(expected, abs=1e-5)


def test_tuned_boosting_chooses_as_a_search_over_whole_models_does(plain):
    X, y = lsm.Encode().fit_transform(plain[0]), plain[1].to_numpy()
    grid = {f"{d} {n}": lsm.BoostedTrees(n, d, 0.08, 0.7) for d in (1, 4) for n in (2, 20, 150)}
    quick, slow = lsm.TunedBoosting((2, 20, 150), (1, 4)).fit(X, y), lsm.Tuned(grid).fit(X, y)
    assert f"{quick.model_.depth} {quick.model_.trees}" == slow.best_
    np.testing.assert_array_equal(quick.index(X).round(6), slow.index(X).round(6))


def test_a_blend_weighs_its_parts_and_fits_a_shared_step_once(plain):
    encode, (X, y) = lsm.Encode(), plain
    parts = {name: lsm.pipeline(encode, model) for name, model in TWO.items()}
    blend = clone(lsm.Blend(parts, [3, 1])).fit(X, y)
    line, trees = (lsm.susceptibility(clone(part).fit(X, y), X) for part in parts.values())
    np.testing.assert_allclose(blend.index(X), 0.75 * line + 0.25 * trees, atol=1e-8)
    assert blend.parts_["line"][0] is blend.parts_["trees"][0]
    with pytest.raises(lsm.InputError, match="2 weights above 0"):
        lsm.Blend(parts, [1, 0]).fit(X, y)
