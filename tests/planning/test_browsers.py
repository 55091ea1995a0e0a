"""The report in real browsers."""

import http.server
import json
import queue
import re
import shutil
import subprocess
import threading
from io import BytesIO

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from pyproj import Transformer

from lsmlib.runs.execute import execute_chapter

pytestmark = pytest.mark.site
NAMES = ["very low", "low", "moderate", "high", "very high"]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "device_scale_factor": 2}
# Firefox has no driver here, so the page points at its own map and posts what it reads.
PROBE = """<script>onload = async () => {
  const page = document.querySelector("iframe").contentDocument, found = [];
  while (!page.body.dataset.view) await new Promise((go) => setTimeout(go, 50));
  for (const box of page.querySelectorAll("#layers input:checked")) box.click();
  await new Promise((go) => setTimeout(go, 200));
  const canvas = page.querySelector("canvas"), box = canvas.getBoundingClientRect();
  for (let k = 0; k < 200; k++) {
    const at = {clientX: box.width / 2 + (k * 37) % 300 - 150, clientY: box.top + 100 + k};
    canvas.dispatchEvent(new PointerEvent("pointermove", at));
    found.push(page.querySelector("#place").textContent);
  }
  fetch("/", {method: "POST", body: JSON.stringify(found)});
}</script>"""


@pytest.fixture
def raster(handed):
    with rasterio.open(handed[1] / "classes.tif") as file:
        yield file


def agrees(raster, text):
    """Tell whether a reading has the class of its place, which it gives to the metre."""
    x, y = map(float, re.search(r"x (\d+), y (\d+)", text).groups())
    near = raster.sample([(x + a, y + b) for a in (-0.5, 0.5) for b in (-0.5, 0.5)])
    return any(text.startswith(f"Class: {NAMES[k - 1]}." if k else "Not mapped") for (k,) in near)


def opened(page, handed):
    page.goto((handed[1] / "report.html").as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("body[data-view]").wait_for()
    return frame


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_the_class_read_and_drawn_is_that_of_the_raster(open_page, handed, raster, device):
    frame = opened(page := open_page(**device), handed)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for name in ("within reach", "doubtful", "districts", "villages", "roads", "fields"):
        frame.get_by_label(name).uncheck()
    canvas, place, random = (
        frame.locator("canvas"),
        frame.locator("#place"),
        np.random.default_rng(0),
    )
    canvas.page.wait_for_timeout(100)
    for x, y in random.integers(60, 300, (15, 2)).tolist():
        (canvas.tap if device else canvas.hover)(position={"x": x + 200 * (not device), "y": y})
        assert agrees(raster, place.inner_text())
    classes = raster.read(1)
    for row, column in random.integers(5, 135, (12, 2)):
        x, y = raster.xy(row, column)
        lon, lat = Transformer.from_crs(raster.crs, 4326, always_xy=True).transform(x, y)
        minutes = f"{int(lat)}° {lat % 1 * 60:.4f}' N {int(lon)}° {lon % 1 * 60:.4f}' E"
        frame.locator("#goto").fill([f"{lat:.6f}, {lon:.6f}", f"{x} {y}", minutes][row % 3])
        frame.locator("#goto").press("Enter")
        assert place.inner_text().startswith(f"Class: {NAMES[classes[row, column] - 1]}.")
        assert f"x {x:.0f}, y {y:.0f}" in place.inner_text() and "oubt" in place.inner_text()
        picture = Image.open(BytesIO(canvas.screenshot())).convert("RGB")
        middle = picture.getpixel((picture.width // 2, picture.height // 2))
        assert middle == raster.colormap(1)[classes[row, column]][:3]


def test_two_fingers_zoom(open_page, handed):
    frame = opened(page := open_page(**PHONE), handed)
    frame.locator("canvas").scroll_into_view_if_needed()
    box, session = frame.locator("canvas").bounding_box(), page.context.new_cdp_session(page)

    def size():
        return json.loads(frame.locator("body").get_attribute("data-view"))["size"]

    before = size()
    for kind, apart in [("touchStart", 20), ("touchMove", 40), ("touchMove", 80)]:
        points = [{"x": 190 + side * apart, "y": box["y"] + 150} for side in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_timeout(150)
    assert size() == pytest.approx(before / 4, rel=0.05)


def test_on_paper_the_part_has_three_pages_at_most_in_the_keys_colours(
    open_page, handed, raster, tmp_path
):
    opened(page := open_page(), handed)
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], text=True)
    assert text.count("\f") <= 3 and "For the checker" not in text
    subprocess.run(
        ["pdftoppm", "-l", "1", "-r", "150", "-singlefile", tmp_path / "r.pdf", tmp_path / "r"],
        check=True,
    )
    counts = {colour: n for n, colour in Image.open(tmp_path / "r.ppm").getcolors(10**7)}
    assert all(counts.get(raster.colormap(1)[k][:3], 0) > 3000 for k in range(1, 6))


def test_the_sheet_has_its_parts_as_text(handed):
    text = " ".join(
        subprocess.check_output(["pdftotext", handed[1] / "map.pdf", "-"], text=True).split()
    )
    for words in (
        "Scale 1:20,000",
        "Grid north",
        "°N",
        "°E",
        "EPSG:32648",
        "Limits of use",
        "roads",
        "streams",
        "heights, every",
        "recorded landslides",
        "Inset: where to go first",
        "Checked by",
        "Revision",
        "$\\frac$",
    ):
        assert words in text


def test_firefox_reads_the_same(handed, raster, tmp_path):
    firefox, posted = shutil.which("firefox-esr") or shutil.which("firefox"), queue.Queue()
    assert firefox, "put Firefox on the PATH"
    (tmp_path / "index.html").write_bytes((handed[1] / "report.html").read_bytes() + PROBE.encode())

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *given):
            super().__init__(*given, directory=tmp_path)

        def do_POST(self):
            posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        with subprocess.Popen(
            [firefox, "--headless", "--no-remote", "--profile", tmp_path, address]
        ) as process:
            try:
                readings = posted.get(timeout=120)
            finally:
                process.terminate()
                server.shutdown()
    assert all(agrees(raster, text) for text in readings)
    assert len({text.partition(".")[0] for text in readings}) >= 5


def test_a_units_own_outline_decides_what_is_read(open_page, planted, tmp_path):
    whole = shapely.box(4e5, 3.4e6 - 4500, 4e5 + 4200, 3.4e6)
    seeds = np.random.default_rng(0).uniform(whole.bounds[:2], whole.bounds[2:], (500, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=whole))
    gpd.GeoSeries(shapely.intersection(cells, whole), crs=32648).to_file(tmp_path / "units.gpkg")
    given = {"study": str(planted(units=str(tmp_path / "units.gpkg"))), "folds": 2, "repeats": 1}
    out, _ = execute_chapter("duwen", given | {"output_dir": str(tmp_path / "out")})
    frame, zones = opened(open_page(), (None, out)), gpd.read_file(out / "classes.gpkg")
    # Just inside each polygon, where the cell under a place is often its neighbour's.
    inner = zones.set_geometry(zones.buffer(-1)).loc[lambda each: ~each.is_empty][:30]
    with rasterio.open(out / "reach.tif") as reach:
        for name, shape in zip(inner["class_name"], inner.geometry, strict=True):
            x, y = shapely.get_coordinates(shape)[0].round(2)
            frame.locator("#goto").fill(f"{x} {y}")
            frame.locator("#goto").press("Enter")
            within = "Within" if next(reach.sample([(x, y)]))[0] == 1 else "Not within"
            assert frame.locator("#place").inner_text().startswith(f"Class: {name}. {within} reach")
