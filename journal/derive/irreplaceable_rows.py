"""Sessions whose rows say more than their archive still does.

Such rows are never replaced. What the archive gains is added after them.
"""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from journal.agents.claude_code import sidecars
from journal.derive import generations, state_cache
from journal.derive.row_builder import Cursor
from journal.derive.session_facts import Facts
from journal.derive.session_parser import Names, State
from journal.model.keys import key_of
from journal.store import archive, derivations, row_summary
from journal.store.archive import Generation


def keys(db: sqlite3.Connection, number: int) -> set[int]:
    """Of the records that a session's rows were made from. Either table may have lost some."""
    return row_summary.record_keys(db, number) | set(map(key_of, row_summary.uuids(db, number)))


def are_all_archived(db: sqlite3.Connection, number: int, files: Iterable[Generation]) -> bool:
    return not unarchived(db, keys(db, number), files)


def unarchived(db: sqlite3.Connection, wanted: set[int], files: Iterable[Generation]) -> set[int]:
    """Those of these keys whose records are in none of the files."""
    missing = set(wanted)
    for file in archive.sound(files):
        if file.role == "transcript":
            found = generations.records(db, file)
        elif file.role == "history":
            found = (record for _, record in sidecars.history_records(archive.whole(db, file)))
        else:
            continue
        missing -= {key_of(record.identity) for record in found if record.identity}
    return missing


def state(db: sqlite3.Connection, session_id: str, number: int) -> State:
    """The reader's state after these rows, as far as they tell it."""
    held = derivations.find(db, session_id)
    known = facts(db, session_id, number, held.facts if held else None)
    position, chapter = row_summary.last_place(db, number)
    clock_ms = datetime.fromisoformat(known.ended_at).timestamp() * 1000 if known.ended_at else 0
    names = known.titles | ({"relocated": known.relocated_to} if known.relocated_to else {})
    return State(
        facts=known,
        cursor=Cursor(position, chapter, chapter_has_conversation=True, clock_ms=round(clock_ms)),
        seen=keys(db, number),
        earlier_names=Names(names, known.ended_at or ""),
    )


def facts(db: sqlite3.Connection, session_id: str, number: int, stored: bytes | None) -> Facts:
    """The stored facts if they can be made out at all, else what the rows say."""
    if known := state_cache.decode_unsealed(stored, Facts):
        return known
    summary = row_summary.summary(db, session_id, number)
    known = Facts(
        is_history=summary.kind == "history",
        has_rows=summary.rows > 0,
        has_conversation=summary.rows > 0,
        started_at=summary.started_at,
        ended_at=summary.ended_at,
        active_ms=summary.active_ms,
        user_messages=summary.prompts,
        assistant_text_chars=summary.reply_chars,
        tool_calls=summary.tool_calls,
        cwds=summary.cwds,
        branches=summary.labels["branch"],
        last_branch=summary.branch,
        plan_slugs=summary.labels["plan"],
        origins=set(summary.labels["origin"]),
    )
    if summary.title_source in ("custom", "ai", "plan"):
        known.titles[summary.title_source] = summary.title
    elif summary.title:
        known.opening = summary.title_source, summary.title
    return known
