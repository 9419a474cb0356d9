"""An agent is one file in `journal/agents/`, and everything works for it with no other change."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest
from datasette.app import Datasette

from journal import agents
from journal.agents import registry
from journal.derive import parse_step
from tests import harm
from tests.agents.toy_data import LOGIN_TOKEN, TOKENS_PER_TURN, LedgerData, NotepadData
from tests.driver import ROOT

TOYS = Path(__file__).parent / "toys"


def reload_registry():
    registry.names.cache_clear()
    registry.get.cache_clear()


@pytest.fixture
def installed(monkeypatch):
    """Makes the toys' folder a part of `journal.agents`. Calling the result takes it away."""
    own = list(agents.__path__)

    def uninstall():
        monkeypatch.setattr(agents, "__path__", own)
        for toy in TOYS.glob("*.py"):
            sys.modules.pop(f"journal.agents.{toy.stem}", None)
        reload_registry()

    monkeypatch.setattr(agents, "__path__", [*own, str(TOYS)])
    reload_registry()
    yield uninstall
    uninstall()


@pytest.fixture(params=[NotepadData, LedgerData], ids=lambda data: data.agent)
def toy(request, installed, home, projects, configure):
    data = request.param(home).chat("t1", "feed the wombat").chat("t2", "groom the quokka")
    data.config = f"sources = {json.dumps([str(projects), str(data.path)])}\n"
    configure(data.config)
    return data


def test_it_is_archived_and_searched_beside_claude_code(toy, transcript, journal):
    journal.ingest(transcript.chat("a wombat and a numbat"))

    assert journal.rows("SELECT agent, id FROM sessions ORDER BY id") == [
        ("claude-code", transcript.id),
        (toy.agent, "t1"),
        (toy.agent, "t2"),
    ]
    assert sorted(journal.found("wombat")) == [transcript.id, "t1"]
    assert journal.found("quokka", "--project", "zoo") == ["t2"]
    assert journal.session("t1").title == "feed the wombat"
    assert journal.json("ingest")["files_read"] == 0
    assert LOGIN_TOKEN.encode() not in journal.everything_held()
    journal.assert_sound()


def test_it_is_shown_with_its_own_speaker_and_diffs(toy, journal):
    shown = journal.ingest().ok("show", "t1", "--full")
    page = serve_in_process(journal, "/-/journal/session/t1")

    assert "pen.py +1 -1" in shown and "-gate = 1" in shown and "+gate = 2" in shown
    assert '<span class="added">+gate = 2' in page
    assert "Claude" not in shown + page
    assert [one["session_id"] for one in journal.json("blame", "/x/zoo/pen.py")] == ["t1", "t2"]


def serve_in_process(journal, address):
    """A server in another process would not have the toys."""
    return asyncio.run(Datasette([str(journal.db)]).client.get(address)).text


@pytest.mark.parametrize("form", ["md", "html", "json", "events"])
def test_it_is_exported(toy, journal, form):
    text = journal.ingest().ok("export", "t1", "--format", form, "--redact")

    assert "feed the wombat" in text and "Claude" not in text
    if form == "md":
        assert f"## {toy.speaker}" in text and "```diff\n-gate = 1\n+gate = 2" in text


def test_it_is_forgotten_with_its_subagent_and_stays_out(toy, journal):
    toy.chat("helper", "count the xyzzy", parent="t1")
    assert journal.ingest().session("helper").root_id == "t1" and journal.found("xyzzy") == ["t1"]

    assert str(toy.path) in journal.ok("forget", "t1", "--yes")
    toy.turn("t1", "more wombat").turn("helper", "more xyzzy")

    held = journal.ingest().everything_held()
    assert b"wombat" not in held and b"xyzzy" not in held
    assert journal.listed() == ["t2"]
    assert journal.column("SELECT DISTINCT agent FROM archive_files") == [toy.agent]


