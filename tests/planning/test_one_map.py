"""Every file of a run gives one answer about a place, and says when it has none."""

import base64
import html
import json
import re
import zlib
from datetime import date, datetime, timedelta, timezone

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import rasterio.features
import shapely
import yaml
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import lsmlib as lsm
from lsmlib.maps.evidence import procedure_of
from lsmlib.maps.overlay import cut_by
from lsmlib.maps.plan import CLASS, RUNOUT, Plan, by_district
from lsmlib.maps.verdict import Verdict
from lsmlib.report import record, wording
from lsmlib.report.briefing import Briefing
from lsmlib.report.handover import write_plan
from lsmlib.report.live import live_map
from lsmlib.report.plan_map import draw_plan
from lsmlib.report.style import Canvas
from lsmlib.runs.execute import execute_chapter
from lsmlib.studies.check import inventory_cautions

WEST, NORTH, CRS = 4e5, 3.4e6, 32648
WHOLE = shapely.box(WEST, NORTH - 4500, WEST + 4200, NORTH)
QUICK = {"folds": 2, "repeats": 1, "background": 2000}


def anywhere(count, seed, beyond=0):
    low, high = np.reshape(WHOLE.bounds, (2, 2))
    return shapely.points(np.random.default_rng(seed).uniform(low, high + beyond, (count, 2)))


def save(path, shapes, **columns):
    gpd.GeoDataFrame(columns, geometry=list(shapes), crs=CRS).to_file(path)
    return str(path)


def parcels(folder, count=700):
    cells = shapely.voronoi_polygons(shapely.multipoints(anywhere(count, 3)), extend_to=WHOLE)
    return save(folder / "parcels.gpkg", shapely.intersection(shapely.get_parts(cells), WHOLE))


def plan_of(path, model=None, **cut):
    study = lsm.open_study(path)
    fitted = lsm.fit_models({"m": model or lsm.ClassWeights()}, lsm.draw_samples(study, 1500))
    return Plan(lsm.natural_classes(lsm.predict_maps(fitted, study)["m"], **cut))


def live_data(page):
    return json.loads(re.search(r"const DATA = (.*);\n", html.unescape(page))[1])


def unpacked(text, kind):
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), kind)


