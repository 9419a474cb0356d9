"""The picker's keys, and the line that names them."""

from enum import StrEnum

from textual.binding import Binding, BindingType

from journal.cli.picker import scope
from journal.query.filters import Filters


class Action(StrEnum):
    READ = "read"
    RESUME = "resume"


# These are bound on the query box, which always has the focus. Ctrl-S and Ctrl-Q are left alone,
# since a terminal may take them for flow control.
BINDINGS: list[BindingType] = [
    Binding("enter", "app.enter"),
    Binding("ctrl+o", "app.read"),
    Binding("ctrl+r", "app.resume"),
    Binding("ctrl+t", "app.star"),
    Binding("ctrl+y", "app.copy_id"),
    Binding("tab,shift+tab", "app.switch_scope"),
    Binding("down,ctrl+n", "app.move(1)"),
    Binding("up,ctrl+p", "app.move(-1)"),
    Binding("pagedown", "app.move_page(1)"),
    Binding("pageup", "app.move_page(-1)"),
    Binding("escape", "app.quit"),
    Binding("ctrl+c", "app.interrupt"),
    Binding("ctrl+z", "app.suspend_process"),
]


def hints(on_enter: Action, filters: Filters, given: Filters) -> list[tuple[str, str]]:
    """Return each key with what it does. Together they fit in 80 columns."""
    if scope.is_narrowed(filters):
        other_scope = "all projects"
    else:
        other_scope = "one project" if given.project else "this project"
    return [
        ("Enter", on_enter),
        ("^R", "resume") if on_enter == Action.READ else ("^O", "read"),
        ("^T", "star"),
        ("^Y", "copy id"),
        ("Tab", other_scope),
        ("Esc", "quit"),
    ]
