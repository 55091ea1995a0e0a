"""Where landslides were sought."""

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
import yaml
from numpy.testing import assert_array_equal

import lsmlib as lsm
from lsmlib.catalog import study_file
from lsmlib.core.errors import InputError
from lsmlib.maps.files import write_maps
from lsmlib.studies.check import check_study

PARTS = {
    "half": lambda x, y: x < 402_400,
    "two thirds": lambda x, y: y > 3_401_700,
    "a corner": lambda x, y: (x < 401_200) & (y < 3_401_200),
    "a corridor": lambda x, y: abs(x - 402_400) < 600,
}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_that_was_searched_alone_is_noticed_whatever_the_rain_does(hills, part):
    hills.slides(PARTS[part](hills.x, hills.y) & (hills.slope(hills.x, hills.y) > 12))
    rain = {"raster": hills.raster("rain.tif", (hills.x + hills.y - 3_800_000) / 9)}
    with pytest.raises(InputError, match=r"`surveyed: FILE`.*`surveyed: all`"):
        check_study(hills.write(rain))
    assert hills.load(rain, surveyed="all").surveyed is None


@pytest.mark.parametrize("count", [15, 40, 100, 600])
def test_chance_alone_does_not_look_unsurveyed(hills, count):
    for seed in range(8):
        hills.slides(hills.slope(hills.x, hills.y) > 15, count, seed=seed)
        assert len(check_study(hills.write()).study.landslides) == count


def test_a_plain_or_a_stable_rock_does_not_look_unsurveyed(hills):
    west = hills.x < 402_400
    hills.slides(west & (hills.slope(hills.x, hills.y) > 12))
    rock = {"raster": hills.raster("rock.tif", 1 + west, "uint8"), "categorical": True}
    assert hills.load(rock).cells == 160 * 160
    hills.raster("dem.tif", 1200 + (hills.z - 1200) * np.clip((402_700 - hills.x) / 300, 0.03, 1))
    assert hills.load().cells == 160 * 160


def test_samples_and_scores_come_from_the_surveyed_area_and_the_rest_is_marked(hills, tmp_path):
    west = hills.x < 402_400
    outline = hills.vector("searched.gpkg", [shapely.box(399_000, 3_399_000, 402_400, 3_405_000)])
    study = hills.load(surveyed=outline)
    assert (study.cells, study.extrapolated) == (160 * 160, 80 * 160)
    assert study.dropped == {"outside the surveyed area": (~west.flat[hills.cells]).sum()}
    samples = lsm.draw_samples(study, 50_000)
    assert_array_equal(np.sort(samples.X.index.get_level_values("cell")), np.flatnonzero(west))

    model = lsm.fit_models({"m": lsm.pipeline(lsm.Encode(), lsm.Logistic())}, samples)
    surface = lsm.predict_maps(model, study)["m"]
    classes = lsm.natural_classes(surface)
    table = classes.table(samples)
    assert table["cells"].sum() == study.cells
    expected = np.bincount(classes[:][west])[1:] / west.sum()
    assert table["share of surveyed area"].tolist() == pytest.approx(expected)
    labels = np.repeat([1, 0], [samples.y.sum(), west.sum()])
    ranked = np.append(surface.at(samples.landslides), surface.layer[:][west])
    assert surface.rate_curve(samples).area.value == pytest.approx(lsm.roc_area(labels, ranked))

    importance = lsm.permutation_importance(model["m"], samples)
    inside = lsm.Applicability(importance).fit(*samples).maps(study)["applicability"].layer[:]
    assert not inside[~west].any() and inside[west].mean() > 0.9
    write_maps(tmp_path, classes, {})
    with rasterio.open(tmp_path / "extrapolated.tif") as file:
        assert_array_equal(file.read(1), ~west)


@pytest.mark.real
def test_the_west_of_kaghan_maps_the_east(tmp_path):
    published, whole = study_file("kaghan"), lsm.open_study("kaghan")
    west, south, east, north = whole.grid.bounds
    half = shapely.box(west, south, (west + east) / 2, north)
    slides = geopandas.read_file(published.with_name("landslides.shp"))
    slides[slides.centroid.within(half)].to_file(tmp_path / "west.gpkg")
    geopandas.GeoSeries([half], crs=whole.crs).to_file(tmp_path / "searched.gpkg")
    for file in published.parent.glob("[A-Z]*"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    entries = yaml.safe_load(published.read_text("utf-8")) | {"inventory": "west.gpkg"}
    (path := tmp_path / "study.yml").write_text(yaml.safe_dump(entries))
    with pytest.raises(InputError, match=r"mostly in the east.*surveyed"):
        check_study(path)
    path.write_text(yaml.safe_dump(entries | {"surveyed": "searched.gpkg"}))
    model = lsm.fit_models({"ours": lsm.our_entry()}, lsm.draw_samples(lsm.open_study(path), 8000))
    everywhere = lsm.draw_samples(whole)
    unseen = everywhere[everywhere.X.index.get_level_values("x") > (west + east) / 2]
    assert lsm.roc_curves(model, unseen)["ours"].area.value >= 0.72


def test_a_raster_inventory_with_zeros_says_where_it_looked(hills):
    marks = np.isin(np.arange(160 * 160), hills.cells).reshape(160, 160)
    name = hills.raster("scars.tif", np.where(hills.x < 403_600, marks, np.nan))
    assert hills.load(inventory=name).extrapolated == 40 * 160


def test_landslides_in_one_corner_are_refused_by_check(hills):
    hills.slides((hills.x < 400_600) & (hills.y < 3_400_600), 60)
    with pytest.raises(InputError, match="all landslides lie in one part"):
        check_study(hills.write(surveyed="all"))
