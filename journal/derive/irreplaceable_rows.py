"""Sessions whose rows say more than their archive still does, because it has lost bytes.

Such rows are never replaced. What the archive gains is added after them.
"""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from journal.derive import checkpoint_codec, transcript_reader
from journal.derive.row_builder import Cursor
from journal.derive.session_facts import Facts
from journal.derive.session_parser import LatestValues, ParserState
from journal.model.keys import key_of
from journal.model.kinds import LabelKind, SessionKind, TitleSource
from journal.store import archive, derivations, facts_from_rows
from journal.store.archive import Generation


def record_keys(db: sqlite3.Connection, number: int) -> set[int]:
    """Return the keys of the records behind a session's rows. Either table may have lost some."""
    return facts_from_rows.record_keys(db, number) | set(
        map(key_of, facts_from_rows.uuids(db, number))
    )


def are_all_archived(db: sqlite3.Connection, number: int, files: Iterable[Generation]) -> bool:
    return not unarchived(db, record_keys(db, number), files)


def unarchived(db: sqlite3.Connection, keys: set[int], files: Iterable[Generation]) -> set[int]:
    """Return those of the keys whose records are in none of the files."""
    records = (
        one for file in archive.undamaged(files) for one in transcript_reader.records(db, file)
    )
    return keys - {key_of(record.identity) for record in records if record.identity}


def parser_state(db: sqlite3.Connection, session_id: str, number: int) -> ParserState:
    """Work out the parser's state after a session's rows, as far as they tell it."""
    derivation = derivations.find(db, session_id)
    facts = recover_facts(db, session_id, number, derivation.facts if derivation else None)
    position, chapter = facts_from_rows.last_position_and_chapter(db, number)
    clock_ms = datetime.fromisoformat(facts.ended_at).timestamp() * 1000 if facts.ended_at else 0
    return ParserState(
        facts=facts,
        cursor=Cursor(position, chapter, chapter_has_conversation=True, clock_ms=round(clock_ms)),
        seen=record_keys(db, number),
        earlier_generations=LatestValues(facts.titles, facts.relocated_to, facts.ended_at or ""),
    )


def recover_facts(
    db: sqlite3.Connection, session_id: str, number: int, stored: bytes | None
) -> Facts:
    """Return the stored facts if they can be decoded at all, or else what the rows say."""
    if facts := checkpoint_codec.decode_unchecked(stored, Facts):
        return facts
    summary = facts_from_rows.summarize(db, session_id, number)
    facts = Facts(
        is_history=summary.kind == SessionKind.HISTORY,
        has_rows=summary.rows > 0,
        has_conversation=summary.rows > 0,
        started_at=summary.started_at,
        ended_at=summary.ended_at,
        active_ms=summary.active_ms,
        user_messages=summary.prompts,
        assistant_text_chars=summary.reply_chars,
        tool_calls=summary.tool_calls,
        cwds=summary.cwds,
        branches=summary.labels[LabelKind.BRANCH],
        last_branch=summary.branch,
        plan_slugs=summary.labels[LabelKind.PLAN],
        origins=set(summary.labels[LabelKind.ORIGIN]),
    )
    source = summary.title_source
    if source and source in (TitleSource.CUSTOM, TitleSource.AI, TitleSource.PLAN):
        facts.titles[source] = summary.title
    elif source and summary.title:
        facts.opening = source, summary.title
    return facts
