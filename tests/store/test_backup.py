import os
import subprocess
import sys

import pytest

from tests import harm
from tests.driver import Journal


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
    assert "Cannot write" in journal.refuses("backup", "no/such/folder.db")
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


def test_but_not_for_what_was_forgotten_or_has_grown_since(new, journal, home):
    doomed, growing = new().chat("xyzzy"), new().chat()
    agent = doomed.delegate("look").reply()
    doomed.side_file("out.txt", b"side")
    growing.note("summary", summary="xyzzy", leafUuid=doomed.last_uuid)
    journal.ingest(doomed, agent, growing).ok("backup", "copy.db")
    journal.ingest(growing.prompt("more")).ok("forget", doomed.id, "--yes")

    assert journal.run("backup", "copy.db", "--force").err == ""

    assert [path.name for path in home.glob("*copy*")] == ["copy.db"]
    assert Journal(home / "copy.db").listed() == [growing.id]


# Says when its draft is written, and then waits to be killed.
_STUCK_BACKUP = """
from journal import cli
from journal.store import integrity
integrity.of_everything = lambda db: (print(flush=True), input())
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
