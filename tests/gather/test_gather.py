"""From landslides to a study, against a server of our own on loopback."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import yaml
from pyproj import Transformer
from rasterio.warp import Resampling, reproject

import lsmlib as lsm
from lsmlib.gather.study import gather

COMMAND = Path(sys.executable).with_name("lsmlib")
SHARED = Path(os.environ.get("LSMLIB_DATA", "")).parent
SAMPLES = SHARED / "open-layers/samples"
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.fixture
def get(world, tmp_path):
    """Scatter landslides round a place, and gather layers for them."""

    def call(*layers, at=(103.5, 31.5), years=(2021,), half=0.02, **options):
        lon, lat = (at + np.random.default_rng(0).uniform(-half, half, (40, 2))).T
        rows = pd.DataFrame({"lon": (lon + 180) % 360 - 180, "lat": lat})
        if years:
            rows["year"] = np.resize(years, 40)
        rows.to_csv(tmp_path / "slides.csv", index=False)
        world.box = world.box or (*np.subtract(at, half + 0.14), *np.add(at, half + 0.14))
        chosen = {"layers": layers} if layers else {}
        return gather(tmp_path / "slides.csv", tmp_path / "out", say=str, **chosen, **options)

    return call


def cells(path):
    """Return a raster's values, and their longitudes and latitudes."""
    with rasterio.open(path) as file:
        x, y = rasterio.transform.xy(file.transform, *np.indices(file.shape).reshape(2, -1))
        lon, lat = Transformer.from_crs(file.crs, 4326, always_xy=True).transform(x, y)
        return file.read(1).ravel(), lon, lat


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(
    "at", [(103, 31), (-78, 0), (0, 50), (180, -17), (43, 40.5), (-71, -50)], ids=str
)
def test_a_plane_stays_a_plane_over_every_seam(get, world, at):
    zone = 32601 + int((at[0] + 180) % 360 // 6)
    metres = Transformer.from_crs(4326, zone, always_xy=True).transform

    def plane(lon, lat):
        x, y = (own - middle for own, middle in zip(metres(lon, lat), metres(*at), strict=True))
        return 4000 + 0.1 * x + 0.15 * y

    world.heights, world.only_90 = plane, [(43, 40)]
    folder = get("dem", at=at).parent
    values, lon, lat = cells(folder / "dem.tif")
    assert np.abs(values - plane(lon, lat)).max() < 0.1
    with rasterio.open(folder / "dem.tif") as dem:
        slopes = lsm.slope(dem.read(1), 30)[1:-1, 1:-1]
    assert np.abs(slopes - np.degrees(np.arctan(np.hypot(0.1, 0.15)))).max() < 0.1
    assert ("WorldDEM-90" in (folder / "study.yml").read_text("utf-8")) == (at == (43, 40.5))


def test_every_layer_lies_right_across_180_degrees(get):
    folder = get(at=(180, -17), years=(2008, 2011)).parent
    for name, low, high in [("mean_rain", 900, 1500), ("clay", 15, 40), ("tree_cover_2000", 0, 90)]:
        values, lon, lat = cells(folder / f"{name}.tif")
        expected = low + (high - low) * (2 + np.sin(lon % 360 * 31) + np.cos(lat * 43)) / 4
        if name == "clay":  # Its tiles count longitudes from −180°.
            expected = low + (high - low) * (2 + np.sin(lon * 31) + np.cos(lat * 43)) / 4
        assert np.median(np.abs(values - expected)) < 0.02 * (high - low), name
    roads = gpd.read_file(folder / "roads.gpkg")
    assert len(roads) == 10 and roads.length.max() < 20_000


def test_a_missing_tile_is_sea_only_if_both_lists_say_so(get, world, tmp_path):
    world.sea, world.faults = [(104, 31)], {"N31_00_E103": [404]}
    with pytest.raises(lsm.InputError, match=r"dem.tif failed: .*E103.* 404"):
        get("dem", at=(104, 31.5))
    assert "dem.tif" not in names(tmp_path / "out")
    world.heights = lambda lon, lat: np.where(lon > 103.99, 0, 300)
    values, lon, _ = cells(get("dem", at=(104, 31.5)).parent / "dem.tif")
    assert np.isnan(values[lon > 103.991]).all()
    assert values[lon < 103.989] == pytest.approx(300)


def test_a_tile_without_a_list_is_never_taken_for_sea(get, world):
    world.faults = {"WorldCover": [404]}
    with pytest.raises(lsm.InputError, match="404"):
        get("land_cover")


@pytest.mark.real
@pytest.mark.parametrize("place", ["los_angeles", "glo"])
def test_real_tiles_keep_their_heights(get, world, place):
    corners = ["N33_00_W118", "N33_00_W119", "N34_00_W118", "N34_00_W119"]
    files = {name: SAMPLES / f"los_angeles_tile_{k}.tif" for k, name in enumerate(corners)}
    at = (-118, 34)
    if place == "glo":
        files = {"10_N40_00_E042": SAMPLES / "glo_30_left.tif"}
        files["30_N40_00_E043"], at = SAMPLES / "glo_90_right.tif", (43, 40.5)
    world.files, world.only_90 = files, [(43, 40)]
    values, lon, lat = cells(get("dem", at=at).parent / "dem.tif")
    assert not np.isnan(values[(abs(lon - at[0]) < 0.04) & (abs(lat - at[1]) < 0.04)]).any()
    for path in files.values():
        with rasterio.open(path) as tile:
            rows, columns = np.array(rasterio.transform.rowcol(tile.transform, lon, lat))
            own = (rows > 1) & (rows < tile.height - 2) & (columns > 1) & (columns < tile.width - 2)
            errors = [
                np.abs(values[own] - tile.read(1)[rows[own] + i, columns[own] + j]).mean()
                for i, j in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
            ]
        assert errors[0] < 0.75 * min(errors[1:])


@pytest.mark.real
def test_real_land_cover_faults_and_roads(get, world, tmp_path):
    tile = SAMPLES / "ESA_WorldCover_10m_2021_v200_N00E006_Map.tif"
    faults = gpd.read_file(SAMPLES / "gem_active_faults_harmonized.shp")
    answer = json.loads((SAMPLES / "overpass_roads.json").read_bytes())
    nodes = {each["id"]: each for each in answer["elements"] if each["type"] == "node"}
    ways = [each for each in answer["elements"] if each["type"] == "way"]
    answer["elements"] = [way | {"geometry": [nodes[k] for k in way["nodes"]]} for way in ways]
    world.files = {tile.name: tile, "geojson": faults.to_json().encode()}
    folder = get("land_cover", "faults", at=(6.6, 0.25), years=[2023]).parent
    assert "has no faults here" in (folder / "study.yml").read_text("utf-8")
    folder.rename(tmp_path / "first")
    values, lon, lat = cells(
        get("land_cover", at=(6.68, 0.35), years=[2022]).parent / "land_cover_2021.tif"
    )
    with rasterio.open(tile) as file:
        assert (values[::9] == np.ravel(list(file.sample(np.c_[lon, lat][::9])))).mean() > 0.99
    folder.rename(tmp_path / "second")
    at = pd.DataFrame(nodes.values())[["lon", "lat"]].median()
    world.faults = {"interpreter": [json.dumps(answer).encode()]}
    get("roads", "faults", at=tuple(at))
    assert len(gpd.read_file(folder / "roads.gpkg")) > 100
    assert 0 < len(gpd.read_file(folder / "faults.gpkg")) < 100


@pytest.mark.parametrize(
    ("years", "files", "used"),
    [
        ((2022, 2024), {"land_cover_2021", "ndvi_2021"}, {"land_cover", "ndvi", "tree_cover"}),
        ((2020, 2024), {"land_cover_2019", "ndvi_2020"}, {"land_cover", "tree_cover"}),
        ((2010,), {"land_cover_2005"}, {"land_cover", "tree_cover"}),
        ((2000, 2022), {"land_cover_2000"}, set()),
        ((2022, None), {"land_cover_2000"}, set()),
        ((), {"land_cover_2000"}, set()),
    ],
)
def test_only_a_layer_from_before_every_landslide_is_used(get, years, files, used):
    path = get("land_cover", "ndvi", "tree_cover", years=years, half=0.005)
    text = path.read_text("utf-8")
    assert {f"{name}.tif" for name in files} <= names(path.parent)
    assert set(yaml.safe_load(text)["factors"]) & {"land_cover", "ndvi", "tree_cover"} == used
    assert text.count("may show the landslides' own scars") == 3 - len(used)


def test_a_whole_study_opens_with_its_credits_and_asks_for_nothing_twice(get, world, monkeypatch):
    path = get(years=(2022, 2023, 2025), half=0.04)
    study = lsm.open_study(path)
    assert len(study.factors) == 20 and len(study.landslides) == 40
    assert sorted(study.rain) == [2022, 2023, 2025] and list(study.context.exposure) == ["places"]
    assert study.factors["land_cover"].categories == ("trees", "grass", "bare")
    assert 0 < np.nanmin(study.layers["ndvi"][:]) < np.nanmax(study.layers["ndvi"][:]) < 0.85
    assert all(name in study.context.credit for name in ("COPERNICUS", "ESA", "OpenStreetMap"))
    assert "guess about where they were sought" in path.read_text("utf-8")
    with rasterio.open(path.with_name("clay.tif")) as file:
        assert {"source", "date", "credit", "licence"} <= set(file.tags())
    slides = pd.read_csv(path.parent.with_name("slides.csv"))
    assert not any(f"{lat:.4f}" in str(world.asked) for lat in slides["lat"])
    before = {file: file.read_bytes() for file in path.parent.glob("*.*") if file.suffix != ".json"}
    world.asked.clear()
    path.with_name("sand.tif").unlink()
    get(years=(2022, 2023, 2025), half=0.04)
    assert not world.asked and all(file.read_bytes() == own for file, own in before.items())
    monkeypatch.setenv("LSMLIB_OFFLINE", "1")
    assert get(years=(2022, 2023, 2025), half=0.04) == path


def test_a_gap_in_a_coarse_layer_takes_the_nearest_value(get, world):
    world.fields["rain"] = lambda lon, lat: np.where(lon > 103.5, -9999, 1200)
    assert cells(get("rain").parent / "rain_2021.tif")[0] == pytest.approx(1200)


def test_a_busy_server_and_a_cut_reply_are_asked_again(get, world):
    world.faults = {"DEM": [429, 503, "cut", None, "cut", 503], "interpreter": [429, 504]}
    assert {"dem.tif", "roads.gpkg"} <= names(get("dem", "roads").parent)
    assert [wait for wait in world.waits if wait] == [7, 2, 4, 1, 2, 30, 60]


PAGE = b"<html>Service unavailable</html>"
REMARK = b'{"remark": "runtime error: Query timed out", "elements": []}'


@pytest.mark.parametrize(
    ("layer", "piece", "replies", "said"),
    [
        ("dem", "DEM", [503] * 4, "503 Service Unavailable"),
        ("dem", "DEM", [403], "403 Forbidden"),
        ("dem", "DEM", [None, *["cut"] * 4], "broke off"),
        ("dem", "DEM", [PAGE], "sent a page"),
        ("dem", "copernicus", [404, PAGE], "tileList.txt did not send"),
        ("soil", "clay", [PAGE], "vrt did not send"),
        ("faults", "geojson", [b"version https://git-lfs"], "did not send"),
        ("roads", "interpreter", [REMARK], "Query timed out"),
        ("roads", "interpreter", [PAGE], "did not send"),
        ("roads", "interpreter", [b'{"elements": [{"type": "way", "id": 1}]}'], "did not send"),
    ],
)
def test_a_failed_layer_costs_no_other_and_is_got_next_time(
    get, world, tmp_path, layer, piece, replies, said
):
    world.faults = {piece: list(replies)}
    with pytest.raises(lsm.InputError, match=said) as stop:
        get(layer, "rain")
    kept = names(tmp_path / "out") - {"sand.tif"}
    assert kept == {"boundary.gpkg", "gathered.json", "study.yml", "mean_rain.tif", "rain_2021.tif"}
    assert "\n" not in str(stop.value)
    world.asked.clear()
    assert len(names(get(layer, "rain").parent)) > len(kept)
    assert not any("chelsa" in url for url, _, _ in world.asked)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"dtype": "int16"}, "type of values, int16"),
        ({"crs": 4269}, "CRS, NAD83"),
        ({"bands": 2}, "bands, 2"),
        ({"transform": rasterio.Affine(1 / 1200, 0, 103, 0, -1 / 1200, 32)}, "cell, 0.000833"),
        ({"transform": rasterio.Affine(1 / 3600, 0, 103, 0, -1 / 3600, 32)}, "corner"),
        ({"scale": 100}, "not plausible"),
    ],
)
def test_a_header_that_differs_stops_its_layer(get, world, change, said):
    world.changes = {"DEM": change}
    with pytest.raises(lsm.InputError, match=said):
        get("dem")


