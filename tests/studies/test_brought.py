"""Inputs in the forms that people bring, and places that must not move."""

import struct
import zipfile

import geopandas
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import CRS, Geod, Transformer
from rasterio import Affine
from rasterio.enums import Resampling

import lsmlib as lsm
from lsmlib.core.errors import InputError
from lsmlib.report.display import png_of
from lsmlib.studies.check import check_study


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cut=st.tuples(st.integers(5, 55), st.integers(5, 45), st.integers(0, 4)),
    order=st.permutations(range(4)),
    systems=st.lists(st.sampled_from([4326, 3857, 32647, 4544]), min_size=1, max_size=3),
    overviews=st.booleans(),
    in_degrees=st.booleans(),
)
def test_tiles_parts_systems_and_overviews_do_not_change_a_study(
    valley, cut, order, systems, overviews, in_degrees
):
    whole = "dem.tif"
    if in_degrees:
        whole = valley.raster_in("degrees.tif", "EPSG:4326", (3e-4, 3e-4), valley.heights)
    factors = {name: {"terrain": name} for name in ("slope", "twi")}
    points = shapely.points(valley.points)
    expected = valley.load(dem=whole, inventory=valley.vector("all.gpkg", points), factors=factors)
    row, column, overlap = cut
    tiles = []
    with rasterio.open(valley.folder / whole) as file:
        for k in order:
            rows = (row - overlap, file.height) if k // 2 else (0, row)
            columns = (column - overlap, file.width) if k % 2 else (0, column)
            a, _, c, _, e, f = file.transform[:6]
            corner = Affine(a, 0, c + a * columns[0], 0, e, f + e * rows[0])
            values = file.read(1, window=(rows, columns))
            tiles.append(valley.raster(f"{k}.tif", values, crs=file.crs, transform=corner))
    for tile in tiles * overviews:
        with rasterio.open(valley.folder / tile, "r+") as file:
            file.build_overviews([2], Resampling.average)
    parts = np.array_split(points, len(systems))
    files = [valley.vector(f"{k}.fgb", parts[k], to=crs) for k, crs in enumerate(systems)]
    study = valley.load(dem=tiles, inventory={"path": files}, factors=factors)
    assert study.grid.bounds == pytest.approx(expected.grid.bounds, abs=1e-3)
    assert sorted(study.landslides["cell"]) == sorted(expected.landslides["cell"])
    assert_array_equal(study.status[:], expected.status[:])
    for name in factors:
        assert_allclose(study.layers[name][:], expected.layers[name][:], atol=0.01)


def test_tiles_in_two_systems_are_one_dem(valley):
    east = valley.raster_in("east.tif", "EPSG:4326", (4e-4, 4e-4), valley.heights)
    study = valley.load(dem=[valley.raster("west.tif", valley.z[:, :25]), east])
    cells = study.grid.locate(valley.x.ravel(), valley.y.ravel())
    assert_allclose(study.elevation.take(cells), valley.z.ravel(), atol=0.1)


def kmz(valley, names):
    places = np.array_split(np.column_stack(valley.lonlat()), len(names))
    mark = "<Placemark><Point><coordinates>{},{}</coordinates></Point></Placemark>"
    folders = (
        f"<Folder><name>{name}</name>{''.join(mark.format(*xy) for xy in part)}</Folder>"
        for name, part in zip(names, places, strict=True)
    )
    with zipfile.ZipFile(valley.folder / "a.kmz", "w") as file:
        file.writestr("doc.kml", f"<kml><Document>{''.join(folders)}</Document></kml>")
    return "a.kmz"


def test_folders_by_year_are_one_inventory_and_others_are_asked_about(valley):
    assert len(valley.load(inventory=kmz(valley, ["trip 1", "trip 2"])).landslides) == 30
    name = kmz(valley, ["old", "new", "camps"])
    with pytest.raises(InputError, match=r"3 layers.*layer: \[A, B\]"):
        valley.load(inventory=name)
    assert len(valley.load(inventory={"path": name, "layer": ["old", "new"]}).landslides) == 20


