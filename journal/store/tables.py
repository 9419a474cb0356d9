"""Every table, and what kind of thing it holds. Rebuild, forget, merge and repair go by this."""

import sqlite3
from enum import Enum, auto
from typing import NamedTuple

from journal.store.row_ids import id_range


class Kind(Enum):
    ARCHIVE = auto()  # the source files' bytes
    OBSERVATION = auto()  # what the disk and the clock said
    USER = auto()  # what the person marked or forgot
    DERIVED = auto()  # made from those three
    CACHE = auto()  # can be thrown away at any time


class Stage(Enum):
    """What writes a derived table."""

    READ = auto()  # batches, from one session's records
    SHARED = auto()  # batches too, but other sessions have a say: see `copies`
    SETTLED = auto()  # the settler, from a session as a whole


class Table(NamedTuple):
    name: str
    kind: Kind
    of_session: str | None = None  # SQL that picks one session's rows, given `session_values`
    stage: Stage | None = None


_BY_ID = "session_id = :id"
_BY_NUMBER = "session = :number"
_BY_ROW_ID = "id BETWEEN :first AND :last"

# Chunks come before their files, since they are picked through them.
TABLES = (
    Table(
        "archive_chunks", Kind.ARCHIVE, f"file_id IN (SELECT id FROM archive_files WHERE {_BY_ID})"
    ),
    Table("archive_files", Kind.ARCHIVE, _BY_ID),
    Table("archive_erasures", Kind.ARCHIVE, _BY_ID),
    Table("journal_state", Kind.OBSERVATION),
    Table("machines", Kind.OBSERVATION),
    Table("sources", Kind.OBSERVATION),
    Table("sightings", Kind.OBSERVATION, _BY_ID),
    Table("directories", Kind.OBSERVATION),
    Table("problems", Kind.OBSERVATION),
    # The record that a session was forgotten is all that outlives it.
    Table("marks", Kind.USER, f"{_BY_ID} AND kind <> 'forget'"),
    Table("forgotten_keys", Kind.USER),
    Table("derivations", Kind.DERIVED, _BY_ID),
    Table("projects", Kind.DERIVED),
    Table("sessions", Kind.DERIVED, "number = :number", Stage.SETTLED),
    Table("documents", Kind.DERIVED, _BY_ROW_ID, Stage.SETTLED),
    Table("session_labels", Kind.DERIVED, _BY_ID, Stage.SETTLED),
    Table("activity", Kind.DERIVED, _BY_NUMBER, Stage.SETTLED),
    Table("spending", Kind.DERIVED, _BY_NUMBER, Stage.SETTLED),
    Table("messages", Kind.DERIVED, _BY_ROW_ID, Stage.READ),
    Table("tool_calls", Kind.DERIVED, _BY_ROW_ID, Stage.READ),
    Table("files", Kind.DERIVED, _BY_ROW_ID, Stage.READ),
    Table("subagent_calls", Kind.DERIVED, _BY_ROW_ID, Stage.READ),
    Table("turns", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("commits", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("pull_requests", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("images", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("secrets", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("summaries", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("record_types", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("damaged_lines", Kind.DERIVED, _BY_ID, Stage.READ),
    Table("usage", Kind.DERIVED, _BY_ID, Stage.SHARED),
    Table("shared_usage", Kind.DERIVED, _BY_ID, Stage.SHARED),
    Table("record_keys", Kind.DERIVED, _BY_NUMBER, Stage.SHARED),
    Table("stale_sessions", Kind.CACHE, _BY_ID),
    Table("vocabulary", Kind.CACHE),
    Table("sessions_fts", Kind.CACHE),
    Table("messages_fts", Kind.CACHE),
    Table("tool_calls_fts", Kind.CACHE),
    Table("documents_fts", Kind.CACHE),
)


def of_kind(*kinds: Kind) -> list[Table]:
    return [table for table in TABLES if table.kind in kinds]


def of_stage(*stages: Stage | None) -> list[Table]:
    """Those that hold rows of single sessions. None stands for all that no stage writes."""
    return [table for table in TABLES if table.of_session and table.stage in stages]


def session_values(session_id: str, number: int) -> dict[str, str | int]:
    first, last = id_range(number)
    return {"id": session_id, "number": number, "first": first, "last": last}


def delete_session(db: sqlite3.Connection, table: Table, session_id: str, number: int) -> None:
    sql = f"DELETE FROM {table.name} WHERE {table.of_session}"
    db.execute(sql, session_values(session_id, number))


def columns(db: sqlite3.Connection, name: str) -> list[str]:
    """Those that are stored, in order."""
    return [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", [name])]
