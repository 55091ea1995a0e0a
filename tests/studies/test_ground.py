"""What is not ground, not data, or not what it is offered as."""

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine
from scipy.ndimage import distance_transform_edt, gaussian_filter, shift

import lsmlib as lsm
from lsmlib.core.errors import InputError
from lsmlib.core.study import MAPPED
from lsmlib.factors.hydrology import flow_accumulation
from lsmlib.studies.check import check_study


def bands(area, name, values, **options):
    place = {"crs": area.crs, "transform": area.transform, "dtype": values.dtype, **options}
    with rasterio.open(area.folder / name, "w", "GTiff", *values.shape[::-1], **place) as file:
        file.write(values)
    return name


@pytest.mark.parametrize(("level", "dtype"), [(0, "float32"), (0, "int16"), (-31.5, "float32")])
def test_the_sea_is_no_ground_so_random_landslides_show_no_skill(hills, level, dtype):
    land = hills.x > 402_400
    heights = level + land * (2 + (hills.z - 900) * np.clip((hills.x - 402_400) / 900, 0, 1))
    hills.raster("dem.tif", heights.round() if dtype == "int16" else heights, dtype)
    hills.slides(land)
    study = hills.load()
    assert_array_equal(study.status[:] == MAPPED, land)
    X, y = lsm.draw_samples(study)
    assert lsm.roc_area(y, X["slope"].to_numpy()) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize("fill", [0, 255, 1200, 5000])
def test_a_collar_at_any_height_is_no_data_and_leaves_no_cliff(hills, fill, dtype):
    inside = np.hypot(hills.x - 402_400, hills.y - 3_402_400) < 2300
    hills.slides(inside)
    heights = hills.z.round() if dtype == "int16" else hills.z
    clean = hills.load(dem=hills.raster("clean.tif", np.where(inside, heights, np.nan)))
    study = hills.load(dem=hills.raster("cut.tif", np.where(inside, heights, fill), dtype))
    assert not (study.status[:] == MAPPED)[~inside].any()
    assert study.cells == pytest.approx(clean.cells, rel=0.002)
    assert np.nanmax(study.layers["slope"][:]) < np.nanmax(clean.layers["slope"][:]) + 2
    assert f"exactly {fill} m" in study.notes[0]


def test_a_plain_in_whole_metres_is_ground_and_level_cells_can_be_kept(hills):
    plain = np.where(hills.x < 402_000, hills.z, 1000 + (hills.y - hills.north) / 900).round()
    hills.slides(hills.x < 402_000)
    assert hills.load(dem=hills.raster("plain.tif", plain, "int16")).cells == 160 * 160
    dem = hills.raster("level.tif", np.where(hills.x < 402_000, hills.z, 0))
    assert hills.load(dem={"path": dem, "nodata": "nan"}, surveyed="all").cells == 160 * 160


def test_a_sea_floor_is_asked_about(hills):
    hills.raster("dem.tif", hills.z - 1180)
    hills.slides(hills.z > 1190)
    with pytest.raises(InputError, match=r"below sea level.*`boundary`"):
        hills.load()


def test_both_banks_of_a_reservoir_are_as_near_the_water(hills):
    row, across = np.mgrid[:160, -80:80]
    valley = 700 - 0.4 * row + 7 * abs(across)
    lake = (row > 20) & (row < 140) & (abs(across) < 9)
    flooded = np.where((row > 20) & (row < 140), 700 + 7 * abs(across).clip(8), valley)
    hills.raster("dem.tif", np.where(row <= 20, valley + 90, flooded))
    hills.slides(abs(across) > 9)
    study = hills.load({"terrain": "distance_to_streams"})
    assert_array_equal(study.layers["it"][80, [71, 89]], [30, 30])
    assert_array_equal(study.status[:] != MAPPED, lake)
    assert flow_accumulation(study.elevation[:])[80].argmax() == 80


@pytest.mark.parametrize(
    ("fill", "low", "high", "dtype"),
    [
        (0, 900, 1300, "float32"),
        (0, 200, 1300, "float32"),
        (-9999.9, 900, 1300, "float32"),
        (-99, 0, 40, "float64"),
        (-3000, -1900, 9000, "int16"),
        (1e20, 0, 1, "float32"),
        (255, 0, 100, "uint8"),
    ],
)
def test_a_fill_value_is_named_and_then_no_data(hills, fill, low, high, dtype):
    values = low + (high - low) * (hills.z - hills.z.min()) / np.ptp(hills.z)
    name = hills.raster("a.tif", np.where(hills.x < 403_600, values, fill), dtype)
    with pytest.raises(InputError, match="looks like no data") as stop:
        hills.load({"raster": name})
    stated = str(stop.value).partition("nodata: ")[2].partition("}")[0]
    assert float(stated) == pytest.approx(fill)
    assert hills.load({"raster": {"path": name, "nodata": stated}}).missing == {"it": 40 * 160}


def test_a_fill_among_classes_is_named_and_a_class_0_is_kept(hills):
    classes, inside = hills.y // 500 % 4, np.hypot(hills.x - 402_400, hills.y - 3_402_400) < 2500
    for fill in (255, 0):
        name = hills.raster("a.tif", np.where(inside, classes + 1, fill), "uint8")
        with pytest.raises(InputError, match=f"nodata: {fill}"):
            hills.load({"raster": name, "categorical": True})
    study = hills.load({"raster": hills.raster("b.tif", classes, "uint8"), "categorical": True})
    assert study.factors["it"].categories == ("0", "1", "2", "3")


def test_true_zeros_are_data(hills):
    distance = 30 * distance_transform_edt(hills.x > 401_000)
    assert hills.load({"raster": hills.raster("a.tif", distance)}).missing == {}