@pytest.mark.parametrize("stable", [0, np.nan])
def test_a_raster_inventory_has_one_landslide_a_patch(valley, stable):
    marks = np.full(valley.shape, stable, float)
    marks.flat[valley.cells] = marks.flat[valley.cells + 49] = 1
    study = valley.load(inventory=valley.raster("scars.tif", marks))
    assert len(study.landslides) == 30
    assert_array_equal(np.sort(study.footprints["cell"]), np.flatnonzero(marks == 1))
    with pytest.raises(InputError, match="not a raster of landslides"):
        valley.load(inventory="dem.tif")


def test_where_and_counts_pick_rows(valley):
    x, y = valley.points.T
    columns = {"type": ["Slide", "flow", "fall"] * 10, "year": range(30), "n": [0, 2, 1] * 10}
    path = valley.table("a.csv", x=x, y=y, **columns)
    for keys, rows in (
        ({"where": {"Type": ["slide", "flow"]}}, np.arange(30) % 3 < 2),
        ({"where": {"year": {"min": 12}}}, np.arange(30) >= 12),
        ({"label": "n"}, np.arange(30) % 3 > 0),
    ):
        study = valley.load(inventory={"path": path, **keys})
        assert_array_equal(study.landslides["cell"], valley.cells[rows])
    with pytest.raises(InputError, match=r"no 'flwo'.*Did you mean 'flow'"):
        valley.load(inventory={"path": path, "where": {"type": ["slide", "flwo"]}})


def test_a_repeated_row_counts_once_in_one_file_or_two(valley):
    points = shapely.points(valley.points)
    twice = valley.vector("a.shp", [*points, *points[:12]])
    two = [valley.vector("b.shp", points[:21]), valley.vector("c.shp", points[9:])]
    for inventory in (twice, two):
        study = valley.load(inventory=inventory)
        assert len(study.landslides) == 30
        assert study.dropped == {"repeats another row in every column": 12}
    dated = valley.vector("d.shp", [*points, *points[:12]], year=[2001] * 30 + [2009] * 12)
    assert len(valley.load(inventory=dated).landslides) == 42


@pytest.mark.parametrize(
    ("column", "values", "fit"),
    [
        ("loc_acc", ["exact", "5km"], ["exact"]),
        ("Position accuracy", ["25 m", "1 km"], ["25 m"]),
    ],
)
def test_places_known_only_loosely_are_asked_about(valley, column, values, fit):
    x, y = valley.points.T
    path = valley.table("a.csv", x=x, y=y, **{column: values * 15})
    with pytest.raises(InputError, match=f"too loosely.*column '{column}'.*where"):
        valley.load(inventory=path)
    study = valley.load(inventory={"path": path, "where": {column: fit}})
    assert_array_equal(study.landslides["cell"], valley.cells[::2])


def test_plain_numbers_under_a_name_of_accuracy_get_a_note(valley):
    x, y = valley.points.T
    path = valley.table("a.csv", x=x, y=y, coordinateUncertainty=[10, 2500] * 15)
    assert "'coordinateUncertainty'" in valley.load(inventory=path).notes[0]
    study = valley.load(inventory={"path": path, "where": {"coordinateUncertainty": {"max": 120}}})
    assert len(study.landslides) == 15 and not study.notes


def test_coordinates_rounded_to_a_kilometre_are_refused(hills):
    lon, lat = np.round(hills.lonlat(), 2)
    with pytest.raises(InputError, match=r"rounded to about 1,110 m.*cell_size"):
        hills.load(inventory=hills.table("a.csv", lon=lon, lat=lat))


def test_factor_rasters_need_no_dem(valley):
    coarse = valley.raster_in("rain.tif", "EPSG:4326", (2e-3, 2e-3), lambda x, y: x / 400)
    factors = {"rain": {"raster": coarse}, "height": {"raster": "dem.tif"}}
    study = valley.load(dem=None, factors=factors)
    assert study.grid.transform == valley.transform and study.elevation is None
    assert lsm.terrain_at_scales(study) == {} and png_of(lsm.plot_study(study))
    with pytest.raises(InputError, match="terrain needs a DEM"):
        valley.load({"raster": coarse}, dem=None)


