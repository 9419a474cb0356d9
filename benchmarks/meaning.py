"""What search by meaning costs, for `make bench`."""

import resource
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.programs import JOURNAL, Home
from benchmarks.reporting import report

DESCRIPTION = "that time the test suite got slow"
MEMORY_TARGET = 400e6


def embedding(home: Home, model: Path, copies: int) -> None:
    """Copies of a text share one vector, so the corpus is embedded afresh for each copy."""
    home.seconds(JOURNAL, "ingest")
    seconds = 0.0
    for _ in range(copies):
        home.seconds(JOURNAL, "semantic", "disable")
        started = _cpu_seconds()
        home.seconds(*_enable(model))
        seconds += _cpu_seconds() - started
    report(f"embedding it {copies} times", f"{seconds:.1f} CPU s", "60 s", seconds <= 60)


def searching(home: Home, model: Path) -> None:
    home.seconds(JOURNAL, "ingest")
    _report_peak("enabling", home.peak_bytes(*_enable(model)))
    search = (JOURNAL, "search", DESCRIPTION)
    if "by words alone" in home.output(*search, "--json"):
        raise SystemExit("The model was not used.")
    without, with_model = home.in_turns([(*search, "--no-semantic"), search], rounds=11)
    figure = f"{without:.2f} s, then {with_model:.2f} s"
    report("a description, without and with it", figure, "0.5 s more", with_model <= without + 0.5)
    _report_peak("searching", home.peak_bytes(*search))
    with closing(sqlite3.connect(home.db)) as db, db:
        db.execute("DELETE FROM vectors")
    _report_peak("rebuilding and embedding", home.peak_bytes(JOURNAL, "ingest", "--rebuild"))


def _enable(model: Path) -> tuple[str, ...]:
    return JOURNAL, "semantic", "enable", "--model", str(model)


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _report_peak(doing: str, peak: int) -> None:
    report(f"peak memory, {doing}", f"{peak / 1e6:.0f} MB", "400 MB", peak <= MEMORY_TARGET)
