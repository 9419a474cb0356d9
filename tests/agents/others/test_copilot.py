import os

import pytest

from tests.agents.others.writers import Copilot, read, rewound, totals


def test_input_is_unknown_until_a_shutdown_and_runs_on_across_them(journal):
    session = Copilot().prompt("One").reply("1")
    assert totals(read(journal, session)) == (1, 0, None, None, 10)
    assert totals(read(journal, session.finish())) == (1, 0, 100, 50, 10)
    assert journal.only_session().unrecorded is None

    session.prompt("Two").reply("2").finish().finish()
    assert totals(read(journal, session)) == (2, 0, 200, 100, 20)
    assert [turn["input_tokens"] for turn in journal.json("show", "last")["turns"]] == [None, None]

    session.replies = 0
    assert totals(read(journal, session.reply("3").finish())) == (2, 0, 300, 150, 30)


def test_counts_that_start_again_and_grow_larger_are_taken_whole(journal):
    session = Copilot().prompt("One").reply("1").finish()
    session.replies = 0

    assert totals(read(journal, session.reply("2").reply("3").finish())) == (1, 0, 300, 150, 30)


def test_a_sum_is_not_priced_as_one_long_request(journal, other):
    def cost(where, scale):
        session = Copilot().prompt("One").reply("1").finish(scale)
        metrics = session.lines[-1]["data"]["modelMetrics"]
        metrics["gemini-2.5-pro"] = metrics.pop("gpt-5")
        return read(where, session).json("stats")["totals"]["cost_usd"]

    assert cost(journal, 10_000) == pytest.approx(10 * cost(other, 1000), rel=0.01)


def test_turns_that_a_rewind_cuts_from_the_file_stay(journal):
    session = Copilot().prompt("One").reply("1").prompt("Two").reply("2")
    read(journal, session)
    del session.lines[-2:]
    read(journal, session.add("session.info", infoType="rewind").prompt("Three"))

    for _ in range(2):
        assert (rewound(journal), journal.prompts()) == (["Two", "2"], ["One", "Two", "Three"])
        journal.ok("ingest", "--rebuild")


def test_a_subagent_in_its_parents_file_is_a_session(journal):
    session = Copilot().chat()
    read(journal, session)
    read(journal, session.delegate("List the files").finish())

    (child,) = journal.column("SELECT id FROM sessions WHERE parent_id = ?", session.id)
    assert journal.rows("SELECT kind, text FROM messages WHERE session_id = ?", child) == [
        ("task", "List the files"),
        ("reply", "Looked"),
    ]
    assert journal.value("SELECT subagent_id FROM tool_calls WHERE name = 'task'") == child
    assert totals(journal) == (2, 2, 300, 150, 30)
    assert journal.json("ingest")["files_read"] == 0

    session.delete()
    journal.ok("restore", session.id)
    assert os.listdir(session.path.parent) == ["events.jsonl"]
    assert session.path.read_bytes() == session.bytes()


@pytest.mark.parametrize(
    "written",
    [
        "name: It's a leak",
        "name: 'It''s a leak'",
        'name: "It\'s a leak"',
        "name: It's a\n  leak",
        "summary: |-\n  It's a leak",
    ],
)
def test_the_title_is_beside_the_events(journal, written):
    session = Copilot().chat()
    read(journal, session)
    session.path.with_name("workspace.yaml").write_text(f"id: {session.own_id}\n{written}\nx: 1\n")

    assert journal.ingest().only_session().title == "It's a leak"


def test_only_what_was_typed_is_a_prompt(journal):
    session = Copilot().prompt("Typed").add("user.message", content="Skill", source="skill-a")
    session.add("user.message", content="Go on", isAutopilotContinuation=True)
    session.add("user.message", content="Rules", source="instruction-discovery")
    session.add("system.message", content="You are an agent")
    session.add("tool.user_requested", toolCallId="a", arguments={"command": "ls"})
    session.add("tool.execution_complete", toolCallId="a", result={"content": "a.py"})

    assert read(journal, session).prompts() == ["Typed"]
    assert journal.messages()[-2:] == [("command", "!ls"), ("command_output", "a.py")]


def test_the_oldest_format_is_archived_and_reported(journal):
    old = Copilot().save().home / "history-session-state/session_1_2.json"
    old.parent.mkdir()
    old.write_text('{\n  "chatMessages": ["walrus"]\n}')

    assert "copilot:history-session-state" in journal.run("ingest", old.parent.parent).err
    assert b"walrus" in journal.everything_held()
