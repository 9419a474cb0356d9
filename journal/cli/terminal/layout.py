"""Fitting text to the terminal's width. Widths are in cells: a wide character takes two."""

import os
import sys

from rich.cells import cell_len, set_cell_size

from journal.cli.terminal import output
from journal.cli.terminal.output import Style, styled
from journal.query.sessions import Session
from journal.text import printable

_PIPE_WIDTH = 120
_MIN_WIDTH = 40
# This allows for characters that take no cell, and saves measuring all of a huge text.
MAX_CHARS_PER_CELL = 4


def terminal_width() -> int:
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return max(int(columns), _MIN_WIDTH)
    if not sys.stdout.isatty():
        return _PIPE_WIDTH
    return max(os.get_terminal_size(sys.stdout.fileno()).columns or 80, _MIN_WIDTH)


def fit(text: str, width: int) -> str:
    """Return printable text on one line of at most `width` cells, ending in "…" if it was cut."""
    text = printable(text[: width * MAX_CHARS_PER_CELL]).replace("\n", " ").replace("\t", " ")
    if cell_len(text) > width:
        return set_cell_size(text, max(width - 1, 0)).rstrip() + "…"
    return text


def lines(text: str, width: int, *, wrap: bool) -> list[str]:
    """Wrap the text, or else cut it to one line. Empty text takes none."""
    if not wrap:
        return [fit(text, width)] if text else []
    import textwrap

    # textwrap counts characters, and a wide one takes two cells.
    characters = width * len(text) // max(cell_len(text), 1)
    return textwrap.wrap(text, max(characters, 1), break_on_hyphens=False)


def starred_title(session: Session) -> str:
    return f"★ {session.title}" if session.is_starred else session.title


def print_session_heading(short_id: str, title: str) -> None:
    title = fit(title, terminal_width() - len(short_id) - 2)
    output.write(f"{styled(short_id, Style.YELLOW)}  {styled(title, Style.BOLD)}")
