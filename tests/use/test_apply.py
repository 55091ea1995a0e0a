import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.shutil
import yaml
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

import lsmlib as lsm
from lsmlib.factors.reach import DEFAULT_ANGLE
from lsmlib.report.handover import write_plan
from lsmlib.runs.stored import read_record, restore_run, store_model

RELEASED = Path(__file__).parent / "format_1"


def command(*words):
    start = [sys.executable, "-m", "lsmlib"]
    done = subprocess.run([*start, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def read(path):
    with rasterio.open(path) as raster:
        return raster.read(1)


def stored(study, folder, model=None):
    model = model or lsm.pipeline(lsm.Balance(), lsm.Encode(scale=True), lsm.Logistic())
    models = lsm.fit_models({"plain": model}, lsm.draw_samples(study, 1500))
    classes = lsm.natural_classes(lsm.predict_maps(models, study)["plain"])
    lsm.write_maps(folder, classes)
    store_model(folder, classes, {})
    return folder


@pytest.fixture(scope="module")
def run(study, tmp_path_factory):
    return stored(study, tmp_path_factory.mktemp("run"))


def test_a_runs_own_area_of_applicability_is_applied(study, planted, tmp_path):
    samples = lsm.draw_samples(study, 1500)
    models = lsm.fit_models({"m": lsm.pipeline(lsm.Encode(scale=True), lsm.Logistic())}, samples)
    classes = lsm.natural_classes(lsm.predict_maps(models, study)["m"])
    weights = pd.Series({"noise": 1, "rock": 0.5, "aspect": 0.3, "slope": 0})
    own = lsm.Applicability(weights, 3, 7).fit(*samples.thin(100, 100, 7)).maps(study)
    lsm.write_maps(run := tmp_path / "run", classes, own)
    store_model(run, classes, {}, own["applicability"])
    lsm.apply_run(run, planted(), out := tmp_path / "out")
    assert 0 < np.nanmean(read(run / "applicability.tif")) < 1
    for name in own:
        assert np.array_equal(read(out / f"{name}.tif"), read(run / f"{name}.tif"), equal_nan=True)
    (run / "model/applicability.npz").write_bytes(b"")
    with pytest.raises(lsm.InputError, match=r"applicability\.npz is missing or changed"):
        lsm.apply_run(run, planted(), out)


@pytest.mark.parametrize("count", [1, 5])
def test_a_table_of_one_place_is_rated(samples, tmp_path, count):
    rows = samples.thin(200, 400)
    rows = rows.X.assign(slide=rows.y).reset_index()
    for name, own in {"all": rows, "one": rows.iloc[[0] * count]}.items():
        own.to_csv(tmp_path / f"{name}.csv")
        table = {"path": f"{name}.csv", "crs": "EPSG:32648"} | (
            {"label": "slide"} if name == "all" else {}
        )
        given = {"samples": table, "factors": {n: {"column": n} for n in ("slope", "drift")}}
        (tmp_path / f"{name}.yml").write_text(yaml.safe_dump(given))
    run = stored(lsm.open_study(tmp_path / "all.yml"), tmp_path / "run")
    lsm.apply_run(run, tmp_path / "one.yml", tmp_path / "out")
    first = gpd.read_file(run / "susceptibility.gpkg").set_index("row").loc[1, "susceptibility"]
    found = gpd.read_file(tmp_path / "out/susceptibility.gpkg")["susceptibility"]
    assert len(found) and (found == first).all()


def changed(path, **factors):
    study = yaml.safe_load(path.read_text())
    study["factors"] = {k: v for k, v in (study["factors"] | factors).items() if v}
    path.write_text(yaml.safe_dump(study))
    return path


@pytest.mark.matrix
@pytest.mark.parametrize("chapter", [*lsm.PAPERS, "compare"], ids="{}-covering".format)
def test_a_copied_run_gives_back_its_map_in_a_new_process(chapter, planted, tmp_path):
    quick = "-p", "background", 2000, "-p", "folds", 2, "-p", "repeats", 1
    command("run", chapter, "--study", planted(), "--out", tmp_path / "run", *quick)
    copy = shutil.move(tmp_path / "run", tmp_path / "copy")
    command("apply", copy, "--study", planted(inventory=None), "--out", tmp_path / "again")
    for name in ("susceptibility.tif", "classes.tif", "applicability.tif"):
        np.testing.assert_array_equal(read(tmp_path / "again" / name), read(copy / name))


def test_a_run_of_format_1_still_opens(planted, tmp_path):
    run = restore_run(RELEASED, read_record(RELEASED))
    assert len(run.samples) == 1900 and list(run.samples.X)[:2] == ["slope", "aspect"]
    sheet = lsm.apply_run(RELEASED, planted(seed=1, cell_size=30.5), tmp_path)
    assert sheet.metrics["auc"] > 0.7


def test_another_district_is_scored_without_optimistic_bias(run, planted, tmp_path):
    sheet = lsm.apply_run(run, planted(seed=1), tmp_path / "other")
    assert sheet.metrics["auc"] > sheet.metrics["auc_slope_alone"] > 0.6
    assert np.nanmean(read(tmp_path / "other/applicability.tif")) > 0.8
    assert "fitted on 400 of these" in str(lsm.apply_run(run, planted(), tmp_path / "own"))


def test_a_scenario_writes_its_change(run, planted, tmp_path):
    path = planted(inventory=None)
    with rasterio.open(path.parent / "rock.tif", "r+") as raster:
        rock = raster.read(1)
        raster.write(np.full_like(rock, 2), 1)
    table = lsm.apply_run(run, path, tmp_path).tables["change"]
    change, before, after = map(
        read, (tmp_path / "change.tif", run / "classes.tif", tmp_path / "classes.tif")
    )
    assert (change[rock == 2] == 0).all() and (change[rock != 2] > 0).all()
    assert table.to_numpy() == pytest.approx(pd.crosstab(before.ravel(), after.ravel()) * 900e-6)
    assert (read(tmp_path / "class_change.tif") == after.astype(int) - before).all()


def test_an_unchanged_scenario_has_its_runs_reach(planted, tmp_path):
    run = stored(lsm.open_study(planted(reach_angle=8)), tmp_path / "run")
    for angle in (8, 22, None):
        lsm.apply_run(run, planted(inventory=None, reach_angle=angle), tmp_path / str(angle))
    own, steep, bare = (read(tmp_path / f"{angle}/reach.tif") for angle in (8, 22, None))
    assert (bare == own).all() and (bare != steep).any()


@pytest.fixture
def sheets(monkeypatch):
    """The title and the notes of each map.pdf, as one text."""
    texts = []

    def write(folder, briefing, *more):
        texts.append("\n".join([briefing.title, *briefing.notes]))
        return write_plan(folder, briefing, *more)

    monkeypatch.setattr("lsmlib.runs.result.write_plan", write)
    return texts


def rewritten(path, change):
    with rasterio.open(path) as raster:
        values, place = change(raster.read(1), raster.transform)
    shape = values.shape[::-1]
    with rasterio.open(path, "w", "GTiff", *shape, 1, "EPSG:32648", place, "float32") as raster:
        raster.write(values, 1)


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("corner", "no landslide for a long way round"),
        ("huddle", "all landslides lie in one part"),
        ("rounded", "coordinates that are rounded"),
        ("elsewhere", "misses the DEM"),
        ("leak", "factors.noise looks like data leakage"),
    ],
)
def test_no_guard_of_fitting_stops_it(run, planted, tmp_path, fault, why):
    path = planted(seed=1, surveyed="all" if fault == "huddle" else None)
    slides = pd.read_csv(path.parent / "slides.csv")
    if fault == "leak":
        row, column = (3.4e6 - slides.y) // 30, (slides.x - 4e5) // 30
        scars = np.isin(np.arange(150 * 140), row * 140 + column).reshape(150, 140)
        rewritten(path.parent / "noise.tif", lambda values, place: (values + 9 * scars, place))
    near = slides.assign(x=4e5 + (slides.x - 4e5) / 9, y=3.4e6 + (slides.y - 3.4e6) / 9)
    others = {"rounded": slides.round({"x": -3, "y": -3}), "elsewhere": slides.eval("x = x + 9e4")}
    others |= {"corner": slides[slides.x < 401_200], "huddle": near}
    others.get(fault, slides).to_csv(path.parent / "slides.csv", index=False)
    sheet = lsm.apply_run(run, path, tmp_path)
    assert "auc" not in sheet.metrics and "not scored" in str(sheet) and str(sheet).count(why) == 1
    assert np.isfinite(read(tmp_path / "susceptibility.tif")).all()


