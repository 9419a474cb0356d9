"""What `journal stats` prints."""

import sys

from rich.bar import Bar
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from journal.cli.terminal import layout, output
from journal.cli.terminal.rich_console import SafeConsole
from journal.formatting import display, stats_table
from journal.query.prices import ESTIMATE_NOTE
from journal.query.stats import Grouping, Stats
from journal.text import printable

_MIN_KEY_WIDTH, _MAX_KEY_WIDTH = 10, 28
# A session or a branch has a longer name.
_MAX_NAME_WIDTH = 64
_MIN_BAR_WIDTH, _MAX_BAR_WIDTH = 4, 30
_GAP = 2  # cells between two columns
# Rich would cut figures to fit the terminal. With this width it cuts nothing, and long lines wrap.
_UNLIMITED_WIDTH = 10_000


def print_stats(stats: Stats, total_rows: int) -> None:
    missing = display.gaps_note(stats.totals.unrecorded)
    if not stats.rows:
        output.note(f"There is nothing to count. {missing}".strip())
        return
    sys.stdout.write(SafeConsole(_UNLIMITED_WIDTH).to_text(_table(stats)))
    if len(stats.rows) < total_rows:
        output.note(
            f"{len(stats.rows):,} of {total_rows:,} rows (--limit shows more). The total has all."
        )
    if stats.by != Grouping.TOOL:
        output.note(f"{ESTIMATE_NOTE} {missing}".strip())
    if stats.totals.unpriced_models:
        models = ", ".join(stats.totals.unpriced_models)
        output.caution(f"No price is known for {models}. Set one under [prices] in the config.")


def _table(stats: Stats) -> Table:
    """Lay out the table. The figures are never cut, and the keys and bars share what is left."""
    rows = [*stats.rows, stats.totals]
    figures = {name: [show(row) for row in rows] for name, show in stats_table.columns(stats.by)}
    figures_width = sum(_widest([name, *cells]) + _GAP for name, cells in figures.items())
    spare = layout.terminal_width() - figures_width - _GAP
    longest = _MAX_NAME_WIDTH if rows[0].project else _MAX_KEY_WIDTH
    key_width = min(max(spare - _MIN_BAR_WIDTH, _MIN_KEY_WIDTH), longest)
    heading = stats.by.capitalize()
    keys = [layout.fit(stats_table.label(row), key_width) for row in rows]
    bar_width = min(spare - _widest([heading, *keys]), _MAX_BAR_WIDTH)

    table = Table(box=None, padding=(0, 0, 0, _GAP), pad_edge=False, header_style="dim")
    table.add_column(heading)
    for name in figures:
        table.add_column(name, justify="right")
    *body, total = zip(keys, *figures.values(), strict=True)
    for cells, share in zip(body, stats_table.bar_lengths(stats), strict=True):
        bar = _bar(share, bar_width) if bar_width > 0 else None
        table.add_row(*map(_cell, cells), bar)
    table.add_row(*map(_cell, total), style="bold")
    return table


def _cell(text: str) -> Text:
    return Text(printable(text), no_wrap=True)


def _widest(texts: list[str]) -> int:
    return max(map(cell_len, texts))


def _bar(share: float, width: int) -> Bar:
    # Rich draws in eighths of a cell and rounds down, which would hide small values.
    eighths = width * 8
    return Bar(size=eighths, begin=0, end=round(share * eighths), width=width, color="cyan")
