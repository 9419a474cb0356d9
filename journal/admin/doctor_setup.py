"""The checks of what keeps the journal current: its sources, cron and the hook."""

import shlex
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from journal import clock
from journal.admin import cron, cron_sources, hook, self_invocation, source_list
from journal.admin.checks import FAILURE, NOTE, OK, WARNING, Check
from journal.agents import registry
from journal.config import Config
from journal.errors import JournalError
from journal.ingest import sources
from journal.model.sources import Source
from journal.query import journal_status
from journal.text import count

# With less than this, a transcript may be deleted between two runs of a daily cron job.
_MIN_RETENTION_DAYS = 2


def places(db: sqlite3.Connection | None, config: Config) -> Iterator[Check]:
    read_before = journal_status.sources_read(db) if db else set()
    unlisted = (path for path in map(Path, sorted(read_before)) if path not in config.added_sources)
    earlier = filter(None, map(sources.try_resolve, unlisted))
    # One session's transcript, or a prompt history, is not worth a line of its own.
    listed = [*sources.configured(config), *(one for one in earlier if not one.family_id)]
    for source in {source.path: source for source in listed}.values():
        check = _source(db, source, is_added=source.path in config.added_sources)
        # With another source in use, the default one need not exist.
        if check.status != OK and read_before and str(source.path) not in read_before:
            check = check._replace(status=NOTE)
        yield check
    for place in source_list.unread_places(db, config):
        argument = shlex.quote(source_list.argument_for(place))
        yield Check(
            "not read",
            NOTE,
            f"{place.path} is {place.description}, with {count(place.transcripts, 'transcript')}",
            f"To read it from now on, run `journal sources add {argument}`.",
        )


def _source(db: sqlite3.Connection | None, source: Source, *, is_added: bool) -> Check:
    coverage = journal_status.source_coverage(db, sources.prefixes(source)[0]) if db else None
    read = ""
    if coverage and coverage.first_at and coverage.last_at:
        days = (
            f"{clock.local(coverage.first_at):%Y-%m-%d} to {clock.local(coverage.last_at):%Y-%m-%d}"
        )
        read = f"; {count(coverage.sessions, 'session')} read from it, {days}"
    if not sources.exists(source):
        remedy = "Run `journal sources` to see where the transcripts are, and add that place."
        if is_added:
            remedy = "If it is gone for good, take it out with `journal sources remove`."
        return Check("source", WARNING, f"{source.path} is missing{read}", remedy)
    transcripts, _, unreadable = source_list.contents(source)
    if unreadable:
        details = [f"{where}: {why}" for where, why in unreadable.items()]
        summary = f"{source.path} cannot all be read{read}"
        return Check("source", FAILURE, summary, "Fix the permissions.", details)
    return Check("source", OK, f"{source.path} has {count(transcripts, 'transcript')}{read}")


def upkeep(config: Config) -> Iterator[Check]:
    settings_files = hook.settings_files(config)
    faults: list[str] = []
    elsewhere: list[str] = []
    working = 0
    for file in settings_files:
        try:
            installed = hook.agent_settings().installed_hook(file)
        except JournalError as error:
            yield Check("settings", WARNING, str(error), f"Fix {file.name}.")
            installed = None
        if installed is None:
            faults.append(f"It is not in {file}")
        elif journal := self_invocation.other_journal(config, installed.command_line):
            elsewhere.append(f"The one in {file} feeds {journal}")
        else:
            working += 1
            if not installed.is_current:
                faults.append(f"The one in {file} is outdated: it holds up turns, and misses some")
    yield _cleanup(settings_files)
    yield _cron(config, has_hook=working == len(settings_files))
    faults += elsewhere
    if not faults:
        yield Check("hook", OK, "Set up")
    elif working:
        yield Check("hook", NOTE, "Partly set up", "Run `journal hook install`.", faults)
    else:
        remedy = "To have each turn searchable at once, run `journal hook install`."
        yield Check("hook", NOTE, "Not set up", remedy, elsewhere)


def _cleanup(settings_files: list[Path]) -> Check:
    """Go by the account that deletes soonest."""
    retention = hook.agent_settings().retention
    file = min(settings_files, key=retention)
    days, setting = retention(file)
    summary = f"{registry.default().title} deletes transcripts after {days:g} days ({setting})"
    if days < _MIN_RETENTION_DAYS:
        return Check("cleanup", WARNING, summary, f"Raise it in {file}.")
    return Check("cleanup", OK, summary)


def _cron(config: Config, *, has_hook: bool) -> Check:
    try:
        line = cron.installed()
    except JournalError as error:
        return Check("cron", WARNING, str(error), "See that `crontab -l` works.")
    status = NOTE if has_hook else WARNING
    if not line:
        return Check("cron", status, "Not set up", "Run `journal cron install`.")
    if journal := cron_sources.other_journal(config, line):
        remedy = "To feed this one instead, run `journal cron install`."
        return Check("cron", status, f"Feeds another journal, {journal}", remedy, [line])
    return Check("cron", OK, "Set up", None, [line])
