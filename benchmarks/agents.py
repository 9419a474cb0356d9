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
_OPENCODE_ID = re.compile(r"\b(ses|msg|prt)_")
# pi and OpenCode know a fork's copy by its times, so a copy that is no fork needs others.
_MILLISECONDS = re.compile(r'(?<=": )1[0-9]{12}\b|(?<=":)1[0-9]{12}\b')
# The size of Gemini's sessions in the corpus.
_SHORT_SESSION_BYTES = 17_000


def compare(packed: Path, home: Home, scratch: Path, runs: int) -> None:
    """`home` has Claude Code's corpus. Each agent's is copied up to that size. They take turns."""
    with tarfile.open(packed) as tar:
        tar.extractall(scratch / "agents", filter="data")
    real, size = scratch / "agents/home", histories.size_of(home.projects)
    sources = {
        "claude-code": [home.projects],
        "all six, as they are": [real / folder for folder in FOLDERS.values()],
    }
    for name, folder in FOLDERS.items():
        sources[name] = [_enlarged(real / folder, scratch / "enlarged" / folder, size)]
    short = _shortened(home.projects, scratch / "short")
    sources["claude-code, cut short"] = [_enlarged(short, scratch / "enlarged/projects", size)]
    times: dict[str, list[float]] = {name: [] for name in sources}
    archived, sessions = {}, {}
    for _ in range(runs):
        for name, folders in sources.items():
            command = (JOURNAL, "ingest", "--quiet", *map(str, folders))
            times[name].append(home.seconds(*command, before=home.empty))
            with closing(sqlite3.connect(home.db)) as db:
                sql = "SELECT sum(size), count(DISTINCT session_id) FROM archive_files"
                archived[name], sessions[name] = db.execute(sql).fetchone()
    speeds = {name: archived[name] / 1e6 / statistics.median(times[name]) for name in sources}
    for name, speed in speeds.items():
        share = speed / speeds["claude-code"]
        figure = (
            f"{speed:.1f} MB/s, {share:.2f} ×, {archived[name] // sessions[name] // 1000} kB each"
        )
        report(name, figure, "" if name.startswith("claude") else "0.5 ×", share >= 0.5)


def _shortened(projects: Path, target: Path) -> Path:
    """Keep the first lines of each main session, to show what short ones cost for any agent."""
    for path in projects.glob("*/*.jsonl"):
        start = path.read_bytes()[: 2 * _SHORT_SESSION_BYTES]
        (copy := target / path.relative_to(projects)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(
            start[: start.find(b"\n", _SHORT_SESSION_BYTES) + 1 or start.rfind(b"\n") + 1]
        )
    return target


def _enlarged(folder: Path, target: Path, size: int) -> Path:
    copies = max(round(size / histories.size_of(folder)), 1)
    if (folder / "opencode.db").exists():
        shutil.copytree(folder, target)
        _multiply_rows(target / "opencode.db", copies)
        return target
    histories.multiplied(folder, target, copies)
    for number, path in enumerate(target.glob("sessions/--*/*.jsonl")):
        path.write_text(_later(path.read_text("utf-8"), number), "utf-8")
    return target


def _later(text: str, milliseconds: int) -> str:
    return _MILLISECONDS.sub(lambda time: str(int(time[0]) + milliseconds), text)


def _multiply_rows(database: Path, copies: int) -> None:
    with closing(sqlite3.connect(database)) as db, db:
        for table in ("session", "message", "part"):
            rows = db.execute(f"SELECT * FROM {table}").fetchall()
            for number in range(1, copies):
                renamed = [
                    [
                        _later(_OPENCODE_ID.sub(rf"\1_{number}x", it), number)
                        if type(it) is str
                        else it
                        for it in row
                    ]
                    for row in rows
                ]
                db.executemany(
                    f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", renamed
                )
