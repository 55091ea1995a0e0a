import json
import re
import shlex

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.features
import rasterio.shutil
import shapely
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import lsmlib as lsm
from lsmlib.cli import app
from lsmlib.maps.plan import Plan
from lsmlib.maps.verdict import Verdict
from lsmlib.report.briefing import Briefing
from lsmlib.report.handover import write_plan

LEVELS = ["Very low", "Low", "Moderate", "High", "Very high"]
ROW, COLUMN = np.mgrid[:150, :140]
LAKE = np.hypot(ROW - 60, COLUMN - 60) < 25


@pytest.fixture
def ground(planted):
    """The planted study's file, its truth, and a function that writes a map beside it."""
    path = planted()
    with rasterio.open(path.parent / "truth.tif") as raster:
        truth, profile = raster.read(1), raster.profile

    def write(values, **changes):
        with rasterio.open(path.parent / "map.tif", "w", **profile | changes) as raster:
            raster.write(values.astype(raster.dtypes[0]), 1)
        return path.parent / "map.tif"

    return path, truth, write


def outside_area(study, values):
    failed = np.isin(np.arange(values.size), study.landslides["cell"])
    return roc_auc_score(failed, values.ravel())


@pytest.mark.parametrize("in_classes", [False, True])
def test_a_map_and_its_inverse(ground, study, tmp_path, in_classes):
    path, truth, write = ground
    values = np.digitize(truth, np.quantile(truth, [0.4, 0.7, 0.9])) + 1 if in_classes else truth
    right = lsm.score_map(write(values), path, tmp_path)
    wrong = lsm.score_map(write(-values), path, tmp_path)
    area, (low, high) = right.metrics["auc"], right.metrics["auc_interval"]
    assert area == pytest.approx(outside_area(study, values), abs=1e-6) and low < area < high
    assert wrong.metrics["auc"] == pytest.approx(1 - area, abs=2e-6)
    assert "backwards" in str(wrong) and "backwards" not in str(right) and "flatter" in str(right)
    assert right.tables["classes"]["landslides"].sum() == 400
    slope = outside_area(study, study.layers["slope"][:])
    assert right.metrics["auc_slope_alone"] == pytest.approx(slope, abs=1e-6)


def test_polygons_with_named_classes(ground, study, tmp_path):
    path, truth, _ = ground
    codes = np.digitize(truth, np.quantile(truth, [0.5, 0.8])).astype("uint8")
    shapes, found = zip(
        *rasterio.features.shapes(codes, transform=study.grid.transform), strict=True
    )
    words = {"risk": ["Low", "MODERATE", "high"], "grado": ["bajo", "medio", "alto"]}
    columns = {key: np.take(names, np.array(found, int)) for key, names in words.items()}
    frame = gpd.GeoDataFrame(columns, geometry=[*map(shapely.geometry.shape, shapes)], crs=32648)
    frame.to_crs(4326).to_file(file := tmp_path / "zoning.gpkg")
    for column, order in (("risk", ()), ("grado", words["grado"])):
        sheet = lsm.score_map(file, path, tmp_path / "out", order, column=column)
        assert sheet.metrics["auc"] == pytest.approx(outside_area(study, codes), abs=1e-6)
        assert sheet.tables["classes"].index.tolist() == words[column]
    with pytest.raises(lsm.InputError, match="not known for: alto; bajo; medio"):
        lsm.score_map(file, path, tmp_path / "out", column="grado")
    with pytest.raises(lsm.InputError, match="--column: risk, grado"):
        lsm.score_map(file, path, tmp_path / "out")


def test_a_map_that_misses_the_area_or_covers_a_part(ground, tmp_path):
    path, truth, write = ground
    with pytest.raises(lsm.InputError, match=r"map\.tif .*(misses|overlap)"):
        lsm.score_map(
            write(truth, transform=rasterio.Affine(30, 0, 6e5, 0, -30, 3e6)), path, tmp_path
        )
    with pytest.raises(lsm.InputError, match="one value over the whole"):
        lsm.score_map(write(truth * 0 + 3), path, tmp_path)
    truth[:, 70:] = np.nan
    assert "where the map has no data: 10,500." in str(lsm.score_map(write(truth), path, tmp_path))


def fifths(values):
    return np.digitize(values, np.quantile(values, [0.2, 0.4, 0.6, 0.8]))


def zones(file, study, codes, names, drawn=None, **options):
    found = list(rasterio.features.shapes(codes.astype("uint8"), drawn, 4, study.grid.transform))
    shapes = [shapely.geometry.shape(shape) for shape, _ in found]
    column = {"zone": [names[int(code)] for _, code in found]}
    gpd.GeoDataFrame(column, geometry=shapes, crs=32648).to_file(file, **options)
    return file


def area_on(study, values, rated):
    failed = np.isin(np.arange(values.size), study.landslides["cell"])
    return pytest.approx(roc_auc_score(failed[rated.ravel()], values[rated]), abs=1e-6)


