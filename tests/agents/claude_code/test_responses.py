"""What a person did about a tool call."""

import json

import pytest

DECLINED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.mark.parametrize(
    ("extra", "answer"),
    [
        ({"response": "neither: ask the team"}, "neither: ask the team"),
        ({"answers": {"Which?": "Postgres"}, "response": "version 16"}, "Postgres\nversion 16"),
        (
            {"answers": {"Which?": "(notes only)"}, "annotations": {"Which?": {"notes": "both"}}},
            "both",
        ),
        ({"answers": {"Which?": "A"}, "annotations": {"Which?": {"preview": "code"}}}, "A"),
    ],
)
def test_a_reply_to_a_question_is_an_answer(transcript, journal, extra, answer):
    journal.ingest(transcript.call("AskUserQuestion", {}))

    assert journal.ingest(transcript.result("ok", toolUseResult=extra)).messages() == [
        ("answer", answer)
    ]


def test_another_tools_response_is_no_answer(transcript, journal):
    transcript.tool("mcp__api__get", {}, toolUseResult={"response": "200 OK"})

    assert journal.ingest(transcript).messages() == []


@pytest.mark.parametrize(
    ("output", "fields", "is_declined"),
    [
        (DECLINED, {}, 1),
        ("The user doesn't want to take this action right now. STOP.", {}, 1),
        ("Permission for this tool use was denied. The tool use was rejected.", {}, 1),
        ("User chose to stay in plan mode and continue planning", {}, 1),
        ("Exit code 137\n[Request interrupted by user for tool use]", {}, 1),
        ("one\ntwo\nthree\n[Request interrupted by user for tool use]", {}, 1),
        ("The agent proposed a plan that was rejected by the user.", {}, 1),
        ("User declined to answer questions", {}, 1),
        ("Exit code 1\nUser rejected the request. (4001)", {}, 0),
        ("User rejected the transaction: insufficient funds", {}, 0),
        ("Some new wording", {"toolDenialKind": "user-rejected"}, 1),
        ("The user doesn't want to take this action", {"toolDenialKind": "cancelled"}, 0),
        ("Permission to use Bash with command rm has been denied.", {}, 0),
        ("Exit code 1\ngrep found: The user doesn't want to", {}, 0),
    ],
)
@pytest.mark.parametrize("is_late", [False, True])
def test_a_declined_call_is_still_an_error(
    transcript, journal, output, fields, is_declined, is_late
):
    transcript.call("Bash", {"command": "make"})
    if is_late:
        journal.ingest(transcript)
    journal.ingest(transcript.result(output, is_error=True, **fields))

    assert journal.rows("SELECT is_error, is_declined FROM tool_calls") == [(1, is_declined)]
    assert journal.json("stats")["totals"]["declined_calls"] == is_declined


def test_a_reason_is_kept_in_the_newer_wording(transcript, journal):
    denied = "Permission for this tool use was denied. The tool use was rejected. The user said:"

    journal.ingest(transcript.bash("make", f"{denied}\nuse tabs", is_error=True))

    assert journal.messages() == [("answer", "use tabs")]


@pytest.fixture
def mixed(transcript, journal):
    transcript.chat().bash("ls").bash("make", "boom", is_error=True)
    return journal.ingest(transcript.bash("rm -r x", DECLINED, is_error=True))


def test_declined_calls_are_left_out_of_failures(mixed):
    stats = mixed.json("stats", "--by", "tool")

    for row in (stats["totals"], *stats["rows"]):
        assert (row["tool_calls"], row["failed_calls"], row["failure_rate"]) == (3, 1, 0.5)
    assert mixed.json("search", "--errors")["results"][0]["hit_count"] == 1


@pytest.mark.parametrize(
    ("command", "marks"),
    [
        (["show"], ["(failed)", "(declined)"]),
        (["export"], ["(failed)", "(declined)"]),
        (["export", "--format", "html"], [">failed<", ">declined<"]),
    ],
)
def test_a_declined_call_is_shown_as_that(mixed, transcript, command, marks):
    shown = mixed.ok(*command, transcript.id)

    assert [shown.count(mark) for mark in marks] == [1, 1]


def test_json_keeps_is_error_beside_it(mixed, transcript):
    shown = mixed.json("show", transcript.id)["entries"][-1]
    events = mixed.ok("export", transcript.id, "--format", "events")

    assert (shown["is_error"], shown["is_declined"]) == (True, True)
    assert json.dumps(json.loads(events)).count('"is_error": true, "is_declined": true') == 1
