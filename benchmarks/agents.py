"""How fast each other agent's sessions are ingested, beside Claude Code's."""

import re
import shutil
import sqlite3
import statistics
import tarfile
from contextlib import closing
from pathlib import Path

from benchmarks import histories
from benchmarks.programs import JOURNAL, Home
from benchmarks.reporting import report

FOLDERS = {
    "codex": ".codex",
    "gemini": ".gemini",
    "opencode": ".local/share/opencode",
    "copilot": ".copilot",
    "pi": ".pi/agent",
    "cursor": ".cursor",
}
# Each agent's sessions are copied up to about this size, so that start-up counts for little.
_BYTES = 40 * 10**6
_OPENCODE_ID = re.compile(r"\b(ses|msg|prt)_")


def compare(packed: Path, home: Home, scratch: Path, runs: int) -> None:
    """`home` has Claude Code's corpus. The agents take turns."""
    with tarfile.open(packed) as tar:
        tar.extractall(scratch / "agents", filter="data")
    sources = {"claude-code": home.projects}
    for name, folder in FOLDERS.items():
        sources[name] = _enlarged(scratch / "agents/home" / folder, scratch / "enlarged" / folder)
    times: dict[str, list[float]] = {name: [] for name in sources}
    archived, sessions = {}, {}
    for _ in range(runs):
        for name, source in sources.items():
            command = (JOURNAL, "ingest", "--quiet", str(source))
            times[name].append(home.seconds(*command, before=home.empty))
            with closing(sqlite3.connect(home.db)) as db:
                sql = "SELECT sum(size), count(DISTINCT session_id) FROM archive_files"
                archived[name], sessions[name] = db.execute(sql).fetchone()
    speeds = {name: archived[name] / 1e6 / statistics.median(times[name]) for name in sources}
    for name, speed in speeds.items():
        share = speed / speeds["claude-code"]
        size = f"{sessions[name]:,} sessions of {archived[name] / sessions[name] / 1e3:,.0f} kB"
        report(name, f"{speed:.1f} MB/s, {share:.2f} ×; {size}", "0.5 ×", share >= 0.5)


def _enlarged(folder: Path, target: Path) -> Path:
    copies = max(round(_BYTES / histories.size_of(folder)), 1)
    if (folder / "opencode.db").exists():
        shutil.copytree(folder, target)
        _multiply_rows(target / "opencode.db", copies)
    else:
        histories.multiplied(folder, target, copies)
    return target


def _multiply_rows(database: Path, copies: int) -> None:
    with closing(sqlite3.connect(database)) as db, db:
        for table in ("session", "message", "part"):
            rows = db.execute(f"SELECT * FROM {table}").fetchall()
            for number in range(1, copies):
                renamed = [
                    [
                        _OPENCODE_ID.sub(rf"\1_{number}x", it) if type(it) is str else it
                        for it in row
                    ]
                    for row in rows
                ]
                db.executemany(
                    f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", renamed
                )
