import json
import subprocess
import threading
from contextlib import ExitStack

import pytest

from journal.ingest import hook_run
from journal.store import lock
from tests.driver import Journal, posix_only, wait_until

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


@pytest.mark.parametrize("folder", ["projects/-x-app--claude-worktrees-fix", "elsewhere"])
def test_a_transcript_that_is_not_where_it_is_said_to_be_is_found(
    transcript, journal, home, folder
):
    wrong = home / ".claude" / folder / transcript.chat().save().path.name

    journal.ok(
        "hook", stdin=json.dumps({"transcript_path": str(wrong), "session_id": transcript.id})
    )

    assert journal.listed() == [transcript.id]


@pytest.mark.parametrize("name", ["Stop", "StopFailure", "SessionEnd"])
def test_a_reply_that_is_written_after_the_hook_starts_is_read(transcript, journal, name):
    journal.ingest()
    given = event(transcript.prompt("go").save(), hook_event_name=name)

    def flush():
        wait_until(journal.prompts)
        transcript.reply("wombat").save()

    late = threading.Thread(target=flush)
    late.start()
    journal.ok("hook", stdin=given)
    late.join()

    assert journal.messages() == [("prompt", "go"), ("reply", "wombat")]


def test_the_installed_hook_waits_for_a_busy_journal(transcript, journal, monkeypatch):
    journal.ingest()
    given = event(transcript.chat().save(), hook_event_name="SessionEnd")

    with ExitStack() as busy:
        busy.enter_context(lock.held(journal.db))
        monkeypatch.setattr(hook_run.time, "sleep", lambda seconds: busy.close())
        journal.ok("hook", "--wait", 60, stdin=given)

    assert journal.listed() == [transcript.id]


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


def entries_in(settings):
    hooks = json.loads(settings.read_bytes())["hooks"]
    return {
        name: [entry for group in groups for entry in group["hooks"]]
        for name, groups in hooks.items()
    }


def test_turns_are_not_held_up_and_a_sessions_end_has_time(journal, settings):
    journal.ok("hook", "install")

    needs = {
        name: (entry.get("async"), entry.get("timeout"))
        for name, (entry,) in entries_in(settings).items()
    }
    assert needs == {
        "Stop": (True, None),
        "StopFailure": (True, None),
        "SubagentStop": (True, None),
        "SessionEnd": (None, 60),
    }


def test_released_entries_are_upgraded_in_place(journal, settings):
    released = f"CLAUDE_CONFIG_DIR=/c JOURNAL_CONFIG=/j.toml /bin/journal hook --db {journal.db}"
    ours, theirs = {"type": "command", "command": released}, {"type": "command", "command": "say"}
    groups = [{"hooks": [{**ours, "statusMessage": "mine"}]}, {"hooks": [theirs]}]
    names = ("Stop", "SubagentStop", "SessionEnd")
    settings.write_text(json.dumps({"hooks": dict.fromkeys(names, groups)}))
    assert "outdated" in journal.ingest().checks()["hook"]["details"][0]

    assert "Updated" in journal.run("hook", "install").err

    entries = entries_in(settings)
    for name in names:
        first, second = entries[name]
        assert (first["statusMessage"], second) == ("mine", theirs)
        assert first["command"] == entries["StopFailure"][0]["command"]
    assert journal.checks()["hook"]["status"] == "ok"


@posix_only
@pytest.mark.parametrize(
    ("folder", "has_arguments"), [("plain", False), ("a $b; (c)", False), ("it's", True)]
)
def test_the_command_needs_nothing_of_one_shell(
    transcript, settings, tmp_path, folder, has_arguments
):
    """PowerShell sets no variable in front of a command, and escapes a quote differently."""
    journal = Journal(tmp_path / folder / "journal.db")
    journal.ok("hook", "install")
    (entry,) = entries_in(settings)["SessionEnd"]
    given = event(transcript.chat().save(), hook_event_name="SessionEnd").encode()

    command = [entry["command"], *entry["args"]] if has_arguments else entry["command"]
    subprocess.run(command, shell=not has_arguments, input=given, check=True)

    assert journal.listed() == [transcript.id]
    assert "=" not in entry["command"] and '"' not in entry["command"]
    journal.ok("hook", "remove")
    assert json.loads(settings.read_bytes()) == {}


def test_an_upgrade_keeps_the_hooks_own_config_file(journal, settings, home, monkeypatch):
    monkeypatch.delenv("JOURNAL_CONFIG")
    (own := home / "own.toml").write_text('exclude = ["app"]')
    released = f"JOURNAL_CONFIG={own} /bin/journal hook --db {journal.db}"
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [{"command": released}]}]}}))

    journal.ok("hook", "install")

    (home / ".claude-work/projects").mkdir(parents=True)
    journal.ok("sources", "add", home / ".claude-work")

    for file in (settings, home / ".claude-work/settings.json"):
        assert f"--config {own} " in entries_in(file)["Stop"][0]["command"]


def test_install_says_which_journal_is_no_longer_fed(journal, other, settings):
    journal.ok("hook", "install")

    assert f"feeds {journal.db}" in other.checks()["hook"]["details"][0]
    assert f"fed {journal.db}" in other.run("hook", "install").err


@pytest.mark.parametrize("command", ["nice journal hook", "journal hook 2>/dev/null || true"])
def test_a_command_that_the_user_has_edited_is_kept_and_not_doubled(journal, settings, command):
    edited = {"type": "command", "command": command}
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [edited]}]}}))

    journal.ok("hook", "install")
    assert entries_in(settings)["Stop"] == [{**edited, "async": True}]

    journal.ok("hook", "remove")
    assert json.loads(settings.read_bytes()) == {}


def test_a_new_account_gets_the_hook_before_its_first_session(journal, home):
    (account := home / ".claude-new").mkdir()
    (account / ".claude.json").write_text("{}")
    journal.ok("hook", "install")

    journal.ok("sources", "add", account)

    assert "Stop" in entries_in(account / "settings.json")