def test_a_files_own_scale_is_applied(get, world):
    world.changes = {"CHELSA": {"scale": 0.1}}
    assert 90 < cells(get("rain").parent / "mean_rain.tif")[0].mean() < 150


def test_an_interrupted_layer_resumes_at_its_next_tile(get, world):
    world.faults = {"N31_00_E104": [403]}
    with pytest.raises(lsm.InputError, match="403"):
        get("dem", at=(104, 31.5))
    world.asked.clear()
    get("dem", at=(104, 31.5))
    assert all("E104" in url for url, _, _ in world.asked)


def test_nothing_of_the_users_is_replaced(get, world, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "dem.tif").write_text("mine")
    with pytest.raises(lsm.InputError, match=r"dem\.tif is there already"):
        get("dem")
    path = get("roads")
    path.write_text(edited := path.read_text("utf-8") + "# mine\n", "utf-8")
    assert get("roads") == path
    assert "rivers" in get("rivers").read_text("utf-8") and path.read_text("utf-8") == edited
    with pytest.raises(lsm.InputError, match="another area"):
        get("roads", at=(100, 30))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"half": 1.5}, "over the limit of 25,000 km²"),
        ({"boundary": "31.4,103.4,31.6,103.6"}, "no file, nor west,south"),
        ({"boundary": "100,30,100.5,30.5"}, "Only 0 of the landslides"),
        ({"date": "when"}, "no column 'when'"),
    ],
)
def test_a_bad_request_is_refused_before_any_is_made(get, world, tmp_path, options, said):
    with pytest.raises(lsm.InputError, match=said):
        get(**options)
    assert not world.asked and not (tmp_path / "out").exists()


