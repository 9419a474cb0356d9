"""`browse`, and `show` and `resume` with no id, on a real terminal and off one."""

import json
import os
import re
import select
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest

from tests.driver import COMMAND, heed_ctrl_c, wait_until

ENTER, ESCAPE, CTRL_C, CTRL_O, CTRL_R, CTRL_T, CTRL_Y = "\r\x1b\x03\x0f\x12\x14\x19"
OPENS, CLOSES = "\x1b[?1049h", "\x1b[?1049l"


class Terminal:
    def __init__(self, fd, process):
        self._fd, self.process, self._unread = fd, process, b""

    def _read(self):
        with suppress(OSError):
            while select.select([self._fd], [], [], 0)[0] and (more := os.read(self._fd, 65536)):
                self._unread += more
        return self._unread

    def shows(self, *texts):
        """Wait for each text in turn."""
        for text in map(str.encode, texts):
            wait_until(lambda text=text: text in self._read())
            self._unread = self._unread.partition(text)[2]
        return self

    def type(self, keys):
        os.write(self._fd, keys.encode())
        return self

    def status(self):
        wait_until(lambda: (self._read(), self.process.poll())[1] is not None)
        return self.process.returncode


@pytest.fixture
def terminal(journal, monkeypatch):
    """Runs a command on a terminal of 80 by 24, which it must leave as it found it."""
    termios = pytest.importorskip("termios")
    monkeypatch.setenv("TERM", "xterm")

    @contextmanager
    def run(*arguments, **streams):
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        modes = termios.tcgetattr(theirs)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs) | streams
        with journal.start(*arguments, **streams, preexec_fn=heed_ctrl_c) as process:
            try:
                yield Terminal(ours, process)
                assert termios.tcgetattr(theirs) == modes
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)

    return run


@pytest.fixture
def wombat(new, journal, home):
    """The older of two sessions."""
    older = new(cwd=home).chat("look around").bash("ls burrow").prompt("feed the wombat").chat()
    journal.ingest(older, new(cwd=home, at="2026-03-03T10:00:00Z").chat("weigh the quokka"))
    return older


@pytest.fixture
def paged(stand_in, home):
    """Gives what `less` was last run with."""
    stand_in(
        "less",
        "seen = {'jump': sys.argv[1:], 'text': sys.stdin.read(), 'flags': os.environ['LESS']}\n"
        f"json.dump(seen, open({str(home / 'paged.json')!r}, 'w'))\n"
        "print('paged')",
    )
    return lambda: json.loads((home / "paged.json").read_text())


@pytest.fixture
def claude(stand_in):
    stand_in(
        "claude",
        "import signal\n"
        "print('resumed', *sys.argv[1:], signal.getsignal(signal.SIGINT) != signal.SIG_IGN)",
    )


def test_browse_reads_as_show_does_and_comes_back_as_it_was(terminal, journal, wombat, paged):
    with terminal("browse") as user:
        user.shows("quokka").type("wombat" + ENTER).shows(CLOSES, "paged", OPENS, "1 session")
        user.type(CTRL_Y).shows("\x1b]52;c;", wombat.id)
        assert user.type(ESCAPE).shows(CLOSES).status() == 0
    from_picker = paged()

    suggested = re.search("journal (show .*)", journal.ok("search", "wombat"))[1]
    with terminal(*shlex.split(suggested)) as user:
        assert user.status() == 0

    assert from_picker["jump"] and from_picker == paged() | {"flags": "-FX -R -+F -+E -+X"}


def test_a_hit_in_a_subagent_opens_the_subagent(terminal, transcript, journal, paged):
    journal.ingest(transcript, transcript.chat().delegate("look").reply("I found a potoroo."))

    with terminal("show", "--around", "potoroo") as user:
        assert user.shows("subagent reply").type(ENTER).status() == 0

    assert "I found a potoroo." in paged()["text"]


def test_with_no_pager_the_text_stays_until_enter(terminal, wombat):
    with terminal("browse", "wombat") as user:
        user.shows("1 session").type(ENTER).shows(CLOSES, "feed the", "Press Enter to go back.")

        assert user.type("\n").shows(OPENS, "1 session").type(CTRL_C).status() == 130