@pytest.mark.parametrize("crs", [32648, 32647])
def test_its_own_landslides_are_known_on_any_grid(run, planted, tmp_path, sheets, crs):
    for seed in (0, 1):
        path = planted(seed=seed, cell_size=30.7)
        with (
            rasterio.open(path.parent / "dem.tif") as dem,
            WarpedVRT(dem, crs=f"EPSG:{crs}", nodata=np.nan, resampling=Resampling.cubic) as warped,
        ):
            rasterio.shutil.copy(warped, path.parent / "warped.tif")
        path.write_text(path.read_text().replace("dem.tif", "warped.tif"))
        sheet = lsm.apply_run(run, path, tmp_path / str(seed))
        seen, used = (
            sheet.metrics["landslides_seen_in_training"],
            sheet.metrics["landslides"]["used"],
        )
        assert seen == (0 if seed else used)
        assert ("trained it" in str(sheet)) == ("cannot test it" in sheets[-1]) == (not seed)


def test_a_scenario_says_that_it_is_one(run, planted, tmp_path, sheets):
    path = planted(inventory=None)
    assert "scenario" not in f"{lsm.apply_run(run, path, tmp_path)}{sheets[0]}".lower()
    rewritten(path.parent / "dem.tif", lambda values, place: (1000 + 3 * (values - 1000), place))
    path.write_text(path.read_text().replace("dem: dem.tif", "dem: {path: dem.tif, unit: m}"))
    sheet = lsm.apply_run(run, path, tmp_path)
    assert sheets[1].startswith("Scenario") and sheet.metrics["share_not_applicable"] > 0.3
    for text in (sheets[1], (tmp_path / "report.html").read_text("utf-8")):
        assert "SCENARIO" in text and "differs most in steepness" in text
        assert f"{sheet.metrics['share_not_applicable']:.1%} of the map is unlike" in text


