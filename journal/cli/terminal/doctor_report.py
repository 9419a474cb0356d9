"""The checks that `journal doctor` prints."""

import textwrap
from collections.abc import Sequence

from journal.admin.checks import FAILURE, NOTE, OK, WARNING, Check
from journal.cli.terminal import layout, output
from journal.cli.terminal.output import Style, styled

_DETAILS_SHOWN = 15
_MIN_TEXT_WIDTH = 30
_SYMBOLS = {
    OK: ("✓", Style.GREEN),
    NOTE: ("·", Style.DIM),
    WARNING: ("!", Style.YELLOW),
    FAILURE: ("✗", Style.RED),
}


def print_checks(checks: list[Check], *, deep: bool) -> None:
    name_width = max(len(check.name) for check in checks) + 2
    indent = " " * (name_width + 2)
    for check in checks:
        symbol = styled(*_SYMBOLS[check.status])
        name = styled(check.name.ljust(name_width), Style.BOLD)
        output.write(f"{symbol} {name}{styled(_wrap(check.summary, indent))}")
        # Damaged lines are harmless, and can be many.
        if check.name == "damaged lines" and not deep:
            continue
        _print_details(check.details, indent)
        if check.remedy:
            output.write(indent + styled(_wrap(f"→ {check.remedy}", indent), Style.CYAN))


def _wrap(text: str, indent: str) -> str:
    """Wrap text that starts at the indent, without breaking a path or a command's option."""
    width = max(layout.terminal_width() - len(indent), _MIN_TEXT_WIDTH)
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return f"\n{indent}".join(lines)


def _print_details(details: Sequence[str], indent: str) -> None:
    lines = list(details[:_DETAILS_SHOWN])
    if len(details) > _DETAILS_SHOWN:
        lines.append(f"and {len(details) - _DETAILS_SHOWN:,} more (--json lists all)")
    for line in lines:
        output.write(indent + styled(line, Style.DIM))
