import shutil
import subprocess

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

import lsmlib as lsm
from lsmlib.factors import terrain

Y, X = np.mgrid[20:-21:-1, -25:26] * 10.0
INNER = np.s_[1:-1, 1:-1]


@pytest.mark.skipif(not shutil.which("gdaldem"), reason="needs gdaldem")
@pytest.mark.parametrize(
    ("tool", "ours", "tolerance"),
    [
        ("slope", terrain.slope, 1e-3),
        ("aspect", terrain.aspect, 0.1),
        ("TPI", terrain.tpi, 1e-3),
        ("TRI", terrain.ruggedness, 1e-3),
        ("roughness", terrain.relief, 1e-3),
    ],
)
def test_agrees_with_gdal(tmp_path, hills, tool, ours, tolerance):
    place = {"crs": "EPSG:32648", "transform": rasterio.Affine(30, 0, 4e5, 0, -30, 3e6)}
    with rasterio.open(tmp_path / "z.tif", "w", "GTiff", 90, 70, 1, dtype="float32", **place) as f:
        f.write(hills, 1)
    subprocess.run(["gdaldem", tool, "-q", "z.tif", "out.tif"], cwd=tmp_path, check=True)
    with rasterio.open(tmp_path / "out.tif") as file:
        difference = (ours(hills, 30) - file.read(1))[INNER]
    assert np.abs((difference + 180) % 360 - 180).max() < tolerance


@given(st.floats(1, 60), st.floats(0, 359), st.sampled_from([None, 10, 70]))
def test_a_plane_is_exact_up_to_its_edges_and_holes(angle, bearing, radius):
    downhill = X * np.sin(np.radians(bearing)) + Y * np.cos(np.radians(bearing))
    plane = -np.tan(np.radians(angle)) * downhill
    plane[10:15, 20:30] = np.nan
    known = ~np.isnan(plane)
    slope, aspect = terrain.slope(plane, 10, radius), terrain.aspect(plane, 10, radius)
    assert np.isnan(slope[~known]).all()
    assert_allclose(slope[known], angle, atol=1e-3)
    assert np.abs((aspect[known] - bearing + 180) % 360 - 180).max() < 1e-2
    assert aspect[known].min() >= 0 and aspect[known].max() < 360
    assert_allclose(terrain.curvature(plane, 10, radius)[known], 0, atol=1e-3)
    assert_allclose(terrain.roughness(plane, 10)[known], 1 / np.cos(np.radians(angle)), rtol=1e-4)


@pytest.mark.parametrize("radius", [None, 40])
def test_curvatures_of_a_dome_have_the_signs_and_units_of_arcgis(radius):
    dome, part = -0.001 * (X**2 + Y**2), np.s_[6:18, 6:-6]
    assert_allclose(terrain.curvature(dome, 10, radius)[part], 0.4, atol=1e-4)
    assert_allclose(terrain.plan_curvature(dome, 10, radius)[part], 0.2, atol=1e-4)
    assert_allclose(terrain.profile_curvature(dome, 10, radius)[part], -0.2, atol=1e-4)


def test_curvature_is_plan_less_profile_beside_holes_too(hills):
    hills[10:14, 20:30] = np.nan
    parts = terrain.plan_curvature(hills, 30) - terrain.profile_curvature(hills, 30)
    assert_allclose(terrain.curvature(hills, 30), parts, atol=1e-4)


def test_a_straight_oblique_spur_has_only_plan_curvature_on_its_crest():
    spur = 0.3 * (X + Y) - 0.001 * (X - Y) ** 2 / 2
    crest = (X == Y) & (abs(X) < 150)
    assert_allclose(terrain.plan_curvature(spur, 10)[crest], 0.2, atol=1e-4)
    assert_allclose(terrain.profile_curvature(spur, 10)[crest], 0, atol=1e-4)


@pytest.mark.parametrize("radius", [None, 60])
def test_a_lake_has_no_aspect_and_no_curvature(hills, radius):
    hills[20:50, 20:50] = 700.1
    assert np.isnan(terrain.aspect(hills, 30, radius)[25:45, 25:45]).all()
    assert (terrain.plan_curvature(hills, 30, radius)[25:45, 25:45] == 0).all()


@pytest.mark.parametrize("cells", [1, 4, 100])
def test_relief_and_tpi_equal_a_plain_window(hills, cells):
    z = hills[:20, :25].copy()
    z[5:8, 5:9] = np.nan
    padded = np.pad(z.astype(float), cells, constant_values=np.nan)
    windows = sliding_window_view(padded, (2 * cells + 1,) * 2)[~np.isnan(z)]
    own = z[~np.isnan(z)]
    span = np.nanmax(windows, axis=(1, 2)) - np.nanmin(windows, axis=(1, 2))
    others = (np.nansum(windows, axis=(1, 2)) - own) / ((~np.isnan(windows)).sum(axis=(1, 2)) - 1)
    assert_allclose(terrain.relief(z, 30, 30 * cells)[~np.isnan(z)], span, atol=1e-3)
    assert_allclose(terrain.tpi(z, 30, 30 * cells)[~np.isnan(z)], own - others, atol=1e-3)


def test_a_radius_removes_short_waves():
    rippled = 0.5 * X + 3 * np.sin(2 * np.pi * X / 50)
    assert np.ptp(terrain.slope(rippled, 10)[:, 10:-10]) > 15
    assert_allclose(
        terrain.slope(rippled, 10, 40)[:, 10:-10], np.degrees(np.arctan(0.5)), atol=0.01
    )


def test_a_lone_cell_keeps_a_value():
    z = np.full((3, 3), np.nan)
    z[1, 1] = 5
    for function in (terrain.slope, terrain.profile_curvature, terrain.relief, terrain.tpi):
        assert function(z, 10)[1, 1] == 0


ON_ARRAYS = {
    **{name: (30,) for name in ("slope", "aspect", "curvature", "relief", "tpi", "ruggedness")},
    **{"slope_length": (30,), "slope_units": (30,), "flow_accumulation": ()},
    **{"natural_breaks": (3,), "quantile_breaks": (3,), "classify": ([1000],)},
}


@pytest.mark.parametrize("name", ON_ARRAYS)
@pytest.mark.parametrize("kind", [np.int16, np.float32])
def test_a_masked_cell_is_no_data(hills, name, kind):
    stored = hills.astype(kind)
    stored[5:9, 7:12] = -9999
    blank, function = np.where(stored == -9999, np.nan, stored), getattr(lsm, name)
    found = function(np.ma.masked_equal(stored, -9999), *ON_ARRAYS[name])
    np.testing.assert_array_equal(np.asarray(found), function(blank, *ON_ARRAYS[name]))
