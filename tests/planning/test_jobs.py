"""What a planner does with a report, on a small phone and on a laptop."""

import json
import re
import subprocess

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import yaml

import lsmlib as lsm
from lsmlib.runs.execute import execute_chapter

pytestmark = pytest.mark.site
DEVICES = {
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True},
    "laptop": {"viewport": {"width": 1366, "height": 650}},
}
QUICK = {"background": 2000, "folds": 2, "repeats": 1}
OVERFLOWING = """[...document.querySelectorAll(".lsm-briefing *")].filter((each) =>
  each.getBoundingClientRect().right > innerWidth + 1 || each.scrollWidth > each.clientWidth + 1
  && each.clientWidth && each.tagName !== "IFRAME").map((each) => each.outerHTML.slice(0, 80))"""


class Report:
    def __init__(self, page, folder):
        page.goto((folder / "report.html").as_uri())
        self.page, self.frame = page, page.frame_locator("iframe")
        self.frame.locator("body[data-view]").wait_for()
        self.canvas, self.is_phone = self.frame.locator("canvas"), page.viewport_size["width"] < 400

    @property
    def answer(self):
        return self.frame.locator("#place").inner_text()

    def drawn(self, name):
        self.page.evaluate("new Promise((go) => requestAnimationFrame(() => setTimeout(go, 20)))")
        return json.loads(self.frame.locator("body").get_attribute(f"data-{name}"))

    def ask(self, text):
        self.frame.locator("#goto").fill(text)
        self.frame.locator("#goto").press("Enter")
        return self.answer

    def tap(self, x, y, off=0):
        view, box = self.drawn("view"), self.canvas.bounding_box()
        at = {"x": box["width"] / 2 + (x - view["x"]) / view["size"] + off}
        at["y"] = box["height"] / 2 - (y - view["y"]) / view["size"]
        (self.canvas.tap if self.is_phone else self.canvas.click)(position=at)
        return self.answer

    def fits(self):
        """Tell whether the answer and the key are whole and in view, and nothing overflows."""
        boxes = [self.frame.locator(name).bounding_box() for name in ("#place", "#key")]
        height = self.page.viewport_size["height"]
        assert all(box["y"] >= 0 and box["y"] + box["height"] <= height for box in boxes)
        assert self.frame.locator("#place").evaluate("(it) => it.scrollHeight <= it.clientHeight")
        assert self.frame.locator("body").evaluate("(it) => it.scrollWidth <= innerWidth")
        return not self.page.evaluate(OVERFLOWING)


@pytest.fixture(params=DEVICES)
def visit(request, open_page):
    return lambda folder: Report(open_page(**DEVICES[request.param]), folder)


def villages(folder):
    found = gpd.read_file(folder / "priorities.gpkg", layer="villages")
    return found[found["name"].str.startswith("Village")]


def says(row):
    reach = "Within" if row["within_reach"] else "Not within"
    return f"{row['name']} (villages): Class: {row['class_name']}. {reach} reach of slides."


def test_the_villages_in_harms_way_are_named_and_doubt_has_places(visit, handed):
    text = (report := visit(handed[1])).page.inner_text(".lsm-briefing")
    assert all(name in text for name in villages(handed[1])["name"][:12])
    assert re.search(r"of the ground round [\d.]+°N, [\d.]+°E", text)
    verdict = report.page.locator(".lsm-verdict strong")
    assert verdict.inner_text().startswith("This map is") and verdict.bounding_box()["y"] < 400


def test_a_search_names_the_village_and_says_whether_slides_reach_it(visit, handed):
    report, found = visit(handed[1]), villages(handed[1])
    for _, row in found.dropna(subset="rank").groupby("within_reach").head(5).iterrows():
        assert report.ask(row["name"].replace(" ", "").upper()).startswith(says(row))
        assert f"Rank {row['rank']:.0f} " in report.answer and report.fits()
        assert report.drawn("labels")[0] == row["name"]
    assert "unknown" in report.ask(found["name"].iloc[-1] + " of nowhere")


