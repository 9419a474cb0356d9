"""Pastes, task lists and plans, which Claude Code keeps apart from their session's transcript."""

import json
import os

import pytest

from tests.builder import TEN_O_CLOCK
from tests.driver import ASCII_LOCALE

DIGEST = "0123456789abcdef"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_task(home, list_name, subject="Count wombats"):
    return write(home / ".claude/tasks" / list_name / "1.json", json.dumps({"subject": subject}))


@pytest.fixture
def pasted(typed, home):
    """Adds a line of history whose paste is in the cache, and gives the paste's file."""

    def add(session, text="wombat stack trace", digest=DIGEST, **more):
        pastes = {"1": {"id": 1, "type": "text", "contentHash": digest}}
        typed("[Pasted text #1 +40 lines] why?", session, pastedContents=pastes, **more)
        return write(home / f".claude/paste-cache/{digest}.txt", text)

    return add


@pytest.mark.parametrize("session", ["gone", None])
def test_a_paste_outlives_the_cache(journal, pasted, session):
    paste = pasted(session)
    journal.ingest()
    paste.unlink()

    journal.ok("ingest", "--rebuild")

    assert journal.prompts() == ["wombat stack trace why?"]
    assert len(journal.found("wombat", "--all")) == 1


def test_a_paste_that_is_written_after_its_line_is_found(journal, pasted):
    paste = pasted("gone")
    paste.unlink()
    assert journal.ingest().prompts() == ["[Pasted text #1 +40 lines] why?"]

    write(paste, "wombat")

    assert journal.ingest().prompts() == ["wombat why?"]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_paste_is_archived_beside_a_transcript_and_not_doubled(
    transcript, journal, pasted, is_named
):
    pasted(transcript.id if is_named else None)

    journal.ingest(transcript.prompt("wombat stack trace why?"))

    assert journal.prompts() == ["wombat stack trace why?"]
    assert journal.value("SELECT count(*) FROM archive_files WHERE role = 'paste'") == 1


@pytest.mark.parametrize("is_named", [True, False])
def test_forget_takes_the_paste_for_good(transcript, journal, other, pasted, is_named):
    pasted(transcript.id if is_named else None)
    other.ingest(transcript.prompt("wombat stack trace why?"))

    journal.ingest().ok("forget", transcript.id, "--yes")

    assert b"wombat" not in journal.ingest().everything_held()
    journal.ok("merge", other.db)
    assert b"wombat" not in journal.everything_held()


def test_a_merge_leaves_out_the_paste_of_a_line_that_was_never_seen_here(
    transcript, journal, other, pasted
):
    journal.ingest(transcript.prompt("wombat stack trace why?")).ok(
        "forget", transcript.id, "--yes"
    )
    pasted(None)

    journal.ok("merge", other.ingest().db)

    assert b"wombat" not in journal.everything_held()


def test_a_paste_that_two_sessions_share_stays_with_the_other(journal, pasted):
    pasted("one", at=TEN_O_CLOCK - 10**8)
    paste = pasted("two")
    journal.ingest()
    paste.unlink()

    journal.ok("forget", "one", "--yes")
    journal.ok("ingest", "--rebuild")

    assert journal.found("wombat", "--all") == ["two"]


def test_no_other_file_is_taken_for_a_paste(journal, pasted, home):
    write(home / ".claude/paste-cache/unnamed.txt", "wombat")
    pasted("gone", digest="../private")

    assert b"wombat" not in journal.ingest().everything_held()


@pytest.fixture(params=["paste", "short task list", "team's task list", "moved plan"])
def attached(request, new, home, pasted):
    """A session with wombats in one file that is not its transcript."""
    project = home / "app"
    transcript = new(cwd=project, slug="calm-owl", teamName="red").chat().save()
    match request.param:
        case "paste":
            pasted(transcript.id, "Count wombats", project=str(project), at=TEN_O_CLOCK - 10**8)
        case "short task list":
            write_task(home, f"session-{transcript.id[:8]}")
        case "team's task list":
            write_task(home, "red")
        case "moved plan":
            write(home / ".claude/settings.json", '{"plansDirectory": "./notes"}')
            write(project / "notes/calm-owl.md", "# Count wombats")
    return transcript


def test_it_is_read_with_its_session(attached, journal):
    assert journal.ingest().found("wombats") == [attached.id]
    assert "Count wombats" in journal.ok("show", attached.id)


def test_forget_covers_it(attached, journal):
    journal.ingest().ok("forget", attached.id, "--yes")

    assert b"wombats" not in journal.ingest().everything_held()


