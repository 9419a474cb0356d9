"""`journal hook`"""

import sys
from typing import Annotated

import typer

from journal.admin import hook
from journal.cli import exit_status, options
from journal.cli.context import load_config
from journal.cli.terminal import hook_report, output
from journal.config import Config
from journal.errors import BusyError
from journal.files import absolute
from journal.ingest import hook_run

command = options.group("Ingest a session whenever Claude Code ends a turn.")


@command.callback(invoke_without_command=True)
def ingest_turn(
    context: typer.Context,
    config_file: Annotated[
        str | None, options.value("--config", "FILE", "The config file to use.")
    ] = None,
    wait: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="How long to wait for a busy journal.")
    ] = 0,
    db: options.Db = None,
) -> None:
    """With no subcommand, read a hook's JSON on stdin and ingest that session. Always exit 0."""
    if context.invoked_subcommand:
        return
    try:
        if sys.stdin.isatty():
            output.note("Your coding agent runs this. To set that up, run `journal hook install`.")
            return
        config = load_config(context, absolute(config_file) if config_file else None)
        hook_run.ingest_turn(config, sys.stdin.buffer.read(), wait)
    except BusyError:
        pass
    except Exception as error:
        # The agent must be able to finish its turn whatever went wrong. The next ingest catches up.
        output.error(f"The hook did not index this turn: {error}")


@command.command()
@options.with_shared
def install(config: Config) -> int:
    """Add the hook to the settings.json of each account that is read, or update it."""
    return _report(hook.install(config))


@command.command()
@options.with_shared
def remove(config: Config) -> int:
    """Remove the hook from the settings.json of each account that is read."""
    return _report(hook.remove(config))


def _report(changes: list[hook.Change]) -> int:
    hook_report.print_changes(changes)
    has_skipped = any(change.outcome == hook.Outcome.SKIPPED for change in changes)
    return exit_status.INCOMPLETE if has_skipped else exit_status.OK