def read_live(data, spots):
    """Read places as the page's script does."""
    codes, (x, y) = unpacked(data["codes"], "<u2"), shapely.get_coordinates(spots).T
    if "rows" in data:
        rows = unpacked(data["rows"], "<f4").reshape(-1, 2) + data["origin"]
        return codes[shapely.STRtree(shapely.points(rows)).nearest(spots)]
    cells, (west, _, _, north) = data["cells"], data["bounds"]
    found = codes[
        ((north - y) // cells["size"] * cells["width"] + (x - west) // cells["size"]).astype(int)
    ]
    if "rings" in data:
        lengths, _, own = unpacked(data["rings"], "<u4").reshape(-1, 3).T
        vertices = unpacked(data["vertices"], "<f4").reshape(-1, 2) + data["origin"]
        rings = [shapely.Polygon(ring) for ring in np.split(vertices, lengths.cumsum()[:-1])]
        found = own[shapely.STRtree(rings).nearest(spots)] | found & RUNOUT
    return found


def sampled(path, spots):
    with rasterio.open(path) as file:
        return np.concatenate(list(file.sample(shapely.get_coordinates(spots))))


def joined(path, spots):
    frame = gpd.read_file(path)
    return frame["class"].to_numpy()[shapely.STRtree(frame.geometry.values).nearest(spots)]


@pytest.mark.parametrize("kind", ["cells", "slope", "parcels", "table"])
def test_random_places_have_one_class_and_one_reach(planted, tmp_path, kind):
    spots = anywhere(400, seed=len(kind))
    entries = {"exposure": {"spots": save(tmp_path / "spots.gpkg", spots)}, "reach_angle": 20}
    entries["districts"] = save(tmp_path / "all.gpkg", [WHOLE], name=["all"])
    path = planted(units={"parcels": parcels(tmp_path), "table": None}.get(kind, kind), **entries)
    if kind == "table":
        rows = lsm.draw_samples(lsm.open_study(path), 600)
        rows.X.assign(slide=rows.y).reset_index().to_csv(tmp_path / "rows.csv")
        table = {"samples": {"path": "rows.csv", "label": "slide", "crs": f"EPSG:{CRS}"}}
        table |= {"factors": {n: {"column": n} for n in ("slope", "drift")}, **entries}
        (path := tmp_path / "table.yml").write_text(yaml.safe_dump(table))
        spots = shapely.points(rows.X.index.to_frame()[["x", "y"]].to_numpy())
    run, again = tmp_path / "run", tmp_path / "again"
    execute_chapter("duwen", {"study": str(path), "output_dir": str(run), **QUICK})
    lsm.apply_run(run, path, again)
    live = read_live(live_data((run / "report.html").read_text("utf-8")), spots)
    classes, reached = [live & CLASS], [live & RUNOUT > 0]
    for out in (run, again):
        if kind == "cells":
            classes.append(sampled(out / "classes.tif", spots))
        else:
            classes.append(joined(out / "susceptibility.gpkg", spots))
        if kind != "table":
            houses = gpd.read_file(out / "exposure.gpkg")
            classes += [joined(out / "classes.gpkg", spots), houses["class"]]
            reached += [sampled(out / "reach.tif", spots) == 1, houses["within_reach"]]
            counts = pd.read_csv(out / "tables/exposure.csv", index_col=1)
            ward = pd.read_csv(out / "tables/districts.csv").iloc[0]
            areas = gpd.read_file(out / "classes.gpkg").groupby("class_name")["km2"].sum()
            summary = pd.read_csv(run / "tables/class_summary.csv", index_col=0)
            for name, count in houses["class_name"].value_counts().items():
                assert counts.at[name, "features"] == ward[f"spots: features {name}"] == count
                assert areas[name] == pytest.approx(summary.at[name, "km²"])
                assert areas[name] == pytest.approx(ward[f"km² {name}"])
            assert counts["features within reach"].sum() == reached[0].sum()
    assert len(set(classes[0])) >= 4
    assert all((np.asarray(each) == classes[0]).all() for each in classes)
    assert all((np.asarray(each) == reached[0]).all() for each in reached)
    assert kind == "table" or (reached[0][classes[0] >= 4].all() and not reached[0].all())


@pytest.mark.parametrize("kind", ["cells", "parcels"])
def test_the_sheet_draws_each_place_in_its_class(planted, tmp_path, kind):
    plan = plan_of(planted(units=parcels(tmp_path) if kind == "parcels" else None))
    draw_plan(axes := Figure().subplots(), plan, Canvas.of(plan.study), 900)
    picture, (west, east, _, north) = axes.images[0].get_array(), axes.images[0].get_extent()
    rows, columns = np.random.default_rng(0).integers(0, 400, (2, 500)) * 2 + 1
    size = (east - west) / picture.shape[1]
    places = np.c_[west + (columns + 0.5) * size, north - (rows + 0.5) * size]
    expected = plan.classes.colours[plan.classes.take(plan.study.units.locate(places)) - 1]
    assert np.abs(picture[rows, columns] - 255 * expected[:, :3]).max() <= 0.5


def test_only_a_tables_doubtful_rows_are_ringed(planted, tmp_path):
    rows = lsm.draw_samples(lsm.open_study(planted()), 300)
    rows.X.assign(slide=rows.y).reset_index().to_csv(tmp_path / "rows.csv")
    samples = f"samples: {{path: rows.csv, label: slide, crs: 'EPSG:{CRS}'}}\n"
    (tmp_path / "t.yml").write_text(samples + "factors: {slope: {column: slope}}")
    classes = plan_of(tmp_path / "t.yml").classes
    study = classes.surface.study
    inside = lsm.maps.surface.surface_of(study, "", lambda w: np.arange(study.shape[0])[w] >= 16)
    draw_plan(
        axes := Figure().subplots(), Plan(classes, {"applicability": inside}), Canvas.of(study), 900
    )
    ringed = [len(dots.get_offsets()) for dots in axes.collections if len(dots.get_edgecolor())]
    assert ringed == [16] and to_rgb(axes.collections[1].get_edgecolor()[0]) != (0, 0, 0)


def test_what_is_off_the_map_is_unknown_counted_and_not_shown(planted, tmp_path):
    spots = anywhere(300, 1, beyond=600)
    off = ~shapely.contains(WHOLE, spots)
    names = [f"Owner {k}." for k in range(300)]
    houses = save(tmp_path / "houses.gpkg", spots, name=names)
    tip = shapely.box(WEST + 4170, NORTH - 30, WEST + 20_000, NORTH + 9000)
    wards = save(tmp_path / "w.gpkg", [WHOLE.difference(tip), tip], name=["Ours", "Neighbour"])
    layers = {"houses": houses, "named": {"path": houses, "column": "name"}}
    plan = plan_of(planted(exposure=layers, districts=wards))
    tables = write_plan(tmp_path, Briefing(plan, "", Verdict()))
    written = gpd.read_file(tmp_path / "exposure.gpkg", layer="houses")
    assert written["within_reach"].isna().tolist() == off.tolist()
    assert tables["districts"]["rank"].to_dict() == {"Ours": 1, "Neighbour": None}
    said = " ".join(wording.unrated(plan, tables["districts"]))
    assert f"Off the map: houses ({off.sum()} of 300)" in said and "1 of 2 (Neighbour)" in said
    shown = {layer["name"]: layer for layer in live_data(live_map(plan))["layers"]}
    assert (
        not shown["houses"]["names"]
        and len(unpacked(shown["houses"]["dots"], "<f4")) == 2 * (~off).sum()
    )
    assert shown["named"]["names"] == np.array(names)[~off].tolist()


def test_a_multipoint_is_its_points_and_a_border_road_counts_once(planted, tmp_path):
    border = shapely.segmentize(
        shapely.LineString([(WEST + 2000, NORTH - 100), (WEST + 2000, NORTH - 4100)]), 20
    )
    halves = [
        shapely.box(WEST + x, NORTH - 4500, WEST + x + w, NORTH)
        for x, w in [(0, 2000), (2000, 2200)]
    ]
    layers = {"houses": [shapely.multipoints(anywhere(200, 2))], "road": [border]}
    exposure = {name: save(tmp_path / f"{name}.gpkg", shapes) for name, shapes in layers.items()}
    plan = plan_of(
        planted(exposure=exposure, districts=save(tmp_path / "w.gpkg", halves, name=["W", "E"]))
    )
    table = by_district(plan)
    for start, total in {"houses: features": 200, "road: km": 4, "road: features": 1}.items():
        assert table[[f"{start} {n}" for n in plan.classes.names]].sum(axis=None) == pytest.approx(
            total
        )


@pytest.mark.parametrize("seed", range(4))
def test_features_of_many_vertices_are_cut_whole_into_small_pieces(tmp_path, seed):
    walks = (
        np.random.default_rng(seed).normal(0, 15, (20, 300, 2)).cumsum(1) + WHOLE.centroid.coords[0]
    )
    shapes = np.array(
        [
            shapely.multilinestrings(shapely.linestrings(walks)),
            shapely.LineString(walks[0]).buffer(9),
        ]
    )
    areas = gpd.read_file(parcels(tmp_path, 300)).geometry.to_numpy()
    pieces, feature, area = cut_by(shapes, areas)
    assert shapely.get_num_coordinates(pieces).max() < 200
    assert shapely.length(pieces[feature == 0]).sum() == pytest.approx(shapes[0].length)
    assert np.bincount(area, shapely.area(pieces), 300) == pytest.approx(
        shapely.area(shapely.intersection(areas, shapes[1])), abs=1e-4
    )


def test_attributes_come_back_as_they_came(planted, tmp_path):
    east = timezone(timedelta(hours=8))
    columns = {
        "code": pd.array([None, 2**53 + 1, 90071992547409933], "Int64"),
        "lived_in": pd.array([True, None, False], "boolean"),
        "built": pd.array([date(1999, 12, 31), None, date(2005, 1, 2)], "date32[pyarrow]"),
        "seen": [datetime(2015, 1, 1, 2, tzinfo=east), None, datetime(2016, 1, 1, tzinfo=east)],
        "plot": ["007", None, "12"],
        "height": [1.5, None, 3.25],
    }
    frame = gpd.GeoDataFrame(columns, geometry=anywhere(3, 0), crs=CRS)
    frame.to_file(tmp_path / "a.gpkg", use_arrow=True)
    frame.to_crs(4326).to_file(tmp_path / "a.geojson", use_arrow=True)
    plain = pd.concat([frame.drop(columns=["geometry", "seen"]), frame.get_coordinates()], axis=1)
    plain.to_csv(tmp_path / "a.csv", index=False)
    plain.to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",")
    layers = {name: str(tmp_path / name) for name in ("a.gpkg", "a.geojson", "a.csv", "b.csv")}
    (out := tmp_path / "out").mkdir()
    write_plan(out, Briefing(plan_of(planted(exposure=layers)), "", Verdict()))
    given = pyogrio.read_arrow(tmp_path / "a.gpkg", datetime_as_string=True)[1]
    for layer in layers:
        meta, found = pyogrio.read_arrow(out / "exposure.gpkg", layer, datetime_as_string=True)
        for name in set(columns) - ({"seen"} if "csv" in layer else set()):
            assert found[name].equals(given[name]), (layer, name)
        assert ("OFTDateTime" in meta["ogr_types"]) == ("csv" not in layer)


