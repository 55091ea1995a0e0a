"""One redraw of the live map of a crowded study, against that of a small one, in Chromium."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.exposure import plan_of
from benchmarks.inputs import crowded_kaghan
from benchmarks.measure import Check, Result, timed
from lsmlib.report.live import live_map

ZOOMS = 7


def redraws(page: Page) -> list[float]:
    """Return the median seconds of a redraw at each zoom, round the first building."""
    page.fill("#goto", page.evaluate(_FIRST_BUILDING))
    page.press("#goto", "Enter")
    found = []
    for _ in range(ZOOMS):
        found.append(float(np.median([page.evaluate(_REDRAW) for _ in range(15)])) / 1000)
        page.click("#out")
    return found


_FIRST_BUILDING = "[0, 1].map((k) => DATA.layers[0].spots[k] + DATA.origin[k]).join(' ')"
_REDRAW = """async () => {
  document.querySelector("#layers input").dispatchEvent(new Event("change"));
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  return +document.body.dataset.took;
}"""


def run(cells: int | None) -> Result:
    """Time both at seven zooms, from a street to the whole map."""
    seconds, times = {}, {}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, count in {"small": 100, "crowded": cells or 200_000}.items():
            plan = plan_of(crowded_kaghan(Path(folder, name), count))
            (path := Path(folder, f"{name}.html")).write_text(live_map(plan), "utf-8")
            page = browser.new_page(viewport={"width": 896, "height": 585})

            def load(page: Page = page, path: Path = path) -> None:
                page.goto(path.as_uri())
                page.locator("body[data-view]").wait_for()

            seconds[f"opening the {name}"] = timed(load)[1]
            times[name] = np.array(redraws(page))
            seconds[f"slowest redraw of the {name}"] = times[name].max()
    ratio = (times["crowded"] / times["small"]).max()
    notes = [f"{name}, in ms: {(1000 * own).round(1).tolist()}" for name, own in times.items()]
    check = Check("times as long as the small one's, at the worst zoom", ratio, most=3)
    return Result(f"{count:,} buildings, against 100", seconds, [check], notes)
