"""Prompts typed while the agent was working.

Each is first only queued, and some never appear again. So a queued prompt gets a row at once, and
loses it if the same words arrive as a record of their own.
"""

from collections.abc import Collection

from msgspec import Struct

from journal.model.events import QueueState

# Enough of a prompt to know it by.
_COMPARED_CHARS = 2000
_MAX_ENTRIES = 200
_MAY_ARRIVE = frozenset(QueueState) - {QueueState.ANSWERED, QueueState.UNKNOWN}


class Queued(Struct):
    position: int | None  # None for a notification, which only takes a place in the queue
    text: str
    is_prompt: bool
    state: QueueState = QueueState.WAITING


class PromptQueue(Struct):
    entries: list[Queued] = []

    def add(self, position: int | None, text: str, is_prompt: bool) -> list[Queued]:
        """Return the prompts that this one replaces: those that were withdrawn and sent again."""
        replaced = self._take(text, [QueueState.WITHDRAWN])
        self.entries.append(Queued(position, text[:_COMPARED_CHARS], is_prompt))
        del self.entries[:-_MAX_ENTRIES]
        return replaced

    def dequeue(self, state: QueueState) -> None:
        waiting = [entry for entry in self.entries if entry.state == QueueState.WAITING]
        for entry in waiting if state == QueueState.WITHDRAWN else waiting[:1]:
            entry.state = state
        self.entries = [
            e for e in self.entries if e.position is not None or e.state == QueueState.WAITING
        ]

    def mark_answered(self) -> None:
        for entry in self.entries:
            if entry.state == QueueState.JOINED_TURN:
                entry.state = QueueState.ANSWERED

    def take_arrivals(self, text: str, *, is_mid_turn: bool) -> list[Queued]:
        """Remove and return the queued prompts that have now arrived as `text`."""
        states = _MAY_ARRIVE | {QueueState.ANSWERED} if is_mid_turn else _MAY_ARRIVE
        arrived = self._take(text, states)
        if not arrived and not is_mid_turn:
            # A new turn has begun without them. The same words later would be a new prompt.
            self.entries.clear()
        return arrived

    def _take(self, text: str, states: Collection[QueueState]) -> list[Queued]:
        # Several queued prompts may arrive as the lines of one.
        rest, taken = f"\n{text}\n", []
        for entry in self.entries:
            end = "" if len(entry.text) == _COMPARED_CHARS else "\n"
            piece = f"\n{entry.text}{end}"
            if entry.position is not None and entry.state in states and piece in rest:
                rest = rest.replace(piece, "\n", 1)
                taken.append(entry)
        if taken:
            self.entries = [entry for entry in self.entries if entry not in taken]
        return taken
