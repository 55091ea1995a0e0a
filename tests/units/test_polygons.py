import json
import subprocess
import sys
import time

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from rasterstats import zonal_stats
from scipy.stats import circmean

import lsmlib as lsm
from lsmlib.learn.linear import OneFactor
from lsmlib.maps.surface import surface_of
from lsmlib.studies.check import check_study

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")  # From rasterstats.
COLUMNS = {"wet": {"column": "wet"}, "soil": {"column": "soil"}}
BARE = {"dem": None, "truth": None, "factors": COLUMNS}
FOREST = {"forest": lsm.pipeline(lsm.Balance(100), lsm.Encode(), lsm.Forest(30, 3))}


def command(*words):
    start = [sys.executable, "-m", "lsmlib"]
    return subprocess.run([*start, *map(str, words)], capture_output=True, text=True)


def mapped(study, folder):
    model = lsm.fit_models({"ratios": lsm.ClassWeights()}, lsm.draw_samples(study, 3000))
    lsm.write_maps(folder, lsm.natural_classes(lsm.predict_maps(model, study)["ratios"]))
    return gpd.read_file(folder / "susceptibility.gpkg")


def test_summaries_match_rasterstats(on_polygons, parcels):
    study, cells = (lsm.open_study(on_polygons(parcels), units=u) for u in (None, "cells"))

    def theirs(name, **options):
        place = {"affine": cells.grid.transform, "nodata": -9999}
        return pd.DataFrame(
            zonal_stats(parcels.geometry, cells.layers[name][:], **place, **options)
        )

    slope, ours = theirs("slope", stats="mean std count"), study.table(np.arange(len(parcels)))
    whole = slope["count"] > 0
    assert 5 < (~whole).sum() < 40
    assert ours["slope"][whole].to_numpy() == pytest.approx(slope["mean"][whole], rel=1e-5)
    assert ours["slope spread"][whole].to_numpy() == pytest.approx(slope["std"][whole], abs=1e-4)
    rock = theirs("rock", stats="majority")["majority"]
    assert (ours["rock"].cat.codes == rock)[whole].all()
    mean = {"mean direction": lambda a: circmean(a.compressed(), 360) if a.count() else np.nan}
    turn = ours["aspect"] - theirs("aspect", add_stats=mean)["mean direction"]
    assert np.abs((turn[whole] + 180) % 360 - 180).max() < 0.01
    middles = parcels.representative_point()[~whole]
    under = cells.layers["slope"].take(cells.grid.locate(middles.x, middles.y))
    assert ours["slope"][~whole].to_numpy() == pytest.approx(under)
    assert any(parcels["code"][~whole].iloc[0] in note for note in study.notes)


@pytest.mark.parametrize("entries", [{}, BARE], ids=["with a DEM", "columns alone"])
@pytest.mark.parametrize("name", ["units.shp", "units.geojson"])
def test_polygons_come_back_as_they_came(on_polygons, parcels, tmp_path, entries, name):
    given = parcels.to_crs(4326).drop(columns=["fid"] * (name != "units.shp"))
    path = on_polygons(given, name, **entries)
    back, given = mapped(lsm.open_study(path), tmp_path), gpd.read_file(path.parent / name)
    assert back.crs == given.crs and back.geom_equals_exact(given, 0).all()
    own = given.drop(columns="geometry").rename(columns={"class": "class_given"})
    pd.testing.assert_frame_equal(pd.DataFrame(back[own.columns]), pd.DataFrame(own))
    slides = pd.read_csv(path.parent / "slides.csv")
    points = gpd.points_from_xy(slides.x, slides.y)
    assert back["landslides"].tolist() == [points.within(each).sum() for each in parcels.geometry]
    assert set(back["class"]) <= {1, 2, 3, 4, 5}


