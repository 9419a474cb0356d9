import os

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
