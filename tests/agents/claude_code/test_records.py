"""What each type of record and block becomes."""

import json

import pytest

from tests.builder import PNG, image, text

NOISE = """progress file-history-snapshot file-history-delta permission-mode mode last-prompt
    agent-name bridge-session frame-link fork-context-ref atis-latch tag content-replacement
    api-request api-request-shape api-request-blob continued-in cost-state result""".split()


def test_messages_and_calls_are_one_sequence(transcript, journal):
    transcript.prompt("run it").thinking("hmm").bash("make\ntest", "2 passed").reply("Done.")
    journal.ingest(transcript.thinking(""))

    assert journal.rows("SELECT position, role, kind, text FROM messages") == [
        (1, "user", "prompt", "run it"),
        (2, "assistant", "thinking", "hmm"),
        (4, "assistant", "reply", "Done."),
    ]
    ((*row, given),) = journal.rows("SELECT position, summary, output, input FROM tool_calls")
    assert row == [3, "make test", "2 passed"]
    assert json.loads(given) == {"command": "make\ntest"}


def test_noise_is_known_and_adds_nothing(transcript, journal):
    for type in NOISE:
        transcript.note(type, message={"role": "user", "content": "not typed"})
    transcript.record("attachment", attachment={"type": "todo", "prompt": "no"})
    transcript.record("system", subtype="informational", content="no").prompt("typed").save()

    assert journal.run("ingest", "--strict", "--quiet") == (0, "", "")
    assert journal.messages() == [("prompt", "typed")]


def test_system_records(transcript, journal):
    transcript.prompt("go").record("system", subtype="turn_duration", durationMs=4200)
    transcript.record("system", subtype="away_summary", content="We fixed it.")
    transcript.record("system", subtype="local_command", content="<command-name>/a</command-name>")
    transcript.record("system", subtype="api_error", error={"status": 529, "message": "Overloaded"})
    transcript.record("system", subtype="stop_hook_summary", hookErrors=["lint failed"])
    transcript.record("system", subtype="stop_hook_summary", hookErrors=[])
    transcript.record("system", message={"content": "You are Claude."})

    assert journal.ingest(transcript).messages()[1:] == [
        ("recap", "We fixed it."),
        ("command", "/a"),
        ("notice", "API error: 529 Overloaded"),
        ("notice", "Stop hook: lint failed"),
        ("notice", "You are Claude."),
    ]
    assert journal.rows("SELECT position, duration_ms FROM turns") == [(1, 4200)]


def test_one_compaction_is_one_chapter_break(transcript, journal):
    transcript.prompt("one").reply().command("compact").record("system", subtype="compact_boundary")
    transcript.using(sessionId="next").prompt("Recap", isCompactSummary=True).prompt("two").reply()
    transcript.using(sessionId="another").prompt("three")

    journal.ingest(transcript)

    assert journal.column("SELECT chapter FROM messages WHERE kind = 'prompt'") == [1, 2, 3]


def test_a_rewound_branch_is_kept_and_marked(transcript, journal):
    parent = transcript.prompt("start").reply("Ready.").last_uuid
    transcript.prompt("use mongo").reply("Mongo it is.").prompt("use sqlite", parentUuid=parent)

    journal.ingest(transcript)

    assert journal.column("SELECT text FROM messages WHERE is_rewound") == [
        "use mongo",
        "Mongo it is.",
    ]


def test_records_keep_the_order_of_their_lines(transcript, journal):
    transcript.prompt("first").at("2026-03-01T00:00:00Z").prompt("second")

    assert journal.ingest(transcript).prompts() == ["first", "second"]


def test_results_find_their_calls_in_any_order(transcript, journal):
    transcript.result("early", id="c").call("A", {}, "a").call("B", {}, "b").call("C", {}, "c")
    transcript.call("D", {}, "d").result("two", id="b").result("one", id="a", is_error=True)
    journal.ingest(transcript.result("stray", id="z"))

    assert journal.rows("SELECT name, output, is_error FROM tool_calls") == [
        ("A", "one", 1),
        ("B", "two", 0),
        ("C", "early", 0),
        ("D", None, 0),
    ]
    assert journal.messages() == [("notice", "stray")]