def test_a_boundary_drawn_as_lines(valley):
    corners = [
        (400_000, 3_400_000),
        (401_200, 3_400_000),
        (401_200, 3_401_800),
        (400_000, 3_401_800),
    ]
    pieces = [corners[:3], [*corners[2:], (400_000, 3_400_020)]]
    assert (
        valley.load(boundary=valley.vector("a.shp", map(shapely.LineString, pieces))).cells == 2400
    )
    with pytest.raises(InputError, match="encloses no area"):
        valley.load(boundary=valley.vector("b.shp", [shapely.LineString(corners)]))


def test_a_variable_of_a_netcdf_file(valley):
    place = {"crs": valley.crs, "transform": valley.transform, "dtype": "float32"}
    with rasterio.open(valley.folder / "two.tif", "w", "GTiff", 50, 60, 2, **place) as file:
        file.write(np.stack([valley.x, valley.z]).astype("float32"))
    rasterio.shutil.copy(valley.folder / "two.tif", valley.folder / "a.nc", "netCDF")
    with pytest.raises(InputError, match=r"2 variables \(Band1, Band2\).*layer"):
        valley.load({"raster": "a.nc"})
    study = valley.load({"raster": {"path": "a.nc", "layer": "Band2"}})
    assert_allclose(study.layers["it"][:], valley.z, atol=1e-3)


def test_an_old_datum_needs_its_shift(valley):
    old, shift = "EPSG:2343", [-80.0, 55.0, 31.0]  # Xian 1980, for which PROJ knows no shift
    known = f"+proj=tmerc +lon_0=105 +x_0=500000 +ellps=IAU76 +towgs84={str(shift)[1:-1]}"
    true = Transformer.from_crs(known.replace(", ", ","), 4326, always_xy=True)
    lon, lat = true.transform(*valley.points.T)
    dem, inventory = (
        valley.raster("old.tif", valley.z, crs=old),
        valley.table("a.csv", lon=lon, lat=lat),
    )
    with pytest.raises(InputError, match=r"Xian 1980.*to_wgs84"):
        valley.load(dem=dem, inventory=inventory)
    with pytest.raises(InputError, match="to_wgs84"):
        valley.load(
            {"raster": valley.raster_in("b.tif", "EPSG:4610", (3e-4, 3e-4), valley.heights)}
        )
    study = valley.load({"raster": dem}, dem={"path": dem, "to_wgs84": shift}, inventory=inventory)
    assert_array_equal(study.landslides["cell"], valley.cells)
    assert_allclose(study.layers["it"][:], valley.z, atol=1e-3)


def test_degrees_in_an_old_datum_stay_in_it(valley):
    dem = valley.raster_in("old.tif", "EPSG:4610", (3e-4, 3e-4), valley.heights)
    lon, lat = valley.lonlat()
    study = valley.load(dem=dem, inventory=valley.table("a.csv", lon=lon, lat=lat))
    assert study.crs.datum == CRS(4610).datum and len(study.landslides) == 30


def test_a_long_line_is_clipped_and_keeps_its_course(valley):
    lat = valley.lonlat()[1].mean()
    line = shapely.LineString([(10, 3), (90, lat), (118, lat)])
    geopandas.GeoSeries([line], crs=4326).to_file(valley.folder / "a.gpkg")
    lons, lats = Transformer.from_crs(valley.crs, 4326, always_xy=True).transform(
        valley.x, valley.y
    )
    true = Geod(ellps="WGS84").inv(lons, lats, lons, np.full_like(lats, lat))[2]
    assert_allclose(valley.load({"distance_to": "a.gpkg"}).layers["it"][:], true, atol=1)


