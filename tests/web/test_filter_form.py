"""The filter form, with real keys in real Chromium."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from tests.web.conftest import expect_on_show

LISTS = ["", "search?q=build", "projects", "project/cli", "day/2025-03-12", "week/2025-03-12"]
LISTS += ["stats?by=day", "file?path=a.py"]


def titles(page):
    return page.locator(".sessions .title")


def test_a_date_applies_once_it_is_typed_and_keeps_the_focus(visit, width):
    page, asked = visit("/?since=2025-03-02", width=width), []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_label("From").focus()

    page.keyboard.press("ArrowRight")
    page.keyboard.type("13")

    expect(titles(page)).to_have_count(4)
    assert [url.partition("?")[2] for url in asked] == ["since=2025-03-13"]
    expect(page.get_by_label("From")).to_be_focused()


def test_typing_goes_on_in_the_next_field_while_one_applies(visit):
    page = visit()
    page.get_by_label("From").focus()

    # The first Tab goes to the field's own calendar button.
    for key in [*"03112025", "Tab", "Tab", *"03132025", "Enter"]:
        page.keyboard.press(key)

    expect(page).to_have_url(re.compile(r"\?since=2025-03-11&until=2025-03-13$"))
    expect(titles(page)).to_have_count(1)


def test_a_half_typed_date_is_named(visit):
    page = visit("/?since=2025-03-02")

    page.get_by_label("From").press("Backspace")
    page.get_by_label("Starred").check()

    expect(page.locator("#since-problem")).to_contain_text("Finish this date")
    for key in ("ArrowRight", "Backspace", "ArrowRight", "Backspace"):
        page.get_by_label("From").press(key)
    expect(page).to_have_url(re.compile(r"\?starred=1$"))
    expect(page.locator("#since-problem")).to_be_empty()


def test_leaving_a_field_by_a_slow_click_follows_the_link(visit):
    page = visit()

    page.get_by_label("Branch").press_sequentially("main")
    page.get_by_text("A rich one").click(delay=500)

    expect(page.locator("h1")).to_have_text("A rich one")


def test_a_list_is_walked_by_key_and_back_undoes_it(visit, width):
    page = visit(width=width)
    project = page.get_by_label("Project")
    project.focus()

    page.keyboard.press("ArrowDown")
    expect(page).to_have_url(re.compile("project="))
    page.keyboard.type("cli")
    expect(titles(page)).to_have_count(3)
    expect(project).to_be_focused()

    page.go_back()
    expect(titles(page)).to_have_count(6)
    expect(project).to_have_value("")
    page.go_forward()
    expect(titles(page)).to_have_count(3)
    expect(project).to_have_value("cli")


def test_filters_are_kept_through_a_search_a_session_and_back(visit):
    page = visit()
    page.get_by_label("Tag").select_option("keep")
    expect(titles(page)).to_have_count(1)

    page.get_by_role("searchbox").press_sequentially("build\n")
    expect(page.locator(".results > li")).to_have_count(1)
    page.locator(".hit").first.click()
    page.get_by_role("link", name="Stats").click()
    expect(page.get_by_label("Tag")).to_have_value("keep")
    for _ in range(4):
        page.go_back()

    expect(page.get_by_label("Tag")).to_have_value("")
    expect(titles(page)).to_have_count(6)


def test_without_javascript_a_button_applies_it(visit):
    page = visit(java_script_enabled=False)

    page.get_by_label("Project").select_option("cli")
    page.get_by_role("button", name="Apply").click()

    expect(titles(page)).to_have_count(3)


def test_a_badge_leads_to_its_tag(visit):
    page = visit()

    page.get_by_role("link", name="#keep").click()

    expect(titles(page)).to_have_count(1)


@pytest.mark.parametrize("address", LISTS)
def test_every_link_carries_the_filters(web, address):
    page = web.get(f"/-/journal/{address}{'&' if '?' in address else '?'}branch=*").text

    links = re.findall(r'<a [^>]*?href="((?:\?|/-/journal/|/\?|/")[^>]*>[^<]*)', page)
    assert len(links) > 4 and 'name="branch" value="*"' in page
    assert [one for one in links if "branch=" not in one and ">Clear" not in one] == []


@pytest.mark.parametrize(
    ("query", "field", "value", "message"),
    [
        ("project=clii", "project", "clii", "Did you mean cli?"),
        ("since=soon", "since", "soon", "'soon' is not a date"),
        ("since=2026-03-02&until=2026-01", "until", "2026-01-31", "before 2026-03-02"),
        ("tag=kept", "tag", "kept", "No session has the tag kept"),
        ("branch=fox", "branch", "fox", "No branch is called fox"),
        ("machine=toaster", "machine", "toaster", "No machine is called toaster"),
        ("tool=Bush", "tool", "Bush", "No tool is called Bush"),
        ("in=poem", "in", "poem", "not a kind of text"),
        ("session=nope", "session", "nope", "No session has an id"),
    ],
)
def test_a_mistake_is_named_beside_its_field(visit, query, field, value, message):
    page = visit(f"search?q=build&{query}")

    expect(page.get_by_role("searchbox")).to_have_value("build")
    expect(page.locator(f"[name={field}]")).to_have_value(value)
    expect(page.locator(f".field:has([name={field}])")).to_contain_text(message)
    expect_on_show(page.locator(f"#{field}-problem"))


def test_a_corrected_mistake_goes_away(visit):
    page = visit("/?branch=fox")

    page.get_by_label("Branch").fill("fix")
    page.keyboard.press("Enter")

    expect(titles(page)).to_have_count(3)
    expect(page.locator("#branch-problem")).to_be_empty()


@pytest.mark.parametrize("address", LISTS)
def test_a_mistake_leaves_the_form_on_every_page(web, address):
    answer = web.get(f"/-/journal/{address}{'&' if '?' in address else '?'}until=soon")

    assert answer.status_code == 400 and 'name="until" value="soon"' in answer.text


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("project=/x/cli", '<option value="cli" selected>'),
        ("tag=%23KEEP", '<option value="keep" selected>'),
        ("since=2026-W10", 'name="since" value="2026-03-02"'),
        ("page=99", 'There is no page 99. The last is <a href="?page=1">'),
    ],
)
def test_the_controls_show_what_the_address_means(web, query, shown):
    assert shown in unescape(web.get(f"/?{query}").text)
