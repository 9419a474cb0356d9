"""A large first ingest begins with the newest sessions, and that changes none of its rows."""

import os
import shlex
import shutil
import signal
import sqlite3
import time
from contextlib import suppress
from unittest.mock import Mock

import pytest

from journal.ingest import deriving, newest_first, sources
from journal.ingest.scan import Scan
from journal.store.row_writer import RowWriter
from tests.builder import Transcript
from tests.driver import ROOT, heed_ctrl_c, posix_only, wait_until

STUB = "<persisted-output>\nOutput too large. Full output saved to: /x/tool-results/big.txt\n"


def newest_of(projects):
    scan = Scan({})
    scan.add(sources.resolve(projects))
    newest, others = newest_first.split(scan.changed)
    assert sorted(newest + others) == sorted(scan.changed)
    return [unit.session.id for unit in newest]


@pytest.fixture
def is_large(monkeypatch):
    monkeypatch.setattr(deriving, "BIG_JOB_BYTES", 1)
    monkeypatch.setattr(newest_first, "LEAST_BYTES", 1)


def test_the_newest_week_goes_by_the_records_even_in_a_fresh_copy(new, projects, is_large):
    latest = new("latest", at="2026-03-20T10:00:00Z").chat()
    helper = latest.delegate("look into it").reply().save()
    latest.title("no time in this record").save()
    new("same-week", at="2026-03-15T10:00:00Z").chat().save()
    new("old", at="2026-03-02T10:00:00Z").chat().save()

    assert sorted(newest_of(projects)) == [helper.id, "latest", "same-week"]


def test_a_file_that_cannot_be_parsed_goes_by_its_own_time(new, projects, is_large):
    new("old", at="2026-03-02T10:00:00Z").chat().save()
    os.utime(new("junk").save(b"\xff{" * 9000).path, (2_000_000_000,) * 2)

    assert newest_of(projects) == ["junk"]


def test_a_busy_week_is_cut(new, projects, monkeypatch):
    monkeypatch.setattr(newest_first, "MOST_BYTES", 1)
    new("monday", at="2026-03-02T10:00:00Z").chat().save()
    new("friday", at="2026-03-06T10:00:00Z").chat().save()

    assert newest_of(projects) == ["friday"]


def test_the_rows_are_the_same(new, typed, journal, other):
    old = new(at="2026-01-05T10:00:00Z").chat("feed the wombat").save()
    # Only its records name its parent, whose side file is archived after it.
    old.side_file("big.txt", b"all of the output")
    late = old.subagent(below="").at("2026-03-20T10:00:00Z").prompt("look").bash("make", STUB)
    late.save()
    old.fork("fork").at("2026-03-19T10:00:00Z").chat("and water it").save()
    typed("feed the wombat", old.id, at=1767607200000)
    typed("a prompt with no transcript", "gone")
    other.ingest()
    assert "all of the output" in other.column("SELECT output FROM tool_calls")

    for shape, limit in enumerate([0, 2**40]):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(deriving, "BIG_JOB_BYTES", 1)
            patch.setattr(newest_first, "LEAST_BYTES", 1)
            patch.setattr(newest_first, "LONG_WAIT_BYTES", limit)
            journal.db = journal.db.with_stem(f"shape{shape}")

            assert journal.ingest().derived() == other.derived()


# Every process that is started reads this. Its reader meets a fate at the word `poison`.
_POISONED = """
import os, time
from journal.agents.claude_code.reader import TranscriptReader
from journal.ingest import deriving, newest_first

deriving.BIG_JOB_BYTES = newest_first.LEAST_BYTES = deriving.EARLY_SECONDS = 1
newest_first.LONG_WAIT_BYTES = {long_wait}
parse = TranscriptReader.parse_quickly
TranscriptReader.parse_quickly = lambda it, line: {fate} if b"poison" in line else parse(it, line)
"""


