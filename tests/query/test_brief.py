from datetime import date

import pytest

from journal.query import dates
from tests.derive.test_commits import commit
from tests.query.test_filters import set_today

URL = "https://h.io/o/app/pull/7"


def brief(journal, when="2026-W10", *options):
    return [line for line in journal.ok("digest", when, "--brief", *options).split("\n") if line]


def test_work_is_grouped_by_branch_across_sessions_and_days(new, journal):
    monday = new().chat().edit("/x/app/io.py").using(gitBranch="fix/resume")
    commit(monday, "Resume imports", branch="fix/resume").reply()
    tuesday = new(at="2026-03-03T10:00:00Z", gitBranch="fix/resume").chat()
    tuesday.bash("gh pr create --title 'Make imports resumable'", URL).reply()
    left = new(at="2026-03-04T10:00:00Z", gitBranch="docs").chat(
        "ok, can you rewrite the manual? It is old"
    )
    left.edit("/x/app/a.md").tool(
        "TodoWrite", {"todos": [{"content": "Add an index", "status": "pending"}]}
    )
    review = new(cwd="/x/site").chat().title("Review the landing page")
    journal.ingest(monday, tuesday, left.reply(), review, new().prompt("a trivial one"))

    assert brief(journal) == [
        "# 2026-03-02 to 2026-03-08",
        "## app",
        "**Done**",
        f"- Make imports resumable ([#7]({URL}))",
        "**In progress**",
        "- Rewrite the manual (`docs`)",
        "**Next**",
        "- Add an index (`docs`)",
        "## site",
        "**Done**",
        "- Review the landing page",
    ]
    thread = journal.json("digest", "2026-W10", "--brief")["projects"][0]["threads"][0]
    assert (thread["session_ids"], thread["files"]) == ([monday.id, tuesday.id], ["io.py"])
    assert brief(journal, "2026-03-02", "--project", "app")[-1] == "- Resume imports (`fix/resume`)"


def test_later_commits_follow_up_on_their_pull_request(new, journal):
    first = new(gitBranch="fix/a").chat().bash("gh pr create -t 'Fix a'", URL).reply()
    later = commit(
        new(at="2026-03-10T10:00:00Z", gitBranch="fix/a").chat(), "Handle b", branch="fix/a"
    )
    journal.ingest(first, later.reply())

    assert brief(journal, "2026-W11")[-1] == f"- Handle b (follow-up to [#7]({URL}))"


def test_a_later_session_on_the_branch_settles_what_an_earlier_one_left(new, journal):
    left = new(gitBranch="fix/a").chat().edit("/x/app/a.py").prompt("[Request interrupted by user]")
    later = commit(
        new(at="2026-03-03T10:00:00Z", gitBranch="fix/a").chat(), "Fix a", branch="fix/a"
    )
    journal.ingest(left, later.reply())

    assert brief(journal, "2026-03-02")[2] == "**In progress**"
    assert brief(journal)[2:] == ["**Done**", "- Fix a (`fix/a`)"]


def test_only_the_latest_recap_names_a_next_step(new, journal):
    for day, step in ((2, "write the docs"), (3, "push the branch, if you want")):
        session = new(at=f"2026-03-0{day}T10:00:00Z").chat()
        journal.ingest(
            session.record("system", subtype="away_summary", content=f"Done. Next: {step}.")
        )

    assert brief(journal)[-2:] == ["**Next**", "- Push the branch"]


@pytest.mark.parametrize("spread", [1, 15])
@pytest.mark.parametrize("is_open", [False, True])
def test_a_busy_week_of_15_sessions_fits_in_350_words(new, journal, spread, is_open):
    subject = (
        "Keep the long explanation of {} that goes on and on for twenty words or more than that"
    )
    for number in range(15):
        session = new(cwd=f"/x/app{number % spread}").chat()
        for branch in (f"a{number}", f"b{number}"):
            commit(commit(session, subject.format(branch), branch=branch), subject, branch=branch)
        session.tool(
            "TodoWrite", {"todos": [{"content": subject, "status": "pending"}] * 5 * is_open}
        )
        session.reply().save()
    journal.ingest()

    text = journal.ok("digest", "2026-W10", "--brief")
    assert 300 < len(text.split()) <= 350 and "smaller" in text
    listed = journal.json("digest", "2026-W10", "--brief")["projects"]
    assert sum(len(project["threads"]) for project in listed) == 30