@pytest.mark.parametrize("dtype", ["float32", "uint16"])
def test_transparent_cells_are_no_data(hills, dtype):
    shown = hills.x > 400_600
    name = bands(
        hills, "a.tif", np.stack([shown * hills.z, shown * 255]).astype(dtype), alpha="YES"
    )
    assert hills.load({"raster": name}).missing == {"it": 20 * 160}


def test_pictures_and_classes_are_not_heights(hills):
    grey = (255 * (hills.z - hills.z.min()) / np.ptp(hills.z)).astype("uint8")
    colours = bands(hills, "rgb.tif", np.stack([grey] * 3), photometric="RGB")
    for dem in (colours, {"path": colours, "band": 1}, hills.raster("grey.tif", grey, "uint8")):
        with pytest.raises(InputError, match="picture"):
            hills.load(dem=dem)
    with pytest.raises(InputError, match=r"not a DEM.*classes"):
        hills.load(dem=hills.raster("bands.tif", hills.z // 50 * 50))


@pytest.mark.parametrize(("unit", "metres"), [("cm", 0.01), ("dm", 0.1), ("km", 1000)])
def test_heights_in_another_unit_are_converted_or_asked_about(hills, unit, metres):
    dem = hills.raster("other.tif", hills.z / metres)
    with pytest.raises(InputError, match="give their unit"):
        hills.load(dem=dem)
    stated = hills.load(dem={"path": dem, "unit": unit})
    with rasterio.open(hills.folder / dem, "r+") as file:
        file.units = (unit,)
    for study in (stated, hills.load(dem=dem)):
        assert_allclose(study.elevation[:], hills.z, atol=1e-3)


def test_a_raster_is_judged_by_its_cells_and_not_its_overviews(hills):
    fine = Affine(5, 0, hills.west, 0, -5, hills.north)
    turning = np.random.default_rng(0).normal(0, 20, (960, 960)) % 360
    hills.raster("plain.tif", turning, transform=fine)
    rasterio.shutil.copy(hills.folder / "plain.tif", hills.folder / "aspect.tif", "COG")
    assert hills.load({"raster": "aspect.tif"}).factors["it"].kind == "circular"


def test_a_layer_made_from_the_landslides_is_refused(hills):
    marked = np.isin(np.arange(160 * 160), hills.cells).reshape(160, 160)
    some = np.isin(np.arange(160 * 160), hills.cells[::2]).reshape(160, 160)
    noise = np.random.default_rng(0).normal(size=marked.shape)
    leaks = {
        "distance": distance_transform_edt(~marked),
        "density": gaussian_filter(marked * 1.0, 2),
        "buffers": distance_transform_edt(~marked) < 5,
        "counts": marked.reshape(20, 8, 20, 8).sum(axis=(1, 3)).repeat(8, 0).repeat(8, 1),
        "scars": 0.7 + 0.03 * noise - 0.3 * some,
    }
    entries = [{"raster": hills.raster(f"{name}.tif", values)} for name, values in leaks.items()]
    cover = hills.raster("cover.tif", np.where(marked, 4, 1 + hills.x // 500 % 3), "uint8")
    entries.append({"raster": cover, "categorical": True})
    entries.append({"distance_to": hills.vector("copy.gpkg", shapely.points(hills.points))})
    entries.append({"density_of": "copy.gpkg", "radius": 400})
    for entry in entries:
        with pytest.raises(InputError, match=r"factors\.it looks like the label in disguise"):
            check_study(hills.write(entry))
    assert hills.load(entries[-1] | {"independent": True})


def test_a_strong_real_factor_is_not_taken_for_a_leak(hills):
    road = shapely.LineString([(400_000, 3_400_300), (404_800, 3_404_000)])
    hills.slides(shapely.distance(road, shapely.points(hills.x, hills.y)) < 60, 80)
    assert hills.load({"distance_to": hills.vector("road.gpkg", [road])}, surveyed="all")
    slope = hills.slope(hills.x, hills.y)
    hills.slides(slope > np.quantile(slope, 0.85))
    assert hills.load({"raster": hills.raster("slope.tif", slope)}, surveyed="all")


def test_one_fill_does_not_hide_another(hills):
    values = np.select([hills.x > 404_500, hills.x > 403_600], [-9999, 0], hills.z)
    name = hills.raster("a.tif", values)
    with pytest.raises(InputError, match=r"nodata: \[-9999, 0\]"):
        hills.load({"raster": {"path": name, "nodata": -9999}})
    assert hills.load({"raster": {"path": name, "nodata": [-9999, 0]}}).missing == {"it": 6400}


def test_a_rim_that_was_blended_with_the_fill_is_cut_off(hills):
    inside = np.hypot(hills.x - 402_400, hills.y - 3_402_400) < 2300
    hills.slides(inside)
    blended = shift(hills.z * inside, (0.4, 0.3), order=1)
    slope = hills.load(dem=hills.raster("a.tif", blended)).layers["slope"][:]
    assert np.nanmax(slope) < hills.slope(hills.x, hills.y).max() + 1


def test_voids_and_seams_in_a_dem_are_named(hills):
    voids = np.random.default_rng(0).random(hills.shape) < 0.01
    with pytest.raises(InputError, match="nodata: 0"):
        hills.load(dem=hills.raster("a.tif", np.where(voids, 0, hills.z - hills.z.min() + 20)))
    south = Affine(30, 0, hills.west, 0, -30, hills.north - 2400)
    tiles = [
        hills.raster("n.tif", hills.z[:80]),
        hills.raster("s.tif", hills.z[80:] + 40, transform=south),
    ]
    with pytest.raises(InputError, match=r"n\.tif and s\.tif meet in a step of about 40 m"):
        hills.load(dem=tiles)
