import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import minimum_filter

from lsmlib.factors import hydrology, terrain

HEIGHTS = arrays(np.float32, (9, 11), elements=st.sampled_from([0, 1, 2, 3, 4, 5, np.nan]))


def filled_by_lowering_water(z):
    """Planchon and Darboux (2001): flood everything, and let it run off."""
    water = np.where(np.isnan(z), -np.inf, np.inf)
    for _ in range(z.size):
        lowest = minimum_filter(water, 3, mode="constant", cval=-np.inf)
        water, before = np.where(np.isnan(z), -np.inf, np.maximum(z, lowest)), water
        if (water == before).all():
            break
    return np.where(np.isnan(z), np.nan, water)


def test_filling_rough_hills_equals_another_method(hills):
    assert (hydrology.fill_depressions(hills) > hills).sum() > 100
    assert_array_equal(hydrology.fill_depressions(hills), filled_by_lowering_water(hills))


@given(HEIGHTS)
def test_filling_equals_another_method_with_ties_and_holes(z):
    assert_array_equal(hydrology.fill_depressions(z), filled_by_lowering_water(z))


@given(HEIGHTS)
def test_all_water_leaves_a_walled_basin_by_its_one_gap(z):
    basin = np.pad(np.nan_to_num(z), 1, constant_values=100)
    basin[0, 4] = -1
    cells = hydrology.flow_accumulation(basin)
    assert cells[0, 4] == basin.size


def test_water_takes_the_steepest_way_and_not_the_lowest_neighbour():
    rows, columns = np.mgrid[:10, :8]
    cells = hydrology.flow_accumulation(-rows - 0.2 * columns)
    assert_array_equal(cells[:-1], rows[:-1] + 1)


def test_twi_is_finite_on_flats():
    flat = np.zeros((20, 20))
    index = hydrology.twi(hydrology.flow_accumulation(flat), terrain.slope(flat, 30), 30)
    assert np.isfinite(index).all()
    assert_allclose(index.min(), np.log(30 / 0.001), rtol=1e-6)


def test_indices_follow_their_equations():
    cells, slope = np.array([10.0]), np.array([45.0])
    assert_allclose(hydrology.twi(cells, slope, 30), np.log(300))
    assert_allclose(hydrology.spi(cells, slope, 30), 300)
    unit_plot = np.degrees(np.arcsin([0.0896]))
    assert_allclose(hydrology.sti(np.array([1.0]), unit_plot, 22.13), 1)