@pytest.mark.parametrize("labels", ["none", "some"])
def test_a_row_without_a_label_is_not_called_stable(planted, tmp_path, labels):
    rows = lsm.draw_samples(lsm.open_study(planted()), 600)
    table = rows.X.assign(slide=pd.array(rows.y)).reset_index()
    blank = np.arange(len(table)) % 3 == 0 if labels == "some" else np.ones(len(table), bool)
    for name, each in {"all": table, "new": table.assign(slide=table["slide"].mask(blank))}.items():
        each.to_csv(tmp_path / f"{name}.csv")
        label = "" if (name, labels) == ("new", "none") else "label: slide, "
        samples = f"samples: {{path: {name}.csv, {label}crs: 'EPSG:{CRS}'}}\n"
        (tmp_path / f"{name}.yml").write_text(samples + "factors: {slope: {column: slope}}")
    run = {"study": str(tmp_path / "all.yml"), "output_dir": str(tmp_path / "run"), **QUICK}
    execute_chapter("duwen", run)
    said = str(lsm.apply_run(tmp_path / "run", tmp_path / "new.yml", tmp_path / "out"))
    written = gpd.read_file(tmp_path / "out/susceptibility.gpkg")["landslide"]
    assert written.isna().tolist() == blank.tolist() and (written[~blank] == rows.y[~blank]).all()
    assert f"without a label, which are mapped and not scored: {blank.sum():,}" in said


