import geopandas
import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine

from lsmlib.core.errors import InputError
from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE

FEET = "+proj=utm +zone=48 +datum=WGS84 +units=us-ft"
SYSTEMS = {
    "degrees": ("EPSG:4326", (1 / 3600, 1 / 3600)),
    "feet": (FEET, (100, 100)),
    "Web Mercator": ("EPSG:3857", (35, 35)),
    "non-square cells": ("EPSG:32648", (20, 35)),
    "northing first": ("EPSG:4544", (25, 25)),
}


def around_the_landslides(study):
    """Return the cells of the valley proper, which lie well inside any of its DEMs."""
    x, y = np.meshgrid(np.arange(400_050, 401_450, 15), np.arange(3_400_050, 3_401_750, 15))
    to_grid = geopandas.points_from_xy(x.ravel(), y.ravel(), crs=32648).to_crs(study.crs)
    cells = np.unique(study.grid.locate(to_grid.x, to_grid.y))
    back = geopandas.points_from_xy(*study.coordinates(cells).T, crs=study.crs).to_crs(32648)
    return cells, back.x, back.y


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_dem_in_any_system_gives_the_true_slope(valley, system):
    dem = valley.raster_in("other.tif", *SYSTEMS[system], valley.heights)
    inventory = {"path": "slides.csv", "crs": valley.crs}
    study = valley.load(dem={"path": dem, "unit": "metres"}, inventory=inventory)
    cells, x, y = around_the_landslides(study)
    assert_allclose(study.elevation.take(cells), valley.heights(x, y), atol=0.05)
    assert_allclose(study.layers["slope"].take(cells), valley.slope(x, y), atol=0.15)
    assert len(study.landslides) == 30


def test_a_dem_in_degrees_has_no_stripes(valley):
    dem = valley.raster_in("other.tif", *SYSTEMS["degrees"], valley.heights)
    inventory = {"path": "slides.csv", "crs": valley.crs}
    study = valley.load({"terrain": "curvature"}, dem=dem, inventory=inventory)
    cells, x, y = around_the_landslides(study)
    waves = 40 * np.sin((x - valley.west) / 250) * np.cos((y - valley.north) / 300)
    truth = 100 * waves * (250**-2 + 300**-2)
    assert np.abs(study.layers["it"].take(cells) - truth).max() < 0.03 * truth.max()


def test_heights_in_feet_are_converted_and_never_guessed(valley):
    dem = valley.raster_in("ft.tif", FEET, (100, 100), lambda x, y: valley.heights(x, y) / 0.3048)
    inventory = {"path": "slides.csv", "crs": valley.crs}
    with pytest.raises(InputError, match="whether its heights are in feet or metres"):
        valley.load(dem=dem, inventory=inventory)
    stated = valley.load(dem={"path": dem, "unit": "feet"}, inventory=inventory)
    with rasterio.open(valley.folder / dem, "r+") as file:
        file.units = ("US survey foot",)
    for study in (stated, valley.load(dem=dem, inventory=inventory)):
        cells, x, y = around_the_landslides(study)
        assert_allclose(study.layers["slope"].take(cells), valley.slope(x, y), atol=0.15)


def south_up(valley):
    transform = Affine(30, 0, valley.west, 0, 30, valley.north - 1800)
    return valley.raster("other.tif", valley.z[::-1], transform=transform)


def ascii_grid(valley):
    return valley.raster("other.asc", valley.z, driver="AAIGrid")


def scaled_integers(valley):
    valley.raster("other.tif", np.round((valley.z - 1500) / 0.02), "int16")
    with rasterio.open(valley.folder / "other.tif", "r+") as file:
        file.scales, file.offsets = (0.02,), (1500,)
    return "other.tif"


def mosaic(valley):
    tiles = ""
    for top in (0, 30):
        transform = Affine(30, 0, valley.west, 0, -30, valley.north - 30 * top)
        valley.raster(f"{top}.tif", valley.z[top : top + 30], transform=transform)
        tiles += f"""<SimpleSource><SourceFilename relativeToVRT="1">{top}.tif</SourceFilename>
            <SrcRect xOff="0" yOff="0" xSize="50" ySize="30"/>
            <DstRect xOff="0" yOff="{top}" xSize="50" ySize="30"/></SimpleSource>"""
    (valley.folder / "other.vrt").write_text(
        f"""<VRTDataset rasterXSize="50" rasterYSize="60"><SRS>{valley.crs}</SRS>
        <GeoTransform>{valley.west}, 30, 0, {valley.north}, 0, -30</GeoTransform>
        <VRTRasterBand dataType="Float32" band="1">{tiles}</VRTRasterBand></VRTDataset>"""
    )
    return "other.vrt"


