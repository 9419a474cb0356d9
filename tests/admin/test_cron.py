import subprocess

import pytest

from tests.builder import Transcript
from tests.driver import Journal, posix_only

pytestmark = posix_only
THEIRS = "# mine\nMAILTO=me\n\n0 3 * * * backup\n"


def test_one_line_is_managed_and_the_others_are_left(journal, crontab):
    crontab.write_text(THEIRS)

    journal.ok("cron", "install")
    journal.ok("cron", "install", "--every", "2h")

    (ours,) = crontab.read_text().removeprefix(THEIRS).splitlines()
    assert ours.startswith("0 */2 * * * ") and ours in journal.ok("cron", "status")
    journal.ok("cron", "remove")
    assert crontab.read_text() == THEIRS and "Not installed" in journal.ok("cron", "status")


def test_the_line_works_silently_in_a_bare_environment(transcript, crontab, tmp_path):
    journal = Journal(tmp_path / "it's 100% odd/journal.db")
    transcript.chat("修复").save()
    journal.ok("cron", "install")
    command = crontab.read_text().split(maxsplit=5)[5]
    assert "%" not in command.replace("\\%", "")

    bare = {"HOME": str(tmp_path / "another"), "PATH": "/nowhere"}
    ran = subprocess.run(
        command.replace("\\%", "%"), shell=True, env=bare, cwd="/", capture_output=True
    )

    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert journal.listed() == [transcript.id]


def test_a_crontab_that_cannot_be_read_is_not_replaced(journal, stand_in, home):
    stand_in("crontab", "sys.exit('denied') if sys.argv[1] == '-l' else open('written', 'w')")

    assert "denied" in journal.refuses("cron", "install")
    assert not (home / "written").exists()


@pytest.mark.parametrize("every", ["7m", "90m", "0m", "2d", "often"])
def test_a_period_that_cron_cannot_keep_is_refused(journal, crontab, every):
    assert every in journal.refuses("cron", "install", "--every", every)


@pytest.mark.parametrize(
    ("system", "expected"), [("linux", "OnUnitActiveSec=15min"), ("darwin", "<integer>900")]
)
def test_without_cron_the_equivalent_is_printed(journal, monkeypatch, system, expected):
    monkeypatch.setattr("sys.platform", system)

    outcome = journal.run("cron", "install")

    assert outcome.status == 1 and expected in outcome.out and str(journal.db) in outcome.out


def run_line(crontab, home):
    command = crontab.read_text().split(maxsplit=5)[5]
    subprocess.run(command, shell=True, env={"HOME": str(home)}, check=True)


@pytest.fixture
def at_work(home):
    return Transcript(home / ".claude-work/projects", "work").chat().save()


def test_the_line_reads_a_source_that_is_added_later(journal, crontab, home, at_work):
    journal.ok("cron", "install")
    journal.ok("sources", "add", at_work.projects)

    run_line(crontab, home)

    assert journal.listed() == ["work"]


@pytest.mark.parametrize("accounts", [(".claude", ".claude-work"), (".claude-work", ".claude")])
def test_a_second_install_keeps_the_first_ones_source(
    transcript, journal, crontab, home, at_work, monkeypatch, accounts
):
    transcript.chat().save()
    for account in accounts:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / account))
        said = journal.run("cron", "install").err

    run_line(crontab, home)

    assert sorted(journal.listed()) == [transcript.id, "work"]
    assert f"The earlier line read {home / accounts[0]}" in said


@pytest.mark.parametrize("is_copied", [False, True])
@pytest.mark.parametrize(
    ("old", "edited"),
    [
        (" ingest ", " ingest ~/.claude-work "),
        (" ingest ", " ingest $HOME/.claude-work >> /x/log "),
        (" JOURNAL_CONFIG", " CLAUDE_CONFIG_DIR=$HOME/.claude-work JOURNAL_CONFIG"),
    ],
)
def test_a_folder_that_was_written_into_the_line_is_kept(
    journal, crontab, home, at_work, old, edited, is_copied
):
    journal.ok("cron", "install")
    line = crontab.read_text()
    crontab.write_text((line if is_copied else "") + line.replace(old, edited))

    journal.ok("cron", "install")
    run_line(crontab, home)

    assert journal.listed() == ["work"]


def test_a_second_install_says_which_journal_is_no_longer_fed(journal, other, crontab):
    journal.ok("cron", "install")

    assert f"The earlier line fed {journal.db}" in other.run("cron", "install").err


def test_doctor_says_when_the_line_feeds_another_journal(journal, other, crontab):
    other.ok("cron", "install")

    assert other.checks()["cron"]["status"] == "ok"
    assert journal.checks()["cron"]["summary"] == f"Feeds another journal, {other.db}"


@pytest.fixture
def fed_from_work(journal, crontab, home, at_work, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude-work"))
        journal.ingest().ok("cron", "install")


def test_a_source_that_is_away_just_then_is_kept(journal, home, at_work, fed_from_work):
    (home / ".claude-work").rename(home / "unmounted")
    assert f"The earlier line read {home / '.claude-work'}" in journal.run("cron", "install").err
    (home / "unmounted").rename(home / ".claude-work")

    assert len(journal.ingest(at_work.prompt("more")).prompts()) == 3


def test_removing_a_source_says_if_the_line_still_names_it(journal, at_work, fed_from_work):
    journal.ok("sources", "add", at_work.projects)

    assert "still names it" in journal.run("sources", "remove", at_work.projects).err


def test_a_second_install_says_which_config_file_lapses(journal, crontab, home, monkeypatch):
    (own := home / "own.toml").write_text('exclude = ["app"]')
    with monkeypatch.context() as shell:
        shell.setenv("JOURNAL_CONFIG", str(own))
        journal.ok("cron", "install")

    assert f"no longer goes by the config file {own}" in journal.run("cron", "install").err
