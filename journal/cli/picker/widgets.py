"""The picker's two widgets: the query box, and the lines below it."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from journal.cli.picker import keys
from journal.cli.picker.lines import flat


class QueryBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.BINDINGS,
        # The shell's editing keys that Textual lacks, or gives another meaning.
        Binding("ctrl+b", "cursor_left"),
        Binding("ctrl+f", "cursor_right"),
        Binding("alt+b", "cursor_left_word"),
        Binding("alt+f", "cursor_right_word"),
        Binding("alt+d", "delete_right_word"),
        Binding("ctrl+h", "delete_left"),
        Binding("alt+backspace,ctrl+backspace", "delete_left_word"),
    ]

    def __init__(self, query: str) -> None:
        super().__init__(flat(query), placeholder="Type to search", select_on_focus=False)
        self.cursor_blink = False
        self._ignored_until = 0.0

    def validate_value(self, value: str) -> str:
        """Pasted text may have control characters."""
        return flat(value)

    def ignore_earlier_keys(self) -> None:
        """Drop the keys that are still queued, such as the repeats of a key that was held."""
        self._ignored_until = Message().time

    async def on_key(self, event: events.Key) -> None:
        """Run each binding here, in the order of typing.

        Textual inserts a character at once, but runs a binding only when its key has bubbled up to
        the app. In a burst of keys, later characters would overtake a Backspace or an Enter.
        """
        if event.time < self._ignored_until:
            event.stop().prevent_default()
        elif not event.is_printable and (active := self.app.active_bindings.get(event.key)):
            event.stop().prevent_default()
            await self.app.run_action(active.binding.action, active.node)


class Lines(Widget):
    """Shows lines that are already laid out, so that no text is ever parsed as markup."""

    def __init__(self, draw: Callable[[int, int], list[Text]]) -> None:
        """`draw` takes a width and a height."""
        super().__init__()
        self._draw = draw
        self._lines: list[Text] = []

    def render_lines(self, crop: Region) -> list[Strip]:
        self._lines = self._draw(*self.size)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Text()
        strip = Strip(Text.assemble(line).render(self.app.console))
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)
