"""Laying out all that is below the query box: tally, list, preview, notice and keys."""

from rich.text import Text

from journal.cli.picker import preview, rows, scope
from journal.cli.picker.lines import flat, rule, wrapped
from journal.cli.picker.state import State
from journal.text import count

# With fewer lines than these, there is no room for a preview, or for more than the list.
_MIN_HEIGHT_FOR_PREVIEW = 11
_MIN_HEIGHT_FOR_FRAME = 4
_MAX_NOTICE_LINES = 3


def list_height(height: int) -> int:
    """Return how many rows are in view. A notice takes its lines from the preview."""
    if height < _MIN_HEIGHT_FOR_FRAME:
        return height
    return height - 2 if height < _MIN_HEIGHT_FOR_PREVIEW else (height - 2) // 2


def draw(state: State, hints: list[tuple[str, str]], width: int, height: int) -> list[Text]:
    if height < _MIN_HEIGHT_FOR_FRAME:
        return _list(state, width, height)
    notice_text = Text(flat(state.message or state.page.notice))
    notice_text.stylize("bold")
    max_notice_lines = min(_MAX_NOTICE_LINES, height // _MIN_HEIGHT_FOR_FRAME)
    notice = wrapped(notice_text, width, max_notice_lines) if notice_text else []
    space = height - 2 - len(notice)
    row_count = min(list_height(height), space)
    body = _padded(_list(state, width, row_count), row_count)
    if state.row and space > row_count:
        body += preview.draw(state.row, width, space - row_count)
    return [rule(_tally(state), width), *_padded(body, space), *notice, _hint_line(hints, width)]


def _list(state: State, width: int, height: int) -> list[Text]:
    if state.page.rows:
        return rows.draw(state, width, height)
    if state.page.error:
        return wrapped(Text.assemble((flat(state.page.error), "red")), width, height)
    if state.is_waiting:
        return []
    return [Text("No match." if state.request and state.request.query else "No sessions.")]


def _tally(state: State) -> str:
    page = state.page
    parts = [count(page.total, "session"), scope.label(state.filters)]
    if state.next_offset is not None:
        parts[0] = f"{len(page.rows):,} of {parts[0]}, ↓ for more"
    if state.is_waiting and not page.rows:
        parts[0] = "searching…"
    elif state.is_waiting:
        parts.append("searching…")
    elif page.hidden_trivial:
        parts.append(f"{page.hidden_trivial:,} trivial hidden")
    return " · ".join(parts)


def _hint_line(hints: list[tuple[str, str]], width: int) -> Text:
    """Return as many whole hints as fit."""
    line = Text()
    for key, meaning in hints:
        hint = Text.assemble("  " if line else "", (key, "bold"), f" {meaning}")
        if line.cell_len + hint.cell_len <= width:
            line += hint
    return line


def _padded(lines: list[Text], height: int) -> list[Text]:
    return lines + [Text()] * (height - len(lines))
