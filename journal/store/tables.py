"""The list of every table. Rebuild, forget, merge and repair all go by it."""

import sqlite3
from enum import Enum, auto
from typing import NamedTuple

from journal.store.row_ids import id_range


class TableKind(Enum):
    ARCHIVE = auto()  # the source files' bytes
    OBSERVATION = auto()  # what the disk and the clock said
    USER = auto()  # what the person marked or forgot
    DERIVED = auto()  # made from those three
    CACHE = auto()  # can be thrown away at any time


class Stage(Enum):
    """What writes a derived table."""

    PARSED = auto()  # batches, from one session's records
    SHARED = auto()  # batches too, but other sessions' copies matter: see `duplicates`
    FINALIZED = auto()  # the finalizer, from a session as a whole


class Owner(Enum):
    """How a table's rows name their session: SQL that picks one's, given `session_values`."""

    SESSION_ID = "session_id = :id"
    SESSION_NUMBER = "session = :number"
    ROW_ID = "id BETWEEN :first AND :last"
    NUMBER = "number = :number"
    ARCHIVE_FILE = "file_id IN (SELECT id FROM archive_files WHERE session_id = :id)"
    # The record that a session was forgotten is all that outlives it.
    MARK = "session_id = :id AND kind <> 'forget'"


class Table(NamedTuple):
    name: str
    kind: TableKind
    owner: Owner | None = None
    stage: Stage | None = None
    # A merge copies its rows: a derived table's only for a session whose archive has lost records.
    is_merged: bool = True
    # It says what was forgotten, so a rescue journal starts with its rows.
    keeps_sessions_out: bool = False
    # The columns of its search index, `<name>_fts`.
    indexed: tuple[str, ...] = ()


_ARCHIVE, _OBSERVATION, _USER, _DERIVED, _CACHE = TableKind

# A table comes before those that its rows are picked through, and otherwise after those that it
# refers to.
_TABLES = (
    Table("archive_chunks", _ARCHIVE, Owner.ARCHIVE_FILE),
    Table("archive_files", _ARCHIVE, Owner.SESSION_ID),
    Table("archive_erasures", _ARCHIVE, Owner.SESSION_ID, keeps_sessions_out=True),
    Table("journal_state", _OBSERVATION, is_merged=False),
    Table("machines", _OBSERVATION),
    Table("sources", _OBSERVATION, is_merged=False),
    Table("sightings", _OBSERVATION, Owner.SESSION_ID),
    Table("directories", _OBSERVATION),
    Table("problems", _OBSERVATION, is_merged=False),
    Table("marks", _USER, Owner.MARK, keeps_sessions_out=True),
    Table("forgotten_keys", _USER, keeps_sessions_out=True),
    Table("derivations", _DERIVED, Owner.SESSION_ID, is_merged=False),
    Table("projects", _DERIVED, is_merged=False),
    Table("clones", _DERIVED, is_merged=False),
    Table(
        "sessions",
        _DERIVED,
        Owner.NUMBER,
        Stage.FINALIZED,
        is_merged=False,
        indexed=("title", "terms"),
    ),
    Table("documents", _DERIVED, Owner.ROW_ID, Stage.FINALIZED, indexed=("text", "terms")),
    Table("session_labels", _DERIVED, Owner.SESSION_ID, Stage.FINALIZED),
    Table("activity", _DERIVED, Owner.SESSION_NUMBER, Stage.FINALIZED, is_merged=False),
    Table("spending", _DERIVED, Owner.SESSION_NUMBER, Stage.FINALIZED, is_merged=False),
    Table("messages", _DERIVED, Owner.ROW_ID, Stage.PARSED, indexed=("text", "terms")),
    Table(
        "tool_calls",
        _DERIVED,
        Owner.ROW_ID,
        Stage.PARSED,
        indexed=("output", "input_text", "terms"),
    ),
    Table("files", _DERIVED, Owner.ROW_ID, Stage.PARSED),
    Table("patch_files", _DERIVED, Owner.ROW_ID, Stage.PARSED),
    Table("subagent_calls", _DERIVED, Owner.ROW_ID, Stage.PARSED),
    Table("turns", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("commits", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("pull_requests", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("branch_changes", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("planning_calls", _DERIVED, Owner.ROW_ID, Stage.PARSED),
    Table("images", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("secrets", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("summaries", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("record_types", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("damaged_lines", _DERIVED, Owner.SESSION_ID, Stage.PARSED),
    Table("usage", _DERIVED, Owner.SESSION_ID, Stage.SHARED),
    Table("shared_usage", _DERIVED, Owner.SESSION_ID, Stage.SHARED, is_merged=False),
    Table("record_keys", _DERIVED, Owner.SESSION_NUMBER, Stage.SHARED),
    Table("stale_sessions", _CACHE, Owner.SESSION_ID, is_merged=False),
    Table("vocabulary", _CACHE, is_merged=False),
    Table(
        "topics",
        _CACHE,
        Owner.ROW_ID,
        Stage.FINALIZED,
        is_merged=False,
        indexed=("text", "terms"),
    ),
    Table("passages", _CACHE, Owner.SESSION_NUMBER, Stage.FINALIZED, is_merged=False),
    # Sessions that say the same thing share a vector. `vectors.delete_unused` erases them.
    Table("vectors", _CACHE, is_merged=False),
)
_INDEXES = (Table(f"{t.name}_fts", _CACHE, is_merged=False) for t in _TABLES if t.indexed)
TABLES = {table.name: table for table in (*_TABLES, *_INDEXES)}


def of_kind(*kinds: TableKind) -> list[Table]:
    return [table for table in TABLES.values() if table.kind in kinds]


def of_stage(*stages: Stage | None) -> list[Table]:
    """List the tables that hold rows of single sessions. None stands for those of no stage."""
    return [table for table in TABLES.values() if table.owner and table.stage in stages]


def session_values(session_id: str, number: int) -> dict[str, str | int]:
    first, last = id_range(number)
    return {"id": session_id, "number": number, "first": first, "last": last}


def delete_session(db: sqlite3.Connection, table: Table, session_id: str, number: int) -> None:
    assert table.owner
    sql = f"DELETE FROM {table.name} WHERE {table.owner.value}"
    db.execute(sql, session_values(session_id, number))