@pytest.fixture
def poison(home, monkeypatch):
    def install(fate, long_wait=0):
        (home / "sitecustomize.py").write_text(_POISONED.format(fate=fate, long_wait=long_wait))
        monkeypatch.setenv("PYTHONPATH", f"{home}{os.pathsep}{ROOT}")

    return install


@posix_only
@pytest.mark.parametrize("long_wait", [0, 2**40], ids=["stored early", "parsed ahead"])
@pytest.mark.parametrize("fate", ["1 / 0", "os._exit(9)", "time.sleep(600)"])
def test_no_fate_of_a_parse_keeps_a_file_out_of_the_archive(new, journal, poison, fate, long_wait):
    every = [new(at=f"2026-0{month}-02T10:00:00Z").chat().save() for month in (1, 2, 3)]
    every[-1].prompt("poison").save()
    poison(fate, long_wait)

    def is_archived():
        with suppress(sqlite3.Error):
            size = journal.db.exists() and journal.value("SELECT sum(size) FROM archive_files")
            return size == sum(len(one.bytes()) for one in every)

    with journal.start("ingest") as process:
        try:
            assert wait_until(is_archived)
        finally:
            process.kill()


@posix_only
def test_ctrl_c_twice_while_a_worker_is_busy_ends_it(new, journal, poison, home):
    new().chat().prompt("poison").save()
    poison(f"(open({str(home / 'busy')!r}, 'w').close(), time.sleep(2))")

    with journal.start("ingest", preexec_fn=heed_ctrl_c) as process:
        try:
            wait_until((home / "busy").exists)
            for _ in range(2):
                process.send_signal(signal.SIGINT)
                time.sleep(0.3)
            # The workers hold these pipes too, so they have also ended.
            assert process.communicate(timeout=60) == ("", "")
        finally:
            process.kill()


def test_an_interrupted_one_is_said_to_be_unfinished(new, journal, is_large, monkeypatch):
    latest = new(at="2026-03-20T10:00:00Z").chat("feed the wombat").save()
    old = new(at="2026-01-05T10:00:00Z").chat("brush the wombat").save()
    write = RowWriter.write

    def interrupt(writer, batch):
        if batch.session_id == old.id:
            raise KeyboardInterrupt
        write(writer, batch)

    with monkeypatch.context() as patch:
        patch.setattr(newest_first, "LONG_WAIT_BYTES", 0)
        patch.setattr(RowWriter, "write", interrupt)
        assert journal.run("ingest").status == 130

    journal.hook(latest)
    assert "still filling" in journal.checks()["last ingest"]["summary"]
    found = journal.run("search", "wombats")
    assert "feed the" in found.out and "brush the" not in found.out
    assert "still filling" in found.err and "1 session so far" in found.err
    found = journal.ingest().run("search", "wombats")
    assert "brush the" in found.out and "still filling" not in found.err


@pytest.fixture
def interrupt(journal):
    def ingest(*paths):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(deriving, "BIG_JOB_BYTES", 1)
            patch.setattr(RowWriter, "write", Mock(side_effect=KeyboardInterrupt))
            assert journal.run("ingest", *paths).status == 130

    return ingest


def test_an_ingest_of_something_else_does_not_finish_it(new, journal, projects, interrupt):
    transcript = new().chat().save()
    interrupt()

    journal.ok("ingest", transcript.path)
    assert "`journal ingest` adds the rest" in journal.run("list").err

    journal.ok("ingest", projects)
    assert "still filling" not in journal.run("list").err


@pytest.mark.parametrize("is_gone", [False, True], ids=["there", "gone"])
def test_a_named_folder_is_owed_until_it_is_named_again(new, journal, home, interrupt, is_gone):
    folder = home / "old laptop"
    Transcript(folder, "old").chat().save()
    new().chat().save()
    interrupt()
    interrupt(folder)
    if is_gone:
        shutil.rmtree(folder)

    journal.run("ingest")
    advice = f"`journal ingest {shlex.quote(str(folder))}`"
    assert advice in journal.run("list").err
    assert advice in str(journal.checks()["last ingest"])

    journal.run("ingest", folder)
    assert "still filling" not in journal.run("list").err
