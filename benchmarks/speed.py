"""`make bench`: journal beside its peers, and against its targets."""

import argparse
import os
import platform
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import agents, first_run, histories, hook, meaning, pages
from benchmarks.programs import INGEST, JOURNAL, Home, install_model, install_peers
from benchmarks.reporting import report

USUAL_COPIES, LARGE_COPIES = 3, 30
LARGE_RUNS = 2
TYPICAL_WORD = "timeout"
SENTENCE = meaning.DESCRIPTION
# A search may take this many times as long as `python -c pass`.
WORD_TARGET, SENTENCE_TARGET = 12, 16
# Each query has its limit in seconds, at the large size.
SEARCHES = {
    "word": (TYPICAL_WORD, 0.5),
    "common word": ("the", 0.5),
    "phrase": ('"the tests pass"', 0.5),
    "Chinese word": ("最新", 0.5),
    "part of an identifier": ("PackBytes", 0.5),
    "sentence": (SENTENCE, 0.5),
    "typo": ("conection", 1.0),
}
OTHER_AGENTS = "other-agents.tar.xz"  # beside the corpus
PARTS = ("plain", "usual", "upgrade", "large", "pages", "meaning", "hook", "files", "agents")


class Measurement(NamedTuple):
    name: str
    figure: str
    target: str
    is_met: bool


def beside_peers(home: Home, peers: Path, runs: int, has_targets: bool) -> None:
    """Leave our journal in `home`."""
    size = histories.size_of(home.projects)
    sqlite_peer = (str(peers / "claude-code-to-sqlite"), "sessions", "out.db", str(home.projects))
    programs = {
        "agentsview": (str(peers / "agentsview"), "sync"),
        "claude-code-to-sqlite": (*sqlite_peer, "--include-agents", "--silent"),
        "agsearch": (str(peers / "agsearch"), "-n", TYPICAL_WORD),
        "journal": INGEST,
    }
    firsts: dict[str, list[float]] = {name: [] for name in programs}
    # The programs take turns, so that a slow spell of the machine affects them all alike.
    for _ in range(runs):
        for name, command in programs.items():
            firsts[name].append(home.seconds(*command, before=home.empty))
    first = {name: statistics.median(times) for name, times in firsts.items()}
    again, peak, stored = {}, {}, {}
    print(f"  {'':<24}{'first':>9}{'× journal':>11}{'nothing new':>13}{'memory':>10}{'store':>10}")
    for name, command in programs.items():
        home.empty()
        peak[name], stored[name] = home.peak_bytes(*command), home.stored_bytes()
        again[name] = home.seconds(*command, runs=1 if name == "claude-code-to-sqlite" else 5)
        print(
            f"  {name:<24}{first[name]:>7.2f} s{first[name] / first['journal']:>11.2f}"
            f"{again[name]:>11.3f} s{peak[name] / 1e6:>7.0f} MB{stored[name] / 1e6:>7.0f} MB",
            flush=True,
        )
    faster, rival = first["agentsview"] / first["journal"], programs["agentsview"]
    home.seconds(*rival)
    ours, theirs = home.in_turns([INGEST, rival], rounds=21)
    idle = f"{ours:.3f} s, {ours / theirs:.2f} × agentsview's"
    results = [
        Measurement("first ingest", f"{faster:.2f} × agentsview's speed", "3 ×", faster >= 3),
        Measurement("nothing new", idle, "0.5 ×", ours <= theirs / 2),
        *quick_searches(home),
    ]
    for result in results:
        report(result.name, result.figure, result.target if has_targets else "", result.is_met)
    footprint(peak["journal"], stored["journal"], size)


def quick_searches(home: Home) -> Iterator[Measurement]:
    """Time a search with each filter, in turns with a Python that does nothing."""
    with closing(sqlite3.connect(home.db)) as db:
        (project,) = db.execute(
            """SELECT path FROM sessions JOIN projects ON projects.id = project_id
            GROUP BY path ORDER BY count(*) DESC"""
        ).fetchone()
    search = (JOURNAL, "search", TYPICAL_WORD)
    searches = {
        "search": (search, WORD_TARGET),
        "search with --since": ((*search, "--since", "2020-01-01"), WORD_TARGET),
        "search with --project": ((*search, "--project", project), WORD_TARGET),
        "search for a sentence": ((JOURNAL, "search", SENTENCE), SENTENCE_TARGET),
    }
    commands = [(sys.executable, "-c", "pass"), *(command for command, _ in searches.values())]
    bare, *medians = home.in_turns(commands, rounds=21)
    for (name, (_, target)), seconds in zip(searches.items(), medians, strict=True):
        figure = f"{seconds:.3f} s, {seconds / bare:.1f} × Python"
        yield Measurement(name, figure, f"{target} ×", seconds <= target * bare)


def footprint(peak: int, stored: int, size: int) -> None:
    report("peak memory", f"{peak / 1e6:.0f} MB", "300 MB", peak <= 300e6)
    report("database", f"{stored / size:.1%} of the source", "60%", stored <= 0.6 * size)