def test_an_upsampled_dem_and_an_inexact_model_are_told(
    run, planted, tmp_path, sheets, monkeypatch
):
    monkeypatch.setattr(
        "lsmlib.runs.apply.restore_run",
        lambda *given: replace(restore_run(*given), notes=("It is a refit.",)),
    )
    path = planted(inventory=None, cell_size=30)
    rewritten(
        path.parent / "dem.tif",
        lambda z, place: (z[::2, ::2], rasterio.Affine(60, 0, place.c, 0, -60, place.f)),
    )
    sheet = lsm.apply_run(run, path, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in (str(sheet), page):
        assert text.count("60 m, and was upsampled to 30 m") == text.count("It is a refit.") == 1
    for text in (sheets[0], page):
        assert text.count("known in less detail") == text.count("could not be repeated") == 1


@pytest.mark.parametrize(
    ("angle", "outlines", "kept"), [(40, 0, True), (40, 99, False), (9, 99, True)]
)
def test_a_scenario_drops_a_steep_measured_angle(run, planted, tmp_path, angle, outlines, kept):
    file = shutil.copytree(run, tmp_path / "run") / "model/model.json"
    record = json.loads(file.read_bytes()) | {"reach_angle": angle, "reach_outlines": outlines}
    file.write_text(json.dumps(record))
    lsm.apply_run(tmp_path / "run", planted(inventory=None), tmp_path / "out")
    with rasterio.open(tmp_path / "out/reach.tif") as raster:
        assert float(raster.tags()["ANGLE_OF_REACH"]) == (angle if kept else DEFAULT_ANGLE)


def test_unlabelled_points_get_their_cells_index(run, study, tmp_path):
    X = lsm.draw_samples(study, 30).background.X
    X = X[X["rock"] != "1"].reset_index()
    X.to_csv(tmp_path / "points.csv")
    factors = {n: {"column": n, "unit": f.unit} for n, f in study.factors.items()}
    factors["rock"]["categorical"] = factors["aspect"]["circular"] = True
    entries = {"samples": {"path": "points.csv", "crs": "EPSG:32648"}, "factors": factors}
    (tmp_path / "study.yml").write_text(yaml.safe_dump(entries))
    lsm.apply_run(run, tmp_path / "study.yml", tmp_path / "out")
    found = gpd.read_file(tmp_path / "out/susceptibility.gpkg")["susceptibility"]
    assert found.to_numpy() == pytest.approx(read(run / "susceptibility.tif").take(X["cell"]))


def test_slope_units_and_a_users_own_model(planted, tmp_path):
    from sklearn.naive_bayes import GaussianNB

    study = lsm.open_study(planted(units="slope"))
    run = stored(study, tmp_path / "run", lsm.pipeline(lsm.Encode(), GaussianNB()))
    sheet = lsm.apply_run(run, planted(units="slope", inventory=None), tmp_path / "out")
    assert np.trace(sheet.tables["change"]) == pytest.approx(4.2 * 4.5)
    own = lsm.apply_run(run, planted(units="slope"), tmp_path / "own").metrics
    assert own["landslides_seen_in_training"] == 400 and not own["scenario"]
    with pytest.raises(lsm.InputError, match="fitted on units, and this study has cells"):
        lsm.apply_run(run, planted(), tmp_path / "out")


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ({"drift": None}, "needs the factor 'drift', which is missing"),
        ({"rock": {"raster": "rock.tif", "categorical": False}}, "continuous, and the model's was"),
        ({"rock": {"raster": "rock.tif", "names": {3: "shale"}}}, "never met: shale"),
        ({"slope": {"terrain": "slope", "unit": "%"}}, "has the unit '%', and the model's had"),
        ({"slope": {"terrain": "slope", "radius": 90}}, "`radius` or `area` of 90"),
    ],
)
def test_factors_that_differ_are_named(run, planted, tmp_path, factors, message):
    with pytest.raises(lsm.InputError, match=message):
        lsm.apply_run(run, changed(planted(), **factors), tmp_path)