def test_an_excluded_project_is_not_archived(toy, journal, configure):
    toy.chat("hidden", "the xyzzy account", folder="/x/client")
    toy.chat("its-helper", "another xyzzy", parent="hidden")
    configure(toy.config + 'exclude = ["/x/client"]')

    assert b"xyzzy" not in journal.ingest().everything_held()
    assert journal.listed() == ["t1", "t2"]


def test_turn_by_turn_gives_the_same_rows_as_all_at_once(toy, journal, other, monkeypatch):
    with monkeypatch.context() as patch:
        # Each record is then parsed from a checkpoint.
        patch.setattr(parse_step, "STEP_BYTES", 1)
        for number in range(4):
            toy.turn("t1", f"turn {number} " + "of many words " * 8000)
            journal.ingest()
    rows = journal.derived()

    assert rows == other.ingest().derived() and journal.session("t1").user_messages == 6
    journal.ok("ingest", "--rebuild")
    assert journal.derived() == rows


def test_turns_and_sessions_that_it_deletes_are_kept(toy, journal):
    toy.turn("t1", "a long turn " * 8000).turn("t1", "a bilby").turn("t1", "a dingo")
    journal.ingest()
    del toy.sessions["t1"]["turns"][-2]
    toy.turn("t1", "an emu").delete("t2")

    journal.ingest()

    assert [journal.found(w) for w in ("bilby", "emu", "quokka")] == [["t1"], ["t1"], ["t2"]]
    assert journal.rows("SELECT id, source_missing FROM sessions ORDER BY id") == [
        ("t1", 0),
        ("t2", 1),
    ]
    assert journal.session("t1").project == "/x/zoo"


def test_it_is_merged(toy, journal, other):
    toy.chat("helper", "count the numbats", parent="t1")

    other.ok("merge", journal.ingest().db)

    assert other.derived() == journal.derived()


def test_a_damaged_copy_heals_from_its_source(toy, journal):
    rows = journal.ingest().derived()
    harm.flip_bit(journal, "t1")

    assert "is repaired" in journal.run("ingest", "--rebuild").err

    assert journal.derived() == rows
    journal.assert_sound()


@pytest.mark.parametrize("table", ["archive_files", "sightings", "sessions", "derivations"])
def test_a_repair_keeps_its_agent_kind_and_parent(toy, journal, table):
    toy.chat("helper", "count the numbats", parent="t1")
    sql = "SELECT id, agent, kind, parent_id, user_messages FROM sessions ORDER BY id"
    before = journal.ingest().rows(sql)
    for id in list(toy.sessions):
        toy.delete(id)
    harm.zero_leaf(journal, table)

    journal.run("doctor", "--repair", "--yes")

    assert journal.rows(sql) == before and journal.found("numbats") == ["t1"]
    journal.assert_sound()


def test_a_new_reader_derives_only_its_own_sessions_again(toy, transcript, journal, monkeypatch):
    journal.ingest(transcript.chat()).rows("UPDATE messages SET cwd = 'as the old reader had it'")
    monkeypatch.setattr(registry.get(toy.agent), "version", 2)
    assert "2 older sessions are waiting" in journal.run("list").err

    journal.ingest()

    assert journal.rows("SELECT DISTINCT session_id FROM messages WHERE cwd LIKE 'as%'") == [
        (transcript.id,)
    ]
    assert "waiting" not in journal.run("list").err
    monkeypatch.setattr(registry.get(toy.agent), "version", 1)
    assert "newer release" in journal.refuses("ingest")


def test_a_release_without_the_agent_names_it_and_loses_nothing(toy, journal, installed, configure):
    rows = journal.ingest().derived()
    installed()
    configure("")

    outcome = journal.run("ingest", "--rebuild")

    assert outcome.status == 1 and f"does not know the agent '{toy.agent}'" in outcome.err
    assert journal.derived() == rows
    assert journal.found("wombat") == ["t1"] and "wombat" in journal.ok("list")