@pytest.mark.parametrize("form", [south_up, ascii_grid, scaled_integers, mosaic])
def test_a_dem_in_any_form_gives_the_clean_result(valley, form):
    study = valley.load(dem=form(valley))
    assert study.grid.transform == valley.transform and study.grid.shape == valley.shape
    assert_allclose(study.elevation[:], valley.z, atol=0.011)
    assert_array_equal(study.landslides["cell"], valley.cells)


def test_a_changed_or_lost_tile_of_a_mosaic_is_noticed(valley):
    valley.load(dem=mosaic(valley))
    valley.raster("30.tif", valley.z[30:] + 5)
    assert_allclose(valley.load(dem="other.vrt").elevation[30:], valley.z[30:] + 5, atol=1e-3)
    (valley.folder / "30.tif").unlink()
    with pytest.raises(InputError, match=r"other\.vrt.*30\.tif"):
        valley.load(dem="other.vrt")


@pytest.mark.parametrize(
    ("nodata", "tag", "dtype"),
    [
        (-9999, -9999, "float32"),
        (-32768, -32768, "int16"),
        (32767, 32767, "int16"),
        (-3.4028235e38, -3.4e38, "float32"),
        (-3.4e38, None, "float32"),
        (np.nan, np.nan, "float32"),
        (np.nan, None, "float64"),
    ],
)
def test_nodata_is_outside_and_leaves_no_cliff(valley, nodata, tag, dtype):
    z = valley.z.round()
    z[:, :3] = nodata
    study = valley.load(dem=valley.raster("other.tif", z, dtype, nodata=tag))
    assert (study.status[:, :3] == OUTSIDE).all() and (study.status[:, 3:] == MAPPED).all()
    assert_allclose(study.layers["slope"][:, 3:], valley.slope(valley.x, valley.y)[:, 3:], atol=2)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_layer_in_another_system_lies_right(valley, system):
    layer = valley.raster_in("other.tif", *SYSTEMS[system], valley.heights)
    assert_allclose(valley.load({"raster": layer}).layers["it"][:], valley.z, atol=0.3)


@pytest.mark.parametrize(("shift", "tolerance"), [(15, 0.2), (0.00004, 1e-3)])
def test_a_shifted_layer_lies_right(valley, shift, tolerance):
    transform = Affine(30, 0, valley.west - shift, 0, -30, valley.north + shift)
    values = valley.heights(*valley.centres(transform, (61, 51)))
    study = valley.load({"raster": valley.raster("other.tif", values, transform=transform)})
    assert_allclose(study.layers["it"][:], valley.z, atol=tolerance)


def test_cells_without_data_are_counted_and_their_landslides_dropped(valley):
    values = valley.z[:-1].copy()
    values.flat[valley.cells[:2]] = np.nan
    study = valley.load({"raster": valley.raster("short.tif", values)})
    assert_allclose(study.layers["it"][:-1], values, atol=1e-3)
    assert study.missing == {"it": 52} and (study.status[:] == NO_DATA).sum() == 52
    assert study.cells == 3000 - 52
    assert study.dropped == {"a factor has no data": 2}
    assert_array_equal(study.landslides["cell"], valley.cells[2:])


def test_a_constant_factor_is_left_out_and_its_gaps_do_not_count(valley):
    values = np.where(valley.x > 400_900, np.nan, 0.1)
    study = valley.load({"raster": valley.raster("flat.tif", values)})
    assert list(study.factors) == ["slope"] and "constant" in study.left_out["it"]
    assert (study.cells, study.missing) == (3000, {})
    assert "catchment" in valley.load({"terrain": "distance_to_streams", "area": 9}).left_out["it"]


def test_classes_keep_their_codes_and_take_their_names(valley):
    layer = valley.raster_in(
        "c.tif", "EPSG:4326", (1e-4, 1e-4), lambda x, y: 10 + 80 * (x > 400_600)
    )
    study = valley.load({"raster": layer, "categorical": True})
    assert study.factors["it"].categories == ("10", "90")
    assert_array_equal(study.layers["it"][:], valley.x > 400_600)

    valley.vector("table.shp", valley.halves(), Value=[10, 90], Cover=["林地", "草地"])
    for old, new in (("table.dbf", "c.tif.vat.dbf"), ("table.cpg", "c.tif.vat.cpg")):
        (valley.folder / old).rename(valley.folder / new)
    study = valley.load({"raster": layer, "categorical": True, "names": {90: "grass"}})
    assert study.factors["it"].categories == ("林地", "grass")


