"""A program written against a release keeps working."""

import json
import os
import subprocess
import sys

import pytest

from tests.driver import ROOT, posix_only
from tests.releases import interface


@pytest.fixture
def journal(release, home, crontab):
    crontab.write_text(release.said["installed"]["cron"])
    release.unpack_sources(home)
    return release.unpack("journal", home / "data/journal.db").ingest()


@pytest.mark.parametrize("ask", interface.ASKED, ids=lambda ask: ask.__name__)
def test_all_that_it_had_is_still_there(release, journal, ask):
    now = ask(journal)
    # A tool that needs no argument at all still takes any call that it took.
    free = tuple(fact.removesuffix("[]") for fact in now if fact.endswith(" needs only []"))

    assert {fact for fact in release.said[ask.__name__] if not fact.startswith(free)} - now == set()


def test_its_columns_are_still_there_and_documented(release, journal):
    held = journal.column(
        "SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_xinfo(t.name) c"
    )
    documented = interface.documented_columns((ROOT / "docs/schema.md").read_text("utf-8"))

    assert set(release.said["columns"]) - (set(held) & documented) == set()


def _run(command, given=""):
    environment = {"HOME": os.environ["HOME"], "BIN": os.path.dirname(sys.executable)}
    ran = subprocess.run(
        command, shell=True, env=environment, input=given, capture_output=True, text=True
    )
    return ran.returncode, ran.stdout, ran.stderr


@posix_only
def test_its_cron_line_still_ingests_and_is_known_as_ours(release, transcript, home, crontab):
    journal = release.unpack("journal", home / "data/journal.db")
    crontab.write_text(line := release.said["installed"]["cron"])
    transcript.chat("a potoroo").save()

    assert _run(line.split(maxsplit=5)[5]) == (0, "", "")

    assert journal.found("potoroo") == [transcript.id]
    assert "Installed" in journal.ok("cron", "status")
    journal.ok("cron", "remove")
    assert crontab.read_text() == ""


@posix_only
def test_its_hooks_still_ingest_and_are_known_as_ours(release, transcript, home):
    journal = release.unpack("journal", home / "data/journal.db")
    settings = release.said["installed"]["settings"]
    (home / ".claude/settings.json").write_text(json.dumps(settings))

    for event, (group,) in settings["hooks"].items():
        given = {"transcript_path": str(transcript.chat(f"potoroo{event}").save().path)}
        assert _run(group["hooks"][0]["command"], json.dumps(given)) == (0, "", "")
        assert journal.json("search", f"potoroo{event}")["match"] == "exact"

    journal.ok("hook", "remove")
    assert json.loads((home / ".claude/settings.json").read_text()) == {}
