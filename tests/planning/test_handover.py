"""What one run hands to a planner, against GeoPandas and the run's own rasters."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.features
import shapely

import lsmlib as lsm
from lsmlib.maps.evidence import agreement, class_summary, stronger
from lsmlib.maps.plan import Plan, by_class, by_district
from lsmlib.report.record import beaten
from lsmlib.runs.execute import execute_chapter

NAMES = ["very low", "low", "moderate", "high", "very high"]


def traced(path):
    with rasterio.open(path) as file:
        values = np.nan_to_num(file.read(1)).astype("uint8")
        found = rasterio.features.shapes(values, values > 0, transform=file.transform)
        return gpd.GeoDataFrame.from_features(
            [{"geometry": shape, "properties": {"k": int(k)}} for shape, k in found], file.crs
        )


def layer(study, name):
    return gpd.read_file(study.parent / f"{name}.gpkg").to_crs(32648)[["geometry"]]


def size(frame, name):
    return frame.length / 1e3 if name == "roads" else frame.area / 1e6


def by_number(values, numbers):
    return values.groupby(numbers).sum().reindex(range(1, 6), fill_value=0).to_numpy()


@pytest.mark.parametrize(("name", "unit"), [("roads", "km"), ("fields", "km²")])
def test_lengths_and_areas_match_an_overlay(handed, name, unit):
    study, out = handed
    table = pd.read_csv(out / "tables/exposure.csv", index_col=[0, 1]).loc[name]
    pieces = layer(study, name).reset_index().overlay(traced(out / "classes.tif"))
    reached = pieces.overlay(traced(out / "reach.tif")[["geometry"]], keep_geom_type=True)
    for column, own in {unit: pieces, f"{unit} within reach": reached}.items():
        assert table.loc[NAMES, column].to_numpy() == pytest.approx(
            by_number(size(own, name), own["k"]), abs=1e-5
        )
    assert table[unit].sum() == pytest.approx(size(layer(study, name), name).sum())
    written = gpd.read_file(out / "exposure.gpkg", layer=name)
    assert (
        written["class"].tolist()
        == pieces.groupby("index")["k"].max().reindex(written.index, fill_value=0).tolist()
    )
    within, rated = (
        written.index.isin(reached["index"]),
        size(pieces, name).groupby(pieces["index"]).sum(),
    )
    partly = rated.reindex(written.index, fill_value=0) < size(layer(study, name), name) - 1e-6
    assert (written["within_reach"] == 1).tolist() == within.tolist()
    assert written["within_reach"].isna().tolist() == (partly & ~within).tolist()


def test_villages_keep_their_own_attributes_and_get_their_cells_class(handed):
    study, out = handed
    villages = gpd.read_file(out / "exposure.gpkg", layer="villages")
    joined = layer(study, "villages").sjoin(traced(out / "classes.tif"), how="left")
    assert villages["class"].tolist() == joined["k"].fillna(0).tolist()
    assert villages.crs == 4326 and set(villages["class_given"]) == {"own"}
    counts = pd.read_csv(out / "tables/exposure.csv", index_col=[0, 1]).loc["villages", "features"]
    assert counts[counts > 0].to_dict() == villages["class_name"].value_counts().to_dict()


def test_districts_match_an_overlay_and_are_ranked(handed):
    study, out = handed
    table = pd.read_csv(out / "tables/districts.csv", index_col=0)
    assert len(table) == 4 and "'=A" in table.index and table["landslides"].sum() == 400
    assert table["share in high classes"].is_monotonic_decreasing
    ward = gpd.read_file(study.parent / "wards.gpkg").query("ward == 'b'").dissolve()
    ground = traced(out / "classes.tif").overlay(ward)
    roads, villages = layer(study, "roads").overlay(ground), layer(study, "villages").sjoin(ground)
    for start, expected in {
        "km²": by_number(ground.area / 1e6, ground["k"]),
        "roads: km": by_number(roads.length / 1e3, roads["k"]),
        "villages: features": np.bincount(villages["k"], minlength=6)[1:],
    }.items():
        assert table.loc["b", [f"{start} {n}" for n in NAMES]].tolist() == pytest.approx(
            expected, abs=1e-5
        )


def test_on_polygons_their_outlines_decide(peopled):
    study = lsm.open_study(path := peopled(units="slope"))
    model = lsm.fit_models({"m": lsm.ClassWeights()}, lsm.draw_samples(study, 2000))
    plan = Plan(lsm.natural_classes(lsm.predict_maps(model, study)["m"]))
    units = gpd.GeoDataFrame({"k": plan.classes[:]}, geometry=study.units.shapes, crs=study.crs)
    pieces, roads = layer(path, "roads").overlay(units), plan.exposure["roads"].shapes
    table = by_class(plan, plan.lying_in(roads), len(roads))
    assert table.loc[NAMES, "km"].to_numpy() == pytest.approx(
        by_number(pieces.length / 1e3, pieces["k"])
    )
    assert by_district(plan)["km² high"].sum() == pytest.approx(
        units.query("k == 4").area.sum() / 1e6
    )


def test_the_polygons_are_the_raster(handed):
    _, out = handed
    zones, cells = gpd.read_file(out / "classes.gpkg"), traced(out / "classes.tif")
    assert zones.is_valid.all()
    for number in range(1, 6):
        own = zones[zones["class"] == number].union_all()
        assert own.symmetric_difference(cells[cells["k"] == number].union_all()).area < 1e-3


def test_the_report_opens_for_a_planner_and_names_stay_text(handed):
    _, out = handed
    page = (out / "report.html").read_text("utf-8")
    first, record = page.split('id="record"')
    assert "<img src=x" not in page and "<pre" not in first and "SYNTHETIC" in first
    assert "Where not to trust it" in first
    for words in ("EPSG:32648", "Landslides by year", "for landslides from|for slopes"):
        assert re.search(words, record[: record.index("<h1>")])
    summary = pd.read_csv(out / "tables/class_summary.csv", index_col=0)
    cells = traced(out / "classes.tif")
    assert summary.loc[NAMES, "km²"].to_numpy() == pytest.approx(
        by_number(cells.area / 1e6, cells["k"])
    )
    assert summary["recorded landslides"].sum() == 400
    assert (out / "map.pdf").read_bytes().startswith(b"%PDF")


def test_held_out_shares_are_those_of_the_area_where_a_model_only_learns_by_heart(planted):
    study = lsm.open_study(planted(effect=0, count=1500))
    samples = lsm.draw_samples(study, 3000)
    models = {
        k: lsm.pipeline(lsm.Balance(), lsm.Encode(), lsm.Forest(30, seed=ord(k))) for k in "ab"
    }
    classes = lsm.natural_classes(lsm.predict_maps(lsm.fit_models(models, samples), study)["a"])
    table = class_summary(classes, spatial := lsm.cross_validate(models, samples))
    assert table["recorded landslides"].iloc[0] > 750
    assert table["share of held-out landslides"].to_numpy() == pytest.approx(
        table["share of area"].to_numpy(), abs=0.06
    )
    assert 0.2 < agreement(classes, spatial)["b"] < 0.7


def test_a_map_is_told_of_the_methods_that_beat_it(study):
    samples = lsm.draw_samples(study, 2000)
    models = {
        name: lsm.pipeline(lsm.Keep([name]), lsm.Encode(), lsm.Logistic())
        for name in ("noise", "slope")
    }
    maps = lsm.predict_maps(lsm.fit_models(models, samples), study)
    spatial = lsm.cross_validate(models, samples)
    weak, strong = (stronger(lsm.natural_classes(maps[name]), spatial) for name in models)
    assert list(weak.index) == ["slope"] and strong.empty
    assert f"better: “slope”, with {weak['slope']:.2f}." in beaten(weak)[0]


def test_a_table_study_writes_what_applies_and_agrees_with_its_map(peopled, tmp_path):
    rasters = lsm.open_study(path := peopled())
    rows = lsm.draw_samples(rasters, 600)
    rows.X.assign(slide=rows.y).reset_index().to_csv(tmp_path / "rows.csv")
    gone = dict.fromkeys(("dem", "inventory", "truth", "factors"))
    samples = {"path": "rows.csv", "label": "slide", "crs": "EPSG:32648"}
    lsm.vary_study(path, tmp_path / "t.yml", **gone, samples=samples)
    with (tmp_path / "t.yml").open("a") as file:
        file.write("factors: {slope: {column: slope}, noise: {column: noise}}\n")
    given = {
        "study": str(tmp_path / "t.yml"),
        "output_dir": str(tmp_path / "o"),
        "folds": 2,
        "repeats": 1,
    }
    out, metrics = execute_chapter("duwen", given)
    assert (out / "map.pdf").exists() and not (out / "reach.tif").exists()
    assert "the exposure" in metrics["skipped"]
    mapped = gpd.read_file(out / "susceptibility.gpkg")["class_name"].value_counts().to_dict()
    assert pd.read_csv(out / "tables/class_summary.csv", index_col=0)["rows"].to_dict() == mapped
    assert pd.read_csv(out / "tables/districts.csv")["rows high"].sum() == mapped["high"]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"exposure": "villages.gpkg"}, "give each layer a name"),
        ({"districts": "roads.gpkg"}, "must be polygons"),
        ({"districts": "holed.gpkg"}, "no polygon can be read for 'south'\\."),
        ({"districts": "wards.gpkg"}, "name the `column`.*ward"),
        ({"districts": {"path": "wards.gpkg", "column": "wards"}}, "Did you mean 'ward'"),
        ({"exposure": {"far": "far.gpkg"}}, "misses the DEM"),
        ({"reach_angle": 0}, "reach_angle"),
    ],
)
def test_a_bad_entry_is_named(peopled, entries, message):
    folder = (path := peopled()).parent
    gpd.GeoSeries([shapely.Point(9e5, 1e6)], crs=32648).to_file(folder / "far.gpkg")
    shapes = [gpd.read_file(folder / "wards.gpkg").geometry[0], None, None, None]
    holed = gpd.GeoDataFrame(
        {"name": ["north", "north", "south", None]}, geometry=shapes, crs=32648
    )
    holed.to_file(folder / "holed.gpkg")
    with pytest.raises(lsm.InputError, match=message):
        lsm.open_study(lsm.vary_study(path, folder / "bad.yml", **entries))
