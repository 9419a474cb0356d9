"""How a session ended, and whether that leaves it unfinished."""

from datetime import UTC, datetime

import pytest

INTERRUPT = "[Request interrupted by user]"
DECLINED = "The user doesn't want to proceed with this tool use."
PLAN = "# Plan: Cache on disk\n\nMove the cache out of memory."
ASKED = "make the importer resumable"


@pytest.fixture
def worked(transcript):
    transcript.chat().prompt(ASKED).edit("/x/app/io.py")
    return transcript.reply("The importer resumes now, and all 42 tests pass.")


def ending(journal, session_id="0"):
    return journal.json("show", session_id, "--outline")["ending"]


def reasons(journal):
    found = journal.json("list", "--unfinished", "--all")
    return {one["id"]: [reason["text"] for reason in one["reasons"]] for one in found}


def todos(*items):
    return {"todos": [{"content": text, "status": status} for text, status in items]}


def propose(transcript, plan=PLAN):
    transcript.reply("Let me write the plan.").edit("/home/me/.claude/plans/otter.md")
    transcript.tool("ExitPlanMode", {"plan": plan}, DECLINED, is_error=True)
    return transcript.prompt("[Request interrupted by user for tool use]")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            "Perfect! ✅ Here's a summary:\n\n## Changes\n\n- **Fixed** the [race](a.go)",
            "Fixed the race.",
        ),
        ("An aside on tests.\n\nDone. Dropped the hint.", "Dropped the hint."),
        (
            "It is in `io.py`, e.g. here.\n```\nx\n```\n| a |\n\nWant me to push?",
            "It is in `io.py`, e.g. here.",
        ),
        ("設定を更新しました。", "設定を更新しました。"),
        ("It\xa0works\there 👩\u200d🔬 too.", "It works here too."),
    ],
)
def test_an_ending_is_what_the_last_reply_reports(worked, journal, reply, expected):
    journal.ingest(worked.prompt("and the other thing?").reply(reply).command("exit"))

    assert (ending(journal), reasons(journal)) == (expected, {})


@pytest.mark.parametrize("last", ["Now let me commit:", "Let me write the plan.", "Final diff:"])
@pytest.mark.parametrize("is_marked", [False, True])
def test_an_intention_is_no_ending(worked, journal, last, is_marked):
    journal.ingest(worked.reply(last).prompt(INTERRUPT) if is_marked else worked.reply(last))

    why = f"Interrupted while working on “{ASKED}”"
    assert (
        ending(journal) == f"{why}. Before that: The importer resumes now, and all 42 tests pass."
    )
    assert f"  - Ended: {ending(journal)}\n" in journal.ok("digest", "2026-03-02")
    assert reasons(journal) == {worked.id: [why]}


def test_a_turn_that_goes_on_past_midnight_is_not_interrupted(worked, journal):
    journal.ingest(worked.reply("Now let me commit:").at("2026-03-03T00:01:00Z").reply("It is in."))

    assert "Interrupted" not in journal.ok("digest", "2026-03")


def test_a_transcript_that_breaks_off_in_its_commit_is_not_listed(worked, journal):
    journal.ingest(worked.call("Bash", {"command": "git commit -m 'Resume imports'"}))

    assert ending(journal).startswith("Interrupted while committing “Resume imports”.")
    assert reasons(journal) == {}


def test_one_that_breaks_off_with_nothing_changed_is_not_listed(transcript, journal):
    assert reasons(journal.ingest(transcript.chat().call("Bash", {"command": "ls"}))) == {}


def test_a_turn_that_may_be_under_way_is_not_called_interrupted(new, journal):
    journal.ingest(new(at=datetime.now(UTC).isoformat()).prompt(ASKED).edit("/x/app/io.py"))

    assert ending(journal).startswith("Still running") and reasons(journal) == {}


def test_thanks_and_their_reply_are_passed_over(worked, journal):
    journal.ingest(worked.prompt("thanks!").reply("You're welcome!"))

    assert ending(journal) == "The importer resumes now, and all 42 tests pass."


def test_a_terse_reply_is_not_passed_over_for_an_earlier_state(worked, journal):
    journal.ingest(worked.prompt("rename the offset column").reply("Done."))
    assert ending(journal) == "Replied “Done” to “rename the offset column”."

    journal.ingest(worked.prompt("do both phases").reply("Phase one is complete.").reply("done"))
    assert ending(journal) == "Phase one is complete. Then it said “done”."