def test_exclude_covers_it(attached, journal, configure):
    configure('exclude = ["app"]')

    assert b"wombats" not in journal.ingest().everything_held()


@pytest.mark.parametrize("settings", ["settings.json", "settings.local.json"])
def test_a_project_can_move_its_own_plans(new, journal, home, settings):
    project = home / "app"
    write(project / ".claude" / settings, '{"plansDirectory": "docs/plans"}')
    write(project / "docs/plans/calm-owl.md", "# Count wombats")
    write(project / "docs/plans/roadmap.md", "# Quokkas")
    transcript = new(cwd=project, slug="calm-owl").chat()

    assert journal.ingest(transcript).found("wombats") == [transcript.id]
    assert b"Quokkas" not in journal.everything_held()


@pytest.mark.parametrize(
    "settings",
    ["{", "[]", *(json.dumps({"plansDirectory": one}) for one in (7, "", "\0", "~\ud800"))],
)
def test_settings_that_name_no_folder_stop_nothing(new, journal, home, settings):
    write(home / ".claude/settings.json", settings)
    write(home / ".claude/plans/calm-owl.md", "# Count wombats")

    assert len(journal.ingest(new(slug="calm-owl").chat()).found("wombats")) == 1


def test_a_folder_that_the_locale_cannot_spell_stops_nothing(new, journal, home):
    write(home / ".claude/settings.json", '{"plansDirectory": "pläne"}')
    new(cwd=home / "café", slug="calm-owl").chat().save()

    assert journal.spawn("ingest", "--quiet", env=os.environ | ASCII_LOCALE).status == 0


def test_a_paste_that_the_transcript_lacks_is_found(transcript, journal, pasted):
    pasted(transcript.id)

    journal.ingest(transcript.prompt("[Pasted text #1 +40 lines] why?"))

    assert journal.found("wombat", "--all", "--in", "paste") == [transcript.id]
    assert "wombat stack trace" in journal.ok("show", transcript.id)
    journal.ingest(transcript.prompt("again: wombat stack trace"))
    assert journal.column("SELECT kind FROM documents") == []


def test_a_paste_that_comes_after_its_session_was_forgotten_goes_too(transcript, journal, pasted):
    paste = pasted(None)
    paste.unlink()
    journal.ingest(transcript.prompt("wombat stack trace why?")).ok(
        "forget", transcript.id, "--yes"
    )

    write(paste, "wombat stack trace")

    assert b"wombat" not in journal.ingest().everything_held()
    assert journal.prompts() == []


@pytest.mark.parametrize("folder", ["My Team", "My-Team", "my-team"])
def test_a_teams_name_may_be_simplified_for_its_folder(new, journal, home, folder):
    write_task(home, folder)

    assert len(journal.ingest(new(teamName="My Team").chat()).found("wombats")) == 1


@pytest.mark.parametrize("how", ["forget", "exclude"])
def test_a_list_that_is_kept_out_does_not_go_to_an_earlier_team(new, journal, home, configure, how):
    new(teamName="red").chat().save()
    write_task(home, "blue", "Count quokkas")
    os.utime(home / ".claude/tasks/blue/1.json", (TEN_O_CLOCK / 1000,) * 2)
    own = new(teamName="blue").chat().save()
    later = new(cwd="/x/secret", teamName="red", at="2026-04-01T00:00:00Z").chat().save()
    write_task(home, "red")
    if how == "forget":
        journal.ingest().ok("forget", later.id, "--yes")
    else:
        configure('exclude = ["secret"]')

    assert b"wombats" not in journal.ingest().everything_held()
    assert journal.found("quokkas") == [own.id]


@pytest.mark.parametrize("is_excluded", [False, True])
def test_a_list_does_not_go_to_a_later_team(new, journal, home, configure, is_excluded):
    earlier = new(cwd="/x/secret", teamName="red").chat().save()
    os.utime(write_task(home, "red"), (TEN_O_CLOCK / 1000,) * 2)
    new(teamName="red", at="2026-04-01T00:00:00Z").chat().save()
    configure('exclude = ["secret"]' if is_excluded else "")

    assert journal.ingest().found("wombats") == ([] if is_excluded else [earlier.id])


def test_teams_with_nearly_one_name_keep_their_own_lists(new, journal, home):
    one, another = (new(teamName=name).chat().save() for name in ("a_b", "a-b"))
    write_task(home, "a_b")
    write_task(home, "a-b", "Count quokkas")

    assert (journal.ingest().found("wombats"), journal.found("quokkas")) == ([one.id], [another.id])
