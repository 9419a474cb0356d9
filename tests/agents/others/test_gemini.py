import json
from hashlib import sha256

import pytest

from tests.agents.others.writers import Gemini, read, rewound, totals


def write_document(session, text=None):
    session.save().delete()
    session.path.with_suffix(".json").write_text(text or session.document())


def test_a_document_that_is_rewritten_and_then_copied_to_lines(journal):
    session = Gemini().chat()
    write_document(session)
    journal.ok("ingest", session.home)
    write_document(session.run("ls").reply("Listed"))
    journal.ok("ingest", session.home)
    assert totals(journal) == (2, 1, 300, 150, 30)

    read(journal, session.prompt("Resumed").reply("Again"))

    assert totals(journal) == (3, 1, 400, 200, 40)
    assert journal.only_session().user_messages == 3


def test_a_document_that_is_cut_gives_its_whole_messages(journal):
    session = Gemini().chat()
    write_document(session, session.document().partition("Mended")[0])
    assert journal.run("ingest", "--quiet", session.home) == (0, "", "")
    assert [kind for kind, _ in journal.messages()] == ["prompt", "reply", "prompt"]
    assert journal.only_session().started_at == session.lines[0]["startTime"]

    write_document(session)
    journal.ok("ingest", session.home)

    assert [kind for kind, _ in journal.messages()] == ["prompt", "reply", "prompt", "reply"]


def test_a_reply_that_grows_is_there_once(journal):
    session = Gemini().prompt("Count").message("gemini", "One")
    read(journal, session)
    session.lines.append({**session.lines[-1], "content": "One, two"})

    assert read(journal, session).messages() == [("prompt", "Count"), ("reply", "One, two")]
    assert journal.only_session().assistant_text_chars == len("One, two")


def test_turns_that_a_document_loses_are_marked(journal):
    session = Gemini().prompt("One").prompt("Two")
    for _ in range(2):
        write_document(session)
        journal.ok("ingest", session.home)
        session.lines.pop()
        session.prompt("Three")

    assert rewound(journal) == ["Two"]


def test_a_damaged_document_is_reported(journal):
    session = Gemini().chat()
    write_document(session, session.document().replace('"Mended."', "\0"))

    assert "not JSON" in journal.run("ingest", session.home).err
    assert len(journal.prompts()) == 2


def test_a_snapshot_gives_only_its_recap(journal):
    session = Gemini().chat()
    repeated = {**session.lines[1], "id": "new", "timestamp": session.tick()}
    recap = {**repeated, "content": [{"text": "<state_snapshot>So far</state_snapshot>"}]}
    session.lines += [{"$set": {"messages": [recap, repeated], "summary": "The leak"}}] * 2

    assert read(journal, session).messages()[4:] == [("recap", "So far")]
    assert journal.only_session().title == "The leak"


def test_a_rewind_is_marked(journal):
    session = Gemini().prompt("One").prompt("Two")
    target = session.lines[-1]["id"]
    session.reply("2").lines.append({"$rewindTo": target})

    assert rewound(read(journal, session)) == ["Two", "2"]


def test_what_was_typed_is_the_prompt(journal):
    parts = [{"text": "Read @a.py"}, {"text": "--- Content from referenced files ---"}]
    session = Gemini().message("user", parts, displayContent=parts[:1])
    session.prompt("<hook_context>Be brief</hook_context>")
    session.message("user", [{"text": "System: Potential loop detected"}], displayContent=parts[:1])
    session.prompt(
        "I ran the following shell command:\n```sh\nls\n```\n\n"
        "This produced the following result:\n```\na.py\n```"
    )

    assert read(journal, session).prompts() == ["Read @a.py"]
    assert journal.messages()[-2:] == [("command", "!ls"), ("command_output", "a.py")]


@pytest.mark.parametrize(
    "output",
    [
        "<untrusted_context>\nExit Code: 1\nProcess Group PGID: 5\n</untrusted_context>",
        "Command was automatically cancelled because it exceeded the timeout",
    ],
)
def test_a_command_that_did_not_exit_well_has_failed(journal, output):
    read(journal, Gemini().prompt("Test").call("run_shell_command", {"command": "make"}, output))

    assert journal.value("SELECT is_error FROM tool_calls") == 1


def test_a_subagent_is_linked_to_its_call(journal):
    parent, child = Gemini(), Gemini(2, kind="subagent").prompt("Look around")
    parent.chat().call("invoke_agent", {"prompt": "Look"}, "Seen", agentId=child.own_id).save()
    (parent.path.parent / parent.own_id).mkdir()
    (parent.path.parent / parent.own_id / f"{child.own_id}.jsonl").write_bytes(child.bytes())

    assert read(journal, parent).column("SELECT subagent_id FROM tool_calls") == [child.id]
    assert journal.session(child).root_id == parent.id

    deeper = Gemini(3, kind="subagent").prompt("Look closer")
    (parent.path.parent / child.own_id).mkdir()
    (parent.path.parent / child.own_id / f"{deeper.own_id}.jsonl").write_bytes(deeper.bytes())
    assert journal.ingest().session(deeper).root_id == parent.id


def test_a_folder_that_is_named_by_a_hash(journal, configure):
    configure('exclude = ["/x/app4"]')
    sessions = [Gemini(number, f"/x/app{number}").chat() for number in (1, 2, 3, 4)]
    sessions[0].edit("/x/app1/src/a.py", "a", "b")
    for session in sessions:
        session.folder = sha256(session.cwd.encode()).hexdigest()
        (session.save().path.parent.parent / ".project_root").unlink()
    (session.home / "projects.json").write_text(json.dumps({"projects": {"/x/app2": "app2"}}))

    journal.ok("ingest", session.home)

    assert journal.column("SELECT launch_dir FROM sessions ORDER BY id") == [
        "/x/app1",
        "/x/app2",
        sessions[2].folder,
    ]
    sessions[2].folder = "named"
    assert read(journal, sessions[2]).session(sessions[2]).project == "/x/app3"
