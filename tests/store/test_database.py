import sqlite3
import stat
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from journal.store import database, tables
from tests.driver import Journal, bound_by_permissions, posix_only

COLUMNS = {
    "projects": "id path name",
    "sessions": """id kind parent_id project_id launch_dir launch_path launched_elsewhere title
        title_source slug started_at ended_at git_branch user_messages assistant_text_chars
        tool_call_count is_trivial source_missing""",
    "messages": """id session_id position anchor uuid parent_uuid timestamp role kind text cwd
        chapter is_copy""",
    "tool_calls": """id session_id position tool_use_id timestamp name input summary output
        is_error subagent_id is_copy""",
    "usage": """message_id session_id position timestamp model stop_reason input_tokens
        output_tokens cache_read_tokens cache_write_tokens cache_write_1h_tokens""",
}


@pytest.mark.parametrize("table", COLUMNS)
def test_the_public_columns_exist(journal, table):
    columns = journal.ingest().column("SELECT name FROM pragma_table_xinfo(?)", table)

    assert set(columns) >= set(COLUMNS[table].split())


def test_plain_sql_gets_snippets_from_the_indexes(transcript, journal):
    journal.ingest(transcript.bash("echo\nwombat"))

    assert journal.column(
        "SELECT snippet(tool_calls_fts, -1, '[', ']', '', 9) FROM tool_calls_fts('wombat')"
    ) == ["\necho\n[wombat]"]


@posix_only
def test_every_file_is_owner_only(transcript, journal):
    journal.ingest(transcript.chat())

    with closing(sqlite3.connect(journal.db)) as db:
        db.execute("SELECT * FROM sessions")
        modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in journal.db.parent.iterdir()}

    assert "journal.db-wal" in modes and set(modes.values()) == {0o600}


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('journal', '9999_later')",
        "UPDATE journal_state SET value = '9999' WHERE key = 'parser_version'",
    ],
)
@pytest.mark.parametrize("command", ["ingest", "list", "star 0", "serve --port 0"])
def test_a_newer_journal_is_refused_and_untouched(transcript, journal, change, command):
    journal.ingest(transcript.chat()).rows(change)
    before = journal.bytes_on_disk()

    assert "newer release" in journal.refuses(*command.split())
    assert journal.bytes_on_disk() == before


def test_a_file_that_is_not_a_journal_is_left_alone(journal, other):
    for one in (journal, other):
        one.db.parent.mkdir()
    journal.db.write_text("my notes\n" * 100)
    other.rows("CREATE TABLE recipes (name)")

    for one, error in ((journal, "is not a database"), (other, "not a journal")):
        before = one.bytes_on_disk()
        assert error in one.refuses("ingest")
        assert one.bytes_on_disk() == before


def test_a_missing_source_is_named_and_no_journal_is_made(journal, home):
    assert str(home / "nowhere") in journal.refuses("ingest", "nowhere")
    assert "`journal ingest` makes one" in journal.refuses("list")
    assert not journal.db.exists()


@posix_only
@pytest.mark.parametrize("exists", [False, True])
def test_an_unwritable_folder_gets_one_line(transcript, journal, exists):
    journal.db.parent.mkdir()
    before = journal.ingest(transcript.chat()).bytes_on_disk() if exists else b""
    journal.db.parent.chmod(0o500)

    outcome = journal.spawn("ingest", preexec_fn=bound_by_permissions)

    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert str(journal.db.parent) in outcome.err and journal.bytes_on_disk() == before


def test_a_migration_is_all_or_nothing(transcript, journal, later_release):
    before = journal.ingest(transcript.chat()).derived()

    later_release("DELETE FROM messages; CREATE TABLE more (a); SELECT nonsense;")
    journal.refuses("list")
    assert journal.derived() == before

    later_release("CREATE TABLE more (a);")
    assert journal.listed() == [transcript.id] and journal.rows("SELECT * FROM more") == []


def test_a_release_that_parses_differently_rebuilds_by_itself(transcript, journal):
    before = journal.ingest(transcript.chat()).messages()
    journal.rows("DELETE FROM messages")
    transcript.path.unlink()
    journal.rows("UPDATE journal_state SET value = '0' WHERE key = 'parser_version'")

    assert journal.ingest().messages() == before


def test_a_damaged_archive_is_reported_and_stops_nothing_else(new, journal):
    hurt = new().chat()
    journal.ingest(hurt).rows(
        "UPDATE archive_chunks SET data = CAST(substr(data, 1, 40) || checksum AS BLOB)"
    )

    assert "damaged" in journal.refuses("restore", hurt.id, "--to", "out")
    assert journal.run("doctor", "--deep").status == 1
    hurt.prompt("still here").save()
    journal.run("ingest")
    assert journal.prompts()[-1] == "still here"


def test_a_journal_opens_under_any_name(transcript, tmp_path):
    odd = Journal(tmp_path / "a b?#%é/j.db")

    assert odd.ingest(transcript.chat()).listed() == [transcript.id]


@posix_only
def test_a_journal_opens_by_a_unc_path(transcript, journal):
    """Here the first two folders stand for the server and the share."""
    journal.ingest(transcript.chat())
    unc = PureWindowsPath(f"/{journal.db}")
    assert unc.drive.startswith("\\\\")

    with closing(sqlite3.connect(f"{database.uri_of(unc)}?mode=ro", uri=True)) as db:
        assert db.execute("SELECT id FROM sessions").fetchall() == [(transcript.id,)]


def test_an_old_sqlite_is_named_with_the_version_needed(transcript, journal, monkeypatch):
    transcript.chat().save()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))

    assert "needs SQLite 3.35 or later, and this Python has 3.34.1" in journal.refuses("ingest")
    assert not journal.db.exists()


def test_every_table_is_listed_with_its_kind(journal):
    held = journal.ingest().column(
        """SELECT name FROM sqlite_master WHERE type = 'table'
        AND name NOT GLOB '*_fts_*' AND name <> '_sqlite_migrations'"""
    )

    assert sorted(held) == sorted(tables.TABLES)
