"""Giving Codex's records lasting identities, and telling a fork's copies from its own turns.

Most records have no id, and a fork gives its copies new times. So a record is known by its turn
and by what it says. Older versions give a turn no id either: it is then known by the prompts that
lead up to it.
"""

import re
from typing import Any

from journal.agents.common.fields import Object, count_at, text_at
from journal.model.keys import key_of

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A fork writes its copies in one go. A turn that starts this much later is its own.
_COPYING_MS = 1000


class Turns:
    """It keeps all that it knows in `state`."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state

    @property
    def thread(self) -> str:
        return str(self._state.get("thread", ""))

    @property
    def turn(self) -> str:
        return str(self._state.get("turn", ""))

    @property
    def copied_from(self) -> str:
        """The thread that the current turn is a copy from, or ""."""
        return str(self._state.get("copied_from", ""))

    @property
    def has_prompt(self) -> bool:
        """Is a turn under way that has had its prompt?"""
        return bool(self._state.get("has_prompt"))

    def add_header(self, header: Object, epoch_ms: int) -> None:
        """After its own header a fork has those of its ancestors. Any later one is a repeat."""
        state, thread = self._state, text_at(header, "id")
        if not self.thread:
            origin = text_at(header, "forked_from_id")
            state.update(thread=thread, turn=origin or thread, copied_at=epoch_ms)
            state["own_from"] = count_at(header, "subagent_history_start_ordinal")
            if state["own_from"] or _created_ms(thread):
                state["copied_from"] = origin or ("parent" if state["own_from"] else "")
        elif thread != self.thread and not state.get("has_begun"):
            state.update(turn=thread, copied_from=self.copied_from or thread)

    def add_copied_line(self, ordinal: int, epoch_ms: int) -> None:
        state = self._state
        if 0 < state["own_from"] <= ordinal:
            self.end_copy()
        elif epoch_ms <= state["copied_at"] + _COPYING_MS:
            state["copied_at"] = max(state["copied_at"], epoch_ms)

    def start(self, turn_id: str, epoch_ms: int) -> None:
        if turn_id == self._state.get("turn"):
            return
        self._state["has_prompt"] = False
        self._state["has_id"] = bool(_UUID.fullmatch(turn_id))
        if self._state["has_id"]:
            self._enter(turn_id, epoch_ms)

    def add_prompt(self, text: str, epoch_ms: int) -> None:
        state = self._state
        chain: list[str] = state.setdefault("chain", [self.turn])
        if state.get("has_id"):
            state["has_prompt"] = True
            chain.append(state["turn"])
            return
        chain.append(str(key_of(f"{chain[-1]} {text}")))
        # After a rollback, the same words may be sent again.
        tries = state.setdefault("tries", {})
        tries[chain[-1]] = tries.get(chain[-1], 0) + 1
        self._enter(f"{chain[-1]} {tries[chain[-1]]}", epoch_ms)

    def roll_back(self, kept_prompts: int) -> None:
        """A migration drops the turns that were rolled back, so no later one may go by them."""
        del self._state.get("chain", [])[kept_prompts + 1 :]

    def end(self) -> None:
        self._state["has_prompt"] = False

    def end_copy(self) -> None:
        self._state["copied_from"] = ""

    def numbered(self, identity: str, stream: str) -> str:
        """Tell apart the records of a turn that say the same. Each stream has its own count."""
        counts = self._state.setdefault("counts", {})
        counts[stream + identity] = count = counts.get(stream + identity, 0) + 1
        return identity if count == 1 else f"{identity}.{count}"

    def _enter(self, turn: str, epoch_ms: int) -> None:
        state = self._state
        if turn != state.get("turn"):
            state.update(turn=turn, counts={}, has_begun=True)
        began, forked = _created_ms(turn), _created_ms(self.thread)
        if began and forked:
            is_own = began >= forked
        else:
            is_own = not state.get("own_from") and epoch_ms > state.get("copied_at", 0)
        if is_own:
            self.end_copy()


def _created_ms(uuid: str) -> int:
    """Return the time in a UUID of version 7, and 0 for any other id."""
    return int(uuid[:8] + uuid[9:13], 16) if _UUID.fullmatch(uuid) and uuid[14] == "7" else 0
