import json
import os
import shutil
import subprocess

import pytest

from tests.builder import Transcript, folder_of
from tests.driver import files_in, posix_only

pytestmark = posix_only


@pytest.fixture(autouse=True)
def claude(stand_in):
    account = "os.environ.get('CLAUDE_CONFIG_DIR')"
    stand_in("claude", f"print(json.dumps([os.getcwd(), {account}, *sys.argv[1:]]))")


@pytest.fixture
def app(home):
    """An awkward directory."""
    directory = home / "it's $(a) dir"
    (directory / ".git").mkdir(parents=True)
    return directory


@pytest.fixture(params=["run", "printed"])
def resume(request, journal, real_path):
    """Gives where claude was started, its account and its arguments, and then what was said."""

    def run(transcript):
        if request.param == "run":
            outcome = journal.spawn("resume", transcript.id)
            assert outcome.status == 0, outcome
            return json.loads(outcome.out), outcome.err
        outcome = journal.run("resume", transcript.id, "--print")
        assert outcome.status == 0, outcome
        tools = os.path.dirname(shutil.which("env", path=real_path))
        variables = {**os.environ, "PATH": f"{os.environ['PATH']}:{tools}"}
        printed = subprocess.check_output(outcome.out, shell=True, env=variables)
        return json.loads(printed), outcome.err

    return run


def copies_of(transcript, home):
    return list(home.rglob(transcript.path.name))


def test_it_restores_and_starts_where_the_session_was_launched(new, journal, app, resume):
    transcript = new(cwd=app).prompt("go").using(cwd="/x/else").chat()
    journal.ingest(transcript)
    transcript.path.unlink()

    assert resume(transcript)[0] == [str(app), None, "--resume", transcript.id]
    assert transcript.path.read_bytes() == transcript.bytes()


def test_without_its_worktree_it_starts_in_the_project(new, journal, app, home, resume):
    transcript = new(cwd=app / ".claude/worktrees/fix").chat()
    journal.ingest(transcript)

    started, said = resume(transcript)

    assert started == [str(app), None, "--resume", transcript.id]
    assert "no longer exists" in said and f"starts in its project, {app}" in said
    assert copies_of(transcript, home) == [transcript.path]


def test_without_its_project_it_starts_here(transcript, journal, home, resume):
    journal.ingest(transcript.chat())

    started, said = resume(transcript)

    assert started[0] == str(home) and "/x/app, which no longer exists" in said


def test_a_transcript_that_has_moved_is_used_and_not_copied(new, journal, app, home, resume):
    transcript = new(cwd=app).chat()
    journal.ingest(transcript)
    (elsewhere := home / "elsewhere").mkdir()
    moved = transcript.path.parent.rename(transcript.projects / folder_of(elsewhere))

    assert resume(transcript)[0] == [str(elsewhere), None, "--resume", transcript.id]
    journal.ok("restore", transcript.id)
    assert copies_of(transcript, home) == [moved / transcript.path.name]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_it_goes_back_to_its_own_account(journal, app, home, resume, is_deleted):
    account = home / ".claude-work"
    transcript = Transcript(account / "projects", "work", cwd=app).chat().save()
    journal.ok("ingest", account)
    if is_deleted:
        shutil.rmtree(transcript.path.parent)

    assert resume(transcript)[0] == [str(app), str(account), "--resume", "work"]
    assert copies_of(transcript, home) == [transcript.path]


def test_the_standard_account_is_run_without_the_variable(new, journal, app, monkeypatch, resume):
    transcript = new(cwd=app).chat()
    journal.ingest(transcript)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(app.parent / ".claude-work"))

    assert resume(transcript)[0] == [str(app), None, "--resume", transcript.id]


def test_a_transcript_outside_any_account_is_named_by_its_path(journal, app, home, resume):
    transcript = Transcript(home / "backup/projects", "kept", cwd=app).chat().save()
    journal.ok("ingest", transcript.projects)

    assert resume(transcript)[0] == [str(app), None, "--resume", str(transcript.path)]
    assert copies_of(transcript, home) == [transcript.path]


def test_a_trimmed_transcript_comes_back_with_its_latest_turns(new, journal, app, resume):
    transcript = new(cwd=app).chat().chat().chat()
    journal.ingest(transcript)
    del transcript.records[:-2]
    journal.ingest(transcript.prompt("the latest turn").reply("Done."))
    transcript.path.unlink()

    resume(transcript)

    assert transcript.path.read_bytes() == transcript.bytes()


def test_a_file_that_is_ahead_of_the_archive_is_left(new, journal, app, resume):
    transcript = new(cwd=app).chat()
    journal.ingest(transcript)
    transcript.prompt("not ingested yet").save()

    resume(transcript)

    assert transcript.path.read_bytes() == transcript.bytes()


def test_an_older_copy_catches_up_if_the_archive_has_all_of_it(new, journal, app, resume):
    transcript = new(cwd=app).chat()
    older = transcript.bytes()
    journal.ingest(transcript.prompt("the latest turn").reply())
    os.utime(transcript.save(older).path, (0, 0))

    resume(transcript)

    assert transcript.path.read_bytes() == transcript.bytes()


