"""datasette-metadata.json, in Datasettes that `journal serve` did not start."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.driver import ROOT

METADATA = ROOT / "datasette-metadata.json"
DATABASE = json.loads(METADATA.read_text())["databases"]["journal"]
VIEWS = [name for name in DATABASE["tables"] if name.startswith("browse_")]
# `make test` names a Python that has Datasette and not this package.
STOCK_PYTHON = os.environ.get("JOURNAL_TEST_STOCK_PYTHON")


def succeeds(python, code):
    return subprocess.run([python, "-c", code], capture_output=True).returncode == 0


@contextmanager
def datasette(journal, *options, python=sys.executable):
    is_stable = succeeds(python, "import datasette.version as v; assert v.__version__ < '1'")
    files = ["-m", METADATA] + ["-c", METADATA] * (not is_stable)
    command = [python, "-m", "datasette", journal.db, "-p", "0", *files, *options]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            address = next(
                m for line in process.stderr if (m := re.search(r"http://[\d.:]+", line))
            )
            with httpx.Client(
                base_url=address[0], trust_env=False, follow_redirects=True, timeout=60
            ) as client:
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def stock_python(needs):
    needs(STOCK_PYTHON and Path(STOCK_PYTHON).exists(), "no stock Datasette: run `make test`")
    assert not succeeds(STOCK_PYTHON, "import journal")
    return STOCK_PYTHON


@pytest.fixture(scope="module")
def stock(corpus, stock_python):
    with datasette(corpus, python=stock_python) as client:
        yield client


@pytest.mark.parametrize("name", DATABASE["queries"])
def test_each_canned_query_has_rows_within_the_time_limit(stock, name):
    answer = stock.get(f"/journal/{name}.json", params={"_shape": "array", "q": "the test"})

    assert answer.status_code == 200
    assert len(answer.json()) > 0 or name == "launched_elsewhere"


def test_the_one_canned_query_that_the_corpus_has_no_rows_for(sample):
    assert sample.column(DATABASE["queries"]["launched_elsewhere"]["sql"]).count("rich") == 1


@pytest.mark.parametrize("query", ["", '"', "a.py:12 (", "NEAR("])
def test_the_canned_search_takes_any_text(stock, query):
    assert stock.get("/journal/search.json", params={"q": query}).status_code == 200


@pytest.mark.parametrize("table", ["sessions", "messages", "tool_calls", *VIEWS[:3]])
def test_tables_are_searchable(stock, table):
    def rows(word):
        return stock.get(f"/journal/{table}.json?_shape=array&_search={word}").json()

    assert rows("sync") and not rows("zzzqqq")
    assert "facet-info" in stock.get(f"/journal/{table}?_search=sync").text


def test_the_canned_search_finds_code_and_says_what_to_type(new, journal, stock_python):
    journal.ingest(new("plus").chat("port it to C++ today"), new("plain").chat("port it to C"))

    with datasette(journal, python=stock_python) as client:
        rows = client.get("/journal/search.json", params={"q": "C++", "_shape": "array"}).json()
        empty = client.get("/journal/search").text.partition("<body")[2]

    assert [row["session_id"] for row in rows] == ["plus"] and "C++" in rows[0]["snippet"]
    assert "Type words" in empty and "messages_fts match" not in empty


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_is_linked_to_and_names_projects_and_sessions(stock, view):
    (row,) = stock.get(f"/journal/{view}.json?_shape=array&_size=1").json()

    assert row["project"] and row["session"] and row["session_id"]
    assert f'<a href="/journal/{view}">' in stock.get("/journal").text.partition("Queries")[0]


def test_every_table_is_described_or_hidden(journal):
    tables = journal.ingest().column(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%_fts%'"
    )

    assert set(tables) == set(DATABASE["tables"]) - {"requests", "touched_files", *VIEWS}


def test_in_someone_elses_datasette_the_pages_follow_its_rules(sample):
    with datasette(sample) as client:
        assert "A rich one" in client.get("/-/journal/").text
        assert client.post("/-/journal/session/rich/marks").status_code in (403, 405)
    with datasette(sample, "--setting", "default_allow_sql", "0") as client:
        assert client.get("/-/journal/session/rich").status_code == 403


def test_the_plugin_does_nothing_where_there_is_no_journal(other):
    other.db.parent.mkdir()
    other.rows("CREATE TABLE recipes (name)")

    with datasette(other) as client:
        assert client.get("/journal/recipes").status_code == 200
        assert client.get("/-/journal/").status_code == 404
