"""Reading a session in the terminal, for `journal show` and for the picker."""

import sqlite3
import sys
from typing import NamedTuple

from journal.cli.terminal import output
from journal.cli.terminal.pager import Pager
from journal.cli.terminal.session_page import SessionPage, related_short_ids
from journal.config import Config
from journal.query.entries import Entry, EntryChoice
from journal.query.prices import PriceList
from journal.query.session_view import SessionLoader
from journal.search import view_at_hit
from journal.text import without_surrogates

# Without a pager that can jump to the hit, `--around` prints this many entries on each side of it.
ENTRIES_AROUND = 6


class ReadingOptions(NamedTuple):
    thinking: bool = False
    no_tools: bool = False
    full: bool = False
    redact: bool = False
    tail: int | None = None  # how many of the last entries to show


class Reading:
    """A session that is loaded, so that the journal can be closed while someone reads it."""

    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        session_id: str,
        around: str,
        options: ReadingOptions,
        pager: Pager | None,
    ) -> None:
        self._around = without_surrogates(around)
        self._options = options
        self._pager = pager
        loader = SessionLoader(db, PriceList(config.prices), redact=options.redact)
        entries_around = None if pager and pager.can_jump else ENTRIES_AROUND
        self._view, self._hit = view_at_hit.load(loader, session_id, self._around, entries_around)
        self._is_tail = False
        if options.tail:
            self._keep_last(options.tail)
        self._short_ids = related_short_ids(db, self._view)

    def write_json(self) -> None:
        from journal.export import session_json

        shown = self._view._replace(entries=list(filter(self._is_shown, self._view.entries)))
        output.write_json(session_json.from_view(shown))

    def show(self, *, stay_open: bool = False) -> None:
        """Show it in the pager, or print it if there is none. `stay_open` is for `Pager.show`."""
        page = SessionPage(
            self._view,
            self._short_ids,
            hit=self._hit,
            hit_text=self._around,
            is_unfolded=self._options.full,
            is_tail=self._is_tail,
        )
        blocks = page.blocks(self._is_shown)
        if self._pager is None:
            sys.stdout.writelines(blocks)
            return
        first_line = None
        if self._hit and self._pager.can_jump:
            blocks, first_line = page.scroll_to_hit(blocks)
        self._pager.show(blocks, first_line=first_line, stay_open=stay_open)

    def _keep_last(self, count: int) -> None:
        shown = list(filter(self._is_shown, self._view.entries))
        self._is_tail = len(shown) > count
        if self._is_tail:
            last = [one for one in self._view.entries if one.position >= shown[-count].position]
            self._view = self._view._replace(entries=last)

    def _is_shown(self, entry: Entry) -> bool:
        choice = EntryChoice(self._options.no_tools, no_thinking=not self._options.thinking)
        return entry.position == self._hit or choice.keeps(entry)
