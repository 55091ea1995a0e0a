from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

import lsmlib as lsm
from lsmlib.kernels.nodes import of_scikit_learn, votes
from lsmlib.learn.added import recoded
from lsmlib.learn.networks import learning_rates
from lsmlib.runs.model_data import pack, unpack
from lsmlib.statistics.fitting import fit_logistic
from lsmlib.twins.recipe import recipe

CURVED = [
    lsm.Forest(),
    lsm.TunedForest((10, 30), (2, 8)),
    lsm.PrunedTree(),
    lsm.BoostedTrees(),
    lsm.Perceptron(),
    lsm.BoostedPerceptron(),
    lsm.RadialBasisNetwork(),
    lsm.BackPropagation(),
    lsm.SupportVectors(),
    lsm.Additive(),
]


@pytest.mark.parametrize("model", CURVED, ids=lambda model: type(model).__name__)
def test_each_model_learns_a_disc_and_works_in_scikit_learn(model):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)))
    y = (X[0] ** 2 + X[1] ** 2 < 1.4).to_numpy(int)
    assert cross_val_score(model, X, y, cv=2, scoring="roc_auc").min() > 0.85
    first, second = (clone(model).fit(X, y).predict_proba(X) for _ in range(2))
    assert np.array_equal(first, second)


def test_logistic_regression_recovers_its_coefficients():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(20_000, 2)), columns=["a", "b"])
    y = (2 * X["a"] - X["b"] + random.logistic(size=len(X)) > 0).to_numpy(int)
    model = lsm.Logistic(1e4).fit(X, y)
    assert model.regression_.coef_[0] == pytest.approx([2, -1], abs=0.08)
    assert f"− {-model.regression_.coef_[0, 1]:.3f} × b" in model.equation()


def test_weighted_distinct_rows_give_the_plain_machine():
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (600, 3)) / 3
    y = (X.sum(axis=1) + random.normal(0, 0.4, 600) > 1.5).astype(int)
    ours = lsm.SupportVectors(20, 1.3).fit(X, y).decision_function(X)
    assert ours == pytest.approx(SVC(C=20, gamma=1.3).fit(X, y).decision_function(X), abs=0.02)


def test_a_cut_tree_votes_as_a_tree_grown_to_that_depth():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 1)).astype(np.float32)
    y = (X[:, 0] + random.normal(size=300) > 0).astype(int)
    deep, shallow = (RandomForestClassifier(5, max_depth=d, random_state=0) for d in (20, 3))
    cut = votes(of_scikit_learn(deep.fit(X, y)), X, [3, 20]).mean(axis=0)
    assert cut[0] == pytest.approx(shallow.fit(X, y).predict_proba(X)[:, 1])
    assert cut[1] == pytest.approx(deep.predict_proba(X)[:, 1])


def test_the_learning_rate_falls_tenfold_in_thirty_epochs():
    rates = learning_rates(80)
    assert rates[[0, 30]] == pytest.approx([0.3, 0.03])
    assert rates.min() >= 0.01


def test_the_search_grid_holds_the_papers_winners():
    winners, forest = lsm.published_table("yunyang", "table_4"), lsm.TunedForest()
    assert set(winners.iloc[:, 1]) <= set(forest.trees)
    assert set(winners.iloc[:, 2]) <= set(forest.depths)


def test_the_cluster_picks_on_rows_that_it_did_not_fit(samples):
    candidates = {
        "noise": lsm.pipeline(lsm.Keep(["noise"]), lsm.Encode(), lsm.Forest(30)),
        "slope": lsm.pipeline(lsm.Keep(["slope"]), lsm.Encode(), lsm.Logistic()),
    }
    cluster = lsm.BestOf(candidates).fit(*lsm.Balance()(samples))
    assert cluster.best_ == "slope"
    assert len(cluster.training_) == pytest.approx(800 * 6 / 7, abs=2)


def test_shared_steps_are_fitted_once_and_give_the_plain_pipeline(samples):
    start = lsm.Balance(), lsm.Encode(scale=True)
    models = {c: lsm.pipeline(*start, lsm.Logistic(c)) for c in (1, 2)}
    fitted = lsm.fit_models(models, samples)
    assert fitted[1][1] is fitted[2][1]
    alone = clone(models[2]).fit(*samples).predict_proba(samples.X)[:, 1]
    assert lsm.susceptibility(fitted[2], samples.X) == pytest.approx(alone)


@pytest.mark.parametrize("seed", [0, 1])
def test_each_zones_planted_driver_comes_out_near_the_top(seed):
    study = lsm.open_study("synthetic:yunyang", "small", seed)
    train, test = lsm.split(lsm.draw_samples(study, 8000, seed=seed), 0.2, seed)
    forest = lsm.pipeline(lsm.Encode(), lsm.Forest(seed=seed))
    zoned = lsm.ByZone(forest).fit(*lsm.Balance(by_zone=True, seed=seed)(train))
    for number, (name, rows) in enumerate(lsm.by_zone(test, study.zone_names).items()):
        driver, model = next(iter(recipe("yunyang").zones[name].drivers)), zoned.zones_[number]
        assert driver in lsm.impurity_importance(model).index[:3]
        assert driver in lsm.permutation_importance(model, rows.thin(500, 500)).index[:3]