def large(home: Home, usual: Home, runs: int) -> None:
    """Leave its journal in `home`."""

    def first_ingest(one: Home) -> float:
        return one.seconds(*INGEST, before=one.empty)

    home.empty()
    peak = home.peak_bytes(*INGEST)
    first_run.serving(home, first_run.newest_week(home.db))
    # Each large ingest is timed between two of the usual size.
    small, big = [first_ingest(usual)], []
    for _ in range(runs):
        big.append(first_ingest(home))
        small.append(first_ingest(usual))
    times = statistics.median(one / statistics.mean(small[n : n + 2]) for n, one in enumerate(big))
    report("first ingest", f"{statistics.median(big):.1f} s")
    report("against the usual size", f"{times:.1f} ×", "12 ×", times <= 12)
    footprint(peak, home.stored_bytes(), histories.size_of(home.projects))
    report("words: usual, large", f"{words_in(usual):,}, {words_in(home):,}")
    report("nothing new", f"{home.seconds(*INGEST, runs=5):.2f} s")
    session, _, day, path = pages.largest(home.db)
    year, week, _ = date.fromisoformat(day).isocalendar()
    questions = {f"search, {name}": (("search", q), most) for name, (q, most) in SEARCHES.items()}
    for name, (words, limit) in {
        **questions,
        "outline of the longest session": (("show", session, "--outline"), 0.5),
        "blame, the most-changed file": (("blame", path), 0.5),
        "digest of that session's week": (("digest", f"{year}-W{week:02d}"), 0.5),
    }.items():
        seconds = home.seconds(JOURNAL, *words, runs=7)
        report(name, f"{seconds:.3f} s", f"{limit} s", seconds < limit)


def words_in(home: Home) -> int:
    with closing(sqlite3.connect(home.db)) as db:
        return int(db.execute("SELECT count(*) FROM vocabulary").fetchone()[0])


def watch(home: Home) -> None:
    """Report the slowest of five turns, from being written to being found by `journal search`."""
    transcript = home.projects / "-work-watched" / "watched.jsonl"
    transcript.parent.mkdir()
    watcher, delays = home.start(JOURNAL, "watch"), []
    try:
        time.sleep(3)
        for _ in range(5):
            word, started = f"w{os.urandom(8).hex()}", time.perf_counter()
            with transcript.open("ab") as out:
                out.write(histories.turn(transcript.stem, "/work/watched", word))
            while home.start(JOURNAL, "search", word).wait() and time.perf_counter() < started + 90:
                time.sleep(0.05)
            delays.append(time.perf_counter() - started)
            time.sleep(1)
        idle = psutil.Process(watcher.pid).cpu_percent(interval=20)
    finally:
        watcher.terminate()
        watcher.wait()
        shutil.rmtree(transcript.parent)
    report("watch, until a turn is found", f"{max(delays):.2f} s", "2 s", max(delays) < 2)
    report("watch, idle", f"{idle:.1f}% of a core")


def one_large_session(home: Home, transcript: Path) -> None:
    peak = home.peak_bytes(*INGEST)
    hook.report_time(home, transcript)
    report("peak memory", f"{peak / 1e6:.0f} MB", "300 MB", peak <= 300e6)


def small_files(scratch: Path) -> None:
    home = Home(scratch / "home", histories.many_small_files(scratch / "small", 100_000))
    peak = home.peak_bytes(*INGEST)
    seconds = home.seconds(*INGEST, runs=5)
    report("nothing new", f"{seconds:.2f} s", "2 s", seconds < 2)
    report("peak memory", f"{peak / 1e6:.0f} MB", "300 MB", peak <= 300e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of real transcripts, or a tar of one")
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv-peers"), help="where to install them"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=3, help="of each first ingest")
    given = parser.parse_args()
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    print(f"{os.cpu_count()} cores, {versions}")
    with tempfile.TemporaryDirectory(prefix="journal-bench-") as folder:
        scratch = Path(folder)
        projects = histories.projects_folder(given.corpus, scratch)

        @cache
        def history(copies: int) -> Home:
            source = scratch / f"copies-{copies}"
            made = histories.multiplied(projects, source, copies) if copies else projects
            os.sync()
            return Home(scratch / f"home-{copies}", made)

        def home_of(name: str, copies: int) -> Home:
            print(f"\n{name}: {histories.size_of(history(copies).projects) / 1e6:,.0f} MB")
            return history(copies)

        if "plain" in given.only:
            home = home_of("The corpus as it is", 0)
            beside_peers(home, install_peers(given.peers), given.runs, has_targets=False)
            watch(home)
        if "usual" in given.only:
            home = home_of("The usual size", USUAL_COPIES)
            beside_peers(home, install_peers(given.peers), given.runs, has_targets=True)
        if "upgrade" in given.only:
            home = home_of("An upgrade at the usual size", USUAL_COPIES)
            first_run.upgrade(home, scratch, given.runs, TYPICAL_WORD)
        if "large" in given.only:
            large(home_of("The large size", LARGE_COPIES), history(USUAL_COPIES), LARGE_RUNS)
        if "pages" in given.only:
            for name, copies, limit in (("usual", USUAL_COPIES, 0.2), ("large", LARGE_COPIES, 0.5)):
                home = home_of(f"Pages at the {name} size", copies)
                home.seconds(*INGEST)
                pages.report_times(home, limit)
        if "meaning" in given.only:
            model = install_model(given.peers)
            meaning.embedding(home_of("With the model, the corpus", 0), model, USUAL_COPIES)
            meaning.searching(home_of("With the model, the usual size", USUAL_COPIES), model)
            meaning.searching(home_of("With the model, the large size", LARGE_COPIES), model)
        if "hook" in given.only:
            print("\nOne session of 150 MB")
            transcript = histories.one_long_session(projects, scratch / "long", 150_000_000)
            one_large_session(home := Home(scratch / "home", scratch / "long"), transcript)
            pages.report_times(home, 0.5)
            print("\nOne session with 3,000 subagents")
            transcript = histories.many_subagents(projects, scratch / "wide", 3000)
            one_large_session(Home(scratch / "home", scratch / "wide"), transcript)
        if "files" in given.only:
            print("\n100,000 small files")
            small_files(scratch)
        others = (given.corpus.parent if given.corpus.is_file() else given.corpus) / OTHER_AGENTS
        if "agents" in given.only and others.exists():
            agents.compare(others, home_of("Other agents, beside", 0), scratch, given.runs)


if __name__ == "__main__":
    main()
