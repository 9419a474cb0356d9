"""Prompts typed while the agent was working, and notifications that came meanwhile.

Each is first only queued, and some never appear again. So it gets a row at once, and loses it if
the same words arrive as a record of their own. That record also knows better who wrote them.
"""

from collections.abc import Callable

from msgspec import Struct, structs

from journal.model.events import QueueState, Text
from journal.model.kinds import Detail, MessageKind, TitleSource

# Enough of a prompt to know it by.
_COMPARED_CHARS = 2000
_MAX_ENTRIES = 200
_MAY_ARRIVE = frozenset(QueueState) - {QueueState.ANSWERED, QueueState.UNKNOWN}


class Queued(Struct):
    position: int | None  # None for one that has no row, and only takes a place in the queue
    text: str
    kind: MessageKind
    state: QueueState = QueueState.WAITING
    titles: list[tuple[TitleSource, str]] = []  # the session's, where they were made of it

    @property
    def is_typed(self) -> bool:
        return self.kind in (MessageKind.PROMPT, MessageKind.COMMAND)


class PromptQueue(Struct):
    entries: list[Queued] = []

    def add(self, entry: Queued) -> list[Queued]:
        """Return the prompts that this one replaces: those that were withdrawn and sent again."""
        replaced = self._take(entry.text, lambda one: one.state == QueueState.WITHDRAWN)
        entry.text = entry.text[:_COMPARED_CHARS]
        self.entries.append(entry)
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
        arrived = self._take(text, lambda one: one.state in states or not one.is_typed)
        if not arrived and not is_mid_turn:
            # A new turn has begun without them. The same words later would be a new prompt.
            self.entries = [
                structs.replace(entry, state=QueueState.UNKNOWN)
                for entry in self.entries
                if entry.position is not None and not entry.is_typed
            ]
        return arrived

    def take_untyped(self, arrival: Text) -> list[Queued]:
        """Remove and return the entries that have arrived as something that a program wrote."""

        def may_be_in_it(entry: Queued) -> bool:
            # Context may quote what a person typed.
            is_whole = entry.text == arrival.text[:_COMPARED_CHARS]
            may_arrive = entry.state != QueueState.WITHDRAWN and entry.state in _MAY_ARRIVE
            return not entry.is_typed or (
                may_arrive and (is_whole or arrival.detail == Detail.NOTIFICATION)
            )

        return self._take(arrival.text, may_be_in_it)

    def _take(self, text: str, is_wanted: Callable[[Queued], bool]) -> list[Queued]:
        # Several queued prompts may arrive as the lines of one.
        rest, taken = f"\n{text}\n", []
        for entry in self.entries:
            end = "" if len(entry.text) == _COMPARED_CHARS else "\n"
            piece = f"\n{entry.text}{end}"
            if entry.position is not None and is_wanted(entry) and piece in rest:
                rest = rest.replace(piece, "\n", 1)
                taken.append(entry)
        if taken:
            self.entries = [entry for entry in self.entries if entry not in taken]
        return taken