def test_an_aside_after_a_recap_keeps_the_recap(worked, journal):
    worked.record("system", subtype="away_summary", content="We made imports resumable.")
    journal.ingest(worked.prompt("suggest a tagline").reply("Imports that never give up."))

    assert (
        ending(journal)
        == "We made imports resumable. Its last reply: “Imports that never give up.”"
    )


def test_a_claim_of_an_edit_that_failed_is_corrected(transcript, journal):
    transcript.prompt(ASKED).edit("/x/app/a.md", is_error=True).reply("I have created the file.")

    assert ending(journal.ingest(transcript)).endswith("so they changed no file.")


def test_an_interrupted_chore_is_named_as_that(worked, journal):
    journal.ingest(worked.prompt("ok, create a PR").bash("git status").prompt(INTERRUPT))

    assert ending(journal).startswith("Interrupted while working on “ok, create a PR”.")


def test_a_bare_hash_gets_its_subject(worked, journal):
    worked.prompt("commit it").bash("git commit -m Resume", "[main 1a2b3c4] Resume")

    assert ending(journal.ingest(worked.reply("Committed as `1a2b3c4`."))) == "Committed “Resume”."


def test_a_closing_recap_is_the_ending_and_a_late_notice_is_not(worked, journal):
    worked.prompt("<task-notification>done</task-notification>")
    journal.ingest(worked.reply("That was a stale background task. No action is needed."))
    assert ending(journal).startswith("The importer resumes")

    worked.record(
        "system", subtype="away_summary", content="Imports resume. Next: push the branch."
    )
    assert ending(journal.ingest(worked)) == "Imports resume. Next: push the branch."


def test_an_interrupt_that_the_session_went_on_from_is_no_reason(worked, journal):
    worked.prompt(INTERRUPT).prompt("use a file for it").reply("It uses a file now.").prompt(
        "thanks"
    )

    assert reasons(journal.ingest(worked)) == {}


@pytest.mark.parametrize(
    ("reply", "is_open"),
    [
        ("There are two ways.\n\nShould the offset go in a file or in the database?", True),
        ("Want me to open a PR? If so, against which base?", True),
        ("It works.\n\nWant me to push it?", False),
        ("I need a decision. Do you want Postgres or SQLite?", True),
        ("Which backoff should I use?\n\n1. Linear\n2. Exponential", True),
        ("It works. Should I commit this?", False),
        ("It works. Thoughts?", False),
        ("Fertig. Soll ich noch etwas tun?", False),
        ("Retry is added. Now the client retries three times.", False),
        ("Retry is added. Running `make test` now gives 40 passes.", False),
        ("Retry is added.\n\nIf it still fails, let me see the logs.", False),
        ("It works. Is there anything else?", False),
        ("Why did it fail? The offset was lost.", False),
    ],
)
def test_a_question_is_a_reason_and_an_offer_is_not(worked, journal, reply, is_open):
    assert bool(reasons(journal.ingest(worked.reply(reply)))) == is_open


def test_a_short_answer_settles_a_question(worked, journal):
    assert reasons(journal.ingest(worked.reply("Which store?").prompt("the second one"))) == {}


def test_a_commit_settles_the_to_do_that_asks_for_it(worked, journal):
    worked.tool("TodoWrite", todos(("Commit the changes", "in_progress"), ("Open a PR", "pending")))
    worked.bash("git commit -m Resume", "[main 1a2b3c4] Resume").reply("That is all for now.")

    assert reasons(journal.ingest(worked)) == {worked.id: ["1 open to-do: Open a PR"]}


@pytest.mark.parametrize(("branch", "is_open"), [("fix/a", False), ("main", True)])
def test_a_later_commit_on_its_own_branch_takes_the_work_over(new, journal, branch, is_open):
    left = new(gitBranch=branch).chat().tool("TodoWrite", todos(("Test", "pending"))).reply()
    later = new(gitBranch=branch, at="2026-03-03T10:00:00Z").chat()
    journal.ingest(left, later.bash("git commit -m Test", f"[{branch} 1a2b3c4] Test").reply())

    assert bool(reasons(journal)) == is_open


def test_a_trivial_session_is_listed_only_for_what_lasts(new, journal):
    planned = propose(new().prompt("plan the cache"))
    journal.ingest(planned, new().prompt("count to ten slowly").prompt(INTERRUPT))

    assert journal.listed("--unfinished") == [planned.id] and len(reasons(journal)) == 2


