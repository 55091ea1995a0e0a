import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.metrics import adjusted_rand_score

import lsmlib as lsm
from lsmlib.factors.terrain import facing

DOWN, ACROSS = np.mgrid[:80, :61].astype(float)


def hills(seed, shape=(90, 70)):
    heights = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 6)
    return 1000 + 120 * heights / heights.std()


def circular_variance(labels, dem, size):
    bearings = np.radians(lsm.aspect(dem, size))
    known = ~np.isnan(bearings) & (labels > 0)
    sums = (np.bincount(labels[known], part(bearings[known])) for part in (np.sin, np.cos))
    return 1 - np.hypot(*sums).sum() / known.sum()


def test_facing_is_the_direction_of_the_aspect():
    bearings = np.radians(lsm.aspect(dem := hills(0), 30))
    assert facing(dem, 30, 0) == pytest.approx(np.sin(bearings), abs=1e-4)
    assert facing(dem, 30, 1) == pytest.approx(np.cos(bearings), abs=1e-4)


@pytest.mark.parametrize("shape", [1, -1], ids=["valley", "ridge"])
@pytest.mark.parametrize("fall", [0, 1.5])
@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("slant", [0, 0.6])
def test_a_valley_and_a_ridge_have_two_sides(shape, fall, noise, slant):
    offset = ACROSS - 30 - slant * (DOWN - 40)
    rough = np.random.default_rng(0).normal(0, noise, DOWN.shape)
    labels = lsm.slope_units(1000 + shape * 12 * np.abs(offset) + fall * DOWN + rough, 30)
    west, east = (set(labels[side * offset > 2]) for side in (-1, 1))
    assert (labels.max(), len(west), len(east)) == (2, 1, 1) and west != east


@pytest.mark.parametrize("turn", [np.rot90, np.fliplr, np.flipud, np.transpose])
@pytest.mark.parametrize(("fall", "least"), [(25, 0.95), (0, 0.85)], ids=["drained", "pitted"])
def test_turning_the_dem_turns_the_units(turn, fall, least):
    """Across a filled pit, equal paths are chosen by the order of the cells."""
    dem = hills(1, (200, 160)) + fall * np.arange(160)
    turned, own = lsm.slope_units(turn(dem), 30), turn(lsm.slope_units(dem, 30))
    assert adjusted_rand_score(turned.ravel(), own.ravel()) > least


@given(st.integers(0, 1000), st.sampled_from([20_000, 60_000, 200_000]), st.booleans())
def test_units_tile_the_area_in_one_piece_each_without_slivers(seed, least, coast):
    dem = hills(seed)
    dem[(dem < 930) & coast] = np.nan
    labels, (islands, _) = lsm.slope_units(dem, 30, least), ndimage.label(~np.isnan(dem))
    assert ((labels > 0) == ~np.isnan(dem)).all()
    for unit in range(1, labels.max() + 1):
        own = labels == unit
        assert ndimage.label(own)[1] == 1
        assert own.sum() * 900 >= least or own.sum() == (islands == islands[own][0]).sum()


def test_no_unit_crosses_the_streams_or_ridges_of_parallel_valleys():
    down, across = np.mgrid[:150, :200]
    dem = 10 * np.abs(across % 50 - 24.5) + down + np.random.default_rng(0).random(down.shape)
    labels, sides = lsm.slope_units(dem, 30, circular_variance=0.9), across // 25
    away = np.abs(across % 25 - 12) < 11
    assert all(len(set(sides[away & (labels == k)])) == 1 for k in np.unique(labels))


@pytest.mark.parametrize("ground", ["plain", "tilted plain", "coast"])
def test_plains_and_coasts_are_not_striped(ground):
    down, across = np.mgrid[:200, :200].astype(float)
    dem = {"plain": 0 * down, "tilted plain": 0.1 * down + 0.03 * across, "coast": 6 * down}[ground]
    if ground == "coast":
        dem[down < 10 + 6 * np.sin(across / 15)] = np.nan
    labels = lsm.slope_units(dem, 30)
    for unit, box in enumerate(ndimage.find_objects(labels), 1):
        short, long = sorted(labels[box].shape)
        assert (labels == unit).sum() > 1000 / 16 and (long < 3 * short or long <= 33)
    assert labels.max() == 1 if ground == "coast" else 30 < labels.max() < 70


@pytest.mark.real
def test_kaghan_is_cut_as_well_as_by_r_slopeunits():
    study = lsm.open_study("kaghan", units="slope")
    labels, size = study.units.labels[:] + 1, study.units.raster.cell_size
    assert labels.max() <= 1400
    assert circular_variance(labels, study.elevation[:], size) <= 0.181
    mirrored = np.fliplr(lsm.slope_units(np.fliplr(study.elevation[:]), size))
    assert adjusted_rand_score(mirrored.ravel(), labels.ravel()) > 0.99
