"""Opening the picker for a command, and doing what was chosen in it."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from journal.cli import exit_status, resuming
from journal.cli.picker.app import Picker
from journal.cli.picker.keys import Action
from journal.cli.picker.listing import Row
from journal.cli.picker.stars import StarWriter
from journal.cli.reading import Reading, ReadingOptions
from journal.cli.terminal import output
from journal.cli.terminal.pager import Pager
from journal.config import Config
from journal.query import sessions
from journal.query.filters import Filters
from journal.search import locate
from journal.store import database

# A star is saved sooner than this, unless another program is writing.
_QUIET_WAIT_SECONDS = 0.5


def for_browse(config: Config, filters: Filters, query: str) -> int:
    with database.reading(config.db) as db:
        # A filter that names no project fails here, as it does for `journal search`.
        sessions.count(db, filters._replace(here=None))
    picker = Picker(config, filters, query, read=partial(_read_and_return, config))
    return _run(picker, config, status_if_none=exit_status.OK)


def for_show(config: Config, query: str, options: ReadingOptions) -> int:
    return _run(Picker(config, Filters(), query), config, options=options)


def for_resume(config: Config, *, only_print: bool) -> int:
    read = partial(_read_and_return, config)
    picker = Picker(config, Filters(), on_enter=Action.RESUME, read=read)
    return _run(picker, config, only_print=only_print)


def _run(
    picker: Picker,
    config: Config,
    *,
    options: ReadingOptions | None = None,
    only_print: bool = False,
    status_if_none: int = exit_status.INCOMPLETE,
) -> int:
    # A journal that is missing, or that needs migrating, is dealt with before the screen is taken.
    with database.reading(config.db):
        pass
    with _job_control_restored():
        # Without the mouse, the terminal's own selection works, and its wheel sends arrow keys.
        choice = picker.run(mouse=False)
    _finish_saving(picker.star_writer)
    if picker.return_code:
        return exit_status.FATAL
    if choice is None:
        status = exit_status.INTERRUPTED if picker.is_interrupted else status_if_none
        if picker.searcher.is_busy:
            # Native code that is still running in that thread could crash as Python shuts down.
            os._exit(status)
        return status
    if choice.action == Action.RESUME:
        return resuming.resume_session(config, choice.row.session.id, only_print=only_print)
    _load(config, choice.row, options or ReadingOptions(), Pager.find()).show()
    return exit_status.OK


@contextmanager
def _job_control_restored() -> Iterator[None]:
    """Textual leaves handlers behind that would redraw the picker after Ctrl-Z in the pager."""
    numbers = [getattr(signal, name) for name in ("SIGTSTP", "SIGCONT") if hasattr(signal, name)]
    handlers = {number: signal.getsignal(number) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _finish_saving(stars: StarWriter) -> None:
    if not stars.wait(_QUIET_WAIT_SECONDS):
        output.note("Another program is writing. Waiting to save the star (Ctrl-C gives up).")
        stars.wait()
    for error in stars.errors:
        output.warning(error)


def _load(config: Config, row: Row, options: ReadingOptions, pager: Pager | None) -> Reading:
    """Load what the `journal show` command in a search's results would show."""
    with database.reading(config.db) as db:
        hit = row.best_hit
        # This fails with a message if the session has been forgotten since it was listed.
        session = sessions.find(db, hit.session_id if hit else row.session.id)
        around = locate.around_text(db, hit) if hit else ""
        return Reading(db, config, session.id, around, options, pager)


def _read_and_return(config: Config, row: Row) -> None:
    pager = Pager.find()
    _load(config, row, ReadingOptions(), pager).show(stay_open=True)
    if not (pager and pager.can_stay_open):
        # The picker would cover the text at once.
        output.note("Press Enter to go back.")
        sys.stdin.readline()
