"""The built site, in a browser."""

import json
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from inspect import signature
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

import lsmlib

pytestmark = pytest.mark.site
ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
PAGES = re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


@pytest.fixture
def page(open_page):
    return open_page(viewport=PHONE)


@pytest.fixture(scope="module")
def served():
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(params=["disk-desktop", "disk-phone", "served-desktop", "served-phone"])
def visit(request, open_page, served):
    """Open a page of the site in each way that a reader might."""
    page = open_page(viewport=PHONE if "phone" in request.param else DESKTOP)

    def go(name):
        page.goto(f"{served if 'served' in request.param else SITE.as_uri()}/{name}")
        return page

    return go


@pytest.mark.parametrize("name", PAGES)
def test_page(page, name):
    page.goto((SITE / f"{name}.html").as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-container'))"
    )
    assert not page.locator("mjx-merror, .stderr, .traceback, .problematic").count()
    images = page.eval_on_selector_all(
        "article img", "all => all.map(i => [i.naturalWidth, i.alt])"
    )
    assert all(width and alt for width, alt in images)
    prose = page.eval_on_selector_all(
        "article p, article li, .cell_output", "all => all.map(e => e.innerText)"
    )
    assert not re.findall(
        r"\{\{|\$\$|\\frac|Warning|it/s|/(?:tmp|home|root|work)/", " ".join(prose)
    )
    # The guide names the keyword `nan`, and the reference the value None.
    page.evaluate("document.querySelectorAll('code.literal').forEach(e => e.remove())")
    parts = ".cell_output" if "/api/" in name else "article p, article li, .cell_output"
    computed = " ".join(page.locator(parts).all_inner_texts())
    assert not re.findall(
        r"neither side are 0|gauges' unit|\bnan\b|\bNone\.|Dropped: none", computed
    )
    if (paper := name.split("/")[1]) in lsmlib.PAPERS:
        assert page.locator("article a[href^='https://doi.org/']").count(), paper
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for link in set(page.eval_on_selector_all("a[href]", "all => all.map(a => a.href)")):
        parts = urlsplit(link)
        if parts.scheme == "file":
            target = Path(url2pathname(parts.path))
            assert target.is_file(), link
            assert not parts.fragment or f'id="{parts.fragment}"' in target.read_text("utf-8"), link


def test_the_menu_opens_on_a_phone(page):
    page.goto((SITE / "chapters/index.html").as_uri())
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name="Glossary").click()
    page.wait_for_url("**/glossary.html")


def is_in_view(page, locator):
    return 0 <= locator.bounding_box()["y"] < page.viewport_size["height"]


def test_the_first_screen_answers_and_leads_to_the_evidence(visit):
    page = visit("chapters/index.html")
    assert is_in_view(page, page.get_by_text("papers’ 12 claims"))
    assert page.locator(".lsm-verdicts a").count() == 12
    page.locator(".lsm-verdicts a").last.click()
    page.wait_for_url("**/verdicts.html#yunyang-claim-1")
    page.wait_for_function(
        "(y => y >= 0 && y < 400)(document.querySelector(':target').getBoundingClientRect().y)"
    )
    corners = page.eval_on_selector_all(
        "article thead th", "all => all.map(e => e.textContent.trim())"
    )
    assert all(corners)


# The guide defines each of these words, and no output of a notebook can outrank a definition.
SOUGHT = {
    "guide/outputs": "spatial cross-validation, unseen ground, optimistic bias, flattery, "
    "AUC, ROC area",
    "guide/twins": "synthetic data set, synthetic datasets, twin",
    "guide/checks": "data leakage, the label in disguise",
    "guide/ground": "untagged NoData, NoData, a fill",
    "guide/planning": "runout, reach",
    "guide/study-file": "windows, bands of rows",
    "compare/index": "benchmark, model, contest, entry",
    "guide/api/models": "sklearn",
    "guide/api/statistics": "WoE",
    "guide/using": "transfer",
}


