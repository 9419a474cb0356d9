import pytest


def works(journal, *arguments):
    days = journal.json("digest", *arguments)["days"]
    return [work for day in days for project in day["projects"] for work in project["sessions"]]


def test_a_day_tells_what_was_asked_and_done(new, journal):
    transcript = new().prompt("make the importer resumable please").reply().edit("/x/app/io.py")
    transcript.bash('git commit -m "Resume imports"', "[main 1a2b3c4] Resume imports")
    transcript.note(
        "pr-link", prUrl="https://example.com/o/r/pull/7", timestamp="2026-03-02T10:05Z"
    )
    transcript.prompt("thanks").reply("## Done\n\nIt **resumes** now.\n```\ncode\n```")
    journal.ingest(transcript.title("Importer"), new().prompt("a trivial one"))

    assert journal.ok("digest", "2026-03-02").split("\n") == [
        "# Monday, 2 March 2026",
        "",
        "1 session (and 1 trivial) · 1m active · <$0.01",
        "",
        "## app",
        "",
        "- **Importer** (`00000001`, 1m, <$0.01)",
        "  - Asked: “make the importer resumable please”, and 1 more",
        "  - Ended: It resumes now.",
        "  - Changed: `io.py` (+2 -1)",
        "  - Committed: Resume imports",
        "  - Pull request: https://example.com/o/r/pull/7",
        "",
        "*Costs are estimates at API list prices.*",
        "",
    ]


def test_a_session_that_spans_days_is_on_each_with_that_days_part(transcript, journal):
    transcript.prompt("monday").reply().edit("a.py").at("2026-03-04T09:00:00Z")
    journal.ingest(transcript.prompt("wednesday").reply("Over.").edit("b.py"))

    parts = works(journal, "2026-03-01..2026-03-07")

    assert [(w["asked"], [f["path"] for f in w["files"]]) for w in parts] == [
        (["monday"], ["a.py"]),
        (["wednesday"], ["b.py"]),
    ]
    assert [w["subtitle"] for w in parts] == [None, None]
    assert sum(w["cost_usd"] for w in parts) == journal.json("stats")["totals"]["cost_usd"]
    assert journal.ok("digest", "2026-03-03") == "No sessions on Tuesday, 3 March 2026.\n"


@pytest.mark.parametrize(
    ("zone", "moment", "day"),
    [
        ("UTC", "2026-03-02T23:30:00Z", "2026-03-02"),
        ("Pacific/Auckland", "2026-03-02T11:30:00Z", "2026-03-03"),
        ("America/Los_Angeles", "2026-03-02T07:30:00Z", "2026-03-01"),
        ("Asia/Kathmandu", "2026-03-02T18:14:00Z", "2026-03-02"),
        ("Asia/Kathmandu", "2026-03-02T18:16:00Z", "2026-03-03"),
        # The day on which the clocks go back has 25 hours.
        ("America/New_York", "2026-11-02T04:30:00Z", "2026-11-01"),
    ],
)
def test_work_counts_on_its_local_day(new, journal, time_zone, zone, moment, day):
    journal.ingest(new(at=moment).chat("late work"))
    time_zone(zone)

    assert [one["date"] for one in journal.json("digest", "2026-01-01..2026-12-31")["days"]] == [
        day
    ]
    assert works(journal, day)[0]["asked"] == ["late work", "thanks"]


def test_until_alone_starts_at_the_beginning(new, journal):
    journal.ingest(new().chat(), new(at="2026-03-09T10:00:00Z").chat())

    assert len(works(journal, "--until", "2026-03-05")) == 1
    assert journal.ok("digest", "--until", "2026-01-01") == "No sessions up to 2026-01-01.\n"


def test_secrets_are_masked(transcript, journal):
    key = "ghp_" + "Ab1Cd2Ef3" * 4
    journal.ingest(transcript.chat(f"use {key}").reply(f"Used {key}").edit(f"/x/app/{key}"))

    assert "Ab1" not in journal.ok("digest", "2026-03-02") + journal.ok("digest", "9y", "--json")


def test_a_range_that_runs_backwards_is_refused(journal):
    assert "ends before it starts" in journal.refuses("digest", "2026-03-05..2026-03-01")
