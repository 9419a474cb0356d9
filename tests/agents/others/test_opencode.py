import json
import time

import pytest

from tests.agents.others.writers import OpenCode, read, rewound, totals


def unfinished(session):
    """Gives the session a reply whose command still runs, and returns a way to end that."""
    done = json.loads(json.dumps(session.run("make", "Built").lines[-1]))
    done["parts"].append({"type": "text", "text": "Half and the rest"})
    running = session.lines[-1]
    del running["time"]["completed"]
    running["parts"][0]["state"] = {"status": "running", "input": {"command": "make"}}
    running["parts"].append({"type": "text", "text": "Half"})

    def end():
        session.lines[-1] = done
        return session

    return end


def test_the_database_is_left_as_it_is_and_its_log_is_read(journal):
    session = OpenCode().chat()
    with session.connect() as other_program:
        other_program.execute("SELECT * FROM session").fetchall()
        before = session.save().path.read_bytes()
        assert b"basket" not in before

        journal.ok("ingest", session.home)

        assert session.path.read_bytes() == before
    assert journal.listed() == [session.id]


def test_a_reply_that_was_cut_off_has_its_call_and_gets_its_result(journal):
    session = OpenCode().prompt("Build it")
    end = unfinished(session)
    assert read(journal, session).rows("SELECT summary, output FROM tool_calls") == [("make", None)]
    assert journal.messages()[-1] == ("reply", "Half")

    assert read(journal, end()).rows("SELECT summary, output FROM tool_calls") == [
        ("make", "Built")
    ]
    assert journal.messages() == [("prompt", "Build it"), ("reply", "Half and the rest")]


def test_a_turn_under_way_starts_no_generation(journal):
    session = OpenCode(at=int(time.time() - 60) * 1000).prompt("Build it")
    end = unfinished(session)
    read(journal, session)
    session.lines[0]["summary"] = {"diffs": [{"file": "a.py"}]}

    assert read(journal, end()).column("SELECT output FROM tool_calls") == ["Built"]
    assert journal.value("SELECT count(*) FROM archive_files") == 1


def test_reverted_turns_stay_and_are_marked(journal):
    session = OpenCode().prompt("One").reply("1").prompt("Two").reply("2")
    read(journal, session)
    del session.lines[2:]
    session.title = "Counting"
    read(journal, session.prompt("Three"))

    for _ in range(2):
        assert (rewound(journal), journal.prompts()) == (["Two", "2"], ["One", "Two", "Three"])
        assert journal.only_session().title == "Counting"
        journal.ok("ingest", "--rebuild")


def test_forgetting_does_not_suggest_deleting_the_database(journal):
    session = OpenCode().chat()
    read(journal, session, OpenCode(2).chat())

    said = journal.ok("forget", session.id, "--yes")

    assert f"among other sessions, in {session.path}" in said and "not deleted" not in said


def test_subagents_of_any_depth_are_one_family(journal):
    parent = OpenCode().chat()
    child = parent.later(2, parent=parent.own_id).prompt("Look")
    grandchild = child.later(3, parent=child.own_id).prompt("Look closer")
    parent.call("task", {"prompt": "Go and look"}, "Seen", sessionId=child.own_id)
    read(journal, parent, child, grandchild)

    assert journal.column("SELECT DISTINCT root_id FROM sessions") == [parent.id]
    assert journal.column("SELECT subagent_id FROM tool_calls") == [child.id]


def test_reasoning_that_is_inside_the_output_counts_once(journal):
    session = OpenCode().prompt("Think").reply("Thought")
    session.lines[-1]["tokens"].update(output=10, total=160)

    assert totals(read(journal, session))[-1] == 10


@pytest.mark.parametrize("metadata", [{"exit": None}, {"timeout": True}])
def test_a_command_that_was_killed_has_failed(journal, metadata):
    read(journal, OpenCode().prompt("Test").call("bash", {"command": "make"}, "", **metadata))

    assert journal.value("SELECT is_error FROM tool_calls") == 1


