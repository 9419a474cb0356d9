"""`journal hook`"""

import sys

import typer

from journal.admin import hook
from journal.cli import options
from journal.cli.context import load_config
from journal.cli.terminal import output
from journal.config import Config
from journal.errors import BusyError

command = options.group("Ingest a session whenever Claude Code ends a turn.")


@command.callback(invoke_without_command=True)
def ingest_turn(context: typer.Context, db: options.Db = None) -> None:
    """With no subcommand, read a hook's JSON on stdin and ingest that session. Always exit 0."""
    if context.invoked_subcommand:
        return
    try:
        if sys.stdin.isatty():
            output.note("Your coding agent runs this. To set that up, run `journal hook install`.")
            return
        hook.ingest_turn(load_config(context), sys.stdin.buffer.read())
    except BusyError:
        pass
    except Exception as error:
        # The agent must be able to finish its turn whatever went wrong. The next ingest catches up.
        output.error(f"The hook did not index this turn: {error}")


@command.command()
@options.with_shared
def install(config: Config) -> None:
    """Add the hook to Claude Code's settings.json."""
    outcome = "Added the hook to" if hook.install(config) else "The hook is already in"
    output.note(f"{outcome} {hook.settings_path()}.")


@command.command()
@options.with_shared
def remove(config: Config) -> None:
    """Remove the hook from Claude Code's settings.json."""
    outcome = "Removed the hook from" if hook.remove() else "The hook was not in"
    output.note(f"{outcome} {hook.settings_path()}.")