def scored(file, study, options=""):
    """Run the command, and return its AUC."""
    out = study.parent / "scored"
    words = ["score", str(file), "--study", str(study), "--out", str(out), *shlex.split(options)]
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads((out / "metrics.json").read_bytes())["auc"]


def remedies(file, study, options=""):
    """Return the options that the command's refusal offers. It may offer no study file's key."""
    with pytest.raises(lsm.InputError) as refusal:
        scored(file, study, options)
    assert not re.search(r"[`{}]|beside", str(refusal.value))
    return re.findall(r"--\w+ (?:'[^']*'|\"[^\"]*\"|-?\w+)", str(refusal.value))


@pytest.mark.parametrize("kept_in", ["categories", "table", "tags", "img"])
def test_names_go_before_codes(ground, study, kept_in):
    path, truth, write = ground
    names = ["", *sorted([*LEVELS, "Water bodies"])]
    codes = np.where(LAKE, 6, np.take([names.index(name) for name in LEVELS], fifths(truth)))
    file = write(codes, dtype="uint8")
    listed = "".join(f"<Category>{name}</Category>" for name in names)
    fields = [("Value", 0, 5), ("Label", 2, 2)]
    field = "<FieldDefn><Name>{}</Name><Type>{}</Type><Usage>{}</Usage></FieldDefn>"
    table = "".join(field.format(*each) for each in fields)
    table += "".join(f'<Row index="{k}"><F>{k}</F><F>{n}</F></Row>' for k, n in enumerate(names))
    if kept_in == "tags":
        with rasterio.open(file, "r+") as raster:
            raster.update_tags(**{f"CLASS_{k}": name for k, name in enumerate(names) if name})
    else:
        xml = f"<GDALRasterAttributeTable>{table}</GDALRasterAttributeTable>"
        xml = f"<CategoryNames>{listed}</CategoryNames>" if kept_in == "categories" else xml
        band = f'<PAMDataset><PAMRasterBand band="1">{xml}</PAMRasterBand></PAMDataset>'
        file.with_suffix(".tif.aux.xml").write_text(band)
    if kept_in == "img":
        rasterio.shutil.copy(file, file := file.with_name("erdas.img"), "HFA")
    sheet = lsm.score_map(file, path, path.parent / "out")
    assert sheet.metrics["auc"] == area_on(study, fifths(truth), ~LAKE)
    assert sheet.tables["classes"].index.tolist() == LEVELS
    assert f"“Water bodies”: {LAKE.sum():,}." in str(sheet)


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ([0.1, 0.3, 0.5, 0.7, 0.9], ""),
        ([1, 5, 10, 15, 20], ""),
        ([5, 4, 3, 2, 1], "--order '5, 4, 3.0, 2, 1'"),
        ([f"{5 - k} - {name} susceptibility" for k, name in enumerate(LEVELS)], ""),
        (["P0", "P1", "P 2", "P3, wet", "P4"], """--order ' p0 , P1, P 2, "P3, wet",P4,'"""),
    ],
)
def test_zones_in_any_notation(ground, study, names, options):
    path, truth, _ = ground
    file = zones(path.parent / "map.gpkg", study, fifths(truth), names)
    assert scored(file, path, options) == area_on(study, fifths(truth), truth > -1)


def test_a_class_that_is_no_level_is_left_out(ground, study):
    path, truth, _ = ground
    codes = np.where(LAKE, 5, fifths(truth))
    file = zones(path.parent / "map.gpkg", study, codes, [*LEVELS, "Quarry"])
    assert remedies(file, path)[1] == "--nodata 'Quarry'"
    assert scored(file, path, "--nodata 'Quarry'") == area_on(study, codes, ~LAKE)
    file = zones(path.parent / "other.gpkg", study, codes, [1, 2, 3, 4, 5, 99])
    assert scored(file, path, remedies(file, path)[0] + " --blank unknown") == area_on(
        study, codes, ~LAKE
    )


@pytest.mark.parametrize("fill", [0, -1, 255, -9999])
@pytest.mark.parametrize("in_classes", [False, True])
def test_an_untagged_fill_is_asked_about(ground, study, fill, in_classes):
    path, truth, write = ground
    values = fifths(truth) + 1 if in_classes else truth / truth.max()
    rated = ~LAKE & (COLUMN < 120)
    file = write(np.where(rated, values, fill))
    assert remedies(file, path) == [f"--nodata {fill}", "--nodata nan"]
    assert scored(file, path, f"--nodata {fill}") == area_on(study, values, rated)
    everywhere = area_on(study, np.where(rated, values, fill), truth > -1)
    assert scored(file, path, "--nodata nan") == everywhere


@pytest.mark.parametrize("in_classes", [False, True])
def test_a_zero_among_the_lowest_values_is_a_value(ground, study, in_classes):
    path, _, write = ground
    slope = study.layers["slope"][:]
    values = fifths(slope) if in_classes else np.where(fifths(slope), slope / 90, 0)
    assert scored(write(values), path) == area_on(study, values, slope > -1)
    assert "0 is read as a value" in (path.parent / "scored/report.html").read_text("utf-8")


