"""`journal watch`, `journal cron` and `journal hook`: keeping the journal current."""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from journal import config as configuration
from journal.cli import ingest, options, output
from journal.config import Config, absolute
from journal.errors import BusyError
from journal.ingest import pipeline
from journal.text import count

cron = options.group("Run `journal ingest` on a schedule.")
hook = options.group("Ingest a session whenever Claude Code ends a turn.")


def watch(
    config: Config,
    paths: ingest.Paths = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only new problems.")] = False,
) -> None:
    """Keep ingesting as transcripts change, until stopped."""
    import threading

    from journal.ingest.watcher import Watcher

    def tell(report: pipeline.Report) -> None:
        ingest.warn(report.problems)
        if report.sessions_updated and not quiet:
            output.note(
                f"{time.strftime('%H:%M:%S')}  {count(report.sessions_updated, 'session')} updated"
            )

    sources = [absolute(path) for path in paths or ()]
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if not quiet:
            output.note(f"Watching {', '.join(map(str, sources or config.sources))}. Ctrl-C stops.")
        Watcher(config, sources, tell, output.error).run(threading.Event())


@cron.command("install")
@options.expand
def cron_install(
    config: Config,
    every: Annotated[
        str, typer.Option(metavar="TIME", help="How often: 5m, 15m, 2h or 1d.")
    ] = "15m",
) -> int:
    """Add journal's line to your crontab, or bring it up to date."""
    from journal.admin import cron as crontab

    minutes = crontab.minutes(every)
    if not crontab.is_available():
        advice, text = crontab.equivalent(config, minutes)
        output.note(f"There is no crontab here, so nothing was installed. {advice}", "yellow")
        output.write(text)
        return 1
    line = crontab.line(config, minutes)
    crontab.install(line)
    output.note("Your crontab now has this line:")
    output.write(line)
    return 0


@cron.command("remove")
@options.expand
def cron_remove(config: Config) -> None:
    """Take journal's line out of your crontab."""
    from journal.admin import cron as crontab

    was_there = crontab.is_available() and crontab.remove()
    output.note(
        "Removed journal's line from your crontab." if was_there else "It was not installed."
    )


@cron.command("status")
@options.expand
def cron_status(config: Config, as_json: options.Json = False) -> None:
    """Show journal's line in your crontab."""
    from journal.admin import cron as crontab

    line = crontab.installed() if crontab.is_available() else None
    if as_json:
        output.write_json({"installed": line is not None, "line": line})
    else:
        output.write(f"Installed: {line}" if line else "Not installed. Run `journal cron install`.")


@hook.callback(invoke_without_command=True)
def run_hook(
    context: typer.Context,
    db: Annotated[str | None, options.text("--db", "FILE", "The journal to use.")] = None,
) -> None:
    """With no command, read a hook's JSON on stdin and ingest that session. Always exits 0."""
    if context.invoked_subcommand:
        os.environ.update({"JOURNAL_DB": db} if db else {})
        return
    from journal.admin.hook import ingest_turn

    try:
        if sys.stdin.isatty():
            output.note("Claude Code runs this. To set that up, run `journal hook install`.")
            return
        ingest_turn(configuration.load(db), sys.stdin.buffer.read())
    except BusyError:
        pass
    except Exception as error:
        # Whatever went wrong, Claude must be able to finish its turn. The next ingest catches up.
        output.error(f"The hook did not index this turn: {error}")


@hook.command("install")
@options.expand
def hook_install(config: Config) -> None:
    """Add the hook to Claude Code's settings.json."""
    from journal.admin import hook as settings

    state = "Added the hook to" if settings.install(config) else "The hook is already in"
    output.note(f"{state} {settings.settings_path()}.")


@hook.command("remove")
@options.expand
def hook_remove(config: Config) -> None:
    """Take the hook out of Claude Code's settings.json."""
    from journal.admin import hook as settings

    state = "Removed the hook from" if settings.remove() else "The hook was not in"
    output.note(f"{state} {settings.settings_path()}.")
