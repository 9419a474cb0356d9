"""A later release meets what an earlier one stored."""

import json
import threading
from pathlib import Path

import msgspec
import pytest

from journal.derive import parse_step
from journal.derive.session_parser import SessionParser
from journal.store import database, lock, migrations, search_index, tables
from tests import harm
from tests.driver import bound_by_permissions, posix_only
from tests.releases.history import MAIN
from tests.releases.samples import FIRST


def test_the_rows_of_a_damaged_session_outlive_a_new_reader(new, journal):
    hurt, _ = new().chat("a wombat").save(), new().chat().save()
    before = journal.ingest().derived(without=["source_missing"])
    hurt.path.unlink()
    harm.flip_bit(journal, hurt)
    harm.raise_reader_version(journal)

    outcome = journal.run("ingest")

    assert outcome.err.count("warning") == 1 and hurt.id in outcome.err and outcome.status == 1
    assert journal.derived(without=["source_missing"]) == before
    assert journal.found("wombat") == [hurt.id] and "waiting" not in journal.run("list").err


def test_an_older_backup_merges_after_a_migration_adds_columns(
    transcript, journal, other, home, later_release
):
    other.ingest(transcript.chat()).ok("star", "0")
    other.ok("backup", "copy.db")
    before = (home / "copy.db").read_bytes()
    names = [name for name in tables.TABLES if not name.endswith("_fts")]
    later_release("".join(f"ALTER TABLE {name} ADD more TEXT;" for name in names))

    journal.ok("merge", "copy.db")

    assert journal.ingest().listed("--starred") == [transcript.id]
    assert [path.read_bytes() for path in home.glob("*copy*")] == [before]


@pytest.mark.parametrize("column", ["checkpoint", "facts"])
@pytest.mark.parametrize(
    "stored", [msgspec.msgpack.encode({"has_rows": "yes", "state": [1]}), b"\x80", b"junk", b""]
)
def test_saved_state_of_another_shape_has_the_session_read_again(
    transcript, journal, other, column, stored
):
    agent = transcript.chat().delegate("look")
    journal.ingest(transcript, agent).rows(f"UPDATE derivations SET {column} = ?", stored)

    journal.ingest(agent.reply("found it"))
    journal.ingest(transcript.prompt("more"))

    assert journal.derived() == other.ingest().derived()


def test_so_does_a_field_that_was_added_with_a_default(transcript, journal, monkeypatch):
    journal.ingest(transcript.chat()).rows("UPDATE messages SET cwd = 'as the old reader had it'")

    class Checkpoint(parse_step.Checkpoint):
        added: int = 0

    monkeypatch.setattr(parse_step, "Checkpoint", Checkpoint)

    journal.ingest(transcript.prompt("more"))
    assert journal.column("SELECT DISTINCT cwd FROM messages") == ["/x/app"]


READING = [["list"], ["search", "wombat"], ["show", MAIN], ["stats"], ["doctor", "--deep"]]


@pytest.mark.parametrize("kind", ["backup", "journal"])
def test_reading_an_older_backup_or_copy_changes_nothing(home, kind):
    old = FIRST.unpack(kind, home / "old/copy.db")
    Path(f"{old.db}.lock").unlink(missing_ok=True)
    before = old.db.read_bytes()

    for command in READING:
        assert old.ok(*command)

    assert old.found("wombat") == [MAIN]
    assert [path.read_bytes() for path in old.db.parent.iterdir()] == [before]


@posix_only
@pytest.mark.parametrize("kind", ["backup", "journal"])
def test_a_read_only_one_opens_too(home, kind):
    old = FIRST.unpack(kind, home / "old/copy.db")
    old.db.chmod(0o400)
    old.db.parent.chmod(0o500)

    outcome = old.spawn("search", "wombat", preexec_fn=bound_by_permissions)

    assert outcome.status == 0 and MAIN[:8] in outcome.out


def test_with_only_the_hook_running_its_session_is_searchable(new, journal):
    old, going_on = new().chat("a wombat"), new().chat("a quokka")
    harm.raise_reader_version(journal.ingest(old, going_on))

    journal.hook(going_on.prompt("a numbat")).hook(started := new().chat("a bilby"))

    found = [journal.found(word) for word in ("wombat", "quokka", "numbat", "bilby")]
    assert found == [[old.id], [going_on.id], [going_on.id], [started.id]]
    assert "1 older session is waiting" in journal.run("search", "wombat").err
    assert "waiting" not in journal.ingest().run("search", "wombat").err


def test_the_pages_say_that_sessions_are_waiting(transcript, journal, serve):
    harm.raise_reader_version(journal.ingest(transcript.chat()))
    client = serve(journal)

    assert "1 older session is waiting" in client.get("/").text
    journal.ingest()
    assert "waiting" not in client.get("/").text


def test_the_hook_gets_a_turn_in_the_middle_of_an_upgrade(new, journal, monkeypatch):
    harm.raise_reader_version(journal.ingest(*(new().chat() for _ in range(200))))
    started, hook_is_done, take = threading.Event(), threading.Event(), parse_step.run
    waiting_then = []

    def take_slowly(db, job):
        started.set()
        hook_is_done.wait(0.05)
        return take(db, job)

    def run_hook():
        started.wait()
        event = json.dumps({"transcript_path": str(new("late").chat().save().path)})
        journal.spawn("hook", stdin=event)
        waiting_then.extend(
            journal.rows(
                """SELECT count(*) > 0, (SELECT count(*) FROM sessions WHERE id = 'late')
            FROM stale_sessions"""
            )
        )
        hook_is_done.set()

    monkeypatch.setattr(parse_step, "run", take_slowly)
    hook = threading.Thread(target=run_hook)
    hook.start()
    journal.ok("ingest")
    hook.join()

    assert waiting_then == [(1, 1)]
    assert journal.rows("SELECT * FROM stale_sessions") == [] and len(journal.listed()) == 201


@pytest.mark.parametrize("held", [0, 40, 10**6])
def test_the_index_follows_the_rows_that_a_new_reader_changes(new, journal, monkeypatch, held):
    changed = (
        new().chat("a wombat").bash("make", "a numbat").thinking("a bilby").bash("ls", "a roo")
    )
    same = new().chat("a quokka").bash("make", "a numbat too")
    harm.raise_reader_version(journal.ingest(changed, same))
    add = SessionParser.add

    def read_differently(parser, record):
        record.events = [one for one in record.events if getattr(one, "text", "") != "a bilby"]
        for event in record.events:
            if getattr(event, "text", "") == "a wombat":
                event.text = "a wallaby"
        add(parser, record)

    monkeypatch.setattr(SessionParser, "add", read_differently)
    monkeypatch.setattr(search_index, "_MAX_REPLACED_CHARS", held)
    journal.ingest().assert_sound()

    found = {word: len(journal.found(word)) for word in "wombat bilby wallaby roo numbat".split()}
    assert found == {"wombat": 0, "bilby": 0, "wallaby": 1, "roo": 1, "numbat": 2}


def test_a_search_waits_for_the_migration_and_not_for_the_upgrade(
    transcript, journal, later_release
):
    journal.ingest(transcript.chat("a wombat"))
    later_release("CREATE TABLE later (id)")
    found = []
    search = threading.Thread(target=lambda: found.extend(journal.found("wombat")), daemon=True)

    with lock.held(journal.db), database.connection(journal.db) as db:
        search.start()
        search.join(0.5)
        assert search.is_alive()
        migrations.apply(db)
        search.join(60)

        assert found == [transcript.id]
