"""`make run` on a large history: the pages come first, and say that they are still filling."""

import sys

import pytest
from playwright.sync_api import expect

from tests import driver
from tests.driver import wait_until

# Any history is large to this one. It archives a session only once a file has that session's name.
_GATED = """
import os, time
from journal import cli
from journal.ingest import archiving, deriving, newest_first

deriving.BIG_JOB_BYTES = newest_first.LEAST_BYTES = newest_first.LONG_WAIT_BYTES = 1
run = archiving.Archiver.run

def gated(archiver, units, progress, threads):
    progress.start("Archiving", 1)
    while not all(os.path.exists(os.path.expanduser(f"~/{one.session.id}")) for one in units):
        progress.advance(0)
        time.sleep(0.02)
    run(archiver, units, progress, threads)

archiving.Archiver.run = gated
cli.main()
"""


@pytest.fixture
def filling(new, journal, serve, monkeypatch):
    new("new", at="2026-03-20T10:00:00Z").chat("feed the wombat").save()
    new("old", at="2026-01-05T10:00:00Z").chat("brush the wombat").save()
    with monkeypatch.context() as patch:
        patch.setattr(driver, "COMMAND", [sys.executable, "-c", _GATED])
        return serve(journal, "--watch", "--or-demo")


def test_the_front_page_follows_the_ingest(filling, visit, home):
    page = visit(server=filling)
    expect(page.locator(".banner")).to_contain_text("still filling")
    expect(page.locator("main")).to_contain_text("No sessions yet")

    expect(page.locator(".banner")).not_to_contain_text("journal ingest")

    (home / "new").touch()
    expect(page.locator("main")).to_contain_text("feed the wombat", timeout=60_000)
    expect(page.locator(".banner")).to_contain_text("1 session so far")
    assert "feed the" in filling.get("/-/journal/search?q=wombats").text

    (home / "old").touch()
    expect(page.locator(".banner")).to_contain_text("The journal is complete", timeout=60_000)
    page.reload()
    expect(page.locator("main")).to_contain_text("brush the wombat")
    expect(page.locator(".banner")).to_have_count(0)


def test_it_goes_on_watching_afterwards(filling, new, home):
    for name in ("new", "old", "later"):
        (home / name).touch()
    wait_until(lambda: "still filling" not in filling.get("/").text)

    new("later", at="2026-03-21T10:00:00Z").chat("weigh the wombat").save()

    assert wait_until(lambda: "weigh the wombat" in filling.get("/").text)
    assert "2 sessions kept" in filling.stop()


def test_stopping_it_midway_is_quiet_and_loses_nothing(filling, journal, home):
    (home / "new").touch()
    wait_until(lambda: "feed the wombat" in filling.get("/").text)

    said = filling.stop()

    assert "Traceback" not in said and "rror" not in said
    assert sorted(journal.ingest().listed()) == ["new", "old"]