def test_without_a_network_one_line_names_the_host(get, tmp_path):
    get("roads")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        own = os.environ | {"LSMLIB_MIRROR": f"http://127.0.0.1:{unused.getsockname()[1]}"}
        words = [COMMAND, "gather", tmp_path / "slides.csv", "--out", tmp_path / "new"]
        done = subprocess.run(words, env=own, capture_output=True, text=True, timeout=60)
    (line,) = done.stderr.splitlines()
    assert done.returncode and "copernicus-dem-30m.s3.amazonaws.com cannot be reached" in line
    assert "will learn the area's bounds" in done.stdout and not names(tmp_path / "new")


def test_the_guide_has_a_command_for_each_papers_area(get, world):
    guide = (Path(__file__).parents[2] / "chapters/guide/gather.md").read_text("utf-8")
    boxes = re.findall(r"--boundary ([\d.,]+) --out (\w+)", guide)
    assert sorted(name for _, name in boxes) == sorted(lsm.PAPERS)
    for box, name in boxes:
        middle = np.reshape(json.loads(f"[{box}]"), (2, 2)).mean(axis=0)
        (folder := get("places", at=middle, boundary=box).parent).rename(folder.with_name(name))


@pytest.mark.real
def test_kaghans_landslides_alone_give_its_slope_and_a_displacement_is_found(world, tmp_path):
    world.use_kaghan()
    slides = gpd.read_file(SHARED / "data/kaghan/landslides.shp")
    study = lsm.open_study(path := gather(SHARED / "data/kaghan/landslides.shp", tmp_path / "a"))
    assert len(study.factors) >= 15 and len(study.landslides) > 3800
    local, ours = lsm.open_study("kaghan"), np.full(study.shape, np.nan, np.float32)
    grids = {"src_transform": local.grid.transform, "dst_transform": study.grid.transform}
    how = {"src_crs": local.crs, "dst_crs": study.crs, "resampling": Resampling.cubic}
    reproject(local.layers["slope"][:], ours, dst_nodata=np.nan, src_nodata=np.nan, **grids, **how)
    change = (study.layers["slope"][:] - ours)[study.status[:] == 1]
    assert abs(np.nanmean(change)) < 0.5 and np.nanmedian(np.abs(change)) < 1
    slides.set_geometry(slides.translate(-400, 250)).to_file(tmp_path / "moved.gpkg")
    moved = gather(tmp_path / "moved.gpkg", tmp_path / "b", layers=["dem"])
    with pytest.raises(lsm.InputError, match="seems displaced") as stop:
        lsm.open_study(moved)
    assert stop.value.problems[0].found.shift == pytest.approx((400, -250), abs=60)
    assert "before the first landslide, in 2000" in path.read_text("utf-8")