def test_scripted_synthetic_and_shell_messages(journal):
    session = OpenCode().prompt('"Say \\"hello\\" twice"').prompt('"One" or "two"')
    text = "The following tool was executed by the user"
    session.message("user", {"type": "text", "text": text, "synthetic": True}).run("ls", "a.py")

    assert read(journal, session).messages() == [
        ("prompt", 'Say "hello" twice'),
        ("prompt", '"One" or "two"'),
        ("command", "!ls"),
        ("command_output", "a.py"),
    ]


def test_version_2_takes_over_from_the_stale_tables(journal):
    session = OpenCode().prompt("One").reply("1")
    read(journal, session)
    asked, replied = session.lines
    state = {"status": "error", "input": {"command": "make"}, "error": {"message": "No rule"}}
    call = {"type": "tool", "id": "call_1", "name": "shell", "state": state}
    times = {"created": session.ms + 5000, "completed": session.ms + 6000}
    reply = {"model": {"id": "gpt-5"}, "tokens": replied["tokens"]}
    messages = [
        ("user", {"text": "One", "time": asked["time"]}),
        ("assistant", {**reply, "content": replied["parts"][:1], "time": replied["time"]}),
        ("model-switched", {"time": times}),
        ("assistant", {**reply, "content": [call], "time": times}),
        ("compaction", {"status": "completed", "summary": "So far", "time": times}),
    ]
    with session.connect() as db:
        db.execute("CREATE TABLE session_v2 AS SELECT * FROM session")
        db.execute("CREATE TABLE session_message (id, session_id, type, seq, time_updated, data)")
        for seq, (kind, data) in enumerate(messages):
            row = f"msg_{9 - seq}", session.own_id, kind, seq, session.ms, json.dumps(data)
            db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?)", row)

    assert journal.run("ingest", "--quiet") == (0, "", "")

    assert journal.messages() == [("prompt", "One"), ("reply", "1"), ("recap", "So far")]
    assert journal.rows("SELECT is_error, output FROM tool_calls") == [(1, "No rule")]
    assert totals(journal) == (1, 1, 200, 100, 20)


def test_the_store_of_json_files_and_its_move_to_a_database(journal):
    session = OpenCode().chat().run("ls")
    header = {"directory": session.cwd, "title": "Leak", "time": {"created": session.started}}
    files = {f"session/global/{session.own_id}": header}
    for id, message, parts in session.rows():
        files[f"message/{session.own_id}/{id}"] = message
        files |= {f"part/{id}/{key}": part for key, part in parts.items()}
    for name, fields in files.items():
        (session.home / "storage" / name).parent.mkdir(parents=True, exist_ok=True)
        (session.home / "storage" / f"{name}.json").write_text(json.dumps(fields, indent=2))

    journal.ok("ingest", session.home)
    assert (journal.only_session().title, totals(journal)) == ("Leak", (2, 1, 200, 100, 20))

    assert totals(read(journal, session.prompt("Go on"))) == (3, 1, 200, 100, 20)
    assert not journal.only_session().source_missing


def test_a_database_of_another_name(journal, home, monkeypatch):
    session = OpenCode().chat().save()
    moved = session.path.rename(home / "work.sqlite")
    with monkeypatch.context() as patch:
        patch.setenv("OPENCODE_DB", str(moved))
        assert [one["path"] for one in journal.json("sources")["noticed"]] == [str(moved)]
        journal.ok("sources", "add", "opencode")

    assert f"OPENCODE_DB={moved} opencode" in journal.ingest().ok("resume", session.id, "--print")


@pytest.mark.parametrize("harm", ["ALTER TABLE session RENAME TO threads", None])
def test_a_database_that_cannot_be_read_is_reported_once_and_costs_nothing(journal, harm):
    session = OpenCode().chat()
    before = read(journal, session).derived()
    if harm:
        with session.connect() as db:
            db.execute(harm)
    else:
        session.path.write_bytes(b"not a database" * 100)

    outcome = journal.run("ingest")

    assert outcome.status == 1 and f"Cannot read {session.path}" in outcome.err
    assert journal.run("ingest", "--quiet") == (0, "", "")
    assert journal.derived() == before
