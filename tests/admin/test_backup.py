import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import harm
from tests.driver import Journal, bound_by_permissions, posix_only


def test_a_backup_is_a_whole_journal_in_one_private_file(transcript, journal, home):
    journal.ingest(transcript.chat()).ok("backup", "copy.db")

    assert [path.name for path in home.glob("*copy*")] == ["copy.db"]
    assert os.name == "nt" or (home / "copy.db").stat().st_mode & 0o777 == 0o600
    assert Journal(home / "copy.db").derived() == journal.derived()
    Journal(home / "copy.db").assert_sound()


def test_it_replaces_nothing_unasked(journal, home):
    (home / "copy.db").write_text("precious")
    journal.ingest()

    assert "--force" in journal.refuses("backup", "copy.db")
    assert "journal itself" in journal.refuses("backup", journal.db, "--force")
    assert "There is no folder" in journal.refuses("backup", "no/such/folder.db")
    assert (home / "copy.db").read_text() == "precious"


@pytest.mark.parametrize(
    "damage",
    [
        harm.flip_bit,
        lambda journal, _: harm.zero_leaf(journal, "messages"),
        lambda journal, _: journal.rows("UPDATE messages SET text = 'rot'"),
    ],
    ids=["archive", "page", "row"],
)
def test_a_damaged_journal_does_not_replace_a_good_backup(transcript, journal, home, damage):
    journal.ingest(transcript.chat()).ok("backup", "copy.db")
    good = (home / "copy.db").read_bytes()
    damage(journal, transcript)

    assert "doctor --repair" in journal.refuses("backup", "copy.db", "--force")
    assert [path.read_bytes() for path in home.glob("*copy*")] == [good]


@pytest.mark.parametrize("loss", ["its longest version", "everything"])
def test_a_backup_that_has_what_the_journal_lost_is_kept_aside(transcript, journal, home, loss):
    journal.ingest(transcript.chat()).ok("backup", "copy.db")
    good = (home / "copy.db").read_bytes()
    transcript.path.unlink()
    if loss == "everything":
        journal.db.write_bytes(b"")
        journal.ingest()
    else:
        harm.flip_bit(journal, transcript)
        journal.run("doctor", "--repair", "--yes")

    outcome = journal.run("backup", "copy.db", "--force")

    (kept,) = home.glob("copy.db.kept-*")
    assert outcome.status == 0 and str(kept) in outcome.err and kept.read_bytes() == good
    journal.ok("merge", kept)
    assert journal.restored(transcript) == transcript.bytes()


def test_so_is_one_with_marks_that_the_journal_lost(transcript, journal, other):
    journal.ingest(transcript.chat()).ok("note", "0", "a wombat")
    journal.ok("backup", "copy.db")

    kept = other.ingest().json("backup", "copy.db", "--force")["kept"]

    other.ok("merge", kept)
    assert other.found("wombat") == [transcript.id]
    assert other.json("backup", kept, "--force")["kept"] is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda backup: backup.db.write_bytes(backup.db.read_bytes()[: -harm.PAGE]),
        lambda backup: harm.zero_block(backup, 1, 0),
        lambda backup: harm.zero_leaf(backup, "archive_files", half=0),
        lambda backup: harm.zero_leaf(backup, "archive_files", half=1),
        lambda backup: backup.rows("PRAGMA user_version = 999"),
    ],
    ids=["short", "header", "page header", "rows", "newer"],
)
def test_so_is_one_that_cannot_be_compared(transcript, journal, other, home, damage):
    journal.ingest(transcript.chat()).ok("backup", "copy.db")
    transcript.path.unlink()
    damage(Journal(home / "copy.db"))
    before = (home / "copy.db").read_bytes()

    kept = other.ingest().json("backup", "copy.db", "--force")["kept"]

    assert Path(kept).read_bytes() == before


@posix_only
def test_so_is_one_that_cannot_be_read(journal, home):
    journal.ingest().ok("backup", "copy.db")
    (home / "copy.db").chmod(0)

    command = ["backup", "copy.db", "--force", "--json"]

    assert journal.spawn(*command, preexec_fn=bound_by_permissions).json()["kept"]


@pytest.mark.parametrize("content", [b"", b"my notes\n" * 999], ids=["empty", "text"])
def test_but_not_a_file_of_another_kind(journal, home, content):
    (home / "copy.db").write_bytes(content)

    assert journal.ingest().json("backup", "copy.db", "--force")["kept"] is None


def test_nor_for_what_was_forgotten_or_has_grown_since(new, journal, home):
    doomed, growing = new().chat("xyzzy"), new().chat()
    agent = doomed.delegate("look").reply()
    doomed.side_file("out.txt", b"side")
    growing.note("summary", summary="xyzzy", leafUuid=doomed.last_uuid)
    journal.ingest(doomed, agent, growing).ok("star", doomed.id)
    journal.ok("tag", growing.id, "old")
    journal.ok("backup", "copy.db")
    journal.ok("tag", growing.id, "old", "--remove")
    journal.ingest(growing.prompt("more")).ok("forget", doomed.id, "--yes")

    assert journal.run("backup", "copy.db", "--force").err == ""

    assert [path.name for path in home.glob("*copy*")] == ["copy.db"]
    assert Journal(home / "copy.db").listed() == [growing.id]


# Says when its draft is written, and then waits to be killed.
_STUCK_BACKUP = """
from journal import cli
from journal.store import integrity
integrity.check_everything = lambda db: (print(flush=True), input())
cli.main()
"""


def test_the_next_backup_clears_what_a_killed_one_left_but_not_a_running_ones(journal, home):
    command = [sys.executable, "-c", _STUCK_BACKUP, "--db", journal.ingest().db, "backup", "a.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        drafts = set(home.glob(".a.db*"))
        journal.ok("backup", "b.db")
        assert drafts and set(home.glob(".a.db*")) == drafts
        process.kill()

    journal.ok("backup", "a.db")

    assert [path.name for path in home.glob("*a.db*")] == ["a.db"]