@pytest.mark.matrix
def test_a_county_takes_few_bytes_and_little_memory_covering(get, world, tmp_path):
    random = np.random.default_rng(0)
    world.box, world.heights = (102.9, 31, 104.1, 32), lambda x, _: random.uniform(1, 900, x.shape)
    world.fields["cover"] = lambda x, _: random.choice([10, 30], x.shape, p=[0.9, 0.1])
    get("roads", years=[2022], boundary=(box := "103.21,31.25,103.79,31.75"))
    words = ["gather", "slides.csv", "--boundary", box, "--out", "county"]
    # A process inherits its parent's peak of memory, so a small one stands between.
    line = [sys.executable, "-c", PEAK, COMMAND, *words]
    kilobytes = int(subprocess.check_output(line, cwd=tmp_path).split()[-1])
    assert kilobytes < 1e6
    needed = 0
    for path in world.folder.iterdir():
        with rasterio.open(path) as file:
            margin = 0.05 * ("DEM" in path.name) * np.array([-1, -1, 1, 1])
            bounds = Transformer.from_crs(4326, file.crs, always_xy=True).transform_bounds(
                *(json.loads(f"[{box}]") + margin)
            )
            wanted = file.window(*bounds)
            for (row, column), block in file.block_windows(1):
                if rasterio.windows.intersect(block, wanted):
                    needed += int(file.get_tag_item(f"BLOCK_SIZE_{column}_{row}", "TIFF", 1) or 0)
    print(f"{world.sent:,} bytes for {needed:,} needed, in {kilobytes:,} kB")
    assert 2e7 < needed < world.sent < 3 * needed


