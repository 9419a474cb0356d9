import json
import subprocess

import pytest

from journal.store import lock
from tests.driver import posix_only

THEIRS = {
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say fertig ✓"}]}]},
}


def event(transcript, **more):
    return json.dumps({"transcript_path": str(transcript.path), **more})


@pytest.fixture
def settings(home, projects):
    return home / ".claude/settings.json"


def test_it_ingests_that_session_alone(new, journal):
    ours, _ = new().prompt("one"), new().chat().save()
    agent = ours.delegate("look").save()

    named = event(ours.save(), agent_transcript_path=str(agent.path))
    assert journal.run("hook", stdin=named) == (0, "", "")
    journal.ok("hook", stdin=event(ours.prompt("two").save()))

    assert journal.messages() == [("prompt", "one"), ("prompt", "two"), ("task", "look")]


@pytest.mark.parametrize("given", ["", "junk", "[]", "{}", '{"transcript_path": "/no.jsonl"}'])
def test_it_exits_0_whatever_it_is_given(journal, given):
    assert journal.run("hook", stdin=given)[:2] == (0, "")


def test_it_exits_0_whatever_is_wrong(transcript, journal, configure):
    assert journal.run("hook", "--nonsense")[:2] == (0, "")
    configure("nonsense")
    assert journal.run("hook", stdin=event(transcript.chat().save()))[:2] == (0, "")


def test_it_does_not_wait_on_a_busy_journal(transcript, journal):
    journal.ingest()

    with lock.held(journal.db):
        assert journal.spawn("hook", stdin=event(transcript.chat().save())) == (0, "", "")

    assert journal.listed() == [] and journal.ingest().listed() == [transcript.id]


def test_a_problem_that_it_meets_is_left_for_ingest_to_report(transcript, journal):
    transcript.chat().note("hologram").save()

    assert journal.run("hook", stdin=event(transcript)) == (0, "", "")
    assert "hologram" in journal.run("ingest").err


@posix_only
def test_install_adds_a_working_command_and_remove_takes_only_that(transcript, journal, settings):
    before = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    settings.write_text(before, encoding="utf-8")

    for _ in range(2):
        journal.ok("hook", "install")
    theirs, ours = json.loads(settings.read_bytes())["hooks"]["Stop"]
    given = event(transcript.chat().save()).encode()
    subprocess.run(ours["hooks"][0]["command"], shell=True, input=given, check=True)
    journal.ok("hook", "remove")

    assert theirs == THEIRS["hooks"]["Stop"][0] and journal.listed() == [transcript.id]
    assert settings.read_text(encoding="utf-8") == before


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '// note\n{"a": 1}'])
@pytest.mark.parametrize("action", ["install", "remove"])
def test_settings_that_cannot_be_parsed_are_untouched(journal, settings, text, action):
    settings.write_text(text)

    assert "was not changed" in journal.refuses("hook", action)
    assert settings.read_text() == text


def test_linked_settings_stay_linked(journal, settings, home):
    (home / "dotfile.json").write_text("{}")
    settings.symlink_to(home / "dotfile.json")

    journal.ok("hook", "install")

    assert settings.is_symlink() and "SessionEnd" in (home / "dotfile.json").read_text()
