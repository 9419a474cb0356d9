"""`make bench-damage`: zero one random 4 KiB block of a journal whose sources are gone, and repair.

Each repair is judged against the journal as it was, and not by its own report.
"""

import argparse
import json
import random
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from benchmarks import histories
from benchmarks.programs import JOURNAL, Home
from journal.store import archive

BLOCK = 4096
_ROWS = (
    "SELECT sessions.id, title, path FROM sessions JOIN projects ON projects.id = project_id",
    "SELECT session_id, position, text FROM messages",
    "SELECT session_id, position, input, output FROM tool_calls",
)


class Contents(NamedTuple):
    files: dict[str, bytes]  # a digest of each, by name
    rows: set[int]  # a hash of each session, message and tool call
    sessions: int


def contents(journal: Path) -> Contents:
    with closing(sqlite3.connect(journal)) as db:
        files = {f.name: sha256(archive.read_all(db, f)).digest() for f in archive.everything(db)}
        rows = {hash(row) for sql in _ROWS for row in db.execute(sql)}
        (sessions,) = db.execute("SELECT count(*) FROM sessions WHERE id = root_id").fetchone()
    return Contents(files, rows, sessions)


def trial(home: Home, sound: Path, before: Contents, block: int) -> tuple[str, float]:
    """What came of it, and how long the repair took."""
    home.empty()
    shutil.copy(sound, home.db)
    with home.db.open("r+b") as file:
        file.seek(block * BLOCK)
        file.write(bytes(BLOCK))
    started = time.perf_counter()
    report = json.loads(home.output(JOURNAL, "doctor", "--repair", "--yes", "--json"))
    seconds = time.perf_counter() - started
    if not json.loads(home.output(JOURNAL, "doctor", "--deep", "--json"))["ok"]:
        return "WRONG: not sound afterwards", seconds
    after = contents(home.db)
    differing = {name for name, digest in before.files.items() if after.files.get(name) != digest}
    if differing != {loss["file"] for loss in report["lost"]} or report["ok"] == bool(differing):
        return "WRONG: the report does not match what was lost", seconds
    found = "repaired" if report["damaged_file"] else "no fault found"
    return (
        f"{found}; {before.sessions - after.sessions} sessions lost; {len(differing)} files cut; "
        f"rows {'all kept' if before.rows <= after.rows else 'CHANGED'}"
    ), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of real transcripts, or a tar of one")
    parser.add_argument("--blocks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="journal-bench-") as folder:
        projects, sound = histories.projects_folder(given.corpus, Path(folder)), Path(folder, "db")
        home = Home(Path(folder) / "home", projects)
        home.output(JOURNAL, "ingest")
        shutil.rmtree(projects)
        projects.mkdir()
        home.output(JOURNAL, "ingest")
        shutil.copy(home.db, sound)
        before, size = contents(sound), sound.stat().st_size
        print(f"{before.sessions} sessions, {len(before.files)} files, {size / 1e6:.1f} MB")
        outcomes: Counter[str] = Counter()
        times = []
        for block in random.Random(given.seed).sample(range(size // BLOCK), given.blocks):
            outcome, seconds = trial(home, sound, before, block)
            print(f"block {block}: {outcome}", flush=True)
            outcomes[outcome] += 1
            times.append(seconds)
    for outcome, number in outcomes.most_common():
        print(f"{number:4}  {outcome}")
    print(f"Median time of a repair: {statistics.median(times):.1f} s")


if __name__ == "__main__":
    main()