def test_a_margin_of_zeros_round_low_ground_is_asked_about(ground):
    path, _, write = ground
    hill = (60 - np.hypot(ROW - 75, COLUMN - 70)).clip(0)
    assert remedies(write(np.ceil(hill / 12)), path) == ["--nodata 0", "--nodata nan"]


@pytest.mark.parametrize("kind", ["polygons", "one zone", "classes", "index"])
def test_blank_ground_is_asked_about(ground, study, kind):
    path, _, write = ground
    slope = study.layers["slope"][:]
    drawn = fifths(slope) > 2
    values = {"index": slope, "one zone": drawn}.get(kind, fifths(slope)) * drawn
    if kind in ("classes", "index"):
        file = write(np.where(drawn, values, np.nan))
    else:
        file = zones(path.parent / "map.gpkg", study, values, LEVELS, drawn)
    assert remedies(file, path) == ["--blank lowest", "--blank unknown"]
    assert scored(file, path, "--blank lowest") == area_on(study, values, slope > -1)
    if kind != "one zone":
        assert scored(file, path, "--blank unknown") == area_on(study, values, drawn)


def test_every_remedy_is_an_option(ground, study):
    path, truth, write = ground
    whole = area_on(study, fifths(truth), truth > -1)
    for changes in ({"crs": None}, {"count": 2}):
        file = write(fifths(truth) + 1, **changes)
        assert scored(file, path, *remedies(file, path)) == whole
    for layer in "ab":
        file = zones(path.parent / "map.gpkg", study, fifths(truth), LEVELS, layer=layer)
    assert scored(file, path, remedies(file, path)[0].replace("NAME", "b")) == whole
    with pytest.raises(lsm.InputError, match=r"continuous index.*Leave out --order"):
        scored(write(truth), path, "--order low,high")


@pytest.mark.parametrize("has_dem", [True, False])
def test_our_own_files_need_no_option(planted, tmp_path, has_dem):
    factors = {"truth": {"raster": "truth.tif", "independent": True}}
    path = planted(dem="dem.tif" if has_dem else None, factors=factors)
    with rasterio.open(path.parent / "truth.tif", "r+") as raster:
        raster.write(np.where(LAKE, np.nan, raster.read(1)), 1)
    study = lsm.open_study(path)
    models = lsm.fit_models({"index": lsm.ClassWeights()}, lsm.draw_samples(study, 2000))
    classes = lsm.natural_classes(lsm.predict_maps(models, study)["index"], 7)
    lsm.write_maps(tmp_path, classes)
    write_plan(tmp_path, Briefing(Plan(classes), "", Verdict()))
    assert scored(tmp_path / "susceptibility.tif", path) == area_on(
        study, classes.surface.layer[:], ~LAKE
    )
    assert scored(tmp_path / "classes.tif", path) == area_on(study, classes[:], ~LAKE)
    polygons = scored(tmp_path / "classes.gpkg", path)
    assert polygons == pytest.approx(scored(tmp_path / "classes.tif", path), abs=0.03)


def test_classes_catch_their_shares_of_held_out_landslides(planted):
    study, shares = lsm.open_study(planted(count=1500)), [0.7, 0.25, 0.05]
    train, held_out = lsm.split(lsm.draw_samples(study, 5000), 0.5)
    models = {"plain": lsm.pipeline(lsm.Encode(scale=True), lsm.Logistic())}
    spatial = lsm.cross_validate(models, train)
    surface = lsm.predict_maps(lsm.fit_models(models, train), study)["plain"]
    table = lsm.classes_by_landslides(surface, spatial, shares).table(held_out)
    assert table["share of landslides"][::-1].tolist() == pytest.approx(shares, abs=0.05)
    caught = lsm.caught_in_folds(spatial, "plain", shares)
    assert caught.loc["all folds"].tolist() == pytest.approx(shares, abs=0.05)
    with pytest.raises(lsm.InputError, match="must sum to 1"):
        lsm.paper("duwen", landslide_shares=[0.7, 0.2])


def test_a_source_lies_in_the_top_quarter(planted):
    path = planted(inventory="bodies.gpkg", surveyed="all")
    slides = pd.read_csv(path.parent / "slides.csv")[:50]
    bodies = gpd.GeoSeries.from_xy(slides.x, slides.y, crs=32648).buffer(120)
    bodies.to_file(path.parent / "bodies.gpkg")
    centres = lsm.open_study(path)
    path.write_text(
        path.read_text().replace("bodies.gpkg", "{path: bodies.gpkg, sample_at: source}")
    )
    study = lsm.open_study(path)
    heights = pd.Series(study.elevation.take(study.footprints["cell"]))
    quarter = heights.groupby(study.footprints["landslide"]).quantile(0.74)
    assert (study.elevation.take(study.landslides["cell"]) >= quarter).all()
    assert (study.elevation.take(centres.landslides["cell"]) < quarter).mean() > 0.8
    assert study.footprints.equals(centres.footprints)
