"""Finding, marking and following along on a session's page, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.builder import image, text
from tests.web.conftest import FILLER, expect_on_show


@pytest.mark.parametrize("has_scripts", [True, False])
@pytest.mark.parametrize("words", ["is in the scheduler", "timed out"])
def test_a_hit_lands_on_its_own_text(visit, width, words, has_scripts):
    page = visit("search?q=flaky+test", width=width, java_script_enabled=has_scripts)

    page.locator(".hit", has_text=words).click()

    expect_on_show(page.locator("mark#hit"))
    expect_on_show(page.locator(".target mark", has_text="flaky"))


@pytest.mark.parametrize("word", ["numbat", "bilby", "dingo"])
def test_a_hit_lands_on_text_outside_the_usual_drawing(transcript, journal, serve, visit, word):
    transcript.chat().reply(f"{FILLER}See [this](https://example.com/numbat).")
    transcript.tool("Bash", {"command": FILLER, "description": "Feed the bilby"})
    journal.ingest(transcript).ok("note", transcript.id, "ask the dingo")
    page = visit(f"search?q={word}", serve(journal))

    page.locator(".hit").click()

    expect(page.locator("mark#hit")).to_have_text(word)
    expect_on_show(page.locator("mark#hit"))


def test_find_steps_through_pages_and_folded_output(visit, width):
    page = visit(width=width)
    page.goto("/-/journal/session/long")
    page.keyboard.press("f")
    page.keyboard.type("quokka")

    for key, status, anchor in [
        ("Enter", "Hit 1 of 3", "toolu_10"),
        ("Enter", "Hit 2 of 3, match 1 of 2", "toolu_400"),
        ("Enter", "Hit 2 of 3, match 2 of 2", "toolu_400"),
        ("Escape n", "Hit 3 of 3", "toolu_900"),
        ("n", "Hit 1 of 3", "toolu_10"),
        ("p p", "Hit 2 of 3, match 2 of 2", "toolu_400"),
    ]:
        for one in key.split():
            page.keyboard.press(one)
        expect(page.locator("#find-status > span")).to_have_text(status)
        expect_on_show(page.locator(f"#{anchor} mark#hit"))
        expect_on_show(page.locator("#next-hit"))

    expect(page.locator("#find-status")).to_contain_text("1 in 1 subagent")
    page.go_back()
    expect(page.locator(".sessions").first).to_be_visible()


def test_find_starts_from_where_the_reader_is(visit, width):
    page = visit("session/long?page=4", width=width)
    reading = page.locator("#toolu_520")
    reading.scroll_into_view_if_needed()
    before = reading.bounding_box()["y"]

    page.keyboard.press("f")
    page.keyboard.type("zzzqq")
    assert reading.bounding_box()["y"] == before
    page.keyboard.press("Enter")
    expect(page.locator("#find-status")).to_have_text("No hits")
    assert reading.bounding_box()["y"] == pytest.approx(before, abs=1)
    page.get_by_label("Find in this session").fill("quokka")
    page.keyboard.press("Enter")

    expect_on_show(page.locator("#toolu_900 mark#hit"))


def test_find_goes_on_within_a_long_entry_and_leaves_folds_alone(transcript, journal, serve, visit):
    transcript.chat().bash("ls", id="toolu_1").reply(f"quokka\n{FILLER}midway\n{FILLER}quokka")
    page = visit(f"session/{transcript.id}", serve(journal.ingest(transcript.reply("quokka"))))
    page.locator("#toolu_1 summary").click()
    page.get_by_label("Find in this session").fill("quokka")

    for key, match in (("Enter", 2), ("Shift+Enter", 1)):
        page.evaluate("scrollTo(0, document.body.scrollHeight / 2)")
        page.keyboard.press(key)
        expect(page.locator("#find-status > span")).to_have_text(f"Hit 1 of 2, match {match} of 2")
        expect_on_show(page.locator("mark#hit"))

    expect(page.locator("#toolu_1 .output")).to_be_visible()


def test_find_works_without_javascript_and_takes_part_of_a_word(visit):
    page = visit("session/long", java_script_enabled=False)

    page.get_by_label("Find in this session").press_sequentially("okk\n")
    page.get_by_role("link", name="Previous").click()

    expect_on_show(page.locator("#toolu_900 mark#hit"))


def test_show_more_and_j_keep_the_place(visit):
    page = visit("session/long?page=3")
    page.locator("#toolu_400 summary").click()
    more = page.get_by_text("more characters")
    more.scroll_into_view_if_needed()
    before = page.locator("#toolu_400").bounding_box()["y"]

    more.click()

    expect(page.locator("#toolu_400 .output")).to_contain_text("two quokkas")
    assert page.locator("#toolu_400").bounding_box()["y"] == before
    page.keyboard.press("j")
    expect(page.locator("#toolu_401 summary")).to_be_focused()
    page.evaluate("document.getElementById('toolu_320').scrollIntoView()")
    page.keyboard.press("j")
    expect(page.locator("summary:focus")).to_contain_text(re.compile("step 3[12]"))


def test_on_a_phone_the_outline_names_and_output_are_at_hand(transcript, journal, serve, visit):
    transcript.chat().edit(f"/x/app/{'deep/' * 30}name.py").bash("ls", "word " * 99, id="toolu_1")
    for number in range(40):
        transcript.prompt(f"request {number}").reply()
    web = serve(journal.ingest(transcript))
    page = visit(f"session/{transcript.id}?at=toolu_1#toolu_1", web, width=390)

    assert page.locator("#toolu_1 .output").evaluate("one => one.scrollWidth <= one.clientWidth")
    page.mouse.wheel(0, -100)
    expect_on_show(page.locator(".talk").get_by_text("name.py"))
    page.get_by_role("button", name="Outline").click()
    page.locator("#outline").get_by_text("request 30").click()

    expect_on_show(page.locator(".talk").get_by_text("request 30"))


def test_an_image_is_enlarged(transcript, journal, serve, visit):
    screenshot = visit().screenshot()
    web = serve(journal.ingest(transcript.chat([text("look"), image(screenshot)])))
    page = visit(f"session/{transcript.id}", web)
    picture = page.locator(".talk img")
    picture.scroll_into_view_if_needed()
    expect(picture).to_have_js_property("naturalWidth", 1280)

    picture.click()
    assert picture.bounding_box()["width"] > 1200
    page.keyboard.press("Escape")
    assert picture.bounding_box()["width"] < 900


@pytest.mark.parametrize("has_scripts", [True, False])
def test_marks_keep_the_typing_and_the_place(transcript, journal, serve, visit, has_scripts):
    for number in range(320):
        transcript.prompt(f"request {number}")
    web = serve(journal.ingest(transcript))
    page = visit(f"session/{transcript.id}?page=3", web, java_script_enabled=has_scripts)
    note = page.locator(".note p")

    page.get_by_label("Add a note").press_sequentially("one\ntwo")
    page.get_by_role("button", name="Star").click()
    expect(page.get_by_role("button", name="Starred")).to_be_visible()
    page.get_by_label("Remove this note").click()
    expect(note).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("This note", exact=True).fill("one\nthree")
    page.get_by_label("Add a tag").press_sequentially(f"{'x' * 61}\n")

    expect(page.locator("#new-tag-problem")).to_contain_text("1 to 60")
    expect(page.get_by_label("Add a tag")).to_have_value("x" * 61)
    expect(page.locator(".talk")).to_contain_text("request 319")
    (listed,) = journal.json("list")
    assert listed["is_starred"] and listed["notes"] == ["one\nthree"] and not listed["tags"]


def test_a_draft_outlives_a_save_and_a_change_of_page(transcript, journal, serve, visit):
    for number in range(200):
        transcript.prompt(f"request {number}")
    page = visit(f"session/{transcript.id}", serve(journal.ingest(transcript)))
    held = []
    page.route("**/marks", lambda route: held.append(route))

    page.get_by_label("Add a tag").press_sequentially("keep\n")
    page.get_by_label("Add a note").press_sequentially("half a thought")
    held[0].continue_()
    expect(page.locator(".tag")).to_contain_text("#keep")
    page.keyboard.press("Escape")
    page.keyboard.press("]")

    expect(page.locator(".talk")).to_contain_text("request 199")
    expect(page.get_by_label("Add a note")).to_have_value("half a thought")
    expect(page.get_by_label("Add a tag")).to_have_value("")


def test_an_edit_stays_with_its_note_when_another_goes(transcript, journal, serve, visit):
    for note in ("one", "two"):
        journal.ingest(transcript.chat()).ok("note", transcript.id, note)
    web = serve(journal)
    page = visit(f"session/{transcript.id}", web)
    page.get_by_text("Edit", exact=True).last.click()
    page.get_by_label("This note", exact=True).last.fill("two and more")

    web.post(f"/-/journal/session/{transcript.id}/marks", data={"action": "unnote", "value": "one"})
    page.reload()

    expect(page.get_by_label("This note", exact=True)).to_have_value("two and more")


def test_each_undo_restores_what_it_names(transcript, journal, serve, visit):
    journal.ingest(transcript.chat()).ok("tag", transcript.id, "one", "two", "three")
    page = visit(f"session/{transcript.id}", serve(journal))

    for left, tag in ((2, "one"), (1, "two")):
        page.get_by_label(f"Remove the tag {tag}").click()
        expect(page.locator(".tag")).to_have_count(left)
    journal.ok("tag", transcript.id, "three", "--remove")
    page.reload()
    page.locator(".removed", has_text="“one”").get_by_role("button").click()

    expect(page.locator(".tag a")).to_have_text(["#one"])
    expect(page.locator(".removed")).to_contain_text(["“two”"])


def test_new_turns_arrive_and_nothing_moves(transcript, journal, serve, visit, width):
    for number in range(70):
        transcript.prompt(f"request {number}").reply(f"reply {number}")
    web = serve(journal.ingest(transcript.call("Bash", {"command": "make"}, "toolu_1")))
    page = visit(f"session/{transcript.id}?at=toolu_1#toolu_1", web, width=width)
    page.get_by_label("Add a note").fill("half a thought")
    reading = page.locator(".talk").get_by_text("request 60")
    reading.scroll_into_view_if_needed()
    before = reading.bounding_box()

    transcript.result("it built")
    for number in range(70, 200):
        transcript.prompt(f"request {number}").reply(f"reply {number}")
    journal.ingest(transcript)

    expect(page.locator("#news")).to_have_text("260 new entries ↓", timeout=60_000)
    expect(page.locator("#summary")).to_contain_text("request 199")
    assert reading.bounding_box() == pytest.approx(before, abs=1)
    expect(page.locator(".entry")).to_have_count(401)
    expect(page.locator("#toolu_1 .output")).to_be_visible()
    expect(page.locator("#requests li")).to_have_count(200)
    expect(page.get_by_label("Add a note")).to_have_value("half a thought")
    page.locator("#news").click()
    expect_on_show(page.locator(".talk").get_by_text("request 70"))
    page.reload()
    expect(page.locator(".entry")).to_have_count(401)


def test_with_the_server_gone_nothing_is_lost(transcript, journal, serve, visit):
    web = serve(journal.ingest(transcript.chat()))
    page = visit(f"session/{transcript.id}", web)
    web.stop()

    page.get_by_label("Add a note").fill("a thought")
    page.keyboard.press("Control+Enter")

    expect_on_show(page.get_by_text("Nothing was saved"))
    expect(page.get_by_label("Add a note")).to_have_value("a thought")
