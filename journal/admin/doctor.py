"""Checking that the journal is sound and being kept up to date. Each finding has its remedy."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from pathlib import Path

from journal import clock
from journal.admin import doctor_setup, semantic
from journal.admin.checks import FAILURE, NOTE, OK, WARNING, Check
from journal.config import Config
from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.model.kinds import ProblemKind
from journal.query import journal_status
from journal.store import (
    archive,
    database,
    integrity,
    journal_state,
    problems,
    repair_leftovers,
    session_lookups,
    staleness,
)
from journal.store.journal_state import StateKey
from journal.text import count

# The checks that are listed only when they fail: each one's name, kind of problem, noun and remedy.
_FAILURES = (
    ("archive", ProblemKind.DAMAGED_ARCHIVE, "damaged file", RUN_REPAIR),
    ("database", ProblemKind.DAMAGED_DATABASE, "fault", RUN_REPAIR),
    (
        "indexing",
        ProblemKind.FAILED_SESSION,
        "failed session",
        "Run `journal ingest` with more memory, or upgrade journal.",
    ),
    (
        "forgetting",
        ProblemKind.UNSCRUBBED,
        "unfinished erasure",
        "Remove the cause, then run `journal ingest`.",
    ),
)


def examine(config: Config, *, deep: bool) -> list[Check]:
    if not os.path.exists(config.db):
        missing = Check(
            "journal", WARNING, f"There is none yet at {config.db}", "Run `journal ingest`."
        )
        return [missing, *doctor_setup.places(None, config), *doctor_setup.upkeep(config)]
    try:
        with database.reading(config.db) as db:
            checks = [
                *_contents(db, config),
                *doctor_setup.upkeep(config),
                *_meaning(db),
                *_problems(db),
                *_damage(db),
            ]
    except DamageError as error:
        checks = [
            Check("journal", FAILURE, _without_remedy(str(error)), RUN_REPAIR),
            *doctor_setup.upkeep(config),
        ]
    checks += [*_repair_files(config.db), _modes(config.db)]
    return checks + list(_deep(config)) if deep else checks


def _contents(db: sqlite3.Connection, config: Config) -> Iterator[Check]:
    kept, trivial = session_lookups.count_sessions(db)
    size = f"{os.path.getsize(config.db) / 1e6:,.1f} MB"
    yield Check(
        "journal", OK, f"{count(kept, 'session')} and {trivial:,} trivial, {size}, at {config.db}"
    )
    yield from doctor_setup.places(db, config)
    last, behind = journal_status.last_ingest(db), journal_status.days_behind(db)
    when = f"{clock.local(last):%Y-%m-%d %H:%M}" if last else "Never"
    if notice := journal_status.filling_notice(db):
        advice = f"Run `{journal_status.filling_command(db)}`, unless an ingest is running."
        yield Check("last ingest", WARNING, notice, advice)
    elif behind or not last:
        yield Check(
            "last ingest",
            WARNING,
            f"{when}, {count(behind, 'day')} ago" if behind else when,
            "Run `journal ingest`.",
        )
    elif notice := journal_status.upgrade_notice(db):
        yield Check("last ingest", WARNING, f"{when}. {notice}", "Run `journal ingest`.")
    elif any(not one.failures for one in staleness.stale_sessions(db)) or journal_state.get(
        db, StateKey.SCRUB_PENDING
    ):
        yield Check(
            "last ingest", WARNING, f"{when}; a later run has not finished", "Run `journal ingest`."
        )
    else:
        yield Check("last ingest", OK, when)
    if alone := journal_status.only_in_journal(db):
        summary = f"{count(alone, 'session')} whose transcript is gone"
        yield Check("only copy", NOTE, summary, "Keep a copy elsewhere: `journal backup FILE`.")
    else:
        yield Check("only copy", OK, "No session exists only in the journal")


def _meaning(db: sqlite3.Connection) -> Iterator[Check]:
    name, status = "search by meaning", semantic.status(db)
    embedded = f"{status.embedded:,} of {count(status.passages, 'passage')} embedded"
    if status.problem:
        remedy = "To do without it, run `journal semantic disable`."
        yield Check(name, WARNING, "Its model cannot be used", remedy, [status.problem])
    elif status.embedded < status.passages:
        yield Check(name, NOTE, embedded, "`journal ingest` adds the rest.")
    elif status.enabled:
        yield Check(name, OK, embedded)


def _problems(db: sqlite3.Connection) -> Iterator[Check]:
    stored = problems.everything(db)

    def messages(kind: ProblemKind) -> list[str]:
        return [problem.message for problem in stored if problem.kind == kind]

    upgrade = "They are archived. A later release of journal may be able to read them."
    types = [
        f"{name} ({count(n, 'record')})" for name, n in journal_status.unknown_types(db).items()
    ]
    found = (
        ("unknown record types", WARNING, "type", types, upgrade),
        (
            "damaged lines",
            NOTE,
            "harmless line",
            journal_status.damaged_lines(db),
            "Nothing to do: they are archived, and the rest of each file was read.",
        ),
        (
            "unreadable files",
            FAILURE,
            "file",
            messages(ProblemKind.UNREADABLE),
            "Fix the permissions, then run `journal ingest`.",
        ),
        (
            "unknown shapes",
            NOTE,
            "file",
            messages(ProblemKind.UNKNOWN_SHAPE),
            "They were skipped. A later release may read them.",
        ),
    )
    for name, status, noun, details, remedy in found:
        yield (
            Check(name, status, count(len(details), noun), remedy, details)
            if details
            else Check(name, OK, "None")
        )
    for name, kind, noun, remedy in _FAILURES:
        if details := [_without_remedy(message) for message in messages(kind)]:
            yield Check(name, FAILURE, count(len(details), noun), remedy, details)


def _damage(db: sqlite3.Connection) -> Iterator[Check]:
    if faults := integrity.check_small_tables(db):
        yield Check("tables", FAILURE, count(len(faults), "fault"), RUN_REPAIR, faults)
    if losses := [file.describe_loss() for file in archive.incomplete(db) if not file.is_damaged]:
        remedy = "If a backup has those bytes, `journal merge` it."
        yield Check("lost bytes", NOTE, f"In {count(len(losses), 'file')}", remedy, losses)


def _repair_files(journal: Path) -> Iterator[Check]:
    rescue = repair_leftovers.rescue_path(journal)
    if rescue.exists():
        yield Check("rescue", FAILURE, f"Transcripts are waiting in {rescue}", RUN_REPAIR)
    if kept := [
        str(p) for p in repair_leftovers.existing(journal) if not p.name.startswith(rescue.name)
    ]:
        remedy = "Delete each once you have checked the repaired journal."
        yield Check("damaged files", NOTE, f"{len(kept):,} kept by a repair", remedy, kept)


def _modes(journal: Path) -> Check:
    if os.name == "nt":
        return Check("file modes", NOTE, "Windows goes by the folder's permissions")
    own = [f"{journal.resolve()}{suffix}" for suffix in ("", "-wal", "-shm", ".token")]
    modes = {path: stat.S_IMODE(os.stat(path).st_mode) for path in own if os.path.exists(path)}
    if exposed := [f"{path} has mode {mode:04o}" for path, mode in modes.items() if mode & 0o077]:
        return Check(
            "file modes",
            WARNING,
            "Others can read the journal",
            "Run `chmod 600` on each.",
            exposed,
        )
    return Check("file modes", OK, "Only you can read the journal")


def _deep(config: Config) -> Iterator[Check]:
    tests = {
        "sqlite": integrity.check_database,
        "search indexes": integrity.check_indexes,
        "archive checksums": integrity.check_archive,
    }
    try:
        with database.checking(config.db) as db:
            found = {name: test(db) for name, test in tests.items()}
    except JournalError as error:
        found = {name: [_without_remedy(str(error))] for name in tests}
    for name, faults in found.items():
        if faults:
            yield Check(name, FAILURE, count(len(faults), "fault"), RUN_REPAIR, faults)
        else:
            yield Check(name, OK, "Sound")


def _without_remedy(message: str) -> str:
    """A check gives its remedy once, apart from its details."""
    return message.removesuffix(RUN_REPAIR).strip()