@pytest.mark.parametrize(
    ("query", "name"), [(query, name) for name, own in SOUGHT.items() for query in own.split(", ")]
)
def test_the_search_finds_the_right_page_first_from_disk(page, query, name):
    page.goto(f"{SITE.as_uri()}/search.html?q={query}")
    first = page.locator("#search-results li").first
    assert first.locator("a").get_attribute("href").startswith(f"chapters/{name}.html")
    word = query.split()[-1][:4].lower()
    assert word in " ".join(first.locator(".context mark").all_inner_texts()).lower()
    assert len(first.locator(".context").inner_text()) > len(query) + 30
    first.locator("a").click()
    match = page.locator("article mark").first
    assert word in match.inner_text().lower()
    assert is_in_view(page, match)


@pytest.mark.parametrize("query", ["zzyzx", "the", "(", "<img src=x> zzyzx"])
def test_a_search_without_a_match_says_so(page, query):
    page.goto(f"{SITE.as_uri()}/search.html?q={query}")
    page.get_by_text(f"No pages match “{query}”").wait_for()


@pytest.mark.parametrize(
    ("query", "name"),
    [("day_first", "study-file"), ("Tutorial", "walk-through"), ("SVM", "glossary")],
)
def test_a_search_result_opens_at_the_match(visit, query, name):
    page = visit(f"search.html?q={query}")
    page.locator(f"#search-results a[href*='guide/{name}.html']").first.click()
    page.wait_for_url(f"**/{name}.html*")
    page.wait_for_timeout(700)
    assert is_in_view(
        page, page.locator("article").get_by_text(query).locator("visible=true").first
    )


@pytest.mark.parametrize("name", ["duwen/method.ipynb", "duwen/index.md", "verdicts.ipynb"])
def test_the_download_button_saves_a_whole_source(visit, name):
    page = visit(f"chapters/{name.partition('.')[0]}.html")
    with page.expect_download() as saving:
        page.locator("a.btn-download-source-button").evaluate("link => link.click()")
    text = Path(saving.value.path()).read_text("utf-8")
    assert saving.value.suggested_filename == Path(name).name and "{{" not in text
    assert json.loads(text)["cells"] if name.endswith(".ipynb") else "Our verdict" in text


def test_the_contents_drawer_closes_on_a_phone(page):
    page.goto((SITE / "chapters/guide/outputs.html").as_uri())
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Reruns and failures").click()
    page.wait_for_timeout(1500)
    assert not page.locator("dialog[open]").count()
    assert is_in_view(page, page.locator("#reruns-and-failures h2"))


def test_the_reference_gives_every_name_its_parameters_and_result(page):
    found = {}
    for name in (name for name in PAGES if "/api/" in name):
        page.goto((SITE / f"{name}.html").as_uri())
        found |= dict(
            page.eval_on_selector_all(
                "dl.py > dt[id]", "all => all.map(e => [e.id, e.nextElementSibling.innerText])"
            )
        )
    for name in lsmlib.__all__:
        if callable(member := getattr(lsmlib, name)):
            text = found[f"lsmlib.{name}"]
            for parameter in signature(member).parameters if name != "InputError" else ():
                assert re.search(rf"\b{parameter} \(.+\) – \S", text), (name, parameter)
            assert isinstance(member, type) or "return type" in text.lower(), name
            assert "dtype[" not in text, name
            assert "\nType:" not in text, f"a colon splits the summary of a property of {name}"
    assert "validation_ (Series)" in found["lsmlib.BestOf"]


@pytest.mark.real
def test_the_live_map_reads_a_place(page):
    page.goto((SITE / "chapters/use/planning.html").as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("body[data-view]").wait_for()
    frame.locator("#goto").fill("village 12")
    frame.locator("#goto").press("Enter")
    assert frame.locator("#place").inner_text().startswith("village 12 (made-up villages): Class: ")
