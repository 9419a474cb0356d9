"""`journal doctor --repair`"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from journal.store import database, marks
from journal.store.transactions import transaction
from tests import harm
from tests.driver import Journal, file_size_limit, posix_only
from tests.releases.history import FORGOTTEN_WORD, WORDS
from tests.releases.samples import FIRST


def repair(journal, *options):
    return journal.json("doctor", "--repair", "--yes", *options)


@pytest.fixture
def hurt(new, journal):
    """One of two sessions. Its only chunk is damaged, and its source is gone."""
    transcript = new().chat("a wombat")
    journal.ingest(transcript, new().chat()).ok("backup", "copy.db")
    transcript.path.unlink()
    harm.flip_bit(journal.ingest(), transcript)
    return transcript


def test_it_says_what_was_lost_keeps_the_rows_and_keeps_the_damaged_file(journal, hurt):
    damaged, rows, size = journal.db.read_bytes(), journal.derived(), len(hurt.bytes())

    outcome = journal.run("doctor", "--repair", "--yes")

    (kept,) = journal.db.parent.glob("*.damaged-*")
    assert outcome.status == 1 and str(kept) in outcome.out and kept.read_bytes() == damaged
    assert f"{hurt.path.name} has lost {size:,} of its {size:,} bytes" in outcome.out
    assert not list(journal.db.parent.glob(".*")) and journal.derived() == rows
    journal.ok("doctor", "--deep")
    journal.ok("ingest", "--rebuild")
    assert journal.derived() == rows and journal.found("wombat") == [hurt.id]
    assert journal.json("restore", hurt.id)[0]["status"] == "lost" and not hurt.path.exists()
    assert "lost the transcript" in journal.run("resume", hurt.id, "--print").err


@pytest.mark.parametrize("donor", ["source", "backup", "damaged backup"])
def test_it_recovers_from_a_source_or_a_backup(journal, hurt, home, donor):
    backup, options = Journal(home / "copy.db"), ["--from", "copy.db"]
    if donor == "source":
        options = []
        hurt.save()
    elif donor == "damaged backup":
        harm.zero_leaf(backup, "archive_files")
    before = backup.db.read_bytes()

    report = repair(journal, *options)

    assert (report["ok"], report["recovered"], report["lost"]) == (True, [hurt.path.name], [])
    assert journal.restored(hurt) == hurt.bytes() and backup.db.read_bytes() == before
    journal.assert_sound()


@pytest.mark.parametrize("command", [["merge"], ["doctor", "--repair", "--from"]])
def test_a_backup_that_turns_up_later_makes_a_loss_good(journal, hurt, command):
    repair(journal)

    journal.ok(*command, "copy.db")

    assert journal.restored(hurt) == hurt.bytes() and "lost bytes" not in journal.checks()


def test_it_counts_the_sessions_that_a_backup_adds_to_a_sound_journal(new, journal, other):
    main = new().chat()
    other.ingest(main, main.delegate("look").reply()).ok("backup", "copy.db")
    shutil.rmtree(main.path.parent)
    journal.ingest()

    assert "The backup added 1 session." in journal.ok("doctor", "--repair", "--from", "copy.db")
    assert "needs no repair" in journal.ok("doctor", "--repair", "--from", "copy.db")


def test_it_names_a_session_of_which_nothing_is_left_and_each_of_its_files(transcript, journal):
    agent = transcript.chat().delegate("look").reply()
    journal.ingest(transcript, agent)
    shutil.rmtree(transcript.path.parent)
    journal.rows("DELETE FROM archive_chunks")
    journal.rows("DELETE FROM messages")

    outcome = journal.run("doctor", "--repair", "--yes")

    assert (
        outcome.status == 1
        and f"1 session with no message left:\n  {transcript.id}\n" in outcome.out
    )
    assert transcript.path.name in outcome.out and agent.path.name in outcome.out
    assert "are kept" not in outcome.out
    assert "still missing" in journal.run("doctor", "--repair").out


def test_an_emptied_journal_points_to_a_backup(journal):
    journal.ingest().db.write_bytes(b"")

    assert "journal merge BACKUP" in journal.ok("doctor", "--repair")


def test_it_keeps_and_names_a_session_that_only_the_backup_forgot(journal, hurt, home):
    Journal(home / "copy.db").ok("forget", hurt.id, "--yes")
    hurt.save()

    (warning,) = repair(journal, "--from", "copy.db")["warnings"]

    assert f"journal forget {hurt.id}" in warning and journal.found("wombat") == [hurt.id]


@pytest.mark.parametrize(
    "change",
    [
        *("role = 'transcripu'", "name = name || 'x'", "session_id = 'x'", "family = 'x'"),
        *("size = 9", "agent = 'claude-codf'", "kind = 'maio'"),
    ],
)
def test_a_changed_value_in_the_list_of_files_is_outvoted(transcript, journal, change):
    journal.ingest(transcript.chat())
    transcript.path.unlink()
    rows = journal.ingest().derived()
    harm.change_behind_indexes(journal, "archive_files", change)

    assert repair(journal)["lost"] == []

    assert journal.derived() == rows and journal.restored(transcript) == transcript.bytes()
    assert journal.rows("SELECT family, agent, kind FROM archive_files") == [
        (transcript.id, "claude-code", "main")
    ]


def test_so_is_one_in_a_sighting(transcript, journal):
    journal.ingest(transcript.chat()).rows("UPDATE sightings SET agent = 'claude-codf'")

    assert "agent or kind" in repair(journal)["faults"][0]

    assert journal.column("SELECT agent FROM sightings") == ["claude-code"]


def test_a_subagent_stays_one_when_every_table_that_says_so_is_lost(transcript, journal):
    agent = transcript.chat().delegate("look").reply("xyzzy")
    journal.ingest(transcript, agent)
    tables = ("archive_files", "sightings", "sessions")
    for page in [page for table in tables for page in harm.pages_of(journal, table)]:
        harm.overwrite(journal, (page - 1) * harm.PAGE, bytes(harm.PAGE))

    journal.run("doctor", "--repair", "--yes")

    assert journal.session(agent).parent_id == transcript.id
    journal.ok("forget", transcript.id, "--yes")
    assert b"xyzzy" not in journal.db.read_bytes()


@posix_only
@pytest.mark.parametrize("room", [0.5, 1.05])
def test_a_full_disk_is_named_and_changes_nothing(journal, hurt, room):
    before = journal.bytes_on_disk()

    limit = file_size_limit(int(journal.db.stat().st_size * room))
    outcome = journal.spawn("doctor", "--repair", "--yes", preexec_fn=limit)

    assert outcome.status == 2 and "disk is full" in outcome.err and "Traceback" not in outcome.err
    assert journal.bytes_on_disk() == before and not list(journal.db.parent.glob(".*"))


def test_forget_waits_for_the_repair_of_a_bad_page(new, journal):
    doomed = new().chat()
    harm.zero_leaf(journal.ingest(doomed, new().chat()), "sessions_started", half=0)

    assert "nothing was forgotten" in journal.refuses("forget", doomed.id, "--yes")
    assert repair(journal)["ok"] and doomed.id in journal.listed()


def test_kept_rows_travel_with_a_backup_and_a_merge(new, journal, other, hurt):
    repair(journal)
    journal.ok("backup", "repaired.db")
    other.ingest(new("00").chat())

    outcome = other.run("merge", "repaired.db")

    assert outcome.status == 1 and hurt.id in outcome.err
    other.ok("ingest", "--rebuild")
    assert other.derived() == journal.ingest().derived()
    other.assert_sound()


def test_rows_are_kept_where_the_archive_has_no_trace_of_them(journal, hurt):
    rows = journal.derived()
    journal.rows("DELETE FROM archive_files WHERE session_id = ?", hurt.id)

    (loss,) = repair(journal)["lost"]

    assert (loss["session_id"], loss["has_rows"]) == (hurt.id, True) and journal.derived() == rows


def test_what_lies_before_a_lost_block_of_a_chunk_is_restored(transcript, journal):
    journal.ingest(harm.padded(transcript.chat(), Random(1), 2_000_000))
    transcript.path.unlink()
    harm.zero_block(journal, harm.pages_of(journal, "archive_chunks", "overflow")[-9], 1)

    (loss,) = repair(journal)["lost"]

    restored = journal.restored(transcript)
    assert transcript.bytes().startswith(restored) and restored.endswith(b"\n")
    assert loss["bytes_kept"] == len(restored) > 1_500_000


def test_rows_are_found_in_a_page_that_has_lost_its_header(transcript, journal):
    journal.ingest(transcript.chat()).ok("note", "0", "a wombat")
    transcript.path.unlink()
    for tree in ("archive_chunks", "marks", "sqlite_autoindex_marks_1"):
        harm.zero_leaf(journal, tree, half=0)

    assert repair(journal)["lost"] == []

    assert journal.restored(transcript) == transcript.bytes()
    assert journal.found("wombat") == [transcript.id]


@pytest.mark.parametrize("lost", [["marks"], ["marks", "sqlite_autoindex_marks_1"]])
def test_it_never_brings_back_a_forgotten_session(new, journal, lost):
    doomed = new().chat("xyzzy")
    holder = new().note("summary", summary="xyzzy", leafUuid=doomed.last_uuid).chat()
    journal.ingest(doomed, holder).ok("backup", "before.db")
    journal.ok("forget", doomed.id, "--yes")
    for tree in lost:
        harm.zero_leaf(journal, tree)

    report = repair(journal, "--from", "before.db")

    assert b"xyzzy" not in journal.ingest().everything_held() and journal.listed() == [holder.id]
    assert report["ok"] == (len(lost) == 1) == (not report["warnings"])


def test_a_forgotten_session_that_a_page_still_holds_is_erased_again(new, journal):
    doomed, kept = new().chat("xyzzy"), new().chat()
    journal.ingest(doomed, kept)
    with database.writing(journal.db) as db:
        marks.record(db, doomed.id, "forget")
    harm.zero_leaf(journal, "sessions")

    repair(journal)

    assert journal.listed() == [kept.id] and b"xyzzy" not in journal.db.read_bytes()


def test_deleted_rows_on_free_pages_stay_deleted(transcript, journal):
    journal.ingest(transcript.chat())
    with database.writing(journal.db) as db, transaction(db):
        for number in range(2000):
            marks.record(db, transcript.id, "tag", f"deleted-{number}")
    with database.writing(journal.db) as db:
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("DELETE FROM marks")
    assert b"deleted-" in journal.db.read_bytes()
    harm.zero_leaf(journal, "marks", half=0)

    repair(journal)

    assert journal.value("SELECT count(*) FROM marks") < 200, "at most the bad page's own"


def test_forget_names_the_damaged_file_as_a_place_where_text_remains(journal, hurt):
    kept = repair(journal)["damaged_file"]

    assert kept in journal.ok("forget", hurt.id, "--yes")

    assert b"wombat" not in journal.db.read_bytes() and b"wombat" in Path(kept).read_bytes()
    assert "lost bytes" not in journal.checks()


def test_what_is_only_in_the_wal_is_recovered(new, journal, other):
    journal.ingest(early := new().chat())
    other.db.parent.mkdir()
    with closing(sqlite3.connect(journal.db)) as db:
        db.execute("SELECT * FROM sessions").fetchall()
        journal.ingest(late := new().chat())
        for suffix in ("", "-wal"):
            shutil.copy(f"{journal.db}{suffix}", f"{other.db}{suffix}")
    late.path.unlink()
    harm.overwrite(other, 0, bytes(harm.BLOCK))
    with open(f"{other.db}-wal", "r+b") as wal:
        wal.write(bytes(4))

    assert repair(other)["ok"]

    assert sorted(other.listed()) == [early.id, late.id] and other.restored(late) == late.bytes()


@pytest.mark.parametrize("tree", ["sqlite_schema", "archive_files", "messages", "sightings"])
@pytest.mark.parametrize("kind", ["journal", "backup"])
def test_it_repairs_what_the_first_release_stored(home, projects, tree, kind):
    old = FIRST.unpack(kind, home / "old/journal.db")
    harm.zero_block(old, harm.pages_of(old, tree)[0], tree != "sqlite_schema")
    damaged = old.db.read_bytes()

    report = repair(old)

    assert report["ok"] and Path(report["damaged_file"]).read_bytes() == damaged
    assert {word: old.found(word) for word in WORDS} == {word: [id] for word, id in WORDS.items()}
    FIRST.unpack_sources(home)
    assert FORGOTTEN_WORD.encode() not in old.ingest().everything_held()


def test_a_journal_of_which_nothing_is_left_is_made_again(transcript, journal):
    journal.ingest(transcript.chat()).db.write_bytes(bytes(50_000))

    report = repair(journal)

    assert journal.listed() == [transcript.id] and not report["ok"]
    assert "sessions may be missing" in report["warnings"][0]


def test_a_sound_journal_is_left_alone(transcript, journal):
    before = journal.ingest(transcript.chat()).bytes_on_disk()

    assert "needs no repair" in journal.ok("doctor", "--repair")
    assert journal.bytes_on_disk() == before


@pytest.mark.parametrize(("answer", "status"), [("n\n", 1), ("", 2)])
def test_it_asks_first(journal, hurt, answer, status):
    before = journal.bytes_on_disk()

    assert journal.run("doctor", "--repair", stdin=answer).status == status
    assert journal.bytes_on_disk() == before


def test_it_refuses_what_it_cannot_repair_and_changes_nothing(journal, other, hurt, home):
    (home / "notes.txt").write_text("my notes\n" * 999)
    other.db.parent.mkdir()
    other.rows("CREATE TABLE recipes (name)")
    before = journal.bytes_on_disk()

    def refusal(one, *options):
        return one.refuses("doctor", "--repair", "--yes", *options)

    assert "not a database" in refusal(Journal(home / "notes.txt"))
    assert "not a journal" in refusal(other)
    assert "no journal to repair" in refusal(Journal(home / "nowhere.db"))
    assert "no backup at" in refusal(journal, "--from", "nowhere.db")
    assert "notes.txt is not a database" in refusal(journal, "--from", "notes.txt")
    assert "is a folder" in refusal(journal, "--from", home)
    assert "itself" in refusal(journal, "--from", journal.db)
    assert journal.bytes_on_disk() == before and not list(journal.db.parent.glob(".*"))
    assert [path.name for path in home.glob("*notes*")] == ["notes.txt"]


def test_a_damaged_journal_of_a_newer_release_is_refused(journal, hurt):
    journal.rows("UPDATE journal_state SET value = '9999' WHERE key = 'parser_version'")
    harm.overwrite(journal, 0, bytes(harm.BLOCK))

    assert "newer release" in journal.refuses("doctor", "--repair", "--yes")


@posix_only
def test_the_repaired_journal_and_the_kept_one_are_private(journal, hurt):
    repair(journal)

    assert {path.stat().st_mode & 0o777 for path in journal.db.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("half", [0, 1])
@pytest.mark.parametrize("tree", ["sqlite_schema", "sessions", "messages", "marks"])
def test_every_error_about_damage_points_to_it(transcript, journal, tree, half):
    journal.ingest(transcript.chat()).ok("star", "0")
    harm.zero_leaf(journal, tree, half)
    commands = "list, search build, show 0, stats, digest, export 0, tag 0 a, backup b, ingest"

    outcomes = [journal.run(*one.split()) for one in f"{commands}, forget 0 --yes".split(", ")]

    errors = [outcome.err for outcome in outcomes if outcome.status == 2]
    assert errors and all("doctor --repair" in error for error in errors)
    assert "doctor --repair" in " ".join(journal.run("doctor", "--deep").out.split())