def test_a_running_total_is_counted_once(installed, home, journal):
    ledger = LedgerData(home)
    for number in range(3):
        journal.ok("ingest", ledger.turn("t1", f"turn {number}").path)

    assert journal.column("SELECT output_tokens FROM usage") == [TOKENS_PER_TURN] * 3


def test_resume_runs_its_own_command_after_restoring(installed, home, journal):
    notepad = NotepadData(home).chat("t1", "feed the wombat", folder=str(home))
    document = (notepad.path / "t1.pad").read_bytes()
    journal.ok("ingest", notepad.path)
    notepad.delete("t1")

    assert journal.ok("resume", "t1", "--print") == f"cd {home} && notepad open t1\n"
    assert (notepad.path / "t1.pad").read_bytes() == document


def test_a_database_is_resumed_while_it_has_the_session_and_never_restored(
    installed, home, journal
):
    ledger = LedgerData(home).chat("t1", "feed the wombat", folder=str(home)).chat("t2", "more")
    journal.ok("ingest", ledger.path)
    assert journal.ok("resume", "t1", "--print") == f"cd {home} && ledger t1\n"

    journal.ok("ingest", ledger.delete("t1").path)

    assert "journal export t1" in journal.refuses("resume", "t1", "--print")
    assert "--to" in journal.refuses("restore", "t1")
    assert b"wombat" in Path(journal.json("restore", "t1", "--to", "out")[0]["path"]).read_bytes()


def test_doctor_lists_a_database_that_was_read_by_its_path(installed, home, journal):
    journal.ok("ingest", LedgerData(home).chat("t1", "feed the wombat").path)

    assert "threads.ledger has 1 transcript" in journal.checks()["source"]["summary"]


@pytest.mark.parametrize("method", ["discover", "snapshot"])
def test_a_damaged_database_is_not_blamed_on_the_journal(
    installed, home, transcript, journal, monkeypatch, method
):
    ledger = LedgerData(home).chat("t1", "feed the wombat")
    journal.ok("ingest", ledger.path)
    agent = registry.get("ledger")
    real = getattr(agent, method)

    def damage_first(*arguments):
        ledger.path.write_bytes(b"not a database" * 100)
        return real(*arguments)

    ledger.turn("t1", "more")
    monkeypatch.setattr(agent, method, damage_first)

    outcome = journal.run("ingest", ledger.path, transcript.chat().save().path)

    assert outcome.status == 1 and "repair" not in outcome.err
    assert f"Cannot read {ledger.path}: file is not a database" in outcome.err
    assert sorted(journal.listed()) == [transcript.id, "t1"]
    assert not journal.session("t1").source_missing


def test_claude_code_is_not_given_a_part_of_another_agents_folder(installed, home, journal):
    notepad = NotepadData(home)
    (notepad.path / "log.jsonl").write_text(LOGIN_TOKEN)

    assert f"Name {notepad.path} instead" in journal.refuses("ingest", notepad.path / "log.jsonl")


def test_its_text_is_cleaned_like_any_other(toy, journal):
    toy.turn("t2", "a \x1b[31mred\x1b[0m\0emu")

    assert "a red emu" in journal.ingest().prompts()


def test_adding_the_file_to_the_package_is_enough(home, journal, tmp_path):
    for name in ("journal", "migrations"):
        shutil.copytree(ROOT / name, tmp_path / "copy" / name)
    shutil.copy(TOYS / "notepad.py", tmp_path / "copy/journal/agents")
    # This is large enough for worker processes to do the parsing.
    notepad = NotepadData(home).chat("t1", "feed the wombat").turn("t1", "zoo " * 5_000_000)

    assert journal.spawn("ingest", notepad.path, cwd=tmp_path / "copy").status == 0

    assert journal.rows("SELECT agent, user_messages FROM sessions") == [("notepad", 3)]
