"""The order for visits and the verdict, on ground whose answers are known."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import lsmlib as lsm
from lsmlib.factors.above import ground_above
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.plan import Plan
from lsmlib.maps.priorities import rank_places, stretches
from lsmlib.maps.surface import surface_of
from lsmlib.maps.verdict import Verdict, verdict_in_folds
from lsmlib.report import wording
from lsmlib.report.briefing import Briefing
from lsmlib.report.handover import write_plan
from lsmlib.statistics.ranking import Estimate

WEST, NORTH = 4e5, 3.4e6


def ridge(columns):
    """A plain, a hill from the 60th column to the 100th, and a plain."""
    return 1000 + 20.0 * np.clip(20 - abs(columns - 80), 0, None)


@pytest.fixture(scope="module")
def valley(planted, tmp_path_factory):
    """A ridge whose west side is very high, with houses in a row across it."""
    folder = tmp_path_factory.mktemp("valley")
    columns = {"on": 70, "foot": 58, "out": 50, "far": 3, "behind": 104, "off": 400}
    spots = [shapely.Point(WEST + 30 * k + 15, NORTH - 2000) for k in columns.values()]
    gpd.GeoDataFrame({"name": list(columns)}, geometry=spots, crs=32648).to_file(folder / "h.gpkg")
    layers = {"houses": {"path": str(folder / "h.gpkg"), "column": "name"}}
    path = planted(effect=0, exposure=layers, reach_angle=20, surveyed="all", factors={})
    with rasterio.open(path.parent / "dem.tif", "r+") as file:
        file.write((ridge(np.arange(140)) + 0.01 * np.arange(150)[:, None]).astype("f4"), 1)
    study = lsm.open_study(path)
    is_prone = np.tile((np.arange(140) > 60) & (np.arange(140) < 80), (150, 1))
    surface = surface_of(study, "m", is_prone.__getitem__)
    return Plan(ClassMap(surface, np.array([[0.2, 0.4, 0.6, 0.8]])))


def test_low_ground_under_a_prone_slope_comes_before_other_low_ground(valley):
    table = Briefing(valley, "", Verdict()).priorities["houses"].set_index("name")
    assert list(table.index[:3]) == ["on", "foot", "out"] and table.index[-1] == "off"
    assert table["within_reach"].tolist() == [True, True, True, False, False, pd.NA]
    assert pd.isna(table.at["off", "rank"]) and "unknown" in table.at["off", "reasons"]
    assert "very low. A slope rated very high stands above it" in table.at["foot", "reasons"]
    assert table.at["foot", "reasons"].endswith("m to the east.")
    assert "Not within reach" in table.at["behind", "reasons"]


def test_a_slope_is_high_ground_above_its_places(valley):
    found = rank_places(valley)
    assert found.slopes["score"].sum() == pytest.approx(found.places["houses"]["score"][:3].sum())
    west, _, east, _ = shapely.total_bounds(found.slopes["shape"])
    assert west >= WEST + 30 * 61 and east <= WEST + 30 * 80


@pytest.mark.parametrize("turns", range(4))
def test_ground_counts_less_with_distance_and_not_from_behind_a_ridge(turns):
    heights, numbers = np.tile(ridge(np.arange(140)), (140, 1)), np.arange(140**2).reshape(140, -1)
    classes = np.tile(np.arange(140) > 80, (140, 1)).astype("u1")
    cells = np.rot90(numbers, -turns)[70, [58, 102, 106, 110]]
    turned = (np.ascontiguousarray(np.rot90(each, turns)) for each in (heights, classes))
    sums, sources = ground_above(*turned, np.array([0, 1.0]), cells, 30, 10, 1)
    assert sums[0] == 0 and sources[0] == -1 and 1 > sums[1] > sums[2] > sums[3] > 0


@given(st.integers(0, 10**6), st.floats(5, 400))
def test_stretches_are_equal_short_and_make_up_their_lines(seed, longest):
    walks = np.random.default_rng(seed).normal(0, 40, (4, 9, 2)).cumsum(1)
    pieces, line = stretches(lines := shapely.linestrings(walks), longest)
    lengths = shapely.length(pieces)
    assert lengths.max() <= longest + 1e-6
    assert lengths == pytest.approx((shapely.length(lines) / np.bincount(line))[line])
    assert shapely.covers(shapely.buffer(lines, 1e-6)[line], pieces).all()


def test_the_files_agree_with_the_exposure_and_with_each_other(handed):
    _, out = handed
    table = pd.read_csv(out / "tables/priorities.csv", index_col=0)
    assert set(table.index) == {"villages", "roads", "fields", "slopes"}
    assert "'=1+1" in set(table["name"])
    for layer in ("villages", "roads", "fields"):
        own = gpd.read_file(out / "priorities.gpkg", layer=layer)
        assert own["reasons"].tolist() == table.loc[layer, "reasons"].tolist()
        assert own["rank"].dropna().is_monotonic_increasing
        with rasterio.open(out / "classes.tif") as file:
            spots = gpd.points_from_xy(own["longitude"], own["latitude"], crs=4326).to_crs(file.crs)
            there = np.concatenate(list(file.sample(zip(spots.x, spots.y, strict=True))))
        assert (there == own["class"]).mean() > 0.98  # A place is rounded to 10 cm.
        whole, exposed = own.groupby("feature"), gpd.read_file(out / "exposure.gpkg", layer=layer)
        assert whole["class"].max().tolist() == exposed["class"].tolist()
        assert (whole["within_reach"].max() == 1).tolist() == (
            exposed["within_reach"] == 1
        ).tolist()
    assert gpd.read_file(out / "priorities.gpkg", layer="roads").length.max() <= 250.001
    spots = gpd.read_file(out / "priorities.gpkg", layer="villages")
    wards = spots.sjoin(gpd.read_file(handed[0].parent / "wards.gpkg"))
    assert (wards["district"] == wards["ward"]).all()
    assert spots.to_crs(4326).geometry.y.tolist() == pytest.approx(spots["latitude"], abs=1e-5)
    page = (out / "report.html").read_text("utf-8")
    assert f">{spots['name'][0]}</td>" in page[page.index("Where to go first") :]


@pytest.mark.parametrize(("kept", "grade"), [("noise", "poor"), ("slope", "fair"), (None, "good")])
def test_the_verdict_follows_what_a_model_knows(planted, kept, grade):
    study = lsm.open_study(planted(count=1200))
    names, samples = [kept] if kept else ["slope", "rock"], lsm.draw_samples(study, 4000)
    model = lsm.pipeline(lsm.Keep(names), lsm.Encode(), lsm.Logistic())
    spatial = lsm.cross_validate({"m": model}, samples)
    area, low, high = spatial.summary().loc["m"]
    verdict = verdict_in_folds(study, spatial, "m", Estimate(area, 0, low, high))
    alone = [roc_auc_score(samples.y[t], samples.X["slope"].iloc[t]) for _, t in spatial.folds]
    assert verdict.grade == grade and verdict.slope_alone == pytest.approx(np.mean(alone), abs=1e-5)


def test_each_grade_has_its_own_advice(valley):
    verdicts = [Verdict(a, (a - 0.03, a + 0.03), 0.6, (0.01, 0.3)) for a in (0.62, 0.7, 0.81)]
    assert len({wording.advice(each, valley) for each in (*verdicts, Verdict())}) == 4
    assert Verdict(0.8, (0.77, 0.83), 0.9, (-0.15, -0.05)).grade == "poor"
    poor = Briefing(valley, "", verdicts[0])
    assert "too weak" in poor.html() and not poor.ranks
    assert poor.priorities["houses"]["reasons"].str.startswith("This map is too weak").all()


def test_landslides_that_trained_a_map_earn_it_no_verdict(handed, peopled, tmp_path):
    study, out = handed
    own = json.loads((out / "metrics.json").read_text("utf-8"))["verdict"]
    again = lsm.apply_run(out, study, tmp_path / "again").metrics["verdict"]
    assert json.loads(json.dumps(again)) == own
    with rasterio.open((other := peopled()).parent / "dem.tif", "r+") as file:
        file.write(file.read(1) * 1.2, 1)
    assert lsm.apply_run(out, other, tmp_path / "new").metrics["verdict"]["grade"] == "untested"


def test_a_road_that_crosses_itself_and_leaves_the_map_keeps_its_order(planted, tmp_path):
    way = [(-500, 1000), (2000, 1000), (2000, 2000), (1000, 2000), (1000, 500)]
    road = shapely.LineString([(WEST + x, NORTH - y) for x, y in way])
    gpd.GeoSeries([road], crs=32648).to_file(path := tmp_path / "road.gpkg")
    study = lsm.open_study(planted(exposure={"road": str(path)}))
    plan = Plan(lsm.natural_classes(surface_of(study, "", study.layers["slope"].__getitem__)))
    own = rank_places(plan).places["road"].sort_values("stretch")
    ends = shapely.get_point(own["shape"].to_numpy(), -1)[:-1]
    assert shapely.distance(ends, shapely.get_point(own["shape"].to_numpy(), 0)[1:]).max() < 1e-6


@pytest.mark.parametrize("has_dem", [True, False])
def test_odd_features_each_get_a_row_and_a_report(planted, tmp_path, has_dem):
    spot, line = (
        shapely.Point(WEST + 900, NORTH - 900),
        shapely.LineString([(WEST, NORTH - 9), (WEST + 600, NORTH - 9)]),
    )
    shapes = [
        None,
        spot,
        shapely.GeometryCollection([spot, line]),
        spot.buffer(9000),
        spot.buffer(1),
    ]
    gpd.GeoSeries(shapes, crs=32648).to_file(path := tmp_path / "odd.gpkg")
    entries = {} if has_dem else {"dem": None, "factors": {"drift": {"raster": "drift.tif"}}}
    study = lsm.open_study(planted(exposure={"odd": str(path)}, **entries))
    plan = Plan(lsm.natural_classes(surface_of(study, "", study.layers["drift"].__getitem__)))
    table = write_plan(tmp_path, briefing := Briefing(plan, "", Verdict()))["priorities"]
    own = table.loc["odd"].groupby("feature")["rank"].min()
    assert own.isna().tolist() == [True, False, False, False, False]
    assert ("slopes" in table.index) == has_dem and "Where to go first" in briefing.html()