def test_a_tap_near_a_village_is_on_it(visit, handed):
    report, found = visit(handed[1]), villages(handed[1]).dropna(subset="rank")
    report.frame.get_by_label("fields").uncheck()
    report.frame.get_by_label("districts").uncheck()
    everyone = gpd.read_file(handed[1] / "priorities.gpkg", layer="villages").geometry
    room = 9 * report.drawn("view")["size"]
    alone = [(everyone.distance(spot) < room).sum() == 1 for spot in found.geometry]
    assert sum(alone) >= 20
    for _, row in found[alone][:40].iterrows():
        assert report.tap(row.geometry.x, row.geometry.y, off=3).startswith(says(row))
    assert report.fits()


def test_a_district_gives_its_own_figures_and_outline(visit, handed):
    report = visit(handed[1])
    row = pd.read_csv(handed[1] / "tables/districts.csv", index_col=0).loc["c"]
    before, answer = report.canvas.screenshot(), report.ask("C")
    assert answer.startswith(f"c (districts): {row['share in high classes']:.0%} of")
    assert f"Recorded landslides: {row['landslides']:.0f}." in answer and "Class:" not in answer
    assert report.drawn("labels")[0] == "c" and report.canvas.screenshot() != before
    assert report.fits()


def test_coordinates_are_taken_as_a_sheet_prints_them(visit, handed):
    report = visit(handed[1])
    for text in (
        "401,943 m, 3,398,358 m",
        "401.943 m, 3.398.358 m",
        "401 943 m 3 398 358 m",
        "3,398,358 m; 401,943 m",
        "401943,3398358",
        "x 401943, y 3398358",
    ):
        assert "x 401943, y 3398358" in report.ask(text), text
    degrees = re.search(r"[\d.]+°N, [\d.]+°E", report.answer)[0]
    for text in (degrees, degrees.replace(".", ","), degrees.replace(", ", "，")):
        assert degrees in report.ask(text)


def test_the_map_traps_no_scroll_and_stays_in_its_frame(visit, handed):
    report = visit(handed[1])
    report.canvas.scroll_into_view_if_needed()
    page, box, view = report.page, report.canvas.bounding_box(), report.drawn("view")
    x, y, top = box["x"] + 150, box["y"] + 150, page.evaluate("scrollY")
    if report.is_phone:
        session = page.context.new_cdp_session(page)
        for k, kind in enumerate(["touchStart", *["touchMove"] * 8, "touchEnd"]):
            points = [{"x": x, "y": y - 12 * k}] * (kind != "touchEnd")
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            page.wait_for_timeout(60)
    else:
        page.mouse.move(x, y)
        page.mouse.wheel(0, 80)
    page.wait_for_timeout(500)
    assert page.evaluate("scrollY") > top + 40 and report.drawn("view") == view
    y = report.canvas.bounding_box()["y"] + 150
    for _ in range(8):
        page.mouse.move(x - 100, y)
        page.mouse.down()
        page.mouse.move(x + 150, y)
        page.mouse.up()
    assert report.drawn("view")["x"] == pytest.approx(4e5, abs=40)


@pytest.mark.parametrize("device", DEVICES)
def test_without_scripts_the_picture_is_shown(open_page, handed, device):
    page = open_page(**DEVICES[device], java_script_enabled=False)
    page.goto((handed[1] / "report.html").as_uri())
    assert page.locator(".lsm-paper img").is_visible() and not page.locator("iframe").is_visible()


