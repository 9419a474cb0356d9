"""What lies beside the transcripts: the prompt history, plans, tasks and teams."""

import json

import pytest

from tests.builder import TEN_O_CLOCK, line


def test_prompts_without_a_transcript_become_a_session(journal, typed, home):
    typed("see [Pasted text #1 +2 lines]", "old", pastedContents={"1": {"content": "wombat"}})
    second = {"prompt": "and more", "timestamp": "2026-03-02T10:01:00Z", "projectPath": "/x/app"}
    with (home / ".claude/history.jsonl").open("ab") as file:
        file.write(line({**second, "sessionId": "old"}))

    session = journal.ingest().only_session()

    assert (session.id, session.kind, session.project) == ("old", "history", "/x/app")
    assert not session.is_trivial and journal.prompts() == ["see wombat", "and more"]
    assert "prompts only" in journal.ok("search", "wombat")
    assert "Only the prompts" in journal.refuses("resume", "old")


def test_lines_that_name_no_session_go_by_project_and_day(journal, typed):
    typed("one")
    typed("two", at=TEN_O_CLOCK + 1000)
    typed("elsewhere", project="/x/api")
    typed("next day", at=TEN_O_CLOCK + 86_400_000)

    assert journal.ingest().rows("SELECT user_messages, is_trivial FROM sessions ORDER BY 1") == [
        (1, 1),
        (1, 1),
        (2, 0),
    ]


@pytest.mark.parametrize("is_named", [True, False])
def test_nothing_is_doubled_when_the_transcript_turns_up(
    transcript, journal, other, typed, is_named
):
    typed("feed the wombat", transcript.id if is_named else None)
    assert journal.ingest().only_session().kind == "history"

    journal.ingest(transcript.prompt("feed the wombat").reply())

    assert (journal.only_session().kind, journal.prompts()) == ("main", ["feed the wombat"])
    assert journal.derived() == other.ingest().derived()


@pytest.mark.parametrize("between", [b"", b"\r", b'\n{"display":"torn'])
def test_prompts_that_run_together_are_all_kept(journal, typed, home, between):
    path = home / ".claude/history.jsonl"
    typed("one", "old")
    typed("two", "old", at=TEN_O_CLOCK + 1000)
    path.write_bytes(path.read_bytes().replace(b"\n", between, 1))

    assert journal.ingest().prompts() == ["one", "two"]


def test_a_history_that_is_trimmed_takes_nothing_out(journal, typed, home):
    typed("one", "old")
    journal.ingest()
    (home / ".claude/history.jsonl").unlink()
    typed("two", "old", at=TEN_O_CLOCK + 1000)

    assert journal.ingest().prompts() == ["one", "two"]


@pytest.mark.parametrize("is_named", [True, False])
def test_forget_takes_a_sessions_history_too(transcript, journal, typed, is_named):
    typed("feed the wombat", transcript.id if is_named else None)
    journal.ingest(transcript.prompt("feed the wombat")).ok("forget", transcript.id, "--yes")
    typed("later", "another")

    journal.ingest().ok("ingest", "--rebuild")

    assert journal.prompts() == ["later"]


def test_forget_takes_the_same_prompt_across_midnight_and_no_other(new, journal, typed):
    midnight = TEN_O_CLOCK + 14 * 3_600_000
    typed("run the tests", at=midnight - 1000)
    typed("run the tests", project="/y/other", at=midnight + 1000)
    typed("run the tests", at=midnight + 9 * 3_600_000)
    journal.ingest(new("s", at="2026-03-03T00:00:01Z").prompt("run the tests"))

    journal.ok("forget", "s", "--yes")
    journal.ok("ingest", "--rebuild")

    assert journal.column("SELECT timestamp FROM messages ORDER BY 1") == [
        "2026-03-03T00:00:01.000Z",
        "2026-03-03T09:00:00.000Z",
    ]


def test_a_transcript_that_carries_on_an_older_session_is_not_doubled(new, journal, other, typed):
    typed("feed the wombat", "old")
    journal.ingest().ingest(new("new", sessionId="old").prompt("feed the wombat"))
    assert journal.listed("--all") == ["new"] and journal.derived() == other.ingest().derived()

    journal.ok("forget", "new", "--yes")

    assert journal.ingest().prompts() == []


