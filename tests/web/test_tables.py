"""Datasette's own pages, as `journal serve` gives them."""

import csv
import html
import io
import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.builder import Transcript
from tests.driver import Journal
from tests.web.conftest import expect_on_show
from tests.web.server import serving

TEXTS = [
    "the pool is leaking connections",
    "port it to C++ today",
    "port it to C",
    "call readPackBytes => done",
    'he said "no',
    "请检查最新的日志",
    "run rm -rf build",
]
COUNTING = "with recursive n(i) as (select 1 union all select i + 1 from n limit :rows)"


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    projects = tmp_path_factory.mktemp("texts") / "projects"
    transcript = Transcript(projects, "texts")
    for text in TEXTS:
        transcript.prompt(text)
    orphan = Transcript(projects, "gone").subagent().prompt("alone")
    journal = Journal(projects.parent / "journal.db")
    transcript.save(), orphan.save(), journal.ok("ingest", projects)
    with serving(journal) as client:
        yield client


def rows_of(web, address, **params):
    answer = web.get(address, params=params, follow_redirects=True)
    assert answer.status_code == 200
    return list(csv.DictReader(io.StringIO(answer.text, newline="")))


@pytest.mark.parametrize("table", ["messages", "browse_messages"])
@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("connection leaks", [0]),
        ("C++", [1]),
        ("port -today", [2]),
        ("PackBytes", [3]),
        ("=>", [3]),
        ('"', [4]),
        ("最新", [5]),
        ("rm -rf", [6]),
        ("leaking OR today", [0, 1]),
        ("NEAR(", []),
    ],
)
def test_a_search_box_takes_any_text(texts, table, typed, found):
    rows = rows_of(texts, f"/journal/{table}.csv", _search=typed)

    assert sorted(TEXTS.index(row["text"]) for row in rows) == found
    assert texts.get(f"/journal/{table}", params={"_search": typed}).status_code == 200


@pytest.mark.parametrize(
    ("typed", "rows"),
    [("connection leaks", 1), ("C++", 1), ("=>", 1), ("最新的日", 1), ('"', 1), ("", 0)],
)
def test_the_canned_search_finds_word_forms_and_code(texts, typed, rows):
    assert len(rows_of(texts, "/journal/search.csv", q=typed)) == rows


def test_an_absent_parent_is_not_a_link(texts):
    page = texts.get("/journal/sessions").text

    assert "session/agent-a1@gone" in page and 'session/gone"' not in page


@pytest.mark.parametrize("table", ["tool_calls", "browse_tool_calls"])
def test_a_row_shows_its_match_which_leads_to_the_entry(visit, width, table):
    page = visit(f"/journal/{table}?_search=wombats", width=width)
    match = page.locator("td mark")

    assert page.locator(".table-wrapper").evaluate("one => one.scrollWidth <= one.clientWidth")
    expect(page.get_by_role("link", name="Projects")).to_be_visible()
    expect(page.locator("#_search")).to_have_value("wombats")
    match.click()

    expect_on_show(page.locator("#toolu_800 mark#hit"))


@pytest.mark.parametrize("table", ["tool_calls", "browse_tool_calls"])
def test_a_download_has_every_row_unless_it_names_a_size(web, sample, table):
    every = sample.column("SELECT tool_use_id FROM tool_calls WHERE session_id = 'long'")

    for options in ({}, {"_size": "max", "_dl": "1", "_labels": "on"}, {"_stream": "on"}):
        rows = rows_of(web, f"/journal/{table}.csv", session_id="long", **options)
        assert sorted(row["tool_use_id"] for row in rows) == sorted(every) and len(every) > 1000
    assert len(rows_of(web, f"/journal/{table}.csv", _size=7)) == 7
    page = web.get(f"/journal/{table}?session_id=long").text
    link = html.unescape(re.search(r'href="([^"]*)">array<', page)[1])
    assert len(web.get(link).json()) == len(every)
    assert len(web.get(f"/journal/{table}.json?_shape=array").json()) == 100
    assert len(rows_of(web, f"/journal/{table}.csv", _search="step")) == 1000


def test_a_query_is_downloaded_whole(web):
    query = {"sql": f"{COUNTING} select i, '=' || i as formula from n", "rows": 3103}

    def as_json(**options):
        params = query | {"_shape": "array"} | options
        return web.get("/journal.json", params=params, follow_redirects=True).text

    rows = rows_of(web, "/journal.csv", **query)

    assert rows[-1] == {"i": "3103", "formula": "'=3103"} and len(rows) == 3103
    assert json.loads(as_json()) == list(map(json.loads, as_json(_nl="on").splitlines()))
    assert len(json.loads(as_json())) == 3103


def test_a_download_of_wrong_sql_is_an_error(web):
    answer = web.get("/journal.csv?sql=select+nope", follow_redirects=True)

    assert answer.status_code == 400 and "no such column" in answer.text


def test_a_download_is_streamed_past_100_mb_and_can_be_left(web):
    query = {"sql": f"{COUNTING} select hex(zeroblob(2000)) from n", "rows": -1}
    size = 0

    with web.stream("GET", "/journal.csv", params=query, follow_redirects=True) as answer:
        for chunk in answer.iter_bytes():
            if (size := size + len(chunk)) > 110 * 2**20:
                break

    assert size > 110 * 2**20 and web.get("/").status_code == 200


def test_a_download_that_fails_on_the_way_does_not_look_whole(web):
    sql = f"{COUNTING} select iif(i < 90000, i, json('{{' || i)) from n"

    with pytest.raises(httpx.RemoteProtocolError):
        web.get("/journal.csv", params={"sql": sql, "rows": 99999}, follow_redirects=True)