def test_the_records_wide_tables_have_a_cue_and_its_figures_can_be_read(visit, handed):
    page = visit(handed[1]).page
    page.locator("details").evaluate_all("(all) => all.forEach((it) => (it.open = true))")
    page.wait_for_timeout(300)
    wide = "(all) => all.filter((it) => it.scrollWidth > it.clientWidth + 1).length"
    assert not page.locator("#record .lsm-scroll:not([data-wide])").evaluate_all(wide)
    scales = "(all) => all.map((it) => it.clientWidth / it.naturalWidth)"
    assert min(page.locator("#record img").evaluate_all(scales)) > 0.65
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(scope="module")
def others(handed, planted, tmp_path_factory):
    """The reports of a table, of `score` and of `apply`."""
    (study, run), folder = handed, tmp_path_factory.mktemp("others")
    rows = lsm.draw_samples(lsm.open_study(planted(count=60)), 60)
    rows.X.assign(slide=rows.y).reset_index().to_csv(folder / "rows.csv")
    table = {"samples": {"path": "rows.csv", "label": "slide", "crs": "EPSG:32648"}}
    (folder / "t.yml").write_text(
        yaml.safe_dump(table | {"factors": {"slope": {"column": "slope"}}})
    )
    execute_chapter("duwen", {"study": str(folder / "t.yml"), "output_dir": str(folder / "table")})
    lsm.score_map(run / "classes.tif", study, folder / "score")
    lsm.apply_run(run, study, folder / "apply")
    return folder


def test_a_table_gives_its_nearest_row_and_the_distance_at_any_zoom(visit, others):
    report, rows = visit(others / "table"), gpd.read_file(others / "table/susceptibility.gpkg")
    for x, y in np.random.default_rng(0).uniform([400500, 3396000], [403700, 3399500], (6, 2)):
        apart = rows.distance(shapely.Point(round(x), round(y)))
        row, answer = rows.loc[apart.idxmin()], report.ask(f"{x:.0f} {y:.0f}")
        assert (
            f"row {row['row']}, is {apart.min():.0f} m away. Class: {row['class_name']}." in answer
        )
        report.frame.locator("#out").click()
    assert report.fits()


def test_a_score_opens_with_its_verdict_and_its_warning_and_has_a_map_and_a_date(visit, others):
    page = visit(others / "score").page
    lead = page.inner_text(".lsm-verdict").split("\n\n")
    assert lead[0].startswith("This map is") and "flatter it" in "".join(lead[:3])
    assert re.search(r"Date: \d{4}-\d\d-\d\d", page.inner_text(".lsm-briefing"))


def test_an_applied_map_answers_as_a_runs_does(visit, others, handed):
    report, row = visit(others / "apply"), villages(handed[1]).iloc[0]
    assert report.ask(row["name"]).startswith(says(row))
    text = report.page.inner_text(".lsm-briefing")
    assert "Low does not mean safe" in text and "tables/districts.csv" in text


@pytest.fixture(scope="module", params=["es", "zh"])
def crowded(request, handed, tmp_path_factory):
    """A report in another language, with as many layers as may be, and a long credit."""
    study, folder = handed[0], tmp_path_factory.mktemp("crowded")
    given = yaml.safe_load(study.read_text("utf-8"))
    layers = {f"Ländliche Siedlungen {k} 村庄": given["exposure"]["villages"] for k in range(17)}
    given["exposure"] |= layers
    given |= {"language": request.param, "credit": "Servicio Geológico, 2021. " * 60}
    (path := study.with_name(f"{request.param}.yml")).write_text(yaml.safe_dump(given), "utf-8")
    execute_chapter("duwen", {"study": str(path), "output_dir": str(folder), **QUICK})
    return folder


def test_in_each_language_all_fits_the_screen_and_three_pages(visit, crowded, tmp_path):
    report = visit(crowded)
    for name in ("Village 3", "c"):
        assert not re.search("Class|reach|Rank", report.ask(name)) and report.fits()
    report.page.pdf(path=tmp_path / "r.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], text=True)
    assert text.count("\f") <= 3 and re.search("modelo de lenguaje|语言模型", text)
    boxes = subprocess.check_output(["pdftotext", "-bbox", crowded / "map.pdf", "-"], text=True)
    width, height = map(float, re.search(r'width="([\d.]+)" height="([\d.]+)"', boxes).groups())
    ends = np.array(re.findall(r'xMax="([\d.]+)" yMax="([\d.]+)"', boxes), float)
    assert (ends < [width - 10, height - 10]).all()