@pytest.mark.parametrize("west", [179.992, -180.008, 289.0])
def test_longitudes_wrap(valley, west):
    corner = Affine(3e-4, 0, west, 0, -3e-4, -17)
    lon, lat = valley.centres(corner, valley.shape)
    usual = (lon + 180) % 360 - 180
    world = np.tile(np.cos(np.radians(np.arange(0.5, 360) - 100)), (180, 1))
    factor = valley.raster("world.tif", world, crs=4326, transform=Affine(1, 0, -180, 0, -1, 90))
    ring = shapely.box(usual[0, 0] - 1e-3, -17.1, usual[0, -1] + 1e-3, -16.9)
    geopandas.GeoSeries([ring], crs=4326).to_file(valley.folder / "area.gpkg")
    study = valley.load(
        {"raster": factor},
        dem=valley.raster("a.tif", valley.z, crs=4326, transform=corner),
        inventory=valley.table("a.csv", lon=usual.flat[valley.cells], lat=lat.flat[valley.cells]),
        boundary="area.gpkg",
    )
    assert study.cells == pytest.approx(3000, rel=0.02) and len(study.landslides) == 30
    assert_allclose(np.nanmean(study.layers["it"][:]), np.cos(np.radians(west + 80)), atol=1e-3)


def test_swapped_axes_and_a_zone_prefix_are_named_with_their_remedy(valley):
    x, y = valley.points.T
    dem = valley.raster("gk.tif", valley.z, crs="EPSG:4544")
    path = valley.table("a.csv", X=y, Y=x + 35e6)
    with pytest.raises(InputError, match=r"(?s)swapped.*`x: Y, y: X`.*prefix 35.*EPSG:4523"):
        valley.load(dem=dem, inventory=path)
    study = valley.load(dem=dem, inventory={"path": path, "x": "Y", "y": "X", "crs": "EPSG:4523"})
    assert_array_equal(study.landslides["cell"], valley.cells)


def strips(valley, names, **options):
    edges = np.linspace(400_000, 401_500, len(names) + 1)
    boxes = shapely.box(edges[:-1], 3_400_000, edges[1:], 3_401_800)
    return {"vector": valley.vector("a.shp", boxes, options=options, rock=names), "column": "rock"}


def test_spellings_are_one_class_and_symbols_are_not(valley):
    names = ["Tuff", "TUFF", "Ｔｕｆｆ", "black  shale", "Black Shale", "Na", "Qa", "QA", "Ｑa"]
    study = valley.load(strips(valley, names))
    assert study.factors["it"].categories == ("Na", "QA", "Qa", "Tuff", "black shale")
    assert study.missing == {}


@pytest.mark.parametrize(
    ("names", "encoding", "code"),
    [
        (["Туф", "Мел"], "CP866", 0x65),
        (["Grès", "Marne"], "CP1252", 0),
        (["Grès", "a"], "CP1252", 87),
    ],
)
def test_a_declared_code_page_wins_and_check_shows_the_names(valley, names, encoding, code):
    factor = strips(valley, names, encoding=encoding)
    (valley.folder / "a.cpg").unlink()
    with (valley.folder / "a.dbf").open("r+b") as file:
        file.seek(29)
        file.write(struct.pack("B", code))
    report = str(check_study(valley.write(factor)))
    assert "; ".join(sorted(names)) in report and "a.shp is read in the encoding" in report


