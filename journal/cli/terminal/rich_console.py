"""Rich's console, set up for untrusted text and for our rules about colour."""

import re
from typing import TextIO

from rich.console import Console, RenderableType

from journal.cli.terminal import output

# Rich pads a cell inside its style, so escape codes may follow the spaces.
_TRAILING_SPACES = re.compile(r" ++(?=(?: |\x1b\[[0-9;]*m)*+$)", re.MULTILINE)


class SafeConsole(Console):
    """Reads no text as markup or as an emoji code. The caller removes control characters."""

    def __init__(self, width: int | None = None, stream: TextIO | None = None) -> None:
        super().__init__(
            file=stream,
            width=width,
            color_system="standard" if output.has_colour(stream) else None,
            markup=False,
            emoji=False,
            highlight=False,
        )

    def to_text(self, *parts: RenderableType) -> str:
        """Return what printing these would write, without spaces at the ends of lines."""
        with self.capture() as captured:
            for part in parts:
                self.print(part)
        return _TRAILING_SPACES.sub("", captured.get())

    def on_broken_pipe(self) -> None:
        # Rich flushes stdout even when it only captures, and would exit with status 1.
        raise BrokenPipeError

    def show_cursor(self, show: bool = True) -> bool:
        # Rich hides the cursor during a progress bar, and it would stay hidden after a kill.
        return False
