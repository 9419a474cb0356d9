"""sqlite-utils joins a table to its search index by rowid, so the two must agree."""

import json
import subprocess
import sys

import pytest

from tests import harm
from tests.releases.samples import FIRST

WORDS = ("wombat", "quokka", "numbat")


def search(journal, table, word, column):
    command = [sys.executable, "-m", "sqlite_utils", "search", journal.db, table, word]
    ran = subprocess.run([*command, "-c", column], capture_output=True, check=True)
    return {row[column] for row in json.loads(ran.stdout or "[]")}


@pytest.fixture
def sessions(new, journal):
    """An empty transcript takes a number and has no row. The first session's row is rewritten."""
    new("0-empty").save()
    made = {word: new().chat(f"a {word}").bash(f"feed {word}").save() for word in WORDS}
    journal.ingest().ingest(made["wombat"].prompt("more"))
    for word, transcript in made.items():
        journal.ok("note", transcript.id, f"about the {word}")
    return made


@pytest.mark.parametrize("table", ["sessions", "messages", "tool_calls", "documents"])
def test_it_finds_the_right_rows(sessions, journal, table):
    column = "id" if table == "sessions" else "session_id"

    assert search(journal, table, "quokka", column) == {sessions["quokka"].id}


def _forget(journal, other, sessions):
    journal.ok("forget", sessions["wombat"].id, "--yes")
    return journal


def _repair(journal, other, sessions):
    harm.zero_leaf(journal, "vocabulary")
    assert journal.json("doctor", "--repair", "--yes")["damaged_file"]
    return journal


def _merge(journal, other, sessions):
    other.ok("merge", journal.db)
    return other


@pytest.mark.parametrize("change", [_forget, _repair, _merge])
def test_and_still_does_after_the_file_is_rewritten(sessions, journal, other, change):
    changed = change(journal, other, sessions)

    assert search(changed, "sessions", "numbat", "id") == {sessions["numbat"].id}
    assert changed.rows("SELECT id FROM sessions WHERE rowid <> number") == []


def test_the_migration_corrects_a_released_journal(home):
    old = FIRST.unpack("journal", home / "old/journal.db")
    misplaced = "SELECT count(*) FROM sessions WHERE rowid <> number"
    assert old.value(misplaced)

    old.ok("star", old.column("SELECT id FROM sessions")[0])

    assert old.value(misplaced) == 0
    old.assert_sound()


def test_a_session_that_still_has_anothers_rowid_is_not_replaced(new, journal):
    first = new().chat()
    journal.ingest(first).rows("UPDATE sessions SET rowid = number + 1")

    journal.ingest(second := new().chat())

    assert sorted(journal.listed()) == [first.id, second.id]
