"""A toy agent that keeps all its sessions in one database, beside its login token.

A session's directory is only in its first row, and its token count is a running total, so the
reader has state.
"""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from journal import clock
from journal.agents.base import Agent
from journal.agents.common import times, tool_calls
from journal.agents.common.line_reader import LineReader
from journal.model.calls import CallKind, CallView, Edit
from journal.model.events import Record, Text, ToolResult, Usage
from journal.model.kinds import FileAction, FileRole, MessageKind, Role, SessionKind
from journal.model.sessions import ResumeCommand, SessionRef
from journal.model.sources import Snapshot, Source, Unit

_SESSIONS = """SELECT id, parent, count(*) || ' ' || max(at)
    FROM threads JOIN turns ON thread = id GROUP BY id"""


class Ledger(Agent):
    name = "ledger"
    title = "Ledger"
    speaker = "Clerk"
    version = 1

    def default_paths(self):
        return [Path.home() / "threads.ledger"]

    def source_at(self, path):
        return Source(self.name, path, is_file=True) if path.suffix == ".ledger" else None

    def discover(self, source, seen):
        for id, parent, signature in _query(source.path, _SESSIONS) if source.path.exists() else ():
            kind = SessionKind.SUBAGENT if parent else SessionKind.MAIN
            session = SessionRef(id, self.name, kind, parent)
            role = FileRole.TRANSCRIPT
            yield Unit(str(source.path), session, role, f"{id}.rows", signature, shares_path=True)

    @contextmanager
    def snapshot(self, unit):
        id = unit.session.id
        rows = _query(unit.path, "SELECT folder FROM threads WHERE id = ?", id)
        rows += _query(unit.path, "SELECT * FROM turns WHERE thread = ? ORDER BY number", id)
        data = "".join(json.dumps(dict(row)) + "\n" for row in rows).encode()
        yield Snapshot.of_bytes(data, clock.now(), unit.signature)

    def read(self, pieces, bookmark):
        return _Reader(bookmark).read(pieces)

    def describe(self, tool, given):
        edits = [Edit(given["was"], given["now"])]
        file = given["file"]
        return CallView(CallKind.EDIT, file, action=FileAction.EDIT, path=file, edits=edits)

    def resume(self, launch):
        return ResumeCommand("ledger", [launch.session_id], launch.project_path)


class _Reader(LineReader):
    def parse_object(self, value):
        state = self.bookmark.state
        if "folder" in value:
            state.update(folder=value["folder"], tokens=0)
            return []
        identity = f"{value['thread']}-{value['number']}"
        events = [Text(MessageKind.PROMPT, Role.USER, value["asked"])]
        if edit := json.loads(value["edit"]):
            events.append(tool_calls.tool_use(identity, "post", edit, AGENT.describe))
            events.append(ToolResult(identity, "posted", is_error=False))
        events.append(Text(MessageKind.REPLY, Role.ASSISTANT, value["answered"], block=1))
        events.append(
            Usage(identity, "abacus", None, 0, value["tokens"] - state["tokens"], 0, 0, 0)
        )
        state["tokens"] = value["tokens"]
        timestamp, epoch_ms = times.parse_time(value["at"])
        record = Record(
            "turn",
            events,
            identity=identity,
            timestamp=timestamp,
            epoch_ms=epoch_ms,
            cwd=state["folder"],
        )
        return [record]


def _query(path, sql, *values):
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        return db.execute(sql, values).fetchall()


AGENT = Ledger()
