"""Real processes that are killed, starved, or run at once."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.builder import Transcript, line
from tests.driver import Journal, file_size_limit, heed_ctrl_c, memory_limit, posix_only, wait_until

pytestmark = posix_only
SESSIONS = 24


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A history large enough for workers, and the rows that it must give."""
    projects = tmp_path_factory.mktemp("large") / "projects"
    for number in range(SESSIONS):
        transcript = Transcript(projects, f"s{number:02d}").chat()
        for call in range(150):
            transcript.bash(
                f"make {call}", f"wombat {number} {call} " * 60, toolUseResult="x" * 4000
            )
        transcript.save()
    reference = Journal(projects.parent / "journal.db")
    assert reference.spawn("ingest", projects).status == 0
    return projects, reference.derived()


def has_written(journal, size):
    with suppress(OSError):
        return journal.db.stat().st_size + os.path.getsize(f"{journal.db}-wal") >= size


@pytest.mark.parametrize("size", [0, 100_000, 600_000, 4_000_000])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "Ctrl-C"])
def test_the_next_run_finishes_what_was_cut_off(journal, large, how, size):
    projects, rows = large
    with journal.start("ingest", projects, start_new_session=True) as process:
        wait_until(lambda: has_written(journal, size) or process.poll() is not None)
        # A terminal interrupts the whole group. A kill leaves the workers to end by themselves.
        with suppress(ProcessLookupError):
            (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        _, errors = process.communicate(timeout=60)

    assert "Traceback" not in errors
    assert journal.column("PRAGMA integrity_check") == ["ok"]
    assert journal.spawn("ingest", "--quiet", projects) == (0, "", "")
    assert journal.derived() == rows
    journal.assert_sound()


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_ctrl_c_while_the_workers_start_prints_nothing(journal, large):
    with journal.start("ingest", large[0], start_new_session=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        wait_until(lambda: process.poll() is not None or len(children.read_text().split()) > 1)
        time.sleep(0.05)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)

        assert process.communicate(timeout=60)[1] == ""


# A thread stands in for a busy worker. It says when Python has begun to wait for it.
_SLOW_TO_EXIT = """
import threading, time
from journal import cli

def outlast():
    threading.main_thread().join()
    print("waiting", flush=True)
    time.sleep(600)

threading.Thread(target=outlast).start()
cli.main()
"""


def test_ctrl_c_while_it_exits_prints_nothing():
    with subprocess.Popen(
        [sys.executable, "-c", _SLOW_TO_EXIT, "--version"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    ) as process:
        assert "waiting\n" in process.stdout
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            time.sleep(0.2)

        assert process.stderr.read() == ""


# A rebuild that kills itself at its nth batch. It commits every 64 KiB, and reads 128 KiB a step.
_DYING_REBUILD = """
import itertools, os, signal, sys
from journal import cli
from journal.derive import parse_step
from journal.ingest import deriving
from journal.store import transactions
from journal.store.row_writer import RowWriter

transactions.DERIVE_COMMIT_BYTES, parse_step.STEP_BYTES = 2**16, 2**17
deriving.BIG_JOB_BYTES = 2**40
batches, write, fatal = itertools.count(1), RowWriter.write, int(sys.argv.pop(1))

def write_then_die(writer, batch):
    write(writer, batch)
    if next(batches) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

RowWriter.write = write_then_die
cli.main()
"""


@pytest.mark.parametrize("batch", [1, 3, 25])
def test_a_killed_rebuild_leaves_the_old_rows(journal, large, batch):
    projects, rows = large
    journal.spawn("ingest", projects)
    arguments = [str(batch), "--db", journal.db, "ingest", "--rebuild", projects]

    killed = subprocess.run([sys.executable, "-c", _DYING_REBUILD, *arguments])

    assert killed.returncode == -signal.SIGKILL and journal.derived() == rows
    waiting = journal.value("SELECT count(*) FROM stale_sessions")
    assert (waiting < SESSIONS) == (batch == 25), "the last kill must come after some commits"
    assert f"{waiting} older sessions are waiting" in journal.run("search", "wombat").err
    journal.assert_sound()
    assert journal.spawn("ingest", "--quiet", projects) == (0, "", "")
    assert journal.derived() == rows and "waiting" not in journal.run("search", "wombat").err


@pytest.mark.parametrize("room", [50_000, 700_000, 3_000_000])
def test_a_full_disk_is_named_and_loses_nothing(journal, large, room):
    projects, rows = large

    outcome = journal.spawn("ingest", projects, preexec_fn=file_size_limit(room))

    assert outcome.status == 2 and "disk is full" in outcome.err and outcome.err.count("\n") == 1
    assert journal.spawn("ingest", "--quiet", projects) == (0, "", "")
    assert journal.derived() == rows
    journal.assert_sound()


def test_four_first_ingests_at_once(journal, large):
    projects, rows = large

    running = [journal.start("ingest", "--quiet", projects) for _ in range(4)]

    assert [(*one.communicate(), one.returncode) for one in running] == [("", "", 0)] * 4
    assert journal.derived() == rows


def test_search_datasette_and_backup_answer_during_a_rebuild(journal, other, large, serve):
    projects, rows = large
    journal.spawn("ingest", projects)
    web = serve(journal)
    other.db.parent.mkdir()

    with journal.start("ingest", "--rebuild", projects) as process:
        while process.poll() is None:
            assert journal.json("search", "wombat")["total"] == SESSIONS
            assert len(web.get("/journal/sessions.json?_shape=array").json()) == SESSIONS
            journal.ok("backup", other.db, "--force")
            assert other.value("SELECT count(*) FROM tool_calls") == SESSIONS * 150

    assert process.returncode == 0 and other.derived() == rows


def test_a_reader_is_not_held_up_by_a_writer(transcript, journal):
    journal.ingest(transcript.chat())

    with closing(sqlite3.connect(journal.db, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        db.execute("DELETE FROM messages")
        assert journal.found("build") == [transcript.id]


def test_a_200_mb_line_is_archived_without_being_held_whole(transcript, journal):
    before, after = map(line, transcript.prompt("before").prompt("after").records)
    with transcript.save(before).path.open("ab") as file:
        file.writelines([b'{"type":"user","message":"', *[b"x" * 10**6] * 200, b'"}\n', after])

    outcome = journal.spawn("ingest", preexec_fn=memory_limit(190))

    assert outcome.status == 0 and f"{transcript.path}:2: longer than 64 MiB" in outcome.err
    assert journal.prompts() == ["before", "after"]
    assert journal.value("SELECT size FROM archive_files") == transcript.path.stat().st_size
