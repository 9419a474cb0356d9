"""A session wins for being about the query, and not for being long enough to contain it."""

import pytest

QUERY = "that time the invoice export got slow"


def long_session(new):
    """It has every word of the query, many times, and is about something else."""
    transcript = new(at="2026-03-09T10:00:00Z").chat("tidy the settings page")
    for number in range(40):
        transcript.reply(f"Reading part {number}.")
        word = ("time", "invoice", "export", "got", "slow")[number % 5]
        transcript.bash(f"cat part{number}", f"{word} {'lorem ipsum ' * 100}")
    return transcript.reply("The settings page is tidy.")


@pytest.mark.parametrize(
    "about",
    [
        lambda one: one.chat("the invoice export is slow"),
        lambda one: one.chat().prompt("and?").reply("The invoice export was slow for one query."),
        lambda one: one.using(gitBranch="fix/slow-invoice-export").chat(),
        lambda one: one.chat().bash("git commit -F m", "[main 1a2b3c4] Mend slow invoice export"),
        lambda one: one.chat().edit("/x/app/invoice/slow_export.py"),
    ],
    ids=["request", "conclusion", "branch", "commit", "changed file"],
)
def test_a_short_session_about_it_beats_a_long_one_that_contains_it(new, journal, about):
    wanted, long = about(new()), long_session(new)
    journal.ingest(wanted, long, *(new().chat() for _ in range(6)))

    assert journal.found(QUERY) == [wanted.id, long.id]


def test_a_conclusion_outweighs_a_remark_on_the_way(new, journal):
    concluded = new().chat().prompt("go on").reply("Looking around.").bash("ls")
    concluded.reply("The pool leaked its connections.")
    remarked = new(at="2026-03-09T10:00:00Z").chat().prompt("go on")
    remarked.reply("The pool leaked its connections.").bash("ls").reply("Looking around, all done.")
    journal.ingest(concluded, remarked)

    assert journal.found("pool leaked") == [concluded.id, remarked.id]


def test_a_subject_that_git_only_listed_does_not_win(new, journal):
    subject = "Retry the upload when the token expires"
    worked = new().chat("uploads fail once the token expires, so retry")
    listed = new(at="2026-03-09T10:00:00Z").chat().bash("git log --oneline", f"1a2b3c4 {subject}")
    journal.ingest(worked, listed)

    assert journal.found(subject) == [worked.id, listed.id]


def test_a_message_pasted_from_tool_output_wins_as_typed(new, journal):
    message = "could not lock the config file because it exists"
    failed = new().chat().bash("make", f"error: {message}")
    talked = new().chat("lock the config file if it exists, or it could not work")
    journal.ingest(failed, talked)

    assert journal.found(message) == [failed.id, talked.id]


def test_the_projects_own_path_is_no_part_of_a_changed_files_name(new, journal):
    journal.ingest(new(cwd="/x/app").chat().edit("/x/app/src/pool.py"))

    assert journal.rows("SELECT kind, text FROM topics") == [("file", "src/pool.py")]


def test_a_hit_on_a_branch_gets_a_command_that_works(new, journal):
    journal.ingest(new(gitBranch="fix/wombat").chat())

    (result,) = journal.json("search", "wombat")["results"]

    assert [(hit["kind"], hit["snippet"]) for hit in result["hits"]] == [("branch", "fix/wombat")]
    assert "  journal show 00000001\n" in journal.ok("search", "wombat")
