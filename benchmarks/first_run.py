"""What a new user waits for: `make run` on a large history, and the upgrade of a journal."""

import io
import json
import sqlite3
import statistics
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks import pages
from benchmarks.programs import INGEST, JOURNAL, Home
from benchmarks.reporting import report

FIRST_RELEASE = "e18a6ff"
_POLL_SECONDS = 0.25


def newest_week(journal: Path) -> set[str]:
    """List the sessions that ended within a week of the last one."""
    with closing(sqlite3.connect(journal)) as db:
        rows = db.execute(
            """SELECT id FROM sessions WHERE id = root_id AND kind = 'main'
            AND julianday(ended_at) > (SELECT julianday(max(ended_at)) - 7 FROM sessions)"""
        )
        return {session_id for (session_id,) in rows}


def serving(home: Home, week: set[str]) -> None:
    """Start what `make run` starts, in an empty home. Rows are indexed as they are stored."""
    home.empty()
    started = time.perf_counter()
    with pages.served(home, "--watch", "--or-demo") as fetch:
        is_filling = b"still filling" in fetch("/")
        up = time.perf_counter() - started
        figure = f"{up:.1f} s, {'' if is_filling else 'not '}said to be filling"
        report("make run, until the front page", figure, "3 s", is_filling and up <= 3)
        while not week <= _stored(home.db):
            time.sleep(_POLL_SECONDS)
        found = json.loads(fetch("/-/journal/search?q=the&all=1&format=json"))["total"]
        seconds = time.perf_counter() - started
        figure = f"{seconds:.1f} s, {len(week)} sessions"
        report("until the newest week is found", figure, "10 s", found > 0 and seconds <= 10)
        slowest = 0.0
        while True:
            asked = time.perf_counter()
            page = fetch("/-/journal/search?q=timeout")
            slowest = max(slowest, time.perf_counter() - asked)
            if b"still filling" not in page:
                break
            time.sleep(2)
        figure = f"{time.perf_counter() - started:.0f} s, slowest search {slowest:.2f} s"
        report("until it is full", figure)


def _stored(journal: Path) -> set[str]:
    with closing(sqlite3.connect(journal)) as db:
        return {session_id for (session_id,) in db.execute("SELECT id FROM sessions")}


def upgrade(home: Home, scratch: Path, runs: int, word: str) -> None:
    """Take turns between a first ingest by the first release, its upgrade, and one by this one."""
    packed = subprocess.run(["git", "archive", FIRST_RELEASE], capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as release:
        release.extractall(scratch / "release", filter="data")
    old = ("env", f"PYTHONPATH={scratch / 'release'}", sys.executable, "-m", "journal", *INGEST[1:])
    rounds = [
        (
            home.seconds(*INGEST, before=home.empty),
            home.seconds(*old, before=home.empty),
            home.seconds(*INGEST),
        )
        for _ in range(runs)
    ]
    first, released, seconds = map(statistics.median, zip(*rounds, strict=True))
    report("first ingest: the first release, this one", f"{released:.2f} s, {first:.2f} s")
    report("upgrade", f"{seconds:.2f} s", "a first ingest", seconds <= min(first, released))

    home.seconds(*old, before=home.empty)
    upgrading, waits = home.start(*INGEST), []
    while upgrading.poll() is None:
        # This fails unless the search finds something.
        waits.append(home.seconds(JOURNAL, "search", word))
    report("searches meanwhile", f"{len(waits)}, the slowest {max(waits):.2f} s")
