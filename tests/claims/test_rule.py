import numpy as np
import pandas as pd
import pytest
from lsmlib.replication.claims.register import CLAIMS, HELD_OUT
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import lsmlib as lsm
from lsmlib.replication.claims.rule import HOLDS, NO_DIFFERENCE, REVERSED, UNTESTED, decide
from lsmlib.replication.claims.trials import detector_scores


def experiment(seed, effect, scheme):
    """Two models of one factor each, on overlapping folds. They are equal if ``effect`` is 0."""
    random = np.random.default_rng(seed)
    y = np.arange(400) % 2
    X = random.normal(size=(400, 2)) + np.outer(y, [0.8 + effect, 0.8])
    places = pd.MultiIndex.from_arrays(random.random((2, 400)), names=["x", "y"])
    gains = []
    for train, test in lsm.make_folds(pd.DataFrame(X, places), y, scheme, 5, 2, seed):
        fits = (LinearDiscriminantAnalysis().fit(X[train, k, None], y[train]) for k in (0, 1))
        scores = (fit.decision_function(X[test, k, None]) for k, fit in enumerate(fits))
        gains.append(np.subtract(*(lsm.roc_area(y[test], score) for score in scores)))
    return decide(pd.DataFrame({"rival": gains}), 5).outcome


@pytest.mark.parametrize("scheme", ["random", "spatial"])
def test_the_rule_is_quiet_without_an_effect(scheme):
    alarms = np.mean([experiment(seed, 0, scheme) != NO_DIFFERENCE for seed in range(150)])
    assert alarms <= 0.07


@pytest.mark.parametrize(("effect", "outcome"), [(1.0, HOLDS), (-0.8, REVERSED)])
def test_the_rule_finds_a_planted_effect(effect, outcome):
    assert [experiment(seed, effect, "spatial") for seed in range(20)].count(outcome) >= 17


def test_the_jackknife_has_its_nominal_rate():
    groups = np.random.default_rng(0).normal(size=(1000, 5))
    left_out = (groups.sum(axis=1, keepdims=True) - groups) / 4
    outcomes = [decide(pd.DataFrame({"a": row}), 5, held_out=False).outcome for row in left_out]
    assert 1 - outcomes.count(NO_DIFFERENCE) / 1000 == pytest.approx(0.05, abs=0.02)


def test_best_needs_every_rival_and_falls_to_one():
    wobble = np.array([-1, 1, 0, 1, -1]) / 100

    def outcome(*means):
        return decide(pd.DataFrame({str(m): m + wobble for m in means}), 5).outcome

    assert [outcome(0.1, 0.2), outcome(0.1, 0), outcome(0.1, -0.1)] == [
        HOLDS,
        NO_DIFFERENCE,
        REVERSED,
    ]
    assert decide(pd.DataFrame({"a": np.zeros(5)}), 5).outcome == UNTESTED


def test_the_claims_about_q_can_be_fed():
    scores = detector_scores(lsm.open_study("synthetic:hong_kong", "small"), "random")
    stability, rain = (
        claim.gains(scores[claim.measure]) for claim in CLAIMS if claim.measure not in HELD_OUT
    )
    assert stability.shape == (10, 1)
    study = lsm.open_study("synthetic:hong_kong", "small")
    samples = lsm.draw_samples(study, 60_000)
    train = samples[lsm.make_folds(*samples, "random", 5, 2)[0][0]]
    q = [lsm.detect_on_squares(train, lsm.grid_squares(study, s)) for s in (1000, 2000, 5000)]
    plain, weighted = (
        stats.spearmanr(np.column_stack([each[kind] for each in q]))[0][np.triu_indices(3, 1)]
        for kind in ("plain", "weighted")
    )
    assert stability.iloc[0, 0] == pytest.approx((weighted - plain).mean())
    assert rain.mean(axis=None) > 0


def test_a_lower_error_is_a_gain():
    claim = next(claim for claim in CLAIMS if claim.measure == "MAE")
    scores = pd.DataFrame({claim.subject: [0.395], claim.rivals[0]: [0.420]})
    assert claim.gains(scores).iloc[0, 0] == pytest.approx(claim.printed())


def unstable_experiment(seed):
    """Two equal models that each learn twenty faint factors, so that their training sets matter."""
    random = np.random.default_rng(seed)
    y = np.arange(200) % 2
    tables = random.normal(size=(2, 200, 20)) + 0.1 * y[:, None]
    gains = []
    for train, test in lsm.make_folds(tables[0], y, "random", 5, 2, seed):
        scores = (X[test] @ (X[train].T @ (y[train] - 0.5)) for X in tables)
        gains.append(np.subtract(*(lsm.roc_area(y[test], score) for score in scores)))
    return np.array(gains)


def test_with_unstable_models_the_rule_is_near_its_rate_and_a_plain_t_test_is_not():
    gains = [unstable_experiment(seed) for seed in range(400)]
    ours = np.mean([decide(pd.DataFrame(each), 5).outcome != NO_DIFFERENCE for each in gains])
    plain = np.mean([stats.ttest_1samp(each, 0).pvalue < 0.05 for each in gains])
    assert 0.01 <= ours <= 0.07
    assert plain > 0.2