def test_the_planner_is_told_the_factors_that_the_map_rests_on(planted):
    plan = plan_of(planted(), lsm.pipeline(lsm.Keep(["drift"]), lsm.Encode(), lsm.Logistic()))
    assert "rests on 1 of the study's 6 factors: drift." in " ".join(record.data(plan.study, plan))
    assert "looks at drift." in " ".join(wording.sheet_notes(plan, date.today(), Verdict()))
    assert "rests on drift alone" in wording.narrow(plan)[0]
    assert not wording.narrow(plan_of(planted()))


def test_a_picked_model_is_scored_as_the_picking(study, samples):
    candidates = {
        name: lsm.pipeline(lsm.Keep([name]), lsm.Encode(), lsm.Logistic())
        for name in ("slope", "drift")
    }
    models = {"alone": candidates["slope"], "picking": lsm.BestOf(candidates)}
    models = dict(reversed(models.items()))
    maps = lsm.predict_maps(lsm.fit_models(models, samples), study)
    spatial = lsm.cross_validate(models, samples, folds=2)
    assert procedure_of(lsm.natural_classes(maps["slope"]), spatial) == "picking"
    assert procedure_of(lsm.natural_classes(maps["alone"]), spatial) == "alone"


def test_classes_cut_by_zone_rank_no_district(planted, tmp_path):
    wards = save(tmp_path / "w.gpkg", [WHOLE], name=["all"])
    plan = plan_of(planted(zones="rock.tif", districts=wards), zones=[0, 1])
    assert by_district(plan)["rank"].isna().all()
    assert "No district is ranked" in wording.unrated(plan, by_district(plan))[0]


