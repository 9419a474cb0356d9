"""In real Chromium."""

import os
import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.conftest import HOSTILE

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
PAGES = [
    "/",
    "/-/journal/search?q=hacked",
    f"/-/journal/search?q={quote(HOSTILE)}",
    "/-/journal/session/hostile",
    f"/-/journal/session/hostile?q=script&at={quote(HOSTILE)}",
    "/-/journal/session/rich",
    "/-/journal/projects",
    f"/-/journal/project/{quote('/x/' + HOSTILE[:60], safe='')}",
    "/-/journal/day/2026-03-02",
    "/-/journal/stats?by=model",
]


@pytest.fixture(scope="module")
def browser(needs, real_path):
    found = (shutil.which(name, path=real_path) for name in NAMES)
    program = os.environ.get("JOURNAL_TEST_BROWSER") or next(filter(None, found), None)
    needs(program, "no Chromium on PATH: install it, or set JOURNAL_TEST_BROWSER")
    with sync_playwright() as playwright:
        environment = {**os.environ, "PATH": real_path}
        yield playwright.chromium.launch(executable_path=program, env=environment)


@pytest.fixture
def visit(browser, web):
    contexts = []

    def open_front_page(**options):
        contexts.append(browser.new_context(base_url=str(web.base_url), **options))
        page = contexts[-1].new_page()
        page.goto(f"/?token={web.token}")
        return page

    yield open_front_page
    for context in contexts:
        context.close()


def test_from_the_front_page_to_the_highlighted_hit_by_keyboard(visit):
    page = visit()

    page.keyboard.press("/")
    page.keyboard.type("wombats\n")
    expect(page.locator(".hit mark")).to_have_text("wombat")
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")

    expect(page.locator("#toolu_800 mark")).to_have_text("wombat")
    expect(page.locator("#toolu_800 mark")).to_be_in_viewport()


def test_j_and_k_move_through_the_sessions(visit):
    page = visit()

    for key in "jjk":
        page.keyboard.press(key)

    expect(page.locator(".sessions .title").first).to_be_focused()


def test_it_is_readable_without_javascript(visit):
    page = visit(java_script_enabled=False)

    page.get_by_role("searchbox").fill("boom")
    page.get_by_role("button", name="Search").click()
    page.locator(".hit").click()

    expect(page.locator(".failed mark")).to_be_visible()


def test_a_call_unfolds_and_an_image_shows(visit):
    page = visit()
    page.get_by_text("A rich one").click()

    expect(page.locator(".diff .added").first).to_be_hidden()
    page.locator("summary", has_text="a.py").click()

    expect(page.locator(".diff .added").first).to_be_visible()
    expect(page.locator(".talk img")).to_have_js_property("naturalWidth", 1)


def test_hostile_text_runs_nothing_and_fetches_nothing(visit, sample, tmp_path):
    (tmp_path / "one.html").write_text(sample.ok("export", "hostile", "--format", "html"), "utf-8")
    tables = [f"/journal/{name}?_search=hacked" for name in ("sessions", "messages", "tool_calls")]
    # Without the policy to fall back on, the escaping alone is on trial.
    page, fetched = visit(bypass_csp=True), []
    page.on("request", lambda request: fetched.append(request.url))

    for address in [*PAGES, *tables, (tmp_path / "one.html").as_uri()]:
        assert page.goto(address).ok, address
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate("window.hacked") is None, address
        assert page.locator("[href^=javascript], iframe, [onerror], [onload]").count() == 0, address

    assert "<script>window.hacked" in page.inner_text("body")
    assert not [url for url in fetched if url.endswith("/leak")]


def test_no_page_is_wider_than_a_phone_or_trips_its_policy(visit):
    page, complaints = visit(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", complaints.append)
    page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))

    for address in PAGES:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address

    assert complaints == []


def test_there_is_a_dark_theme(visit):
    def background(scheme):
        page = visit(color_scheme=scheme)
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    assert background("dark") != background("light")
