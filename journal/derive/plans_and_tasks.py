"""What is shown with a session besides its transcript: its plans, tasks, pastes and notes."""

import sqlite3
import textwrap
from collections.abc import Iterable

from journal import decoding
from journal.agents.base import Agent
from journal.agents.capabilities import TaskItem
from journal.model.kinds import DocumentKind, FileRole, ProblemKind
from journal.store import archive, documents, problems, session_lookups
from journal.store.archive import Generation
from journal.store.documents import DatedText
from journal.store.search_index import SearchIndex
from journal.text import clean

_DOCUMENT_KINDS = {
    FileRole.PLAN: DocumentKind.PLAN,
    FileRole.TASK: DocumentKind.TASKS,
    FileRole.PASTE: DocumentKind.PASTE,
}
# Enough of a paste to know it by.
_COMPARED_CHARS = 10_000


def update_documents(
    db: sqlite3.Connection,
    index: SearchIndex,
    agent: Agent,
    session_id: str,
    files: list[Generation],
) -> None:
    # Where the archive has lost a plan or a task, what was indexed of it stays.
    lost = {file.role for file in files if file.is_incomplete} & _DOCUMENT_KINDS.keys()
    kept = {role for role in lost if documents.has_any(db, session_id, _DOCUMENT_KINDS[role])}
    files = [file for file in files if file.role not in kept]
    if plans := archive.read_latest(db, files, FileRole.PLAN):
        texts = [DatedText(file.modified_at, _text(data)) for file, data in plans]
        documents.replace(db, index, session_id, DocumentKind.PLAN, [t for t in texts if t.text])
    if (tasks := archive.read_latest(db, files, FileRole.TASK)) and (reader := agent.attachments()):
        items = {file.name: reader.read_task(data) for file, data in tasks}
        if unknown := ", ".join(name for name, item in items.items() if item is None):
            problems.add_unknown_shape(db, session_id, f"{unknown}: a task")
        else:
            problems.clear(db, ProblemKind.UNKNOWN_SHAPE, session_id)
        changed_at = max(file.modified_at for file, _ in tasks)
        checklist = _checklist(filter(None, items.values()))
        texts = [DatedText(changed_at, checklist)] if checklist else []
        documents.replace(db, index, session_id, DocumentKind.TASKS, texts)
    # Only a transcript can lack a paste: a prompt from the history has it in the place of its mark.
    has_transcript = any(file.role == FileRole.TRANSCRIPT for file in files)
    if has_transcript and (pastes := archive.read_latest(db, files, FileRole.PASTE)):
        texts = _missing_pastes(pastes, session_lookups.typed_texts(db, session_id))
        documents.replace(db, index, session_id, DocumentKind.PASTE, texts)
    documents.copy_notes(db, index, session_id)


def _missing_pastes(pastes: list[tuple[Generation, bytes]], typed: list[str]) -> list[DatedText]:
    """Return the pastes that no prompt has, each as a Markdown code block."""
    known = "".join(word for text in typed for word in text.split())
    texts = ((file, _text(data)) for file, data in pastes)
    return [
        DatedText(file.modified_at, textwrap.indent(text, "    "))
        for file, text in texts
        if "".join(text.split())[:_COMPARED_CHARS] not in known
    ]


def _text(data: bytes) -> str:
    return clean(decoding.decode(data)).replace("\r\n", "\n").strip()


def _checklist(tasks: Iterable[TaskItem]) -> str:
    lines = []
    for task in tasks:
        line = f"- [{'x' if task.is_done else ' '}] {task.subject}"
        if task.status is not None:
            line += f" ({task.status})"
        if task.description not in ("", task.subject):
            line += f": {task.description}"
        lines.append(line.replace("\n", "\n  "))
    return clean("\n".join(lines))
