"""In real Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.web.conftest import HOSTILE, expect_on_show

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
    "/-/journal/week/2026-03-02",
    f"/-/journal/file?path={quote(HOSTILE)}",
    "/-/journal/stats?by=model",
    "/-/journal/stats?by=branch",
    "/journal/browse_sessions",
    "/journal/browse_messages?_search=hacked",
    "/journal/browse_tool_calls?_search=hacked",
    "/journal/browse_files",
]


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
    page, complaints = visit(width=375), []
    page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))

    for address in PAGES:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address

    assert complaints == []


CONTRAST = """one => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
        .map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
    let behind = one;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") {
        behind = behind.parentElement;
    }
    return light(getComputedStyle(one).color) / light(getComputedStyle(behind).backgroundColor);
}"""


@pytest.mark.parametrize(
    ("address", "selector"),
    [
        ("/", ".sessions .title"),
        ("session/rich?q=pondering", ".thinking .prose mark"),
        ("/journal/browse_messages", "td.col-text"),
        ("/journal/nothing", "h1"),
    ],
)
def test_text_is_light_on_dark_in_the_dark_theme(visit, address, selector):
    def contrast(scheme):
        return visit(address, color_scheme=scheme).locator(selector).first.evaluate(CONTRAST)

    assert contrast("dark") >= 4.5 and contrast("light") <= 1 / 4.5


@pytest.mark.parametrize("unit", ["day", "week"])
def test_the_stand_up_and_the_arrows_are_at_the_top(visit, sample, width, unit):
    allowed = ["clipboard-read", "clipboard-write"]
    page = visit(f"{unit}/2026-03-02", width=width, permissions=allowed)
    button = page.get_by_role("button", name="Copy", exact=True)

    expect_on_show(page.locator("[rel=prev]"))
    expect_on_show(button)
    button.click()

    expected = sample.ok("digest", "2026-03-02" if unit == "day" else "2026-W10", "--brief")
    assert page.evaluate("navigator.clipboard.readText()") == expected


def test_a_phone_shows_each_cost(visit):
    page = visit("stats?by=project", width=390)
    cost = page.locator("[data-label=Cost]").first

    page.mouse.wheel(0, 2000)

    expect_on_show(cost)


def test_the_heatmap_is_walked_by_key_and_by_year(visit):
    page = visit()
    page.get_by_role("link", name="2025", exact=True).click()
    page.locator("[data-day][tabindex='0']").focus()

    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")

    expect(page.locator("h1").first).to_have_text("Wednesday, 12 March 2025")


def test_the_locked_page_takes_the_token_and_goes_on(browser, web):
    with browser.new_context(base_url=str(web.base_url)) as context:
        page = context.new_page()
        assert page.goto("/-/journal/search?q=wombat").status == 401
        page.get_by_label("Token").press_sequentially("wrong\n")
        expect(page.get_by_text("not this journal's token")).to_be_visible()

        page.get_by_label("Token").press_sequentially(f"{web.token}\n")

        expect(page.locator(".hit mark")).to_have_text("wombat")
        assert "token" not in page.url
