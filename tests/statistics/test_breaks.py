from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsmlib.core.errors import InputError
from lsmlib.statistics.breaks import (
    classify,
    equal_interval_breaks,
    natural_breaks,
    quantile_breaks,
)

METHODS = [natural_breaks, equal_interval_breaks, quantile_breaks]
VALUES = st.lists(st.integers(-40, 40), min_size=1, max_size=12).map(lambda v: np.array(v) / 4)


def squares_within(values, breaks):
    classes = classify(values, breaks)
    return sum(values[classes == k].var() * (classes == k).sum() for k in set(classes))


@given(VALUES, st.integers(1, 5))
def test_natural_breaks_equal_brute_force(values, classes):
    candidates = np.unique(values)[1:]
    limits = min(classes - 1, len(candidates))
    best = min(squares_within(values, breaks) for breaks in combinations(candidates, limits))
    breaks = natural_breaks(values, classes)
    assert len(breaks) == limits
    assert squares_within(values, breaks) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("method", METHODS)
@given(values=VALUES, classes=st.integers(1, 7))
def test_breaks_rise_inside_the_range_and_ignore_gaps(method, values, classes):
    breaks = method(values, classes)
    assert len(breaks) < classes
    assert (np.diff([values.min(), *breaks]) > 0).all()
    assert (breaks <= values.max()).all()
    np.testing.assert_array_equal(method([*values, np.nan, np.inf], classes), breaks)


@pytest.mark.parametrize("method", METHODS)
def test_no_values_give_no_breaks_and_a_bad_count_is_refused(method):
    assert method([np.nan], 5).size == 0
    with pytest.raises(InputError, match="classes is 0"):
        method([1, 2], 0)


def test_quantile_classes_have_equal_counts():
    values = np.random.default_rng(0).lognormal(size=1000)
    assert np.bincount(classify(values, quantile_breaks(values, 5))).tolist() == [200] * 5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_value_on_a_limit_goes_above_in_either_precision(dtype):
    assert classify(np.array([0.69, 0.7, np.nan], dtype), [0.7]).tolist() == [0, 1, -1]


def test_unsorted_breaks_are_refused():
    with pytest.raises(InputError, match="Sort"):
        classify([1], [400, 200])
