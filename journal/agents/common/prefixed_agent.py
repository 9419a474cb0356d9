"""What agents share whose sessions have the agent's name before its own id: `codex-019d6d29-…`."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from journal.agents.base import Agent
from journal.agents.common import tool_table
from journal.agents.common.fields import list_at, object_at, text_at
from journal.agents.common.tool_table import Does, ToolTable
from journal.model.calls import CallView, TodoChange, ToolInput
from journal.model.kinds import SessionKind
from journal.model.sessions import SessionRef
from journal.model.sources import Place

if TYPE_CHECKING:
    from journal.agents.common.line_reader import Items, LineReader
    from journal.model.events import Bookmark

# An id goes into file names and command lines.
_OWN_ID = r"[A-Za-z0-9][\w.@-]{0,199}"


def checked_id(text: str) -> str:
    """Return an id that a transcript gives, or "" if it cannot be one."""
    return text if re.fullmatch(_OWN_ID, text, re.ASCII) else ""


def id_from_name(name: str) -> str:
    """Make an id of a part of a file's name, whatever is in it."""
    return checked_id(name) or "x" + re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:199]


class PrefixedAgent(Agent):
    tools: ClassVar[ToolTable]
    routine_result: str  # a pattern for the start of what `is_routine_result` is true of

    @abstractmethod
    def reader(self, bookmark: "Bookmark") -> "LineReader": ...

    def read(self, pieces: Iterable[bytes], bookmark: "Bookmark") -> Iterator["Items"]:
        return self.reader(bookmark).read(pieces)

    def session_id(self, own_id: str) -> str:
        return f"{self.name}-{own_id}"

    def own_id(self, session_id: str) -> str:
        return session_id.removeprefix(f"{self.name}-")

    def session(self, own_id: str, parent: str = "") -> SessionRef:
        """Both ids are the agent's own."""
        if parent and parent != own_id:
            ids = self.session_id(own_id), self.session_id(parent)
            return SessionRef(ids[0], self.name, SessionKind.SUBAGENT, ids[1])
        return SessionRef(self.session_id(own_id), self.name)

    def session_from_id(self, session_id: str) -> SessionRef | None:
        own_id = self.own_id(session_id)
        return self.session(own_id, own_id.partition("@")[2]) if own_id != session_id else None

    def subagent_id(self, reported_id: str, family_id: str) -> str:
        return self.session_id(reported_id)

    def places(self) -> Iterator[Place]:
        return (Place(path, f"{self.title}'s sessions") for path in self.default_paths())

    def describe(self, tool: str, tool_input: ToolInput) -> CallView:
        return tool_table.describe(self.tools.get(tool), tool_input)

    def todo_change(self, tool: str, tool_input: ToolInput, output: str) -> TodoChange | None:
        is_list = self.tools.get(tool) == Does.LIST_TODOS
        return tool_table.todo_change(tool_input) if is_list else None

    def is_routine_result(self, output: str) -> bool:
        return bool(re.match(self.routine_result, output))

    def answers(self, questions: Sequence[str], output: str) -> dict[str, str]:
        """Read a result whose `answers` has, in order, a string or a list for each question."""
        from journal.agents.common import lenient_json

        given = object_at(lenient_json.object_in(output), "answers").values()
        texts = (text_at(one) or ", ".join(map(text_at, list_at(one, "answers"))) for one in given)
        return dict(zip(questions, texts, strict=True)) if len(given) == len(questions) else {}
