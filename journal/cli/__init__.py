"""The `journal` command: its entry point, and the exit status for each kind of error."""

import atexit
import gc
import os
import sys

from journal.cli import exit_status
from journal.cli.terminal import output
from journal.errors import JournalError, NotFoundError

# Imports and rows create many objects and almost no cycles, so frequent collection wastes time.
_GC_THRESHOLD = 100_000


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    output.prepare_streams()
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except JournalError as error:
        output.error(str(error))
        status = exit_status.NO_MATCH if isinstance(error, NotFoundError) else exit_status.FATAL
    except KeyboardInterrupt:
        status = exit_status.INTERRUPTED
    except BrokenPipeError:
        output.discard_stdout()
        status = exit_status.OK
    except OSError as error:
        output.error(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        output.discard_stdout()
        status = exit_status.FATAL
    except Exception as error:
        if os.environ.get("JOURNAL_DEBUG"):
            raise
        output.error(
            f"Unexpected error: {error!r}.\n"
            "What is stored is safe. Run this again with JOURNAL_DEBUG=1 for the details."
        )
        status = exit_status.FATAL
    sys.unraisablehook = _report_unless_interrupted
    # Python would otherwise run one more collection over every object as it exits.
    atexit.register(gc.freeze)
    sys.exit(status)


def _report_unless_interrupted(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python waits for threads and workers as it exits, and would report each Ctrl-C meanwhile."""
    if unraisable.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(unraisable)


def _run(arguments: list[str]) -> int:
    # These are imported here so that Ctrl-C during start-up prints no traceback.
    from journal.cli import shortcut

    if (status := shortcut.run(arguments)) is not None:
        return status
    from journal.cli import app

    return app.run(arguments)