def test_an_aspect_raster_is_circular_and_flat_is_not_a_gap(valley):
    transform = Affine(30, 0, valley.west - 14, 0, -30, valley.north)
    values = np.tile([359.0, 1.0], (60, 26))
    values[0], values[1], values[2] = -1, np.nan, 360
    study = valley.load({"raster": valley.raster("Aspect.tif", values, transform=transform)})
    assert study.factors["it"].kind == "circular"
    assert set(study.layers["it"][2:].ravel()) == {0, 1, 359}
    assert np.isnan(study.layers["it"][0]).all() and (study.status[0] == MAPPED).all()
    assert study.missing == {"it": 50}


def test_bedding_from_rasters_equals_bedding_from_numbers(valley):
    dip = valley.raster("dip.tif", np.full(valley.shape, 18))
    across_north = np.tile([359.999, 0.001], (60, 26))
    shifted = Affine(30, 0, valley.west - 15, 0, -30, valley.north)
    direction = valley.raster("direction.tif", across_north, transform=shifted)
    rasters = valley.load({"bedding": {"dip": dip, "dip_direction": direction}})
    numbers = valley.load({"bedding": {"dip": 18, "dip_direction": 0}})
    assert len(rasters.factors["it"].categories) == 8
    assert (rasters.layers["it"][:] == numbers.layers["it"][:]).mean() > 0.999
    with pytest.raises(InputError, match="dips outside 0 to 90"):
        valley.load({"bedding": {"dip": direction, "dip_direction": dip}})


def test_no_crs(valley):
    dem = valley.raster("bare.tif", valley.z, crs=None)
    with pytest.raises(InputError, match=r"bare\.tif has no CRS"):
        valley.load(dem=dem)
    assert valley.load(dem={"path": dem, "crs": valley.crs}).cells == 3000


def test_a_dem_in_another_crs_than_stated(valley):
    degrees = valley.raster_in("other.tif", *SYSTEMS["degrees"], valley.heights)
    for dem in ({"path": "dem.tif", "crs": "EPSG:4326"}, {"path": degrees, "crs": valley.crs}):
        with pytest.raises(InputError, match="another CRS than the one stated"):
            valley.load(dem=dem)


@pytest.mark.parametrize("crs", ["EPSG:32647", "EPSG:4326"])
def test_a_layer_that_misses_the_dem(valley, crs):
    with pytest.raises(InputError, match=r"far\.tif misses the DEM"):
        valley.load({"raster": valley.raster("far.tif", valley.z, crs=crs)})


def test_an_untagged_border(valley):
    z = valley.z.copy()
    z[-1] = -9999
    dem = valley.raster("border.tif", z)
    with pytest.raises(InputError, match=r"border\.tif holds -9999.*nodata: -9999"):
        valley.load(dem=dem)
    assert valley.load(dem={"path": dem, "nodata": -9999}).cells == 2950


@pytest.mark.parametrize("form", [south_up, ascii_grid])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_truncated_raster(valley, form, share):
    path = valley.folder / form(valley)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"other\..* truncated"):
        valley.load(dem=path.name)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_a_continuous_raster_declared_categorical(valley, dtype):
    with pytest.raises(InputError, match=r"z\.tif is taken as categorical.*looks continuous"):
        valley.load({"raster": valley.raster("z.tif", valley.z, dtype), "categorical": True})


@pytest.mark.parametrize(("size", "message"), [(0.001, "over the limit"), (5000, "fewer than 3")])
def test_a_grid_past_the_limits_is_refused_before_anything_is_made(valley, size, message):
    with pytest.raises(InputError, match=message):
        valley.load(cell_size=size)
    assert not list(valley.folder.parent.rglob("*.npy"))


def test_a_coarser_cell_size(valley):
    study = valley.load(cell_size=60)
    x, y = study.coordinates(np.arange(750)).T.reshape(2, 30, 25)
    assert_allclose(study.elevation[2:-2, 2:-2], valley.heights(x, y)[2:-2, 2:-2], atol=0.05)
