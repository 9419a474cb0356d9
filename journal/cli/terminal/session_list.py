"""What `journal list` prints.

The columns are laid out by hand because a rich table would make the command half as slow again.
"""

from rich.cells import cell_len, set_cell_size

from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.query.sessions import Session
from journal.text import count

_MAX_PROJECT_WIDTH = 22
# From this width on, there is room for the time of day and for each session's size.
_WIDE_TERMINAL = 110
_GAP = "  "


def print_sessions(
    found: list[Session],
    short_ids: dict[str, str],
    below: dict[str, list[str]],
    *,
    wrap: bool = False,
) -> None:
    """`below` has what to say under each session's title, by its id."""
    if not found:
        return
    width = layout.terminal_width()
    is_wide = width >= _WIDE_TERMINAL
    sizes = [", ".join(display.session_size(session)) if is_wide else "" for session in found]
    size_width = max(len(_GAP + size) if size else 0 for size in sizes)
    id_width = max(map(len, short_ids.values()))
    longest_project = max(cell_len(session.project) for session in found)
    project_width = min(longest_project, _MAX_PROJECT_WIDTH, width // 6)
    for session, size in zip(found, sizes, strict=True):
        when = display.local_time(session.started_at, "%Y-%m-%d %H:%M" if is_wide else "%Y-%m-%d")
        title_width = width - id_width - len(when) - project_width - 3 * len(_GAP) - size_width
        cells = [
            styled(short_ids[session.id].ljust(id_width), Style.YELLOW),
            styled(when, Style.DIM),
            styled(_project_cell(session.project, project_width), Style.CYAN),
            _title_and_size(session, title_width, size),
        ]
        output.write(_GAP.join(cells))
        indent = width - title_width - size_width if is_wide else id_width + len(_GAP)
        for text in below[session.id]:
            for line in layout.lines(text, width - indent, wrap=wrap):
                output.write(" " * indent + styled(line, None if wrap else Style.DIM))


def print_count(shown: int, total: int, trivial: int) -> None:
    tally = f"{shown} of {total:,} sessions." if shown < total else f"{count(total, 'session')}."
    if trivial:
        tally += f" {trivial:,} more set aside as trivial (--all shows them)."
    output.note(tally)


def print_unfinished_count(shown: int, *, has_more: bool) -> None:
    if has_more:
        output.note(f"The latest {count(shown, 'unfinished session')}. A larger N shows more.")
    else:
        output.note(f"{count(shown, 'unfinished session')}." if shown else "Nothing is unfinished.")


def _project_cell(name: str, width: int) -> str:
    """Cut a long name at its start, since its end says more."""
    if cell_len(name) > width:
        name = "…" + name[1 - width :]
    return set_cell_size(fit(name, width), width)


def _title_and_size(session: Session, title_width: int, size: str) -> str:
    labels = fit("".join(f" [{label}]" for label in display.labels(session)), title_width // 2)
    title = fit(layout.starred_title(session), title_width - cell_len(labels))
    if size:
        size = " " * (title_width - cell_len(title + labels)) + _GAP + size
    return title + styled(labels + size, Style.DIM)
