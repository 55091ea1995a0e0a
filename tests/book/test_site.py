"""The built site, opened from its folder in a browser."""

import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

pytestmark = pytest.mark.site
ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
PAGES = re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))


@pytest.fixture
def page(open_page):
    return open_page(viewport={"width": 390, "height": 800})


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


def test_search_finds_a_page(page):
    page.goto(f"{(SITE / 'search.html').as_uri()}?q=applicability")
    page.wait_for_selector("#search-results a[href*='compare']")


@pytest.mark.real
def test_the_live_map_reads_a_place(page):
    page.goto((SITE / "chapters/use/planning.html").as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("body[data-view]").wait_for()
    frame.locator("canvas").click()
    assert frame.locator("#place").inner_text().startswith("Class: ")
