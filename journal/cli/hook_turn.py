"""`journal hook` with no subcommand, which is what a coding agent runs."""

import sys
from typing import Annotated

from journal import config
from journal.cli import options
from journal.cli.terminal import output
from journal.errors import BusyError
from journal.files import absolute
from journal.ingest import hook_run

ConfigFile = Annotated[str | None, options.value("--config", "FILE", "The config file to use.")]
Wait = Annotated[
    int, options.option(min=0, metavar="SECONDS", help="How long to wait for a busy journal.")
]


def command(config_file: ConfigFile = None, wait: Wait = 0, db: options.Db = None) -> None:
    try:
        if sys.stdin.isatty():
            output.note("Your coding agent runs this. To set that up, run `journal hook install`.")
            return
        settings = config.load(db, absolute(config_file) if config_file else None)
        hook_run.ingest_turn(settings, sys.stdin.buffer.read(), wait)
    except BusyError:
        pass
    except Exception as error:
        # The agent must be able to finish its turn whatever went wrong. The next ingest catches up.
        output.error(f"The hook did not index this turn: {error}")