def test_a_geopackages_own_key_can_be_the_id(on_polygons, parcels, tmp_path):
    parcels["fid"] = 1000 + 2 * parcels.index
    path = on_polygons(parcels, "u.gpkg", units={"path": "u.gpkg", "id": "fid"})
    assert mapped(lsm.open_study(path), tmp_path)["fid"].tolist() == parcels["fid"].tolist()


def test_a_landslide_belongs_to_the_unit_of_its_top(on_polygons, parcels):
    path = on_polygons(parcels, inventory="bodies.gpkg", surveyed="all")
    slides = pd.read_csv(path.parent / "slides.csv")[:60]
    bodies = gpd.GeoSeries.from_xy(slides.x, slides.y, crs=32648).buffer(100)
    bodies.to_file(path.parent / "bodies.gpkg")
    study = lsm.open_study(path)
    tops = zonal_stats(bodies, path.parent / "dem.tif", stats="max", nodata=-9999)
    heights = study.elevation.take(study.units.raster.locate(*study.landslide_places().T))
    assert heights == pytest.approx([top["max"] for top in tops])
    homes = parcels.geometry.to_numpy()[study.landslides["cell"]]
    assert shapely.intersects_xy(homes, study.landslide_places()).all()


def test_shares_are_shares_of_area(on_polygons, parcels):
    study = lsm.open_study(on_polygons(parcels))
    samples, areas = lsm.draw_samples(study, 2000), parcels.area.to_numpy()
    surface = surface_of(study, "wet", parcels["wet"].to_numpy().__getitem__)
    classes = lsm.classes_by_share(surface, [0.7, 0.3])
    shares = np.bincount(classes[:], areas)[1:] / areas.sum()
    assert shares == pytest.approx([0.7, 0.3], abs=0.02)
    assert classes.table(samples)["share of area"].to_numpy() == pytest.approx(shares)
    wet = parcels["wet"].to_numpy()
    below = [areas @ ((wet < w) + (wet == w) / 2) for w in wet[study.landslides["cell"]]]
    expected = np.mean(below) / areas.sum()
    assert surface.rate_curve(samples).area.value == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", ["counted", "failed or not"])
def test_random_landslides_show_no_skill_whatever_the_sizes(on_polygons, parcels, kind):
    """Even a model that is told each unit's size gains nothing."""
    parcels["size"], found = parcels.area, []
    factors = COLUMNS | {"size": {"column": "size", "independent": True}}
    for seed in range(6):
        if kind == "counted":
            path = on_polygons(parcels, effect=0, seed=seed, factors=factors, truth=None)
        else:
            parcels["failed"] = (np.random.default_rng(seed).poisson(parcels.area / 9e4) > 0) * 1
            table = {"samples": {"path": "units.shp", "label": "failed"}, "inventory": None}
            path = on_polygons(parcels, **BARE | table | {"factors": factors, "units": None})
        study = lsm.open_study(path)
        validation = lsm.cross_validate(FOREST, lsm.draw_samples(study, 3000, seed=seed), "random")
        sizes = lsm.area_alone(study, validation).iloc[0]
        found.append([sizes["failed or not"], sizes["all samples"], *validation.areas().mean()])
    naive, size, forest = np.mean(found, axis=0)
    assert naive > 0.8
    assert (size, forest) == pytest.approx((0.5, 0.5), abs=0.03 if kind == "counted" else 0.08)


def test_a_planted_cause_is_found_and_no_split_parts_a_unit(planted):
    study = lsm.open_study(planted(units="slope"))
    validation = lsm.cross_validate(FOREST, samples := lsm.draw_samples(study, 3000))
    units = samples.X.index.get_level_values("cell")
    assert all(set(units[train]).isdisjoint(units[test]) for train, test in validation.folds)
    assert validation.areas()["forest"].mean() > 0.6