def test_other_cells_and_the_runs_own_folder_are_refused(run, planted, tmp_path):
    with pytest.raises(lsm.InputError, match="cell size is 60 m, and the model's was 30 m"):
        lsm.apply_run(run, planted(cell_size=60), tmp_path)
    with pytest.raises(lsm.InputError, match=r"Move that away|is an input"):
        lsm.apply_run(run, planted(), run)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("model/model.json", None, "not a run's folder"),
        ("model/model.json", lambda b: b[:200], "model.json cannot be read"),
        ("model/model.json", lambda b: json.dumps([1]).encode(), "damaged or foreign"),
        ("model/model.json", lambda b: b.replace(b"Logistic", b"os.system"), "describes no model"),
        ("model/training.npz", lambda b: b[:-9], "training.npz is missing or changed"),
        ("susceptibility.tif", None, "susceptibility.tif is missing or damaged"),
    ],
)
def test_a_damaged_run_is_named(run, planted, tmp_path, name, spoil, message):
    file = shutil.copytree(run, tmp_path / "run") / name
    file.write_bytes(spoil(file.read_bytes())) if spoil else file.unlink()
    with pytest.raises(lsm.InputError, match=message):
        lsm.apply_run(tmp_path / "run", planted(), tmp_path / "out")


def test_a_varied_study_keeps_all_that_is_not_changed(planted, tmp_path):
    path = planted(units={"slope": {"min_area": 90_000}})
    late = {"where": {"year": {"min": 2005}}}
    varied = lsm.vary_study(path, tmp_path / "late.yml", inventory=late, factors={"noise": None})
    whole, part = lsm.open_study(path), lsm.open_study(varied)
    assert set(whole.factors) - set(part.factors) == {"noise", "noise spread"}
    assert (part.cells, len(part.landslides)) == (whole.cells, sum(whole.landslides["year"] > 2004))


def test_names_rename_the_classes_of_an_attribute_table(run, planted):
    path = planted()
    merged = {
        "raster": str(run / "classes.tif"),
        "names": {"Very High": "high"},
        "independent": True,
    }
    factor = lsm.open_study(changed(path, old=merged)).factors["old"]
    assert factor.categories == ("very low", "low", "moderate", "high")
