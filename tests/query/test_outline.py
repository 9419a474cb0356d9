import pytest

from tests.derive.test_commits import commit

KEY = "ghp_" + "Ab1Cd2Ef3" * 4


def requests(journal, *options, session_id="0"):
    return [
        step["request"] for step in journal.json("show", session_id, "--outline", *options)["steps"]
    ]


def test_an_outline(transcript, journal):
    transcript.command("model", "opus").prompt("make the importer resumable")
    transcript.reply("There are two ways.\n\nShall it keep an offset?").prompt("yes please")
    transcript.edit("/x/app/io.py").reply("Done. It keeps an offset now.").prompt("ok, commit it")
    commit(transcript, "Resume imports").reply("Committed as `1a2b3c4`.")
    transcript.prompt("why is it slow?").tool(
        "TodoWrite", {"todos": [{"content": "Index", "status": "pending"}]}
    )
    journal.ingest(transcript.reply("Each row is a query.").title("Importer"))

    assert journal.ok("show", "0", "--outline").split("\n") == [
        "00000001  Importer",
        "Resume imports",
        "app · main · 2026-03-02 10:00 · 4 prompts · 2m · 1 file · trivial",
        "",
        "10:00 make the importer resumable [1 file, 1 commit]",
        "      → It keeps an offset now.",
        "10:01 why is it slow?",
        "      → Each row is a query.",
        "",
        "Commits        1a2b3c4 Resume imports",
        "Files          io.py +2 -1",
        "Ended          Each row is a query.",
        "Open to-dos    Index",
        "",
    ]


def test_a_long_session_is_condensed_and_says_so(transcript, journal):
    for number in range(40):
        transcript.prompt(f"handle case {number}").edit(
            f"/x/app/{number}.py", "", "a\n" * (99 if number == 17 else 1)
        )
        commit(transcript, f"Handle {number}").reply(f"Case {number} is handled.")
    journal.ingest(transcript)

    page = journal.ok("show", "0", "--outline")
    assert (
        page.count("\n") < 35 and "Condensed to 8 of 40 requests" in page and "and 36 more" in page
    )
    assert all(f"handle case {number} [" in page for number in (0, 17, 39))
    assert journal.ok("show", "0", "--outline", "--full").count("handle case") == 41
    assert len(requests(journal)) == 40
    assert requests(journal, "--tail", "2") == ["handle case 38", "handle case 39"]


def test_mid_turn_prompts_count_and_rewound_ones_do_not(transcript, journal):
    parent = transcript.prompt("add the importer").reply().last_uuid
    transcript.prompt("delete the tests").reply().prompt("keep the tests", parentUuid=parent)
    journal.ingest(transcript.bash("ls").queued("use spaces, not tabs").reply())

    assert requests(journal) == ["add the importer", "keep the tests", "use spaces, not tabs"]


@pytest.mark.parametrize("keeps_ids", [True, False])
def test_a_fork_links_to_its_origin_and_lists_only_its_own(transcript, journal, keeps_ids):
    fork = commit(transcript.chat(), "Before").reply().fork("f0")
    if not keeps_ids:
        fork.records = [record | {"sessionId": "f0"} for record in fork.records]
    journal.ingest(transcript, fork.prompt("try another way").reply())

    page = journal.ok("show", "f0", "--outline")
    assert f"Continues      {transcript.id[:8]}" in page and "Before" not in page
    assert requests(journal, session_id="f0") == ["try another way"]
    assert "Continued in   f0" in journal.ok("show", transcript.id, "--outline")


def test_secrets_and_terminal_codes_stay_out(transcript, journal):
    transcript.prompt("x " * 70 + f"use {KEY} \x1b]0;a\x07\x9b").edit(f"/x/app/{KEY}")
    transcript.tool("TodoWrite", {"todos": [{"content": f"Rotate {KEY}", "status": "pending"}]})
    journal.ingest(
        commit(transcript, f"Add {KEY}").reply(f"Used the key {KEY}.\n\nIs {KEY} yours?")
    )

    for command in ("show 0 --outline --full", "list --unfinished --all", "digest 2026 --brief"):
        for form in ([], ["--json"]):
            printed = journal.ok(*command.replace("2026", "2026-03").split(), *form)
            assert "ghp_" in printed and "Ab1" not in printed and (form or "\x9b" not in printed)


def test_tail_shows_the_last_entries_and_says_so(transcript, journal):
    journal.ingest(transcript.chat().prompt("one more").bash("ls").thinking("hm").reply("The end."))

    page = journal.ok("show", "0", "--tail", "2")
    assert "Drop --tail" in page and "The end." in page and "ls" in page and "one more" not in page
    entries = journal.json("show", "0", "--tail", "2", "--no-tools")["entries"]
    assert [entry["text"] for entry in entries] == ["one more", "The end."]
    assert "left out" not in journal.ok("show", "0", "--tail", "99")
    assert "--around" in journal.refuses("show", "0", "--tail", "2", "--around", "x")


@pytest.mark.parametrize(
    ("follow_up", "is_reason"),
    [
        ("yes please", False),
        ("ok, go ahead and do that", False),
        ("let's do b then", False),
        ("Sounds good, fix it!", False),
        ("yes fix both issues", False),
        ("ja bitte", False),
        ("はい、お願いします", False),
        ("do 0.54.0", True),
        ("keep the tests", True),
        ("fix the tests", True),
        ("create README.md", True),
        ("テストを直してください", True),
    ],
)
def test_blame_gives_the_request_that_says_something(transcript, journal, follow_up, is_reason):
    journal.ingest(
        transcript.prompt("make it resumable, safely").reply().prompt(follow_up).edit("/x/app/a.py")
    )

    (touch,) = journal.json("blame", "/x/app/a.py")[0]["touches"]
    assert touch["prompt"] == (follow_up if is_reason else "make it resumable, safely")


def test_blame_gives_the_plan_that_a_session_opened_with(transcript, journal):
    transcript.prompt("Implement the following plan:\n\n# Cache on disk\n\nSteps").edit(
        "/x/app/a.py"
    )

    assert "Carry out the plan: Cache on disk" in journal.ingest(transcript).ok(
        "blame", "/x/app/a.py"
    )
