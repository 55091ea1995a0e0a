import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, spearmanr

from lsmlib.core.study import MAPPED
from lsmlib.statistics.breaks import classify, natural_breaks, quantile_breaks
from lsmlib.twins.landslides import draw_cells
from lsmlib.twins.truth import chances, fit_to_counts
from lsmlib.twins.write import recipe


def mapped(study):
    return np.flatnonzero(study.status[:] == MAPPED)


def largest_shift(study, name):
    """Return the most that a class's share of the truth differs from its share of the area."""
    cells = mapped(study)
    values = study.layers[name].take(cells)
    if not study.factors[name].categories:
        values = classify(values, quantile_breaks(values, 5))
    area, truth = (np.bincount(values.astype(int), w) for w in (None, study.truth.take(cells)))
    return np.abs(area / area.sum() - truth / truth.sum()).max()


def test_seismic_intensity_and_the_noise_have_no_effect_of_their_own(small):
    study, twin = small("xiaojin"), recipe("xiaojin")
    assert largest_shift(study, twin.interaction.factor) < 1e-4
    # The sampling error of a class's share among 616 landslides is about 0.02.
    assert all(largest_shift(study, name) < 0.03 for name in twin.noise)
    assert all(largest_shift(study, name) > 0.06 for name in twin.drivers)


@pytest.mark.parametrize("seed", range(3))
def test_the_interaction_shows_in_a_training_set(small, seed):
    study, interaction = small("xiaojin", seed), recipe("xiaojin").interaction
    random = np.random.default_rng(seed)
    cells = [random.choice(pool, 370, False) for pool in (study.landslides.cell, mapped(study))]
    table = study.table(np.concatenate(cells)).assign(label=np.repeat([1, 0], 370))
    partner = table[interaction.partner]
    p_values = [
        chi2_contingency(pd.crosstab(rows[interaction.factor], rows.label)).pvalue
        for _, rows in table.groupby(classify(partner, natural_breaks(partner, 5)))
    ]
    assert min(p_values) < 1e-6


@pytest.mark.parametrize("seed", range(2))
def test_yunyangs_zones_have_the_papers_counts(small, seed):
    study = small("yunyang", seed)
    counts = np.bincount(study.zones.take(study.landslides.cell))
    assert dict(zip(study.zone_names, counts, strict=True)) == {
        "I": 89,
        "II": 286,
        "III": 44,
        "IV": 408,
    }


def test_each_zones_first_driver_is_its_strongest_factor(small):
    study = small("yunyang")
    cells = np.flatnonzero(study.truth[:] > 0)
    table = study.table(cells).select_dtypes("number").assign(truth=study.truth.take(cells))
    for position, rows in table.groupby(study.zones.take(cells)):
        ranks = rows.rank()
        strongest = ranks.drop(columns="truth").corrwith(ranks.truth).abs().idxmax()
        assert strongest == next(iter(recipe("yunyang").zones[study.zone_names[position]].drivers))


def test_hong_kong_has_its_gauges_years_and_squares(small, landscape_of):
    study = small("hong_kong")
    years = [*range(2006, 2017), 2018, 2019, 2020]
    gauges = pd.read_csv(landscape_of("hong_kong") / "gauges.csv")
    assert gauges.year.value_counts().to_dict() == dict.fromkeys(years, 86)
    assert sorted(study.rain) == years == sorted(study.landslides.year.unique())
    assert (study.landslides.year >= 2018).sum() == round(1500 * 603 / 5268)
    assert len(np.unique(study.coordinates(mapped(study)) // 5000, axis=0)) > 60


def test_hong_kongs_landslides_follow_their_own_years_rain(small):
    study = small("hong_kong")
    rain = np.log([layer.take(study.landslides.cell) for layer in study.rain.values()])
    own = study.landslides.year.to_numpy() == np.array(list(study.rain))[:, None]
    assert spearmanr(own.sum(axis=1), rain.mean(axis=1)).statistic > 0.8
    # What is left once wet years and wet places are taken out.
    anomaly = rain - rain.mean(axis=0) - rain.mean(axis=1, keepdims=True) + rain.mean()
    assert anomaly[own].mean() > 5 * anomaly.std() / own.sum() ** 0.5


def test_cells_are_drawn_with_their_chances():
    chance, random = np.tile([0, 0.02, 0.18, 0.8], 50), np.random.default_rng(0)
    drawn = np.concatenate([draw_cells(chance, random) for _ in range(400)])
    assert np.bincount(drawn % 4) / 20_000 == pytest.approx(chance[:4], abs=0.01)


def test_fitting_recovers_a_logistic_truth_from_its_counts():
    first, second = np.random.default_rng(0).integers(3, size=(2, 20_000))
    second = np.maximum(first, second)
    truth = chances(0.7 * first - 0.5 * second, 1000)
    counts = [np.bincount(codes, truth) for codes in (first, second)]
    assert fit_to_counts([first, second], counts, 1000, 0) == pytest.approx(truth, rel=1e-3)


@given(st.lists(st.floats(-10, 10), min_size=2, max_size=50), st.floats(0.01, 0.9))
def test_chances_add_up_to_the_count(logits, share):
    assert chances(np.array(logits), share * len(logits)).mean() == pytest.approx(share, rel=1e-4)