def test_a_session_that_cannot_be_read_is_a_line_on_the_screen(terminal, journal, wombat, paged):
    with terminal("browse", "wombat") as user:
        user.shows("1 session")
        journal.ok("forget", wombat.id, "--yes")

        assert user.type(ENTER).shows(OPENS, "No session has an id").type(ESCAPE).status() == 0


@pytest.mark.parametrize(("options", "has_tools"), [([], True), (["--no-tools"], False)])
def test_show_reads_the_choice_with_its_options(terminal, wombat, paged, options, has_tools):
    with terminal("show", *options) as user:
        assert user.shows("quokka").type("wombat" + ENTER).shows(CLOSES, "paged").status() == 0

    assert "feed the" in paged()["text"] and ("ls burrow" in paged()["text"]) == has_tools


@pytest.mark.parametrize(("command", "key"), [("resume", ENTER), ("browse", CTRL_R)])
def test_resuming_after_reading_starts_the_agent(terminal, wombat, paged, claude, command, key):
    with terminal(command) as user:
        user.shows("quokka").type("wombat" + CTRL_O).shows("paged", OPENS, "1 session")

        assert user.type(key).shows(CLOSES, f"resumed --resume {wombat.id} True").status() == 0


def test_resume_can_print_the_command(terminal, journal, wombat):
    command = journal.ok("resume", wombat.id, "--print").strip()

    with terminal("resume", "--print") as user:
        assert user.shows("quokka").type("wombat" + ENTER).shows(CLOSES, command).status() == 0


@pytest.mark.parametrize(("key", "status"), [(ESCAPE, 1), (CTRL_C, 130)])
def test_leaving_with_no_choice(terminal, wombat, key, status):
    with terminal("resume") as user:
        assert user.shows("quokka").type(key).shows(CLOSES).status() == status


def test_being_killed_restores_the_terminal(terminal, wombat):
    with terminal("browse") as user:
        user.shows("quokka").process.terminate()

        assert user.shows(CLOSES).status() == 130


def test_leaving_waits_for_a_star_to_be_saved(terminal, journal, wombat):
    with terminal("browse", "wombat") as user:
        with closing(sqlite3.connect(journal.db)) as ingest:
            ingest.execute("BEGIN IMMEDIATE")
            user.shows("1 session").type(CTRL_T).shows("★").type(ESCAPE)
            user.shows(CLOSES, "Waiting to save the star")

        assert user.status() == 0 and journal.listed("--starred") == [wombat.id]


def test_browse_takes_free_text_and_filters(terminal, wombat):
    with terminal("browse", "the", "-quokka", "--until", "2026-03-02") as user:
        assert user.shows("the -quokka", "1 session").type(ESCAPE).status() == 0


def test_what_cannot_be_browsed_fails_before_the_picker_opens(terminal, journal):
    with terminal("show") as user:
        assert user.shows("There is no journal at").status() == 2
    journal.ingest()
    with terminal("browse", "--project", "nope") as user:
        assert user.shows("No project is called nope").status() == 1


@pytest.mark.parametrize("command", ["show", "resume", "show --full", "resume --print"])
def test_off_a_terminal_the_id_is_required(journal, command):
    expected = f"journal: Missing argument 'ID'.\nSee `journal {command.split()[0]} --help`.\n"

    assert journal.refuses(*command.split()) == expected


def test_off_a_terminal_browse_points_to_search(journal):
    (line,) = journal.refuses("browse", "wombat").splitlines()

    assert "`journal search`" in line


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_half_a_terminal_is_not_enough(terminal, wombat, stream):
    with terminal("show", **{stream: subprocess.DEVNULL}) as user:
        assert user.shows("Missing argument 'ID'.").status() == 2


@pytest.mark.parametrize(("term", "options"), [("dumb", []), ("xterm", ["--json"])])
def test_no_picker_on_a_dumb_terminal_or_for_json(terminal, wombat, monkeypatch, term, options):
    monkeypatch.setenv("TERM", term)

    with terminal("show", *options) as user:
        assert user.shows("Missing argument 'ID'.").status() == 2


@pytest.mark.parametrize("command", ["--help", "browse", "show 00000001", "resume 00000001"])
def test_textual_is_imported_only_for_the_picker(journal, wombat, command):
    traced = [sys.executable, "-X", "importtime", *COMMAND[1:], "--db", journal.db]

    trace = subprocess.run([*traced, *command.split()], capture_output=True, text=True).stderr

    assert "journal.cli.picker" in trace and "textual" not in trace
