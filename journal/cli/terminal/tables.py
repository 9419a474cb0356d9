"""Tables without borders, drawn by rich."""

import sys

from rich.table import Table
from rich.text import Text

from journal.cli.terminal.rich_console import SafeConsole
from journal.text import printable

GAP = 2  # cells between two columns
# Rich would cut figures to fit the terminal. With this width it cuts nothing, and long lines wrap.
_UNLIMITED_WIDTH = 10_000


def new(*, show_header: bool) -> Table:
    return Table(
        box=None,
        padding=(0, 0, 0, GAP),
        pad_edge=False,
        show_header=show_header,
        header_style="dim",
    )


def cell(text: str, style: str = "") -> Text:
    """Return a cell that shows any text literally."""
    return Text(printable(text), style, no_wrap=True)


def print_table(table: Table) -> None:
    sys.stdout.write(SafeConsole(_UNLIMITED_WIDTH).to_text(table))
