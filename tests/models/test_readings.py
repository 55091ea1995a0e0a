"""The steps that follow a paper's own reading, each against something outside our code."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mutual_info_score

import lsmlib as lsm
from lsmlib.report.record import against_the_truth
from lsmlib.statistics.breaks import information_breaks


def test_a_regression_forest_is_as_near_scikit_learns_as_another_seed_is():
    random = np.random.default_rng(0)
    X = random.integers(5, size=(900, 9)).astype(float)
    y = (X[:, 0] + random.normal(size=900) > 2).astype(int)
    theirs, other = (
        RandomForestRegressor(random_state=k).fit(X[:600], y[:600]).predict(X[600:]) for k in (0, 1)
    )
    ours, usual = (
        lsm.Forest(regression=kind).fit(X[:600], y[:600]).index(X[600:]) for kind in (True, False)
    )
    assert abs(ours - theirs).mean() <= abs(other - theirs).mean() < abs(usual - theirs).mean()


@given(st.integers(3, 15), st.integers(2, 4))
def test_information_breaks_find_a_planted_band(start, width):
    band = np.arange(10 * start, 10 * (start + width))
    values = np.r_[0:200, 0:200:10, band]
    found = information_breaks(values, np.arange(len(values)) >= 200, 3)
    assert found == pytest.approx([band[0], band[-1] + 1], abs=1)


def test_mixed_classes_follow_duwens_table_1():
    study = lsm.open_study("synthetic:duwen", "small")
    X, y = lsm.draw_samples(study, 3000)
    breaks = lsm.Classes("mixed", 6, given=False).fit(X, y).breaks_
    steps = np.diff(breaks["distance_to_roads"])
    assert steps == pytest.approx([steps[0]] * 4, rel=1e-4)
    beyond = X["distance_to_roads"][y == 0] >= breaks["distance_to_roads"][-1]
    assert beyond.mean() == pytest.approx(1 / 3, abs=0.02)
    assert breaks["plan_curvature"].tolist() == [-0.001, 0.001]
    assert breaks["slope"] == pytest.approx(lsm.natural_breaks(X["slope"][y == 0], 6))


def test_both_rescues_find_a_factor_that_acts_only_with_others():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(2, size=(4000, 4)), columns=list("abcz"))
    odds = (X[list("abc")] - 0.5).sum(axis=1) * (0.4 + 1.6 * X["z"])
    y = (random.logistic(size=4000) < odds).astype(int)
    assert "z" not in lsm.DetectorScreen().fit(X.astype(str), y).selected_
    for rule in (True, "enhancing"):
        assert "z" in lsm.DetectorScreen(rescue=rule).fit(X.astype(str), y).selected_


def test_the_likelihood_ratio_is_twice_the_mutual_information():
    rock, y = np.repeat(list("abc"), 40), np.random.default_rng(0).integers(2, size=120)
    found = lsm.likelihood_ratio_test(pd.DataFrame({"rock": rock}), y).loc["rock"]
    assert found["G"] == pytest.approx(240 * mutual_info_score(rock, y))
    assert found["p"] == pytest.approx(np.exp(-found["G"] / 2))


def test_a_row_takes_the_mean_and_the_commonest_class_of_its_square():
    study = lsm.open_study("synthetic:wushan", "small")
    squares, rows = lsm.grid_squares(study, 1000), lsm.draw_samples(study, 10**6).background
    seen = lsm.SquareValues(squares).fit_transform(rows.X)
    square = squares.grid.locate(*rows.places.T)
    inside = np.isin(square, squares.table.index)
    assert 0.8 < inside.mean() < 1
    pd.testing.assert_frame_equal(seen[~inside], rows.X[~inside], check_dtype=False)
    assert seen[inside].groupby(square[inside]).nunique(dropna=False).max().max() == 1
    means = rows.X["elevation"].groupby(square).transform("mean")
    assert np.median(abs(seen["elevation"] - means)[inside]) < 1


def test_aridity_counts_only_the_warm_months():
    warm = np.isin(np.arange(12), [6, 7])
    assert lsm.aridity(np.where(warm, 25, 5), [124] * 12) == pytest.approx(0.16 * 62 * 25 / 248)
    assert np.isnan(lsm.aridity([5] * 12, [100] * 12))
    with pytest.raises(lsm.InputError, match="twelve months"):
        lsm.moisture_index([15], [1200])


@given(st.floats(10, 25), st.floats(10, 300))
def test_the_moisture_index_rises_with_rain_and_falls_with_warmth(heat, rain):
    year = np.ones((12, 1))
    own, wetter, warmer = lsm.moisture_index(
        year * [heat, heat, heat + 3], year * [rain, 2 * rain, rain]
    )
    assert wetter + 100 == pytest.approx(2 * (own + 100))
    assert warmer < own


def test_the_truth_itself_finds_all_that_was_planted():
    study = lsm.open_study("synthetic:xiaojin", "small")
    truth = lsm.Surface(study=study, layer=study.truth, name="truth")
    (said,) = against_the_truth(truth, ["slope", "ndvi", "elevation", "hails", "lithology"])
    assert "keeps all but seismic_intensity and distance_to_roads" in said
    assert "is lost" in said and "it keeps ndvi." in said
    own, best = (word for word in said.replace(".", " ").split() if word.endswith("%"))
    assert own == best
