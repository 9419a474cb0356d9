import subprocess

import pytest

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