def test_a_result_as_a_record_of_its_own(transcript, journal):
    result = {"tool_use_id": "a", "content": "boom", "is_error": True}
    journal.ingest(transcript.call("Bash", {}, "a").note("tool_result", toolUseResult=result))

    assert journal.rows("SELECT output, is_error FROM tool_calls") == [("boom", 1)]


def test_the_blocks_of_a_result(transcript, journal):
    blocks = [text("\x1b[1mbold\x1b[0m"), image(), {"type": "tool_reference", "tool_name": "Grep"}]
    transcript.tool("Read", {}, blocks).bash("ls", "a.py\n\n<system-reminder>x</system-reminder>")
    journal.ingest(transcript)

    assert journal.column("SELECT output FROM tool_calls") == ["bold\nGrep", "a.py"]
    assert journal.rows("SELECT position, data FROM images") == [(1, PNG)]


@pytest.mark.parametrize("comes_late", [False, True])
def test_persisted_output_is_read_from_its_side_file(transcript, journal, comes_late):
    stub = "<persisted-output>\nOutput too large. Full output saved to: /old/place/b1.txt\nPreview"
    transcript.bash("make", stub)
    if comes_late:
        journal.ingest(transcript)
    transcript.side_file("b1.txt", b"the whole log")

    assert journal.ingest(transcript).value("SELECT output FROM tool_calls") == "the whole log"


def test_persisted_output_follows_no_other_path(transcript, journal, home):
    (home / "private.txt").write_text("hidden")
    stub = f"<persisted-output>\nFull output saved to: {home}/private.txt\nPreview"

    assert journal.ingest(transcript.bash("make", stub)).column(
        "SELECT output FROM tool_calls"
    ) == [stub]


def test_output_is_searchable_up_to_a_mebibyte(transcript, journal):
    journal.ingest(transcript.bash("cat", "x " * 500_000 + "inside " + "é" * 90_000 + " beyond"))

    assert journal.value("SELECT is_truncated FROM tool_calls") == 1
    assert (journal.found("inside"), journal.found("beyond")) == ([transcript.id], [])


def test_files_commits_and_pull_requests(transcript, journal):
    transcript.edit("src/a.py", "one\ntwo\n", "one\n2\n3\n").edit("b.py", is_error=True)
    transcript.bash('git commit -m "Mend a"', "[main 1a2b3c4] Mend a\n 1 file changed")
    transcript.bash("gh pr create --fill", "https://github.com/o/r/pull/7")
    for _ in range(2):
        transcript.note("pr-link", prNumber=8, prUrl="https://github.com/o/r/pull/8")
    journal.ingest(transcript)

    assert journal.rows("SELECT path, lines_added, lines_removed FROM files") == [
        ("/x/app/src/a.py", 2, 1)
    ]
    assert journal.rows("SELECT sha, subject FROM commits") == [("1a2b3c4", "Mend a")]
    assert journal.column("SELECT number FROM pull_requests ORDER BY 1") == [7, 8]


def test_the_clients_own_errors_are_not_replies(transcript, journal):
    journal.ingest(transcript.reply("API Error: 500", model="<synthetic>"))

    assert journal.messages() == [("notice", "API Error: 500")]
    assert journal.rows("SELECT * FROM usage") == []


def test_an_unknown_type_is_counted_and_warned_about_once(transcript, journal):
    transcript.note("hologram").note("hologram").prompt("hello").save()

    first = journal.run("ingest", "--strict", "--quiet")
    transcript.note("hologram").save()

    assert (first.status, first.err.count("hologram")) == (1, 1)
    assert journal.run("ingest", "--strict", "--quiet") == (0, "", "")
    assert "hologram (3 records)" in journal.ok("doctor")