def test_polygons_with_labels_come_back_too(on_polygons, parcels, tmp_path):
    parcels["failed"] = (parcels.index % 3 == 0) * 1
    table = {"samples": {"path": "units.shp", "label": "failed"}, "inventory": None, "units": None}
    back = mapped(lsm.open_study(on_polygons(parcels.to_crs(3857), **BARE | table)), tmp_path)
    assert back.crs == 3857 and (back["code"] == parcels["code"]).all()
    assert (back["landslide"] == parcels["failed"]).all() and set(back.geom_type) == {"Polygon"}


def test_units_beyond_the_survey_are_mapped_and_give_no_sample(on_polygons, parcels, tmp_path):
    path = on_polygons(parcels, surveyed="west.gpkg")
    west = shapely.box(3e5, 3e6, 4e5 + 2400, 4e6)
    gpd.GeoSeries([west], crs=32648).to_file(path.parent / "west.gpkg")
    back = mapped(study := lsm.open_study(path), tmp_path)
    assert (back["extrapolated"][parcels.disjoint(west)] == 1).all()
    assert (back["extrapolated"][parcels.within(west)] == 0).all()
    assert not back["extrapolated"][lsm.draw_samples(study).X.index.unique("cell")].any()
    assert len(study.landslides) + sum(study.dropped.values()) == 600


def test_empty_invalid_and_far_polygons_are_named_and_kept(on_polygons, parcels, tmp_path):
    x, y = parcels.representative_point()[(largest := parcels.area.idxmax())].coords[0]
    bow = shapely.Polygon([(x - 90, y - 90), (x + 90, y + 90), (x + 90, y - 90), (x - 90, y + 90)])
    parcels.loc[[1, largest, 2], "geometry"] = [None, bow, shapely.box(5e5, 3e6, 5.1e5, 3.1e6)]
    study = lsm.open_study(on_polygons(parcels.drop(columns="fid"), "units.gpkg"))
    notes, back = " ".join(study.notes), mapped(study, tmp_path)
    assert "have no area, and are not mapped: 0001." in notes
    assert f"mended for the work: {largest:04}." in notes
    assert "outside the area that has data, and are not mapped: 1." in notes and "0002" not in notes
    assert back.index[back["class"].isna()].tolist() == [1, 2]
    assert study.units.areas(largest) == pytest.approx(180 * 90)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.replace({"code": {"0009": "0003"}}), "these repeat: 0003"),
        (lambda f: f.replace({"code": {"0009": None}}), "'code' is empty for feature 10"),
        (lambda f: pd.concat([f, f[3:4].assign(code="copy")]), "overlap: 0003 and copy"),
        (lambda f: f.set_geometry(f.centroid), "points or lines: 0000; 0001"),
        (lambda f: f.rename(columns={"code": "kode"}), "Did you mean 'kode'"),
        (lambda f: f.set_geometry(f.translate(2e5)), "misses the DEM"),
        (lambda f: f.dissolve("soil").assign(code=["a", "b"]), "in only 2 of the 2 mapped units"),
    ],
)
def test_polygons_that_cannot_be_units_are_named(on_polygons, parcels, spoil, message):
    with pytest.raises(lsm.InputError, match=message):
        check_study(on_polygons(spoil(parcels)))


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"units": "slopes"}, "not a kind of unit"),
        ({"units": {"slope": {"min_aera": 5}}}, "Did you mean 'min_area'"),
        ({"units": {"slope": {"circular_variance": 25}}}, "less than 1"),
        ({"units": "slope", "dem": None}, "drawn from a DEM"),
    ],
)
def test_a_wrong_entry_is_named(planted, entries, message):
    with pytest.raises(lsm.InputError, match=message):
        check_study(planted(**entries))


