"""datasette-metadata.json, in a Datasette that does not have this package's plugin."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from datasette.version import __version__

from tests.driver import ROOT

METADATA = ROOT / "datasette-metadata.json"
DATABASE = json.loads(METADATA.read_text())["databases"]["journal"]
# Datasette loads no installed plugin when this is set.
WITHOUT_PLUGINS = "import sys; sys._called_from_test = True; from datasette.cli import cli; cli()"


@contextmanager
def datasette(journal, *options, has_plugins=True):
    files = ["-m", METADATA] + ["-c", METADATA] * (not __version__.startswith("0."))
    start = ["-m", "datasette"] if has_plugins else ["-c", WITHOUT_PLUGINS]
    command = [sys.executable, *start, journal.db, "-p", "0", *files, *options]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            address = next(
                m for line in process.stderr if (m := re.search(r"http://[\d.:]+", line))
            )
            with httpx.Client(
                base_url=address[0], trust_env=False, follow_redirects=True
            ) as client:
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def stock(corpus):
    with datasette(corpus, has_plugins=False) as client:
        assert client.get("/-/journal/search").status_code == 404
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


@pytest.mark.parametrize("table", ["sessions", "messages", "tool_calls"])
def test_tables_are_searchable(stock, table):
    def rows(word):
        return stock.get(f"/journal/{table}.json?_shape=array&_search={word}").json()

    assert rows("sync") and not rows("zzzqqq")
    assert "facet-info" in stock.get(f"/journal/{table}?_search=sync").text


def test_every_table_is_described_or_hidden(journal):
    tables = journal.ingest().column(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%_fts%'"
    )

    assert set(tables) == set(DATABASE["tables"]) - {"requests"}  # which is a view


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
