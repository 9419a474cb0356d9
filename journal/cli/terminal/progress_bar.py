"""A progress bar, drawn only on a terminal and only once a job has proved slow."""

import sys
import time
from typing import TYPE_CHECKING, Self

from journal.cli.terminal import output
from journal.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_FIRST_DRAW_SECONDS, _REDRAW_SECONDS = 0.2, 0.1
_BAR_WIDTH = 30


class ProgressBar(Progress):
    def __init__(self, *, is_enabled: bool = True) -> None:
        self._is_enabled = is_enabled and output.takes_escape_codes(sys.stderr)
        self._next_draw = time.monotonic() + _FIRST_DRAW_SECONDS
        self._stage, self._done, self._total = "", 0, 1
        self._display: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()

    def start(self, stage: str, total_bytes: int) -> None:
        self._stage, self._done, self._total = stage, 0, max(total_bytes, 1)

    def advance(self, done_bytes: int) -> None:
        self._done = min(self._done + done_bytes, self._total)
        if self._is_enabled and time.monotonic() >= self._next_draw:
            self._draw()
            self._next_draw = time.monotonic() + _REDRAW_SECONDS

    def clear(self) -> None:
        """Erase the bar, until there is more progress to show."""
        if self._display is not None:
            self._display.stop()
            self._display = None

    def _draw(self) -> None:
        if self._display is None:
            self._display = _new_display()
        (task,) = self._display.task_ids
        self._display.update(task, description=self._stage, completed=self._done, total=self._total)
        self._display.start()
        self._display.refresh()


def _new_display() -> "rich.progress.Progress":
    # Importing this takes half as long as an ingest that finds nothing new, and so draws no bar.
    import rich.progress

    from journal.cli.terminal.rich_console import SafeConsole

    display = rich.progress.Progress(
        rich.progress.TextColumn("{task.description:<9}", markup=False),
        rich.progress.BarColumn(
            _BAR_WIDTH, style="bright_black", complete_style="cyan", finished_style="cyan"
        ),
        rich.progress.TextColumn("{task.percentage:3.0f}%"),
        console=SafeConsole(stream=sys.stderr),
        transient=True,
        # Refreshing by itself takes a thread, and `advance` is called often enough.
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    display.add_task("")
    return display