def test_the_command_needs_only_a_dem_and_spares_other_files(planted, tmp_path):
    path = planted(inventory=None, units={"slope": {"min_area": 100_000}})
    for _ in "ab":
        assert (done := command("units", path, "--out", tmp_path)).returncode == 0, done.stderr
    units = gpd.read_file(tmp_path / "units.gpkg")
    with rasterio.open(tmp_path / "units.tif") as raster:
        cells = np.bincount(raster.read(1).ravel())
        middles = units.representative_point().get_coordinates().to_numpy()
        assert np.ravel(list(raster.sample(middles))).tolist() == units["unit"].tolist()
    assert cells[0] == 0 and units.area.to_numpy() == pytest.approx(900 * cells[1:])
    assert units.area.min() >= 100_000 and units.is_valid.all()
    units.to_file(tmp_path / "mine.gpkg")
    (tmp_path / "mine.gpkg").replace(tmp_path / "units.gpkg")
    assert "must not replace" in command("units", path, "--out", tmp_path).stderr


def test_factors_are_written_by_unit(planted, tmp_path):
    study = lsm.open_study(planted(units="slope"))
    assert command("factors", planted(units="slope"), "--out", tmp_path).returncode == 0
    back = gpd.read_file(tmp_path / "factors.gpkg")
    assert back["slope spread"].to_numpy() == pytest.approx(study.layers["slope spread"][:])
    assert set(back["rock"]) <= set(study.factors["rock"].categories)


def test_a_run_reports_area_alone(planted, tmp_path):
    done = command("run", "duwen", "--study", planted(units="slope"), "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    metrics = json.loads((tmp_path / "metrics.json").read_bytes())
    assert 0.3 < metrics["models"]["area alone"]["auc_spatial"] < 0.7
    assert len(gpd.read_file(tmp_path / "susceptibility.gpkg")) == metrics["cells"]


def test_cells_and_units_meet_on_the_same_rows(planted):
    cells, units = lsm.open_study(path := planted()), lsm.open_study(path, units="slope")
    samples = lsm.draw_samples(units, 4000).beside(cells, ", cell")
    places = samples.X.index.to_frame()[["x", "y"]].to_numpy()
    with rasterio.open(path.parent / "dem.tif") as dem:
        assert samples.X["elevation, cell"].tolist() == np.ravel(list(dem.sample(places))).tolist()
    found = lsm.cross_validate({"slope": OneFactor(["slope, cell"])}, samples, "random")
    slopes = samples.X["slope, cell"]
    expected = (slopes[samples.y == 1] > slopes[samples.y == 0].quantile(0.7)).mean()
    assert found.curves()["slope"].caught(0.3) == pytest.approx(expected, abs=0.04)


def test_later_landslides_are_tested_against_all_ground(planted):
    samples = lsm.draw_samples(lsm.open_study(planted(units="slope")), 4000)
    earlier, later = lsm.split_by_year(samples, 2008)
    assert earlier.y.sum() + later.y.sum() == samples.y.sum()
    assert len(later.background) == pytest.approx(800, abs=1)


def test_a_stack_of_units_is_refused_at_once_and_one_set_can_be_chosen(on_polygons, parcels):
    stack = parcels.iloc[[3] * 3000].assign(code=[f"s{k}" for k in range(3000)], kind="stack")
    frame = pd.concat([parcels.assign(kind="own"), stack])
    path, start = on_polygons(frame), time.process_time()
    with pytest.raises(lsm.InputError, match=r"overlap: 0003 and s\d+.*`where`"):
        lsm.open_study(path)
    assert time.process_time() - start < 15
    units = {"path": "units.shp", "id": "code", "where": {"kind": "own"}}
    assert lsm.open_study(on_polygons(frame, units=units)).cells == len(parcels)


def test_flat_ground_in_a_column_of_bearings_is_mapped(on_polygons, parcels):
    bearings = np.where(np.arange(len(parcels)) % 10, np.linspace(0, 359, len(parcels)), -1)
    factors = {"faces": {"column": "faces", "circular": True}}
    flat = lsm.open_study(on_polygons(parcels.assign(faces=bearings), factors=factors))
    assert flat.cells == lsm.open_study(on_polygons(parcels)).cells and not flat.missing
    assert np.isnan(flat.layers["faces"][:]).tolist() == (bearings < 0).tolist()
