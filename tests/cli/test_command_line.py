"""Parsing the command line, and the help."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from journal.cli import app, commands
from tests.driver import COMMAND


@pytest.mark.parametrize(
    "arguments",
    [
        "--db chosen.db ingest",
        "--db=chosen.db ingest",
        "ingest --db chosen.db",
        "--db other.db ingest --db=chosen.db",
    ],
)
def test_the_last_db_option_wins_over_the_environment(journal, home, arguments):
    journal.ok(*arguments.split())

    assert (home / "chosen.db").exists()
    assert not journal.db.exists() and not (home / "other.db").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "--db chosen.db hook install",
        "--db other.db hook --db chosen.db install",
        "hook --db other.db install --db chosen.db",
    ],
)
def test_db_reaches_a_subcommand(journal, home, arguments):
    journal.ok(*arguments.split())

    assert "chosen.db" in (home / ".claude/settings.json").read_text()


def test_db_before_the_command_reaches_completion(transcript, journal):
    words = ["journal", "--db", journal.ingest(transcript.chat()).db.as_posix(), "show", "000"]
    asked = {"_JOURNAL_COMPLETE": "complete_bash", "COMP_WORDS": " ".join(words), "COMP_CWORD": "4"}

    offered = subprocess.check_output(COMMAND, env=os.environ | asked, text=True)

    assert offered.split() == [transcript.id]


@pytest.mark.parametrize("mistake", ["hook --nope", "hook nope", "hook --db", "--db a.db hook -x"])
def test_a_mistake_in_the_hook_does_not_block_the_agent(journal, mistake):
    outcome = journal.run(*mistake.split())

    assert (outcome.status, outcome.out) == (0, "") and outcome.err.startswith("journal: ")


def test_a_mistake_in_installing_the_hook_is_an_error(journal):
    assert "journal hook install --help" in journal.refuses("hook", "install", "--nope")


@pytest.mark.parametrize("words", ["git --force-with-lease=main", "-- --all", "git -wombat"])
def test_words_that_start_with_a_dash_are_part_of_the_query(transcript, journal, words):
    journal.ingest(transcript.chat("run git push --all --force-with-lease=main"))

    assert journal.found(*words.split()) == [transcript.id]


def test_a_misspelt_command_gets_a_suggestion(journal):
    assert "Did you mean 'search'" in journal.refuses("serach")


@pytest.mark.parametrize("arguments", [[], ["--help"], ["--db", "a.db"]], ids=" ".join)
def test_the_help_groups_every_command_in_80_columns_of_plain_text(journal, arguments):
    text = journal.ok(*arguments)

    modules = {path.stem for path in Path(commands.__file__).parent.glob("[a-z]*.py")}
    assert set(re.findall(r"(?m)^  (\w+)  ", text)) == modules
    assert all(f"\n{heading}:\n" in text for heading in app.SECTIONS)
    assert text.isascii() and "\x1b" not in text and max(map(len, text.splitlines())) <= 80


def test_only_the_command_that_runs_is_imported(journal):
    verbose = [sys.executable, "-v", *COMMAND[1:], "list", "--db", journal.ingest().db]

    trace = subprocess.run(verbose, capture_output=True, text=True).stderr

    assert re.findall(r"import 'journal\.cli\.commands\.(\w+)'", trace) == ["list"]
