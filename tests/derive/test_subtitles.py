"""A subtitle says what came of a session, from the best evidence."""

import pytest

from tests.derive.test_commits import commit

KEY = "ghp_" + "Ab1Cd2Ef3" * 4


def subtitle(journal):
    return journal.json("list")[0]["subtitle"]


def test_better_evidence_replaces_worse(new, journal):
    transcript = new().chat("ship it")
    assert subtitle(journal.ingest(transcript)) is None

    transcript.edit("/x/app/tests/test_io.py", "", "a\n" * 9).edit("/x/app/io.py")
    assert subtitle(journal.ingest(transcript)) == "Changed io.py and test_io.py"

    transcript.using(gitBranch="fix/resume").edit("/x/app/cli.py")
    assert (
        subtitle(journal.ingest(transcript))
        == "Changed cli.py, io.py and 1 more file on fix/resume"
    )

    transcript.tool("ExitPlanMode", {"plan": "# Plan: Resumable imports\n\nSteps"})
    assert subtitle(journal.ingest(transcript)) == "Resumable imports"

    commit(commit(commit(transcript, "Fix lint"), "Resume imports"), "Save the offset")
    assert subtitle(journal.ingest(transcript)) == "Resume imports, and 2 more commits"

    transcript.bash("gh pr create --title 'Make imports resumable'", "https://h.io/o/app/pull/7")
    assert subtitle(journal.ingest(transcript)) == "Make imports resumable (#7)"


def test_a_plan_without_edits_is_only_planned(transcript, journal):
    transcript.chat().call(
        "ExitPlanMode", {"plan": "# Plan\n\n## Context\nMove the cache to disk."}
    )

    assert subtitle(journal.ingest(transcript)) == "Planned: Move the cache to disk."


def test_the_commit_that_fits_the_branch_leads(transcript, journal):
    for subject in ("Drain the buffer", "Let replicate relay"):
        commit(transcript.chat(), subject, branch="sam/replicate")

    assert subtitle(journal.ingest(transcript)) == "Let replicate relay, and 1 more commit"


def test_a_review_names_its_branch(new, journal):
    journal.ingest(new(gitBranch="sam/retry-uploads").chat("review the changes in this branch"))

    assert subtitle(journal) == "On sam/retry-uploads"


def test_a_subagents_work_is_its_parents(transcript, journal):
    journal.ingest(transcript.chat(), commit(transcript.delegate("do it"), "Resume imports"))

    assert subtitle(journal) == "Resume imports"


@pytest.mark.parametrize(
    "command",
    ["list", "search ship", "show 0", "show 0 --outline", "export 0", "export 0 --format html"],
)
def test_it_is_shown_with_secrets_masked(transcript, journal, command):
    journal.ingest(commit(commit(transcript.chat("ship it"), f"Rotate {KEY}"), "Other"))

    assert "Rotate ghp_[redacted], and 1 more commit" in journal.ok(*command.split())


def test_it_is_not_shown_where_it_adds_nothing(transcript, journal):
    journal.ingest(commit(transcript.chat().title("Resume the imports"), "Resume imports"))

    assert journal.ok("list").count("Resume") == 1


def test_search_puts_the_session_that_it_describes_first(new, journal):
    opened = new().chat("ship it")
    opened.bash("gh pr create --title 'Retry wombat uploads'", "https://h.io/o/app/pull/7")
    listed = new(at="2026-03-03T10:00:00Z").chat().reply("I saw a wombat retry, and some uploads.")
    journal.ingest(opened, listed.reply("That is all."))

    assert journal.found("retry wombat uploads") == [opened.id, listed.id]
    assert journal.found("wombat", "--in", "subtitle") == [opened.id]
