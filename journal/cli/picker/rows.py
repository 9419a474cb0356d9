"""Laying out the picker's list: a line for each session."""

from rich.cells import cell_len
from rich.text import Text

from journal.cli.picker.lines import cell, name_cell
from journal.cli.picker.state import State
from journal.formatting import display

_GAP = "  "
_MARKS_WIDTH = len("> ★ ")
_DATE_WIDTH = len("2026-03-02")
# The project and the branch each take at most this share of the line.
_PROJECT_SHARE, _BRANCH_SHARE = 0.15, 0.15
# On a narrow terminal, the branch, the date and the project give way to this much of the title.
_MIN_TITLE_WIDTH = 24


def draw(state: State, width: int, height: int) -> list[Text]:
    state.scroll_into_view(height)
    rows = state.page.rows
    # All rows are measured, so that the columns stay where they are while the list scrolls.
    widths = {
        "project": _column_width([row.session.project for row in rows], width * _PROJECT_SHARE),
        "branch": _column_width([row.branch for row in rows], width * _BRANCH_SHARE),
        "date": _DATE_WIDTH,
    }
    for column in ("branch", "date", "project"):
        if _title_width(width, widths) < _MIN_TITLE_WIDTH:
            widths[column] = 0

    lines = []
    for index, row in enumerate(rows[state.top : state.top + height], state.top):
        session, is_selected = row.session, index == state.selected
        line = Text("> " if is_selected else "  ")
        line.append("★ " if state.is_starred(session) else "  ", "yellow")
        line.append(cell(session.title, max(_title_width(width, widths), 1)))
        for column, text, style in (
            ("project", session.project, "cyan"),
            ("branch", row.branch, "green"),
            ("date", display.local_time(session.started_at, "%Y-%m-%d"), "dim"),
        ):
            if widths[column]:
                line.append(_GAP + name_cell(text, widths[column]), style)
        # Reverse video shows on any background, and without colour.
        lines.append(Text.assemble((line.plain, "reverse")) if is_selected else line)
    return lines


def _column_width(texts: list[str], limit: float) -> int:
    return min(max(map(cell_len, texts), default=0), int(limit))


def _title_width(width: int, columns: dict[str, int]) -> int:
    return width - _MARKS_WIDTH - sum(len(_GAP) + one for one in columns.values() if one)
