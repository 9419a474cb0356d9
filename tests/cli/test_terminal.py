"""What every command owes to a terminal and to a pipe."""

import os
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from tests.driver import ASCII_LOCALE, COMMAND, posix_only

NASTY = "wombat [bold]x[link=a] \x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e " + "宽" * 90
READS = [
    *(["list"], ["search", "wombat"], ["show", "0", "--full"], ["show", "0"], ["blame", "a.py"]),
    *(["stats", "--by", "project"], ["stats", "--by", "tool"], ["secrets"]),
]


@pytest.fixture
def nasty(new, journal):
    transcript = new(cwd=f"/x/{NASTY}", folder="-x-odd", gitBranch=NASTY).chat(NASTY).reply(NASTY)
    transcript.tool(NASTY[:40], {"command": NASTY}, NASTY).edit("a.py", NASTY, "password=Zq8Lm2Vx")
    return journal.ingest(transcript.title(NASTY))


@pytest.mark.parametrize(
    "command", [*READS, ["digest", "2026-03-02"], ["export", "0"]], ids=" ".join
)
def test_transcript_text_cannot_act_on_a_terminal(nasty, command):
    outcome = nasty.run(*command)

    assert outcome.status == 0 and "[bold]x" in outcome.out
    assert not re.search("[\x1b\x07\x08\r\x9b\u202e]", outcome.out + outcome.err)


@pytest.mark.parametrize("columns", [80, 160])
@pytest.mark.parametrize("command", READS[:-1], ids=" ".join)
def test_output_fits_the_width(nasty, monkeypatch, command, columns):
    monkeypatch.setenv("COLUMNS", str(columns))

    assert max(map(cell_len, nasty.ok(*command).splitlines())) <= columns


@posix_only
def test_colour_only_on_a_terminal_and_never_with_no_color(nasty, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[1;33mwombat" in nasty.on_a_terminal("search", "wombat")

    monkeypatch.setenv("NO_COLOR", "1")
    for command in (["search", "wombat"], ["show", "0"]):
        assert "\x1b" not in nasty.on_a_terminal(*command)


@posix_only
def test_show_opens_the_pager_at_the_hit(transcript, journal, stand_in):
    stand_in("less", "print('at:', sys.stdin.readlines()[int(sys.argv[1][1:-1]) :][:2])")
    journal.ingest(transcript.chat().chat().prompt("feed the wombat").chat())

    assert re.match("at: .*wombat", journal.on_a_terminal("show", "0", "--around", "wombat"))


@posix_only
@pytest.mark.parametrize("is_reply", [True, False])
def test_the_pager_opens_with_a_hit_in_a_long_entry_on_the_screen(
    transcript, journal, stand_in, monkeypatch, is_reply
):
    stand_in("less", "print('at:', sys.stdin.readlines()[int(sys.argv[1][1:-1]) - 1 :][:23])")
    monkeypatch.setenv("LINES", "24")
    text = "lorem ipsum " * 400 + "feed the `wombat` now"
    journal.ingest(transcript.chat().reply(text) if is_reply else transcript.chat().bash("a", text))

    assert "wombat" in journal.on_a_terminal("show", "0", "--around", "the `wombat` now")


@posix_only
def test_a_progress_bar_only_on_a_terminal(journal, corpus_projects, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert "Indexing" in journal.on_a_terminal("ingest", corpus_projects)
    assert "Indexing" not in journal.spawn("ingest", "--rebuild", corpus_projects).err

    monkeypatch.setenv("TERM", "dumb")
    assert journal.on_a_terminal("ingest", "--rebuild", corpus_projects).startswith("Updated")


@pytest.mark.parametrize(("width", "has_bars"), [(68, False), (80, True)])
def test_stats_leaves_out_bars_that_do_not_fit(transcript, journal, monkeypatch, width, has_bars):
    monkeypatch.setenv("COLUMNS", str(width))

    shown = journal.ingest(transcript.chat()).ok("stats", "--by", "day")

    assert ("█" in shown) == has_bars and max(map(len, shown.splitlines())) <= width


@posix_only
def test_no_row_of_a_coloured_table_ends_in_spaces(new, journal, monkeypatch):
    """They would wrap into blank lines on a narrow terminal."""
    monkeypatch.setenv("TERM", "xterm")
    journal.ingest(new(cwd="/x/small").chat(), new(cwd="/x/large").chat().chat().chat())

    shown = journal.on_a_terminal("stats", "--by", "project")

    lines = re.sub(r"\x1b\[[0-9;]*m", "", shown).splitlines()
    assert "\x1b[36" in shown and [line for line in lines if line.endswith(" ")] == []


@posix_only
@pytest.mark.parametrize("command", [["show", "0"], ["search", "wombat"], ["list", "--json"]])
def test_a_closed_pipe_is_no_error(nasty, command):
    with nasty.start(*command) as process:
        process.stdout.close()

        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_an_ascii_locale_is_no_error(nasty):
    ascii_only = os.environ | ASCII_LOCALE

    assert "宽" in nasty.spawn("list", env=ascii_only).out


@pytest.mark.parametrize(
    "arguments", ["frobnicate", "list --nope", "list 0", "show", "stats --by x"]
)
def test_wrong_use_gets_a_short_error(journal, arguments):
    assert "--help" in journal.refuses(*arguments.split())


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("journal sea", "search"),
        ("journal show 000", "00000001-0000-4000-8000-000000000000"),
        ("journal list --project a", "app"),
    ],
)
def test_completion(transcript, journal, typed, offered):
    asked = {
        "_JOURNAL_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
        "JOURNAL_DB": str(journal.ingest(transcript.chat()).db),
    }

    assert subprocess.check_output(COMMAND, env=os.environ | asked, text=True).split() == [offered]


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("search wombat", {"zstandard"}),
        ("search wombat --since 2020-01-01", {"zstandard"}),
        ("ingest", {"msgspec", "rich"}),
        ("list", {"msgspec"}),
    ],
)
def test_everyday_commands_import_nothing_heavy(nasty, command, unneeded):
    traced = [sys.executable, "-X", "importtime", *COMMAND[1:], *command.split(), "--db", nasty.db]

    imported = set(subprocess.run(traced, capture_output=True, text=True).stderr.split())

    assert "sqlite3" in imported
    assert not imported & {"datasette", "rich.console", "sqlite_utils", "pydantic", *unneeded}
