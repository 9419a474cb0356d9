"""Prompts typed while Claude was working.

Each is first only queued, and some never appear again. So a queued prompt gets a row at once, and
loses it if the same words arrive as a record of their own.
"""

from msgspec import Struct

# Enough of a prompt to know it by.
_COMPARED_CHARS = 2000
_MAX_WAITING = 200


class Waiting(Struct):
    position: int | None  # None for a notification, which only holds a place in the queue
    text: str
    is_prompt: bool
    # queued; dequeue: it starts a turn; remove: it joined the running turn; popAll: taken back;
    # answered: it joined a turn and Claude has since replied
    state: str = "queued"


class Queue(Struct):
    waiting: list[Waiting] = []

    def add(self, position: int | None, text: str, is_prompt: bool) -> list[Waiting]:
        """Returns the prompts that this one replaces: those taken back and sent again."""
        replaced = self._take(text, ("popAll",))
        self.waiting.append(Waiting(position, text[:_COMPARED_CHARS], is_prompt))
        del self.waiting[:-_MAX_WAITING]
        return replaced

    def advance(self, operation: str) -> None:
        queued = [entry for entry in self.waiting if entry.state == "queued"]
        for entry in queued if operation == "popAll" else queued[:1]:
            entry.state = operation
        self.waiting = [e for e in self.waiting if e.position is not None or e.state == "queued"]

    def replied(self) -> None:
        for entry in self.waiting:
            if entry.state == "remove":
                entry.state = "answered"

    def deliver(self, text: str, *, is_mid_turn: bool) -> list[Waiting]:
        """The queued prompts that `text` is the arrival of."""
        states = ("queued", "dequeue", "remove", "popAll", *(("answered",) * is_mid_turn))
        delivered = self._take(text, states)
        if not delivered and not is_mid_turn:
            # A new turn has begun without them. The same words later would be a new prompt.
            self.waiting.clear()
        return delivered

    def _take(self, text: str, states: tuple[str, ...]) -> list[Waiting]:
        # Several queued prompts may arrive as the lines of one.
        rest, taken = f"\n{text}\n", []
        for entry in self.waiting:
            end = "" if len(entry.text) == _COMPARED_CHARS else "\n"
            piece = f"\n{entry.text}{end}"
            if entry.position is not None and entry.state in states and piece in rest:
                rest = rest.replace(piece, "\n", 1)
                taken.append(entry)
        if taken:
            self.waiting = [entry for entry in self.waiting if entry not in taken]
        return taken
