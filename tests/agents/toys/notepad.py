"""A toy agent that keeps each session in one JSON document, which it rewrites on every turn.

A session's directory is not in the document, but in a file beside it.
"""

import json
import os
from pathlib import Path

from journal.agents.base import Agent
from journal.agents.common import disk, times, tool_calls
from journal.model.calls import CallKind, CallView, Edit
from journal.model.events import Record, Text, ToolResult
from journal.model.kinds import FileAction, FileRole, MessageKind, Role, SessionKind
from journal.model.sessions import ResumeCommand, SessionRef
from journal.model.sources import Source, Unit


class Notepad(Agent):
    name = "notepad"
    title = "Notepad"
    speaker = "Quill"
    version = 1

    def default_paths(self):
        return [Path.home() / ".notepad"]

    def source_at(self, path):
        return Source(self.name, path) if path.name == ".notepad" else None

    def discover(self, source, seen):
        for path in sorted(source.path.glob("*.pad")):
            status = os.stat(path)
            session = SessionRef(path.stem, self.name)
            signature = disk.signature(status)
            folder = path.with_suffix(".folder").read_text()
            role = FileRole.TRANSCRIPT
            yield Unit(str(path), session, role, path.name, signature, status.st_size, folder)

    def identify(self, unit, snapshot):
        """Only the document says whether it is a subagent's."""
        document = _parse(b"".join(snapshot.stream()))
        if document and document["parent"]:
            return unit.session._replace(kind=SessionKind.SUBAGENT, parent_id=document["parent"])
        return unit.session if document else None

    def read(self, pieces, bookmark):
        data = b"".join(pieces)
        if document := _parse(data):
            bookmark.offset += len(data)
            yield [self._record(document, turn) for turn in document["turns"]]

    def describe(self, tool, given):
        edits = [Edit(given["was"], given["now"])]
        file = given["file"]
        return CallView(CallKind.EDIT, file, action=FileAction.EDIT, path=file, edits=edits)

    def restore_folder(self, launch, chosen):
        return chosen or self.default_paths()[0]

    def resume(self, launch):
        return ResumeCommand("notepad", ["open", launch.session_id], launch.project_path)

    def _record(self, document, turn):
        identity = f"{document['id']}-{turn['number']}"
        events = [Text(MessageKind.PROMPT, Role.USER, turn["asked"])]
        if edit := turn["edit"]:
            events.append(tool_calls.tool_use(identity, "amend", edit, self.describe))
            events.append(ToolResult(identity, "amended", is_error=False))
        events.append(Text(MessageKind.REPLY, Role.ASSISTANT, turn["answered"], block=1))
        timestamp, epoch_ms = times.parse_time(turn["at"])
        return Record(
            "turn",
            events,
            identity=identity,
            timestamp=timestamp,
            epoch_ms=epoch_ms,
        )


def _parse(data):
    """Return None for a document that is still being written."""
    try:
        return json.loads(data)
    except ValueError:
        return None


AGENT = Notepad()