def test_a_question_asked_with_the_tool(worked, journal):
    worked.call("AskUserQuestion", {"questions": [{"question": "Which store?"}]})
    assert reasons(journal.ingest(worked)) == {worked.id: ["An unanswered question: Which store?"]}

    assert reasons(journal.ingest(worked.result("answered").reply("It uses a file."))) == {}


def test_the_last_to_do_list_counts(worked, journal):
    worked.tool("TodoWrite", todos(("Old", "pending")))
    worked.tool(
        "TodoWrite", todos(("Read", "completed"), ("Docs", "pending"), ("Test", "in_progress"))
    )
    worked.tool("TodoWrite", todos(), "bad input", is_error=True).reply("That is all for now.")
    assert reasons(journal.ingest(worked)) == {worked.id: ["2 open to-dos: Test; Docs"]}

    worked.tool("TodoWrite", todos(("Test", "completed"))).reply("That is all of it.")
    assert reasons(journal.ingest(worked)) == {}


def test_tasks_are_followed_through_updates_and_subagents(worked, journal):
    for number, name in enumerate(["Parse", "Store", "Drop", "Show"], start=1):
        worked.tool("TaskCreate", {"subject": name}, f"Task #{number} created successfully: {name}")
    worked.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    worked.tool("TaskUpdate", {"taskId": "3", "status": "deleted"})
    worked.tool("TaskUpdate", {"taskId": "4", "subject": "Print"})
    worked.tool("TaskUpdate", {"taskId": "9", "status": "in_progress"}, "Task not found")
    helper = worked.delegate("store it").tool("TaskUpdate", {"taskId": "2", "status": "completed"})
    helper.tool("TodoWrite", todos(("Its own", "pending")))
    journal.ingest(worked.reply("That is all for now."), helper)
    assert reasons(journal) == {worked.id: ["1 open to-do: Print"]}

    journal.ingest(worked.tool("TaskList", {}, "No tasks found").reply("The list is empty."))
    assert reasons(journal) == {}


@pytest.mark.parametrize("tool", ["TodoWrite", "TaskUpdate", "AskUserQuestion", "ExitPlanMode"])
@pytest.mark.parametrize(
    "given", [7, {"todos": [1, {"content": []}], "questions": "x", "plan": {}}]
)
def test_odd_input_is_passed_over(worked, journal, tool, given):
    assert reasons(journal.ingest(worked.tool(tool, given).reply("That is all of it."))) == {}


def test_a_plan_is_open_until_a_session_carries_it_out(transcript, new, journal):
    journal.ingest(propose(transcript.chat()))
    assert reasons(journal) == {transcript.id: ["A plan that no session took up: Cache on disk"]}
    assert ending(journal).startswith("Interrupted after it proposed the plan “Cache on disk”.")

    later = "2026-03-02T11:00:00Z"
    unrelated = new(at=later).prompt("Implement the following plan:\n\n# Another\n\nText").reply()
    assert transcript.id in reasons(journal.ingest(unrelated))

    builder = new(at=later).prompt(f"Implement the following plan:\n\n{PLAN} And more.").reply()
    assert reasons(journal.ingest(builder)) == {}
    assert f"Carried out in {builder.id[:8]}" in journal.ok("show", transcript.id, "--outline")
    assert f"Planned in     {transcript.id[:8]}" in journal.ok("show", builder.id, "--outline")
    assert "Interrupted" not in ending(journal, transcript.id)


def test_acting_on_a_plans_file_takes_it_up(transcript, new, journal):
    later = new(at="2026-03-03T10:00:00Z").prompt("do what the plan says")
    later.tool("Read", {"file_path": "/home/me/.claude/plans/otter.md"}).reply()

    assert transcript.id in reasons(journal.ingest(propose(transcript.chat()), later))
    assert reasons(journal.ingest(later.edit("/x/app/cache.py").reply())) == {}


def test_a_fork_takes_over_what_its_origin_left(worked, journal):
    worked.tool("TodoWrite", todos(("Docs", "pending"))).reply("That is all for now.")
    fork = worked.fork("f0").prompt("go on with the docs").reply("Half of it is written.")

    assert reasons(journal.ingest(worked, fork)) == {"f0": ["1 open to-do: Docs"]}


def test_the_list_gives_reasons_and_says_when_there_are_more(new, journal):
    journal.ingest(*(new().chat().prompt(ASKED).reply().prompt(INTERRUPT) for _ in range(3)))

    _, out, err = journal.run("list", "2", "--unfinished")
    assert out.count("Interrupted while working on") == 2 and "A larger N shows more" in err
    assert "Nothing is unfinished" in journal.run("list", "--unfinished", "--starred").err
