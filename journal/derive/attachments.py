"""What is shown with a session besides its transcript: its plans, its task list, its notes."""

import sqlite3

from journal.agents.claude_code import sidecars
from journal.agents.claude_code.sidecars import AgentMeta
from journal.agents.common import jsonl
from journal.store import archive, documents, problems
from journal.store.archive import Generation
from journal.store.search_index import SearchIndex
from journal.text import clean

_MAX_BYTES = 2**20
# The kind of document that the files of a role make.
_KINDS = {"plan": "plan", "task": "tasks"}


def agent_meta(db: sqlite3.Connection, files: list[Generation]) -> AgentMeta:
    found = (sidecars.agent_meta(data) for _, data in _latest(db, files, "meta"))
    return next(filter(None, found), AgentMeta())


def settle(
    db: sqlite3.Connection, index: SearchIndex, session_id: str, files: list[Generation]
) -> None:
    # Where the archive has lost a plan or a task, what was indexed of it stays.
    kept = {file.role for file in files if file.is_incomplete}
    kept = {role for role in kept if documents.has_any(db, session_id, _KINDS.get(role, ""))}
    files = [file for file in files if file.role not in kept]
    if plans := _latest(db, files, "plan"):
        texts = [(file.modified_at, _text(data)) for file, data in plans]
        documents.replace(db, index, session_id, "plan", [one for one in texts if one[1]])
    if tasks := _latest(db, files, "task"):
        read = {file.name: sidecars.task(data) for file, data in tasks}
        unknown = ", ".join(name for name, task in read.items() if task is None)
        problems.note_shape(db, session_id, unknown and f"{unknown}: a task")
        listed = sidecars.task_list(filter(None, read.values()))
        changed_at = max(file.modified_at for file, _ in tasks)
        documents.replace(db, index, session_id, "tasks", [(changed_at, listed)] if listed else [])
    documents.copy_notes(db, index, session_id)


def _text(data: bytes) -> str:
    text = data.decode("utf-16" if jsonl.is_utf16(data) else "utf-8-sig", errors="replace")
    return clean(text).replace("\r\n", "\n").strip()


def _latest(
    db: sqlite3.Connection, files: list[Generation], role: str
) -> list[tuple[Generation, bytes]]:
    """The last version of each file, with `2.json` before `10.json`."""
    usable = (f for f in archive.sound(files) if f.role == role and (f.size or not f.is_incomplete))
    in_order = sorted(usable, key=lambda f: (f.modified_at, f.size))
    latest = {file.name: file for file in in_order}
    names = sorted(latest, key=lambda name: (len(name), name))
    return [(latest[name], archive.read(db, latest[name], 0, _MAX_BYTES)) for name in names]
