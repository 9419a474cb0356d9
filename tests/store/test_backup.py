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


def test_nor_does_one_that_has_lost_bytes_which_the_backup_has(transcript, journal):
    journal.ingest(transcript.chat()).ok("backup", "copy.db")
    transcript.path.unlink()
    harm.flip_bit(journal, transcript)
    journal.run("doctor", "--repair", "--yes")

    assert "journal merge" in journal.refuses("backup", "copy.db", "--force")
    journal.ok("merge", "copy.db")
    journal.ok("backup", "copy.db", "--force")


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
