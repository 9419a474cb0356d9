"""Searching with the real model."""

import html
import re

import pytest

import journal as api
from tests.driver import marked, posix_only

DESCRIPTION = "sluggish python testing"


@pytest.mark.parametrize(
    ("description", "name"),
    [
        (DESCRIPTION, "slow"),
        ("authentication trouble", "login"),
        ("japanese billing amounts", "money"),
    ],
)
def test_a_description_finds_a_session_with_none_of_its_words(enabled, history, description, name):
    assert enabled.found(description)[0] == getattr(history, name).id
    assert enabled.found(description, "--no-semantic") == []


def test_a_result_by_meaning_says_so_and_shows_the_passage(enabled):
    found, outcome = enabled.json("search", DESCRIPTION), enabled.run("search", DESCRIPTION)

    first = found["results"][0]
    assert (found["match"], first["by_meaning"], marked(first)) == ("partial", True, [])
    assert "takes forever" in first["hits"][0]["snippet"]
    assert "found by meaning" in outcome.out and "close in meaning" in outcome.out + outcome.err


def test_the_web_page_has_results_by_meaning_and_leads_to_the_passage(enabled, serve):
    web = serve(enabled)
    page = web.get("/-/journal/search", params={"q": DESCRIPTION}).text
    link = html.unescape(re.search(r'class="hit" data-stop href="([^"]*)', page)[1])

    assert "found by meaning" in page and "Words only" in page
    assert "takes forever" in web.get(link).text.partition('id="hit"')[2][:600]
    assert "Nothing matches" in web.get(f"/-/journal/search?q={DESCRIPTION}&no_semantic=1").text


@pytest.mark.parametrize("query", ["xqzvw", "asdf qwer zxcv", "flurb gnarx wozzle blemph vrik"])
def test_nonsense_still_has_no_match(enabled, query):
    assert enabled.run("search", query) == (1, "", "No match.\n")


@pytest.mark.parametrize("query", ["slow_tests.py", '"sluggish tests"', "SlowTests", "slug*"])
def test_code_and_phrases_are_left_to_words(new, enabled, query):
    has_it = new().chat().bash("ls", "slow_tests.py SlowTests sluggish tests")
    enabled.ingest(has_it)

    assert enabled.json("search", query) == enabled.json("search", query, "--no-semantic")
    assert enabled.found(query) == [has_it.id]


@pytest.mark.parametrize(
    ("query", "output"),
    [
        ("the unit tests are sluggish in run_all.py", "run_all.py"),
        ("warning: the unit tests are far too sluggish", None),
    ],
)
def test_meaning_never_displaces_an_exact_match(new, enabled, history, query, output):
    has_it = new().chat("paint the shed").bash("make", output or query)
    enabled.ingest(has_it)

    found = enabled.found(query)

    assert found[0] == has_it.id and history.slow.id in found


def test_meaning_breaks_a_tie_between_words(new, enabled):
    about = new().chat("our cache serves stale pages")
    later = new(at="2026-04-01T10:00:00Z").chat("our cache holds gold coins")
    enabled.ingest(about, later)
    query = "outdated website content from cache"

    assert enabled.found(query, "--no-semantic")[:2] == [later.id, about.id]
    assert enabled.found(query)[:2] == [about.id, later.id]


def test_filters_hold_for_meaning_too(enabled, history):
    assert history.slow.id not in enabled.found(DESCRIPTION, "--since", "2026-03-11")
    assert history.slow.id not in enabled.found(DESCRIPTION, "-pytest")
    assert enabled.found(DESCRIPTION, "--in", "tool_output") == []


def test_a_passage_masks_its_secrets(new, enabled):
    enabled.ingest(new().chat("the puppy dug under the fence, password=Zq8Lm2Vx9"))

    printed = enabled.ok("search", "dog escaping garden")

    assert "puppy dug" in printed and "Zq8Lm2Vx9" not in printed


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE vectors SET vector = x'00'",
        "UPDATE vectors SET vector = zeroblob(384)",
        "UPDATE passages SET row_id = row_id + 5000",
    ],
)
def test_a_damaged_vector_or_passage_is_passed_over(enabled, history, harm):
    enabled.rows(harm)

    assert enabled.found("password reset") == [history.login.id]
    assert enabled.run("search", DESCRIPTION).status == 1


def test_the_api_and_the_page_search_by_meaning(enabled, history, serve):
    with api.open(enabled.db) as opened:
        assert opened.search(DESCRIPTION).results[0].session.id == history.slow.id
        assert opened.search(DESCRIPTION, semantic=False).results == []

    client = serve(enabled)
    assert "found by meaning" in client.get("/-/journal/search", params={"q": DESCRIPTION}).text
    by_words = client.get("/-/journal/search", params={"q": DESCRIPTION, "no_semantic": 1})
    assert "Nothing matches" in by_words.text


@posix_only
def test_a_weak_result_on_a_terminal_mentions_the_option(journal, history, model):
    hint = "journal semantic enable"

    assert hint in journal.on_a_terminal("search", DESCRIPTION)
    assert hint not in journal.on_a_terminal("search", "password reset")
    assert hint not in journal.on_a_terminal("search", "no_such.py")
    assert hint not in journal.run("search", DESCRIPTION).err
    journal.ok("semantic", "enable", "--model", model)
    assert hint not in journal.on_a_terminal("search", "dog escaping garden")
