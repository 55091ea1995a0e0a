import gc
import os
import runpy
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import rasterio
import yaml
from hypothesis import settings
from scipy.ndimage import gaussian_filter

import lsmlib as lsm
from lsmlib.core import web

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector the libraries' objects, which it would search again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("real") and not os.environ.get("LSMLIB_DATA"):
        pytest.skip("set LSMLIB_DATA to run the tests on real data")


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """Write a small study whose landslides follow slope and rock, and return its study file."""

    def write(effect=1.0, count=400, seed=0, **entries):
        folder = tmp_path_factory.mktemp("planted")
        random = np.random.default_rng(seed)
        hills, bodies, drift = (gaussian_filter(random.normal(size=(150, 140)), 5) for _ in "abc")
        dem = 1000 + 150 * hills / hills.std()
        rock = np.digitize(bodies / bodies.std(), [-0.5, 0.5]) + 1
        place = {"crs": "EPSG:32648", "transform": rasterio.Affine(30, 0, 4e5, 0, -30, 3.4e6)}
        rasters = {"dem": dem, "rock": rock, "noise": random.normal(size=dem.shape), "drift": drift}
        steep = np.hypot(*np.gradient(dem))
        chance = np.exp(effect * (steep / steep.std() + 1.5 * (rock == 2)))
        rasters["truth"] = chance = count * chance / chance.sum()
        for name, values in rasters.items():
            with rasterio.open(
                folder / f"{name}.tif", "w", "GTiff", 140, 150, 1, dtype="float32", **place
            ) as file:
                file.write(values.astype("float32"), 1)
        cells = random.choice(dem.size, count, replace=False, p=chance.ravel() / count)
        x, y = rasterio.transform.xy(place["transform"], *np.divmod(cells, 140))
        years = random.integers(2000, 2010, count)
        pd.DataFrame({"x": x, "y": y, "year": years}).to_csv(folder / "slides.csv", index=False)
        factors = {name: {"terrain": name} for name in ("slope", "aspect", "elevation")}
        factors["rock"] = {"raster": "rock.tif", "categorical": True}
        factors |= {name: {"raster": f"{name}.tif"} for name in ("noise", "drift")}
        study = {"name": "planted", "dem": "dem.tif", "synthetic": True, "truth": "truth.tif"}
        study["inventory"] = {"path": "slides.csv", "crs": "EPSG:32648", "date": "year"}
        study = {k: v for k, v in {**study, "factors": factors, **entries}.items() if v is not None}
        text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True)
        (folder / "study.yml").write_text(text, "utf-8")
        return folder / "study.yml"

    return write


@pytest.fixture(scope="session")
def study(planted):
    return lsm.open_study(planted())


@pytest.fixture(scope="session")
def samples(study):
    return lsm.draw_samples(study, 4000)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "put Chromium on the PATH"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser):
    """Open pages that fail their test if anything goes wrong, or if they ask for the network."""
    pages, faults = [], []

    def note(request):
        if request.url.startswith("http") and not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    def note_failure(request):
        if request.failure != "net::ERR_ABORTED":  # Leaving a page cancels its icon's request.
            faults.append(request.url[:200])

    def open_(**device):
        pages.append(page := browser.new_page(**device))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("requestfailed", note_failure)
        page.on("request", note)
        return page

    yield open_
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def follow():
    """Open a study that must stop, do what one remedy of its finding says, and open it again."""

    def beside(entry, file, keys):
        if isinstance(entry, list):
            return [beside(item, file, keys) for item in entry]
        if isinstance(entry, dict) and "path" not in entry:
            return {k: beside(value, file, keys) for k, value in entry.items()}
        given = entry if isinstance(entry, dict) else {"path": entry}
        if os.path.basename(str(given["path"])) != file:
            return entry
        return (
            given
            | keys
            | (
                {"where": given["where"] | keys["where"]}
                if "where" in given and "where" in keys
                else {}
            )
        )

    def remedy(path, match, choice=0):
        with pytest.raises(lsm.InputError, match=match) as raised:
            lsm.open_study(path)
        finding, given = raised.value.problems[0], yaml.safe_load(path.read_text("utf-8"))
        keys = [keys for keys in finding.remedies.values() if keys][choice]
        if finding.place == "file":
            given = beside(given, finding.about.path.name, keys)
        else:
            (given if finding.place == "study" else given["factors"][finding.place]).update(keys)
        (mended := path.with_name("mended.yml")).write_text(yaml.safe_dump(given, sort_keys=False))
        return lsm.open_study(mended)

    return remedy


@pytest.fixture
def world(tmp_path, monkeypatch):
    """The open sources, served on loopback through ``LSMLIB_MIRROR``, with a cache of its own."""
    made = runpy.run_path(str(Path(__file__).with_name("open_world.py")))["World"](tmp_path / "web")
    monkeypatch.setenv("LSMLIB_MIRROR", made.address)
    monkeypatch.setenv("LSMLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("LSMLIB_OFFLINE", raising=False)
    monkeypatch.setattr(web, "sleep", made.waits.append)
    yield made
    made.close()
