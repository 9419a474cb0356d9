"""`journal hook`"""

import typer

from journal.admin import hook
from journal.cli import exit_status, for_typer, hook_turn, options
from journal.cli.context import named_journal
from journal.cli.terminal import hook_report
from journal.config import Config

command = for_typer.group("Ingest a session whenever Claude Code ends a turn.")


@command.callback(invoke_without_command=True)
@for_typer.callback
def ingest_turn(
    context: typer.Context,
    config_file: hook_turn.ConfigFile = None,
    wait: hook_turn.Wait = 0,
    db: options.Db = None,
) -> None:
    """With no subcommand, read a hook's JSON on stdin and ingest that session. Always exit 0."""
    if not context.invoked_subcommand:
        hook_turn.command(config_file, wait, named_journal(context))


@command.command()
@for_typer.with_shared
def install(config: Config) -> int:
    """Add the hook to the settings.json of each account that is read, or update it."""
    return _report(hook.install(config))


@command.command()
@for_typer.with_shared
def remove(config: Config) -> int:
    """Remove the hook from the settings.json of each account that is read."""
    return _report(hook.remove(config))


def _report(changes: list[hook.Change]) -> int:
    hook_report.print_changes(changes)
    has_skipped = any(change.outcome == hook.Outcome.SKIPPED for change in changes)
    return exit_status.INCOMPLETE if has_skipped else exit_status.OK
