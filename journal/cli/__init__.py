"""The `journal` command."""

import atexit
import gc
import os
import sys

from journal.errors import JournalError, NotFoundError

NO_MATCH, FATAL, INTERRUPTED = 1, 2, 130


def main() -> None:
    from journal.cli import output

    # Imports and rows make many objects and next to no cycles, so looking often is time lost.
    gc.set_threshold(100_000)
    output.prepare_streams()
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except JournalError as error:
        output.error(str(error))
        status = NO_MATCH if isinstance(error, NotFoundError) else FATAL
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        output.abandon_stdout()
        status = 0
    except OSError as error:
        output.error(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        output.abandon_stdout()
        status = FATAL
    except Exception as error:
        if os.environ.get("JOURNAL_DEBUG"):
            raise
        output.error(
            f"Something unforeseen went wrong: {error!r}.\n"
            "What is stored is safe. Run this again with JOURNAL_DEBUG=1 for the details."
        )
        status = FATAL
    # Python would otherwise look through every object once more on its way out.
    atexit.register(gc.freeze)
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["search"]:
        from journal.cli import quick

        if (status := quick.search(arguments[1:])) is not None:
            return status

    from journal.cli import app

    return app.run(arguments)