def test_many_landslides_in_one_unit_are_not_rounded_coordinates(planted):
    study = lsm.open_study(planted(count=1500, units="slope"))
    assert study.landslides["cell"].nunique() < 750
    assert not any("rounded" in caution for caution in inventory_cautions(study))


def test_a_text_tables_cells_and_rows_are_not_lost_to_a_guess(planted, tmp_path):
    places = shapely.get_coordinates(anywhere(3, 0))
    given = {"name": ["Shell", "Engen", "Total"], "parcel": ["12.1", "12.10", "12.100"]}
    given |= {"land": ["ZA", "NA", "-"], "people": ["1.200", "950", "12.000"]}
    table = pd.DataFrame(given | {"x": places[:, 0], "y": places[:, 1]})
    table.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    plan = plan_of(planted(exposure={"a": str(tmp_path / "a.csv")}))
    write_plan(tmp_path, Briefing(plan, "", Verdict()))
    assert gpd.read_file(tmp_path / "exposure.gpkg")[list(given)].to_dict("list") == given


@pytest.mark.parametrize("seed", range(3))
def test_features_on_polygons_match_an_overlay_by_class_and_reach(planted, tmp_path, seed):
    plan = plan_of(planted(units=parcels(tmp_path, 200), reach_angle=25))
    random, units = np.random.default_rng(seed), plan.study.units.shapes
    spots = anywhere(40, seed, beyond=300)
    walks = random.normal(0, 60, (20, 50, 2)).cumsum(1) + shapely.get_coordinates(spots)[:20, None]
    rings = shapely.difference(
        shapely.buffer(spots, random.uniform(20, 500, 40), quad_segs=40), shapely.buffer(spots, 9)
    )
    shapes = np.r_[shapely.linestrings(walks), rings, shapely.reverse(rings[:5]), units[:5]]
    found = plan.lying_in(shapes).assign(size=lambda t: 1e3 * t["km"] + 1e6 * t["km²"])
    reached = (plan.codes[:] & RUNOUT > 0).astype("u1")
    traced = rasterio.features.shapes(reached, reached > 0, transform=plan.grid.transform)
    runout = shapely.union_all([shapely.geometry.shape(shape) for shape, _ in traced])
    zones = [shapely.union_all(units[plan.classes[:] == k]) for k in range(1, 6)]
    zones.insert(0, WHOLE.buffer(9000).difference(shapely.union_all(zones)))
    for k, zone in enumerate(zones):
        for value, ground in {k: zone - runout, k | RUNOUT: zone & runout}.items():
            pieces = shapely.intersection(shapes, ground)
            sizes = np.r_[shapely.length(pieces[:20]), shapely.area(pieces[20:])]
            own = found[found["value"] == value]
            assert np.bincount(own["feature"], own["size"], 70) == pytest.approx(sizes, abs=0.01)
    borders = plan.lying_in(
        shapely.boundary(inner := units[shapely.contains_properly(WHOLE.buffer(-1), units)])
    )
    assert borders["km"].sum() == pytest.approx(shapely.length(inner).sum() / 1e3)