def test_a_later_stub_of_a_transcript_takes_no_prompt_away(new, journal, other, typed):
    typed("feed the wombat", "s")
    journal.ingest().ingest(stub := new("s", at="2026-05-01T10:00:00Z").command("exit"))

    assert journal.ingest(stub.prompt("more")).prompts() == ["feed the wombat", "more"]
    assert journal.derived() == other.ingest().derived()


def test_a_note_outlives_the_prompts_that_a_transcript_takes_over(transcript, journal, typed):
    typed("feed the wombat")
    journal.ingest().ok("note", "history", "precious")

    journal.ingest(transcript.prompt("feed the wombat"))

    assert journal.found("precious") and journal.prompts() == ["feed the wombat"]


def test_an_excluded_session_that_is_gone_stays_out(transcript, journal, typed, configure):
    configure('exclude = ["/x/client"]')
    typed("hidden", transcript.id)
    journal.ingest(transcript.prompt("hidden").using(cwd="/x/client").reply())
    transcript.path.unlink()

    configure('exclude = ["/x/client", "/x/more"]')

    assert journal.ingest().prompts() == []


def test_exclude_covers_the_history(journal, typed, configure):
    configure('exclude = ["/x/client"]')
    typed("hidden", "a", project="/x/client/src")
    typed("hidden too", project="/x/client")
    typed("shown", "b")

    assert journal.ingest().prompts() == ["shown"]


def test_a_line_of_unknown_shape_is_archived_and_reported(journal, typed, home):
    (home / ".claude/history.jsonl").write_text('{"v": 2, "said": "hello"}\n')
    typed("known", "old")

    outcome = journal.run("ingest", "--strict")

    assert outcome.status == 0 and "history.jsonl has lines" in outcome.err
    assert b'{"v": 2, "said": "hello"}' in journal.everything_held()
    assert journal.run("ingest", "--quiet") == (0, "", "")
    assert journal.prompts() == ["known"] and "history.jsonl has lines" in journal.ok("doctor")


def test_a_plan_and_tasks_are_kept_searched_and_shown(new, journal, home):
    transcript = new(slug="calm-owl").chat()
    plan, tasks = home / ".claude/plans/calm-owl.md", home / ".claude/tasks" / transcript.id
    plan.parent.mkdir()
    tasks.mkdir(parents=True)
    plan.write_text("# Herd the wombats\nDraft")
    (tasks / "1.json").write_text(json.dumps({"subject": "Count quokkas", "status": "completed"}))
    journal.ingest(transcript)
    plan.write_text("# Herd the wombats")
    journal.ingest()

    plan.unlink()
    journal.ok("ingest", "--rebuild")

    assert journal.found("wombats") == journal.found("quokkas") == [transcript.id]
    assert all(
        text in journal.ok("show", "0") for text in ("Herd the wombats", "[x] Count quokkas")
    )
    assert journal.found("draft") == []


def test_a_task_of_an_unknown_shape_is_a_note_in_doctor(transcript, journal, home):
    tasks = home / ".claude/tasks" / transcript.id
    tasks.mkdir(parents=True)
    (tasks / "1.json").write_text("[1, 2]")
    transcript.chat().save()

    assert journal.run("ingest", "--strict").status == 0
    assert "1.json" in journal.ok("doctor")


def test_nothing_else_in_claude_codes_folder_is_read(new, journal, home):
    (home / ".claude/plans").mkdir()
    (home / ".claude/private.md").write_text("hunter2")
    (home / ".claude/.credentials.json").write_text("hunter2")
    (home / ".claude/plans/linked.md").symlink_to("../private.md")
    linked = new(slug="linked").chat()
    linked.side_file("a.txt", b"").with_name("b.txt").symlink_to(home / ".claude/private.md")

    journal.ingest(new(slug="../private").chat(), linked).ok("ingest", home / ".claude")

    assert sorted(journal.column("SELECT role FROM archive_files")) == ["side", *["transcript"] * 2]


def test_team_members_are_linked(new, journal):
    lead, member = new(teamName="red").chat(), new(teamName="red").chat()
    journal.ingest(lead, member, new(teamName="blue").chat())

    assert journal.json("show", lead.id)["teammate_ids"] == [member.id]
    assert "team red" in journal.ok("show", member.id)