def listed(tmp_path, world, *strays, **columns):
    places = np.vstack(
        [np.random.default_rng(0).uniform(0, 0.04, (40, 2)) + np.array([103.5, 31.5]), *strays]
    )
    pd.DataFrame(places, columns=["lon", "lat"]).assign(**columns).to_csv(tmp_path / "a.csv")
    world.box = 103.3, 31.3, 103.7, 31.7
    return lambda *layers, **more: gather(
        tmp_path / "a.csv", tmp_path / "out", layers=layers, **more
    )


@pytest.mark.parametrize(
    "columns", [{"year": 2023, "occurred": 2005}, {"image_date": "2023-05-14"}]
)
def test_a_date_that_may_be_the_surveys_lets_no_imagery_in(world, tmp_path, columns):
    get = listed(tmp_path, world, **columns)
    assert "\n  tree_cover:" not in get("tree_cover").read_text("utf-8")
    assert "\n  tree_cover:" in get("tree_cover", date=[*columns][-1]).read_text("utf-8")


def test_a_later_call_keeps_the_options_and_every_edited_file(world, tmp_path):
    get = listed(tmp_path, world, year=2023, occurred=2005)
    paths = [get("roads", date="occurred", boundary="103.45,31.45,103.6,31.6")]
    for layer in ("rivers", "places"):
        paths[-1].write_text(paths[-1].read_text("utf-8") + "# mine", "utf-8")
        paths.append(get(layer))
    *edited, last = (path.read_text("utf-8") for path in paths)
    assert all(text.endswith("# mine") for text in edited) and "date: occurred" in last
    assert "guess" not in last and "failed: dem.tif, land_cover_2000.tif" in last


def test_a_stray_landslide_is_named_and_a_wrong_place_can_be_put_right(world, tmp_path):
    with pytest.raises(lsm.InputError, match="line 42: this landslide lies far"):
        listed(tmp_path, world, (103.5, 32.5))("dem")
    world.sea, get = [(31, 103), (103, 31)], listed(tmp_path, world)
    with pytest.raises(lsm.InputError, match="swapped"):
        get("dem")
    before = (tmp_path / "out/boundary.gpkg").read_bytes()
    listed(tmp_path, world, (103.56, 31.56))("roads")
    assert (tmp_path / "out/boundary.gpkg").read_bytes() != before
