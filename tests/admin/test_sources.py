import json
import os
import shutil

import pytest

from tests.builder import Transcript
from tests.driver import ASCII_LOCALE, files_in

COWORK = "Library/Application Support/Claude/local-agent-mode-sessions"


@pytest.fixture
def at_work(home):
    return Transcript(home / ".claude-work/projects", "work").chat("wombat").save()


@pytest.fixture
def in_cowork(home):
    task = home / COWORK / "account/organisation/local_7"
    transcript = Transcript(task / ".claude/projects", "cowork").chat("quokka").save()
    (task / "outputs").mkdir()
    for other in ("audit.jsonl", "outputs/data.jsonl"):
        (task / other).write_bytes(Transcript(task, "audit").chat("numbat").bytes())
    return transcript


def paths_of(listed):
    return [one["path"] for one in listed]


def test_it_lists_what_is_read_and_what_is_not(new, journal, projects, home, at_work, in_cowork):
    journal.ingest(new().chat(), new().chat())
    new().chat().save()

    listing = journal.json("sources")

    (own,) = listing["sources"]
    assert (own["path"], own["origin"]) == (str(projects), "default")
    assert (own["transcripts"], own["sessions"]) == (3, 2) and own["last_change"]
    assert paths_of(listing["noticed"]) == [str(at_work.projects), str(home / COWORK)]
    assert [place["transcripts"] for place in listing["noticed"]] == [1, 1]
    assert "3 transcripts, last changed" in journal.ok("sources")


def test_listing_makes_no_journal(journal, at_work):
    assert ".claude-work" in journal.ok("sources") and not journal.db.parent.exists()


def test_doctor_mentions_a_place_until_it_is_read(journal, at_work):
    check = journal.ingest().checks()["not read"]
    assert f"journal sources add {at_work.projects}" in check["remedy"]

    journal.ok("sources", "add", at_work.projects)

    assert "not read" not in journal.checks()


@pytest.mark.parametrize("named", [".claude-work", "~/.claude-work/projects/"])
def test_an_added_source_is_read_until_it_is_removed(transcript, journal, at_work, named):
    for _ in range(2):
        journal.ok("sources", "add", named)
    assert sorted(journal.ingest(transcript.chat()).listed()) == [transcript.id, "work"]
    assert [one["origin"] for one in journal.json("sources")["sources"]] == ["default", "added"]

    journal.ok("sources", "remove", named)
    journal.ingest(at_work.prompt("quokka"))

    assert journal.found("wombat") == ["work"] and journal.found("quokka") == []


def test_an_added_source_joins_those_of_the_config(transcript, journal, at_work, configure):
    configure('sources = ["~/.claude"]')
    journal.ok("sources", "add", at_work.projects)

    assert len(journal.ingest(transcript.chat()).listed()) == 2


def test_a_source_that_has_gone_is_reported_until_it_is_removed(journal, at_work):
    journal.ok("sources", "add", "~/.claude-work")
    journal.ingest()
    shutil.rmtree(at_work.projects.parent)
    assert ".claude-work" in journal.run("ingest").err and "Missing" in journal.ok("sources")

    journal.ok("sources", "remove", "~/.claude-work")

    assert ".claude-work" not in journal.run("ingest").err + journal.run("doctor").out
    assert journal.listed() == ["work"]


def test_a_backup_on_another_machine_does_not_take_the_sources_along(journal, other, at_work):
    journal.ok("sources", "add", at_work.projects)
    other.db.parent.mkdir()
    journal.ingest().ok("backup", other.db)

    assert [one["origin"] for one in other.json("sources")["sources"]] == ["default"]


@pytest.mark.parametrize(
    ("action", "path", "cause"),
    [
        ("add", "nowhere", "does not exist"),
        ("add", "~", "much besides transcripts"),
        ("add", "config.toml", "not a transcript"),
        ("remove", "nowhere", "not one of the added sources"),
        ("remove", "~/.claude", "by default"),
    ],
)
def test_a_wrong_path_is_explained(journal, configure, action, path, cause):
    configure("")

    assert cause in journal.refuses("sources", action, path)


def test_a_source_of_the_config_is_removed_there(journal, at_work, configure):
    configure('sources = ["~/.claude-work"]')

    assert "config.toml. Remove it there" in journal.refuses("sources", "remove", "~/.claude-work")


@pytest.mark.parametrize("below", ["", "account/organisation/local_7"])
def test_of_cowork_only_the_transcripts_are_sessions(journal, home, in_cowork, below):
    journal.ok("sources", "add", home / COWORK / below)

    assert journal.ingest().listed("--all") == ["cowork"]
    assert b"numbat" not in journal.everything_held()


def test_the_hook_follows_a_source_in_and_out(journal, at_work):
    settings = at_work.projects.parent / "settings.json"
    journal.ok("hook", "install")
    assert not settings.exists()

    journal.ok("sources", "add", at_work.projects)
    assert "Stop" in json.loads(settings.read_bytes())["hooks"]
    assert journal.checks()["hook"]["status"] == "ok"

    journal.ok("sources", "remove", at_work.projects)
    assert json.loads(settings.read_bytes()) == {}


def test_adding_a_source_installs_no_hook_that_was_not_asked_for(journal, at_work):
    before = files_in(at_work.projects.parent)

    journal.ok("sources", "add", at_work.projects)

    assert files_in(at_work.projects.parent) == before


def test_a_backup_of_a_config_folder_gets_no_hook(journal, home):
    backup = Transcript(home / ".claude-backup/projects", "old").chat().save().projects.parent
    journal.ok("hook", "install")

    journal.ok("sources", "add", backup)

    assert not (backup / "settings.json").exists()


def test_an_added_source_is_read_in_any_locale(journal, home):
    source = Transcript(home / "büro/projects", "work").chat().save().projects
    journal.ok("sources", "add", source)

    assert journal.spawn("ingest", "--quiet", env=os.environ | ASCII_LOCALE).status == 0
    assert journal.only_session().id == "work"


def test_a_cowork_tasks_own_task_list_is_read(journal, home, in_cowork):
    (tasks := in_cowork.projects.parent / "tasks/cowork").mkdir(parents=True)
    (tasks / "1.json").write_text('{"subject": "Count wombats"}')
    journal.ok("sources", "add", home / COWORK)

    assert journal.ingest().found("wombats") == ["cowork"]