@pytest.mark.parametrize(
    ("usage", "expected"), [(0, ("marl", "tuff", "coal")), (2, ("old (1)", "old (2)", "young"))]
)
def test_an_attribute_table_never_merges_codes(valley, usage, expected):
    name = valley.raster("a.tif", 1 + (valley.x - 400_000) // 500, "uint8")
    fields = (("Value", 0, 5), ("Age", 2, usage), ("Rock", 2, 0))
    xml = "".join(
        f"<FieldDefn><Name>{n}</Name><Type>{t}</Type><Usage>{u}</Usage></FieldDefn>"
        for n, t, u in fields
    )
    for row in ((1, "old", "marl"), (2, "old", "tuff"), (3, "young", "coal")):
        xml += "<Row><F>{}</F><F>{}</F><F>{}</F></Row>".format(*row)
    table = f"<GDALRasterAttributeTable>{xml}</GDALRasterAttributeTable>"
    aux = f'<PAMDataset><PAMRasterBand band="1">{table}</PAMRasterBand></PAMDataset>'
    (valley.folder / "a.tif.aux.xml").write_text(aux)
    assert valley.load({"raster": name, "categorical": True}).factors["it"].categories == expected


def test_a_folder_with_a_mark_in_its_name(valley):
    valley.vector("a.shp", shapely.points(valley.points))
    (valley.folder / "new!").mkdir()
    for part in valley.folder.glob("a.*"):
        part.rename(valley.folder / "new!" / part.name)
    assert len(valley.load(inventory="new!/a.shp").landslides) == 30


@pytest.mark.parametrize(
    ("values", "remedy"),
    [([1, -1], "label: landslide"), ([1, 2], "where"), (["landslide", "no landslide"], "where")],
)
def test_stable_rows_in_any_coding_are_noticed(valley, values, remedy):
    x, y = valley.points.T
    with pytest.raises(InputError, match=f"not landslides.*{remedy}"):
        valley.load(inventory=valley.table("a.csv", x=x, y=y, landslide=values * 15))


def named_raster(valley, whole=True):
    name = valley.raster("a.tif", 8 + (valley.x - 400_000) // 500, "uint8")
    names = "".join(f"<Category>{n}</Category>" for n in [""] * 8 + ["marl", "tuff", "coal"])
    band = f'<PAMRasterBand band="1"><CategoryNames>{names}</CategoryNames></PAMRasterBand>'
    (valley.folder / "a.tif.aux.xml").write_text(f"<PAMDataset>{band}" + "</PAMDataset>" * whole)
    return name


def test_a_raster_that_names_its_classes_is_categorical_unless_overruled(valley):
    entry = {"raster": named_raster(valley)}
    assert valley.load(entry).factors["it"].categories == ("marl", "tuff", "coal")
    assert valley.load(entry | {"categorical": False}).factors["it"].kind == "continuous"


def test_a_code_is_named_in_any_spelling(valley):
    entry = {"raster": named_raster(valley), "names": {"08": "a", "9.0": "b", "Coal": "c"}}
    assert valley.load(entry).factors["it"].categories == ("a", "b", "c")


def test_a_cut_table_of_classes_is_refused(valley):
    with pytest.raises(InputError, match=r"a\.tif\.aux\.xml .* truncated"):
        valley.load({"raster": named_raster(valley, whole=False), "categorical": True})


def test_a_cut_envi_raster_is_refused(valley):
    path = valley.folder / valley.raster("dem.dat", valley.z, driver="ENVI")
    assert valley.load(dem="dem.dat").cells == valley.z.size
    path.write_bytes(path.read_bytes()[: int(3.2 * valley.z.size)])
    with pytest.raises(InputError, match=r"dem\.dat is truncated"):
        valley.load(dem="dem.dat")


def test_zones_may_be_numbered_with_points(valley):
    zones = {
        "path": valley.vector("z.gpkg", valley.halves(), code=["1.1", "1.2"]),
        "column": "code",
    }
    assert valley.load(zones=zones).zone_names == ("1.1", "1.2")


def test_a_unit_without_data_is_not_said_to_lie_outside(valley):
    corners = np.mgrid[0:1500:300, 0:1800:300].reshape(2, -1) + np.array([[400_000], [3_400_000]])
    units = valley.vector("u.gpkg", shapely.box(*corners, *corners + 300))
    gap = valley.raster("g.tif", np.where(valley.y < 3_400_300, np.nan, valley.z))
    left_out = valley.load({"raster": gap}, units=units).ledger["units"]["left_out"]
    assert left_out == {"no data for most of their cells": 5}


def test_a_factor_can_be_merged_from_another(valley):
    factors = "{a: &wide {terrain: tpi, radius: 90}, b: {<<: *wide, radius: 150}}"
    path = valley.folder / "study.yml"
    path.write_text(f"dem: dem.tif\ninventory: slides.csv\nfactors: {factors}")
    assert [each.reach for each in lsm.open_study(path).factors.values()] == [90, 150]


@pytest.mark.parametrize(
    "note", ["", "\n<?xml version='1.0'?><PAMDataset/>", "<a>Höhe über NN</a>"]
)
def test_an_empty_or_untidy_sidecar_does_not_stop_a_measurement(valley, note):
    name = valley.raster("a.tif", valley.z)
    (valley.folder / "a.tif.aux.xml").write_bytes(note.encode("cp1252"))
    assert valley.load({"raster": name}).factors["it"].kind == "continuous"
