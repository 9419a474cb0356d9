"""Is the journal being kept, and is it sound? Each finding comes with its remedy."""

import os
import sqlite3
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from journal import clock
from journal.admin import cron, hook
from journal.agents.claude_code import layout, settings
from journal.config import Config
from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.ingest import scan
from journal.query import journal_status
from journal.store import (
    archive,
    database,
    derivations,
    integrity,
    journal_state,
    observations,
    problems,
    repair_files,
)
from journal.text import count

OK, NOTE, WARNING, FAILURE = "ok", "note", "warning", "failure"
# The checks that are listed only when they fail: each one's name, kind of problem, noun and remedy.
_FAILURES = (
    ("archive", "damaged_archive", "damaged file", RUN_REPAIR),
    ("database", "damaged_database", "fault", RUN_REPAIR),
    (
        "indexing",
        "failed_session",
        "failed session",
        "Run `journal ingest` with more memory, or upgrade journal.",
    ),
    (
        "forgetting",
        "unscrubbed",
        "unfinished erasure",
        "Remove the cause, then run `journal ingest`.",
    ),
)


class Check(NamedTuple):
    name: str
    status: str
    summary: str
    remedy: str | None = None
    details: Sequence[str] = ()


def examine(config: Config, *, deep: bool) -> list[Check]:
    if not os.path.exists(config.db):
        missing = Check(
            "journal", WARNING, f"There is none yet at {config.db}", "Run `journal ingest`."
        )
        sources = [_source(None, path) for path in config.sources]
        return [missing, *sources, *_upkeep()]
    try:
        with database.reading(config.db) as db:
            checks = [*_contents(db, config), *_upkeep(), *_problems(db), *_damage(db)]
    except DamageError as error:
        checks = [Check("journal", FAILURE, _without_remedy(str(error)), RUN_REPAIR), *_upkeep()]
    checks += [*_leftovers(config.db), _modes(config.db)]
    return checks + list(_deep(config)) if deep else checks


def _contents(db: sqlite3.Connection, config: Config) -> Iterator[Check]:
    kept, trivial = derivations.count_sessions(db)
    size = f"{os.path.getsize(config.db) / 1e6:,.1f} MB"
    yield Check(
        "journal", OK, f"{count(kept, 'session')} and {trivial:,} trivial, {size}, at {config.db}"
    )
    read_before = observations.sources(db, journal_state.get(db, journal_state.MACHINE) or "")
    others = sorted(Path(path) for path in read_before if not path.endswith(".jsonl"))
    for path in dict.fromkeys([*(scan.resolve(one).path for one in config.sources), *others]):
        check = _source(db, path)
        # With another source in use, the default one need not exist.
        yield (
            check._replace(status=NOTE)
            if check.status != OK and str(path) not in read_before and read_before
            else check
        )
    last, behind = journal_status.last_ingest(db), journal_status.days_behind(db)
    when = f"{clock.local(last):%Y-%m-%d %H:%M}" if last else "Never"
    if behind or not last:
        yield Check(
            "last ingest",
            WARNING,
            when + f", {count(behind, 'day')} ago" * bool(behind),
            "Run `journal ingest`.",
        )
    elif notice := journal_status.upgrade_notice(db):
        yield Check("last ingest", WARNING, f"{when}. {notice}", "Run `journal ingest`.")
    elif any(not one.failures for one in derivations.stale(db)) or journal_state.get(
        db, journal_state.SCRUB_OWED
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


def _source(db: sqlite3.Connection | None, path: Path) -> Check:
    source = scan.resolve(path)
    reach = journal_status.source_coverage(db, source.prefixes()[0]) if db else None
    read = ""
    if reach and reach.first_at and reach.last_at:
        days = f"{clock.local(reach.first_at):%Y-%m-%d} to {clock.local(reach.last_at):%Y-%m-%d}"
        read = f"; {count(reach.sessions, 'session')} read from it, {days}"
    if not source.exists():
        return Check(
            "source",
            WARNING,
            f"{source.path} is missing{read}",
            "Set `sources` in the config file to where the transcripts are.",
        )
    found_ = scan.Scan({})
    found_.source(source.path)
    if found_.unreadable:
        details = [f"{where}: {why}" for where, why in found_.unreadable.items()]
        return Check(
            "source",
            FAILURE,
            f"{source.path} cannot all be read{read}",
            "Mend the permissions.",
            details,
        )
    transcripts = sum(found.place.role == "transcript" for found in found_.changed)
    return Check("source", OK, f"{source.path} has {count(transcripts, 'transcript')}{read}")


def _upkeep() -> Iterator[Check]:
    try:
        claude = hook.read_settings()[0]
    except JournalError as error:
        claude = {}
        yield Check("settings", WARNING, str(error), f"Mend {layout.SETTINGS_FILE}.")
    days = settings.cleanup_days(claude)
    summary = f"Claude Code deletes transcripts after {days:g} days (cleanupPeriodDays)"
    if days < 2:
        yield Check("cleanup", WARNING, summary, f"Raise it in {hook.settings_path()}.")
    else:
        yield Check("cleanup", OK, summary)
    has_hook = settings.has_hook(claude)
    try:
        line = cron.installed() if cron.is_available() else None
    except JournalError as error:
        yield Check("cron", WARNING, str(error), "See that `crontab -l` works.")
    else:
        unset = Check(
            "cron", NOTE if has_hook else WARNING, "Not set up", "Run `journal cron install`."
        )
        yield Check("cron", OK, "Set up", None, [line]) if line else unset
    remedy = "To have each turn searchable at once, run `journal hook install`."
    yield Check("hook", OK, "Set up") if has_hook else Check("hook", NOTE, "Not set up", remedy)


def _problems(db: sqlite3.Connection) -> Iterator[Check]:
    stored = problems.everything(db)

    def messages(kind: str) -> list[str]:
        return [problem.message for problem in stored if problem.kind == kind]

    upgrade = "They are archived. Upgrade journal, and it will read them if it has learnt how."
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
            messages("unreadable"),
            "Mend the permissions, then run `journal ingest`.",
        ),
        (
            "unknown shapes",
            NOTE,
            "file",
            messages("unknown_shape"),
            "They were passed over. A later release may know them.",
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
    if faults := integrity.of_small_tables(db):
        yield Check("tables", FAILURE, count(len(faults), "fault"), RUN_REPAIR, faults)
    if losses := [file.loss() for file in archive.incomplete(db) if not file.is_damaged]:
        remedy = "If a backup has those bytes, `journal merge` it."
        yield Check("lost bytes", NOTE, f"In {count(len(losses), 'file')}", remedy, losses)


def _leftovers(journal: Path) -> Iterator[Check]:
    spare = repair_files.rescue_path(journal)
    if spare.exists():
        yield Check("rescue", FAILURE, f"Transcripts are waiting in {spare}", RUN_REPAIR)
    if kept := [
        str(p) for p in repair_files.existing(journal) if not p.name.startswith(spare.name)
    ]:
        remedy = "Delete each once you are content with the repair."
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
        "sqlite": integrity.of_database,
        "search indexes": integrity.of_indexes,
        "archive checksums": integrity.of_archive,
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