def test_work_that_failed_is_not_done_and_a_passing_chat_is_only_counted(new, journal):
    failed = (
        new().chat("fix the login loop").edit("/x/app/a.py").reply("I could not fix it. It loops.")
    )
    planned = new(at="2026-03-03T10:00:00Z").prompt("plan the cache")
    planned.call("ExitPlanMode", {"plan": "# Cache on disk"})
    journal.ingest(failed, planned, new().chat("run ls /tmp"))

    assert brief(journal)[2:] == [
        "**Done**",
        "- 1 smaller item",
        "**In progress**",
        "- Fix the login loop",
        "- Plan the cache",
        "**Next**",
        "- Carry out the plan: Cache on disk (Plan the cache)",
    ]


def test_several_commits_go_by_a_title_that_names_the_change(transcript, journal):
    commit(commit(transcript.chat().title("Add progress bars"), "Count bytes"), "Draw them")
    journal.ingest(transcript.reply("Want me to open a PR? If so, against which base?"))

    assert brief(journal)[3:] == [
        "- Add progress bars (2 commits)",
        "**Next**",
        "- Decide whether to open a PR",
    ]


def test_a_commit_on_main_joins_the_branch_that_it_was_moved_to(transcript, journal):
    commit(commit(transcript.chat(), "Fix a typo"), "Split the force flag")
    journal.ingest(commit(transcript, "Hint at it", branch="sam/force-flags").reply())

    assert brief(journal)[3:] == [
        "- Fix a typo",
        "- Split the force flag (`sam/force-flags`, 2 commits)",
    ]


def test_a_title_that_would_hide_the_changes_gives_way_to_them(new, journal):
    review = new().chat().edit("/x/app/NEWS.md").reply().title("Review the news")
    journal.ingest(
        review, new(at="2026-03-03T10:00:00Z").chat("ship it").edit("/x/app/a.py").reply()
    )

    assert brief(journal)[3:] == ["- Review the news (changed `NEWS.md`)", "- Update a.py"]


def test_a_linked_pull_request_ties_sessions_together_without_a_branch(new, journal):
    for subject in ("Resume imports", "Save the offset"):
        commit(new().chat(), subject).note("pr-link", prUrl=URL, prNumber=7).reply().save()

    assert brief(journal.ingest())[3:] == [f"- Resume imports ([#7]({URL}), 2 commits)"]


def test_a_quiet_week(journal):
    assert brief(journal.ingest()) == ["No sessions from 2026-03-02 to 2026-03-08."]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("last-week", "2025-12-22", "2025-12-28"),
        ("this-week", "2025-12-29", "2026-01-04"),
        ("Last Month", "2025-12-01", "2025-12-31"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("2026-W07", "2026-02-09", "2026-02-15"),
        ("2026-w1", "2025-12-29", "2026-01-04"),
        ("2026-01..2026-W07", "2026-01-01", "2026-02-15"),
    ],
)
def test_weeks_and_months(monkeypatch, text, first, last):
    set_today(monkeypatch, date(2026, 1, 2))

    assert tuple(map(str, dates.span(text))) == (first, last)


def test_since_takes_a_periods_first_day_and_until_its_last(new, journal):
    journal.ingest(
        *(new(at=f"2026-{day}T10:00:00Z").chat() for day in ("01-31", "02-01", "02-28", "03-01"))
    )

    assert len(journal.listed("--since", "2026-02", "--until", "2026-02")) == 2


@pytest.mark.parametrize("text", ["2026-13", "2025-W53", "2026-W00", "0000-01", "9999-W52"])
def test_a_period_that_does_not_exist_is_refused(journal, text):
    assert "is not a date" in journal.refuses("digest", text)
