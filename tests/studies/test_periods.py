import numpy as np
import pytest
import rasterio
from numpy.testing import assert_array_equal

from lsmlib.core.errors import InputError

YEARS, BLANK = [2003, 2008, 2013], 255


@pytest.fixture
def cells(hills):
    """Return the cells of three periods' landslides, of which no two touch."""
    apart = np.arange(160 * 160).reshape(hills.shape)[2:-2:3, 2:-2:3].ravel()
    return np.split(np.random.default_rng(0).choice(apart, 150, replace=False), [40, 90])


@pytest.fixture
def bands(hills, cells):
    marks = np.zeros((3, *hills.shape), np.uint8)
    for band, own in zip(marks, cells, strict=True):
        band.flat[own] = 1
    return marks


@pytest.fixture
def load(hills, bands):
    def load(**keys):
        place = {"crs": hills.crs, "transform": hills.transform, "dtype": "uint8", "nodata": BLANK}
        path = hills.folder / "bands.tif"
        with rasterio.open(path, "w", "GTiff", 160, 160, 3, photometric="MINISBLACK", **place) as f:
            f.write(bands)
        return hills.load(inventory={"path": path.name, "years": YEARS, **keys})

    return load


def by_year(study):
    return {year: set(rows["cell"]) for year, rows in study.landslides.groupby("year")}


def test_each_patch_has_the_year_of_its_band(load, cells):
    study = load()
    assert by_year(study) == dict(zip(YEARS, map(set, cells), strict=True))
    assert not study.dropped and not study.surveyed


@pytest.mark.parametrize("count", [3, 4])
def test_bands_that_gdal_takes_for_colours_are_periods(hills, bands, cells, count):
    place = {"crs": hills.crs, "transform": hills.transform, "dtype": "uint8"}
    with rasterio.open(hills.folder / "b.tif", "w", "GTiff", 160, 160, count, **place) as file:
        file.write(np.r_[bands, 0 * bands][:count])
    study = hills.load(inventory={"path": "b.tif", "years": [*YEARS, 2018][:count]})
    assert by_year(study) == dict(zip(YEARS, map(set, cells), strict=True))
    assert any("whole period" in note for note in study.notes)


def test_years_are_counted_from_band(load, cells):
    assert by_year(load(band=2, years=YEARS[1:])) == {2008: set(cells[1]), 2013: set(cells[2])}
    assert by_year(load(band=2, years=2008)) == {2008: set(cells[1])}


def test_a_place_that_fails_in_two_periods_is_two_landslides_of_one_group(load, bands, cells):
    bands[2].flat[cells[0][0]] = 1
    twice = load().landslides.query(f"cell == {cells[0][0]}")
    assert twice["year"].tolist() == [2003, 2013] and twice["group"].nunique() == 1


@pytest.mark.parametrize("value", [0, BLANK])
def test_a_band_may_be_empty_but_not_all(load, bands, cells, value):
    bands[1] = value
    assert by_year(load()) == {2003: set(cells[0]), 2013: set(cells[2])}
    bands[:] = value
    with pytest.raises(InputError, match="no cell above 0"):
        load()


def test_where_picks_periods_and_counts_the_others(load):
    study = load(where={"year": {"min": 2008}})
    assert list(by_year(study)) == [2008, 2013]
    assert study.ledger["landslides"] == {
        "read": 150,
        "used": 110,
        "left_out": {"`where`: year is 2003": 40},
    }
    assert list(by_year(load(where={"year": [2003, 2013]}))) == [2003, 2013]
    with pytest.raises(InputError, match="`where` finds no '2010' in 'year'"):
        load(where={"year": 2010})
    with pytest.raises(InputError, match="no rows for `where`"):
        load(years=None, band=1, where={"year": 2003})


def test_the_surveyed_area_is_where_any_chosen_period_has_data(load, bands):
    bands[0, :, 100:] = bands[1, :, 140:] = bands[2, :, 120:] = BLANK
    for where, width in (({}, 140), ({"year": 2003}, 100), ({"year": [2003, 2013]}, 120)):
        study = load(where=where)
        assert_array_equal(study.surveyed[:], np.tile(np.arange(160) < width, (160, 1)))
        assert "outside the surveyed area" not in study.dropped


def test_a_period_without_a_landslide_was_searched_too(load, bands):
    bands[:, :, 120:] = BLANK
    bands[1, :, :130] = 0
    assert load().surveyed[:].sum() == 160 * 130


def test_no_band_is_dropped_unasked(load):
    with pytest.raises(InputError, match=r"has 3 bands\..*`band: 1`.*one year a band as `years`"):
        load(years=None)
    with pytest.raises(InputError, match=r"has 3 bands, and `years` dates 2 .*`band: 1`"):
        load(years=YEARS[:2])
    assert list(by_year(load(years=YEARS[:2], band=1))) == YEARS[:2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"years": [*YEARS, 2018]}, "has 3 bands, and `years` dates 4 from band 1 on. If each"),
        ({"band": 2}, "has 3 bands, and `years` dates 3 from band 2 on"),
        ({"date": "year"}, "Remove `date` from bands.tif"),
        ({"path": "slides.csv"}, "`years` dates a raster's bands.*Remove `years` from slides.csv"),
        ({"years": [2003, 8, 2013]}, "inventory.years is '8', but .* 1000"),
        ({"years": [2003, 20080, 2013]}, "inventory.years is '20080', but .* 2200"),
        ({"years": [2003, "2008-2012", 2013]}, "inventory.years is '2008-2012', but .* integer"),
    ],
)
def test_years_that_do_not_fit_are_named(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(**keys)


def test_where_may_name_a_period_without_a_landslide(load, bands, cells):
    bands[2] = 0
    assert by_year(load(where={"year": [2008, 2013]})) == {2008: set(cells[1])}