def test_an_older_copy_with_bytes_of_its_own_is_never_replaced(new, journal, app, resume):
    transcript = new(cwd=app).chat()
    older = transcript.bytes() + b'{"type":"custom-title","customTitle":"only here"}\n'
    journal.ingest(transcript.prompt("the latest turn").reply())
    os.utime(transcript.save(older).path, (0, 0))

    assert "lacks turns that the archive holds" in resume(transcript)[1]
    assert transcript.path.read_bytes() == older


def test_print_writes_nothing_that_its_command_does_not_need(new, journal, app, home):
    transcript = new(cwd=app).chat()
    agent = transcript.delegate("look").save()
    journal.ingest(transcript)
    agent.path.unlink()
    before = files_in(home)

    journal.ok("resume", transcript.id, "--print")
    assert files_in(home) == before
    assert "writes nothing" in " ".join(journal.ok("resume", "--help").split())

    journal.spawn("resume", transcript.id)
    assert agent.path.read_bytes() == agent.bytes()


def test_without_claude_nothing_is_restored(transcript, journal, home):
    journal.ingest(transcript.chat())
    transcript.path.unlink()
    (home / "bin/claude").unlink()

    assert "no `claude` on your PATH" in journal.refuses("resume", "0")
    assert not transcript.path.exists()


def test_what_restore_wrote_catches_up_too(new, journal, app, resume):
    transcript = new(cwd=app).chat().chat().chat()
    journal.ingest(transcript)
    del transcript.records[:-2]
    journal.ingest(transcript.prompt("the latest turn").reply("Done."))
    transcript.path.unlink()
    journal.ok("restore", transcript.id)

    resume(transcript)

    assert transcript.path.read_bytes() == transcript.bytes()


@pytest.mark.parametrize("added", [b"", b'{"type":"custom-title","customTitle":"mended"}\n'])
def test_a_file_whose_last_turns_were_cut_off_since_is_left(new, journal, app, resume, added):
    transcript = new(cwd=app).chat()
    shorter = transcript.bytes() + added
    journal.ingest(transcript.prompt("a turn that breaks it").reply())
    transcript.save(shorter)
    journal.ingest()

    assert "lacks turns" in resume(transcript)[1]
    assert transcript.path.read_bytes() == shorter


@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_copy_set_aside_since_the_last_ingest_is_put_back(new, journal, app, resume, is_emptied):
    transcript = new(cwd=app).chat()
    journal.ingest(transcript)
    transcript.prompt("not ingested yet").save().path.rename(f"{transcript.path}.superseded-1")
    if is_emptied:
        transcript.path.touch()

    assert resume(transcript)[0] == [str(app), None, "--resume", transcript.id]
    assert transcript.path.read_bytes() == transcript.bytes()


@pytest.mark.parametrize("name", [".claude-work", ".claude-old-job"])
def test_an_account_whose_folder_has_gone_is_still_its_own(journal, app, home, resume, name):
    transcript = Transcript(home / name / "projects", "work", cwd=app).chat().save()
    journal.ok("ingest", home / name)
    shutil.rmtree(home / name)

    assert resume(transcript)[0] == [str(app), str(home / name), "--resume", "work"]
    assert copies_of(transcript, home) == [transcript.path]


def test_it_says_when_it_restores_to_another_place(journal, app, home, resume):
    transcript = Transcript(home / "mnt/usb/projects", "kept", cwd=app).chat().save()
    journal.ok("ingest", transcript.projects)
    shutil.rmtree(home / "mnt")

    assert f"It came from {transcript.path.parent}" in resume(transcript)[1]
    assert not (home / "mnt").exists()


def test_it_follows_the_account_of_the_latest_turns(new, journal, app, home, resume):
    transcript, work = new(cwd=app).chat().save(), home / ".claude-work"
    first, before = transcript.path, transcript.bytes()
    transcript.path = work / first.relative_to(home / ".claude")
    transcript.prompt("went on at work").reply().save()
    journal.ok("ingest", work, home / ".claude")
    transcript.path.unlink()

    assert resume(transcript)[0][1] == str(work)
    assert (first.read_bytes(), transcript.path.read_bytes()) == (before, transcript.bytes())


def test_accounts_that_share_their_sessions_are_not_switched(
    new, journal, app, home, monkeypatch, resume
):
    transcript, work = new(cwd=app).chat(), home / ".claude-work"
    journal.ingest(transcript)
    work.mkdir()
    (work / "projects").symlink_to(transcript.projects)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(work))

    assert resume(transcript)[0] == [str(app), str(work), "--resume", transcript.id]


def test_a_backup_is_not_continued_in_place_of_the_account(new, journal, app, home, resume):
    transcript = new(cwd=app).chat()
    journal.ingest(transcript)
    shutil.copytree(home / ".claude", home / ".claude.bak")
    transcript.path.unlink()

    assert resume(transcript)[0] == [str(app), None, "--resume", transcript.id]
    assert transcript.path.read_bytes() == transcript.bytes()


def test_a_move_to_an_added_account_is_followed(new, journal, app, home, resume):
    transcript, work = new(cwd=app).chat(), home / "accounts/work"
    (work / "projects").mkdir(parents=True)
    (work / ".claude.json").write_text("{}")
    journal.ok("sources", "add", work)
    journal.ingest(transcript)
    transcript.path.parent.rename(work / "projects" / folder_of(app))

    assert resume(transcript)[0] == [str(app), str(work), "--resume", transcript.id]
    assert len(copies_of(transcript, home)) == 1