def test_a_zone_with_few_landslides_uses_the_parent(study):
    samples = lsm.Balance()(lsm.draw_samples(lsm.with_clustered_zones(study), 2000))
    zoned = lsm.ByZone(lsm.pipeline(lsm.Encode(), lsm.Forest(10)), fewest=1000).fit(*samples)
    assert np.array_equal(zoned.index(samples.X), lsm.susceptibility(zoned.model_of(0), samples.X))
    assert not zoned.zones_


@pytest.mark.parametrize("steps", [(lsm.ByZone(lsm.Logistic()),), (lsm.AddZone(), lsm.Forest(9))])
def test_another_studys_zones_are_matched_by_name_or_refused(steps):
    study = lsm.open_study("synthetic:yunyang", "small")
    X, y = lsm.draw_samples(study, 2000)
    model = lsm.pipeline(*steps[:-1], lsm.Encode(), steps[-1]).fit(X, y)
    names = study.zone_names

    def mapped(**changes):
        return lsm.predict_maps({"": model}, replace(study, **changes))[""].values()

    backwards = recoded(study, study.zones, list(range(len(names)))[::-1], np.int16)
    assert np.array_equal(mapped(zones=backwards, zone_names=names[::-1]), mapped())
    assert not np.array_equal(mapped(zones=backwards), mapped())
    for other in ({"zone_names": ("new", *names[1:])}, {"zones": None, "zone_names": ()}):
        with pytest.raises(lsm.InputError, match=f"needs zones among {names[0]}"):
            mapped(**other)
    with pytest.raises(lsm.InputError, match="each row's zone"):
        lsm.susceptibility(model, X.reset_index(drop=True))


def test_clusters_fit_only_their_own_places(study):
    first, second = (lsm.with_clustered_zones(study, count) for count in (4, 3))
    zoned = lsm.ByZone(lsm.pipeline(lsm.Encode(), lsm.Forest(3)))
    with pytest.raises(lsm.InputError, match="needs zones among cluster 1 at"):
        lsm.predict_maps({"": zoned.fit(*lsm.draw_samples(first, 2000))}, second)


def test_a_parent_that_no_zone_needs_is_fitted_on_first_use_as_it_would_have_been(study):
    X, y = lsm.Balance()(lsm.draw_samples(lsm.with_clustered_zones(study), 2000))
    zones, forest = X.index.get_level_values("zone"), lsm.pipeline(lsm.Encode(), lsm.Forest(10))
    seen = zones == zones.value_counts().idxmax()
    expected = lsm.susceptibility(clone(forest).fit(X[seen], y[seen]), X[~seen])
    zoned = lsm.ByZone(forest, fewest=1).fit(rows := X[seen].copy(), y[seen])
    zoned.predict(rows)
    assert "members_" not in vars(zoned)
    rows["slope"] = 0.0
    zoned.set_params(model__forest__seed=1)
    stored, _ = unpack(pack(zoned, ""), X.attrs["factors"])
    for model in (stored, zoned):
        assert np.array_equal(model.index(X[~seen]), expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [0.02, 1, 1e4, np.inf])
def test_logistic_regression_minimises_its_penalised_loss_without_a_warning(C):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 2)), np.arange(200) % 2
    model = lsm.Logistic(C).fit(X := X + y[:, None], y)

    def loss(b):
        return np.logaddexp(0, (1 - 2 * y) * (X @ b[1:] + b[0])).sum() + b[1:] @ b[1:] / (2 * C)

    assert model.regression_.coef_[0] == pytest.approx(minimize(loss, np.zeros(3)).x[1:], abs=1e-3)


@pytest.mark.parametrize("penalty", [0.01, 1, 1e4])
def test_our_newton_steps_end_where_scikit_learns_do(penalty):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 6)) * [1, 1, 5, 0.1, 300, 1]
    X[:, 5] = X[:, 0] > 0
    y = (random.logistic(size=len(X)) < X[:, 0] + X[:, 2] / 3 - 2).astype(int)
    weights = random.uniform(0.5, 2, len(y))
    theirs = LogisticRegression(solver="newton-cholesky").fit(X, y, penalty * weights)
    ours = fit_logistic(X, y, penalty, weights)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-7)


def test_a_logistic_fit_bears_repeated_and_constant_columns_and_a_clean_parting():
    x = np.linspace(-1, 1, 200)
    X = np.c_[x, x, np.ones(200), np.zeros(200)]
    index = fit_logistic(X, (x > 0).astype(int), np.inf).decision_function(X)
    assert np.isfinite(index).all() and ((index > 0) == (x > 0)).all()


def test_a_logistic_fit_does_not_depend_on_a_columns_origin():
    random = np.random.default_rng(0)
    y = (random.logistic(size=500) < (X := random.normal(size=(500, 2)))[:, 0]).astype(int)
    near, far = (fit_logistic(own, y, 1, tol=1e-7).decision_function(own) for own in (X, X + 1e9))
    np.testing.assert_allclose(far, near, atol=1e-4)
