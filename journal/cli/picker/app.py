"""The picker as a Textual app: what each key, and each answer from a thread, does."""

import asyncio
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from journal.cli.picker import keys, scope, screen
from journal.cli.picker.keys import Action
from journal.cli.picker.listing import Page, Request, Row
from journal.cli.picker.searcher import Searcher
from journal.cli.picker.stars import StarChange, StarWriter
from journal.cli.picker.state import State
from journal.cli.picker.widgets import Lines, QueryBox
from journal.config import Config
from journal.errors import JournalError
from journal.query.filters import Filters
from journal.store import sqlite_errors

_SAVING = "Saving the star…"


class Choice(NamedTuple):
    action: Action
    row: Row


class Picker(App[Choice], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    # Only the terminal's own colours are used, so that any background will do.
    CSS = """
    Screen { background: ansi_default; color: ansi_default; overflow: hidden; }
    Horizontal { height: 1; }
    Label { width: 2; text-style: bold; }
    Lines { height: 1fr; }
    QueryBox, QueryBox:focus {
        width: 1fr; height: 1; padding: 0; border: none; background-tint: ansi_default 0%;
        &>.input--cursor, &>.input--selection {
            background: ansi_default; color: ansi_default; text-style: reverse;
        }
    }
    """

    def __init__(
        self,
        config: Config,
        filters: Filters,
        query: str = "",
        *,
        on_enter: Action = Action.READ,
        read: Callable[[Row], None] | None = None,
    ) -> None:
        """`read` gets the terminal for a while. Without it, reading leaves the picker."""
        super().__init__(ansi_color=True)
        self._config = config
        self._given_filters = filters
        self._enter_action = on_enter
        self._read = read
        self._first_query = query
        # What keys asked for while the rows were stale. It is done when the answer comes.
        self._deferred: list[Callable[[Row], None]] = []
        self._saved_stars: dict[str, bool] = {}
        self.state = State(filters)
        self.searcher = Searcher(config.db, partial(self._from_thread, self._accept_page))
        self.star_writer = StarWriter(config.db, partial(self._from_thread, self._accept_star))
        self.is_interrupted = False

    def compose(self) -> ComposeResult:
        self._box, self._lines = QueryBox(self._first_query), Lines(self._draw)
        yield Horizontal(Label(">"), self._box)
        yield self._lines

    def on_mount(self) -> None:
        # After Ctrl-Z the terminal comes back blank, and Textual would draw only what changes.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
        if os.name == "posix":
            # A plain `kill` would otherwise leave the terminal in raw mode.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.action_interrupt)
        self._search()

    def on_unmount(self) -> None:
        if os.name == "posix":
            asyncio.get_running_loop().remove_signal_handler(signal.SIGTERM)
        self.searcher.cancel()

    def on_input_changed(self) -> None:
        self._search()

    def action_enter(self) -> None:
        self._with_row(partial(self._choose, self._enter_action))

    def action_read(self) -> None:
        self._with_row(partial(self._choose, Action.READ))

    def action_resume(self) -> None:
        self._with_row(partial(self._choose, Action.RESUME))

    def action_star(self) -> None:
        self._with_row(self._star)

    def action_copy_id(self) -> None:
        self._with_row(self._copy_id)

    def action_move(self, rows: int) -> None:
        self._with_row(lambda _: self._move(rows))

    def action_move_page(self, pages: int) -> None:
        self.action_move(pages * self._page_height())

    def action_switch_scope(self) -> None:
        state = self.state
        try:
            state.filters = scope.switched(state.filters, self._given_filters, self._config.aliases)
        except JournalError as error:
            self._say(str(error))
        self._search()

    def action_interrupt(self) -> None:
        self.is_interrupted = True
        self.exit()

    def _draw(self, width: int, height: int) -> list[Text]:
        hints = keys.hints(self._enter_action, self.state.filters, self._given_filters)
        return screen.draw(self.state, hints, width, height)

    def _page_height(self) -> int:
        return max(screen.list_height(self._lines.size.height), 1)

    def _say(self, message: str) -> None:
        self.state.message = message
        self._lines.refresh()

    def _search(self) -> None:
        """Ask for the first page, if the query or the scope has changed."""
        wanted, latest = Request(self._box.value.strip(), self.state.filters), self.state.request
        if latest is None or wanted != latest._replace(offset=0):
            self._deferred.clear()
            self._submit(wanted)

    def _submit(self, request: Request) -> None:
        self.state.request, self.state.is_waiting = request, True
        self.searcher.submit(request)
        self._say("")

    def _from_thread(self, method: Callable[..., None], *arguments: object) -> None:
        # The event loop is closed once the picker has gone.
        with suppress(RuntimeError):
            self.call_later(method, *arguments)

    def _accept_page(self, request: Request, page: Page) -> None:
        self._search()
        if request is not self.state.request:
            return
        self.state.accept(request, page)
        self._lines.refresh()
        while self._deferred and (row := self.state.row):
            self._deferred.pop(0)(row)
        self._deferred.clear()

    def _with_row(self, act: Callable[[Row], None]) -> None:
        """Act on the selected row, as soon as the rows are those of the query that was typed."""
        # The box may have changed, with its message about that still on the way.
        self._search()
        if self.state.is_stale:
            self._deferred.append(act)
        elif self.state.row:
            act(self.state.row)

    def _move(self, rows: int) -> None:
        state = self.state
        state.move(rows)
        self._say("")
        is_near_end = state.selected + self._page_height() >= len(state.page.rows)
        if is_near_end and state.request and state.next_offset and not state.is_waiting:
            self._submit(state.request._replace(offset=state.next_offset))

    def _choose(self, action: Action, row: Row) -> None:
        self._deferred.clear()
        if action == Action.READ and self._read:
            self._read_and_return(self._read, row)
        else:
            self.exit(Choice(action, row))
        self._box.ignore_earlier_keys()

    def _read_and_return(self, read: Callable[[Row], None], row: Row) -> None:
        self._say("")
        # Textual takes the terminal back only if no exception leaves this block.
        with self.suspend(), suppress(KeyboardInterrupt):
            try:
                read(row)
            except Exception as error:
                self._say(f"Cannot read it: {sqlite_errors.reason(error)}.")

    def _copy_id(self, row: Row) -> None:
        self.copy_to_clipboard(row.session.id)
        # No terminal says whether it took the text.
        self._say(f"Copied, if your terminal allows it: {row.session.id}")

    def _star(self, row: Row) -> None:
        is_starred = not self.state.is_starred(row.session)
        self.state.stars[row.session.id] = is_starred
        self.star_writer.submit(StarChange(row.session, is_starred))
        self._say(_SAVING)

    def _accept_star(self, change: StarChange) -> None:
        session = change.session
        if not change.error:
            self._saved_stars[session.id] = change.is_starred
        self.state.stars[session.id] = self._saved_stars.get(session.id, session.is_starred)
        done = "Starred." if change.is_starred else "Unstarred."
        # A late success is no reason to take away what a later key has said.
        self._say(change.error or (done if self.state.message == _SAVING else self.state.message))
