"""Who typed it."""

import pytest

from tests.builder import image, text

RECAP = "This session is being continued from a previous conversation that ran out of context."


@pytest.mark.parametrize(
    ("content", "fields", "kind"),
    [
        ("Summary of it all", {"isCompactSummary": True}, "recap"),
        (RECAP, {}, "recap"),
        ("Caveat: the messages below were generated", {"isMeta": True}, "notice"),
        ("Warmup", {"isSidechain": True}, "task"),
        ("your build is done", {"origin": {"kind": "task-notification"}}, "notice"),
        ("<task-notification>done</task-notification>", {}, "notice"),
        ('<teammate-message from="b">hello</teammate-message>', {}, "notice"),
        ("<session-start-hook>context</session-start-hook>", {}, "notice"),
        ("<tick>10:00</tick>", {}, "notice"),
        ("<goal>ship</goal>", {}, "notice"),
        ("<command-name>/clear</command-name>", {}, "command"),
        ("<command-message>x</command-message><command-name>/x</command-name>", {}, "command"),
        ("<bash-input>ls</bash-input>", {}, "command"),
        ("<local-command-stdout>Set model</local-command-stdout>", {}, "command_output"),
        ("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>", {}, "command_output"),
        ("[Request interrupted by user for tool use]", {}, "notice"),
        ("Implement this plan", {"planContent": "# Plan: Cache it"}, "notice"),
        ("[WIP] fix the parser", {}, "prompt"),
        ("<div> is not closed", {}, "prompt"),
        ("what does <command-name> mean?", {}, "prompt"),
        ("typed by hand", {"origin": {"kind": "human"}}, "prompt"),
        ([image()], {}, "prompt"),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(transcript, journal, content, fields, kind):
    session = journal.ingest(transcript.prompt(content, **fields)).only_session()

    assert journal.column("SELECT kind FROM messages") == [kind]
    assert session.user_messages == (kind == "prompt")


def test_what_the_client_adds_to_a_prompt_is_left_out(transcript, journal):
    transcript.prompt([text("<ide_opened_file>a.py</ide_opened_file>"), text("rename it")])
    transcript.prompt("<system-reminder>be brief</system-reminder>")

    assert journal.ingest(transcript).messages() == [("prompt", "rename it")]


def test_a_command_keeps_its_arguments(transcript, journal):
    transcript.command("review", "the parser").prompt("<bash-input>git status</bash-input>")

    assert journal.ingest(transcript).messages() == [
        ("command", "/review the parser"),
        ("command", "!git status"),
    ]


def test_tool_results_are_not_prompts(transcript, journal):
    transcript.prompt("why is the build red?").bash("make", "error 2")

    assert journal.ingest(transcript).only_session().user_messages == 1


def test_a_persons_words_inside_tool_results_are_kept(transcript, journal):
    rejection = "The user doesn't want to proceed. To tell you how, the user said:\nuse trash"
    transcript.bash("rm -r x", rejection, is_error=True)
    transcript.tool("AskUserQuestion", {}, toolUseResult={"answers": {"Which?": "Postgres"}})
    result = {"type": "tool_result", "tool_use_id": transcript.call("Read", {}).last_call}
    transcript.prompt([result, text("and the tests too")])

    assert journal.ingest(transcript).messages() == [
        ("answer", "use trash"),
        ("answer", "Postgres"),
        ("prompt", "and the tests too"),
    ]


@pytest.mark.parametrize(
    "steps",
    [["queued"], ["enqueue", "queued"], ["enqueue", "prompt"], ["enqueue"]],
    ids="+".join,
)
def test_a_prompt_typed_mid_turn_counts_once(transcript, journal, steps):
    transcript.prompt("start the migration").reply()
    for step in steps:
        journal.ingest(getattr(transcript, step)("use the staging database"))

    assert journal.ingest(transcript.reply()).only_session().user_messages == 2
    assert journal.prompts() == ["start the migration", "use the staging database"]
    journal.assert_sound()


def test_the_same_words_typed_twice_are_two_prompts(transcript, journal):
    for _ in range(2):
        transcript.enqueue("go on").note("queue-operation", operation="dequeue")
        transcript.prompt("go on").reply()

    assert journal.ingest(transcript).prompts() == ["go on", "go on"]


def test_queued_notifications_are_not_prompts(transcript, journal):
    transcript.enqueue("<task-notification>done</task-notification>")
    transcript.queued("a job ended", commandMode="task-notification")
    transcript.queued("from an agent", origin={"kind": "peer"})

    assert journal.ingest(transcript).only_session().user_messages == 0
