"""Single facts about a journal as a whole, as keys and values."""

import sqlite3
from enum import StrEnum


class StateKey(StrEnum):
    MACHINE_ID = "machine_id"
    PARSER_VERSION = "parser_version"
    AGENT_VERSIONS = "agent_versions"
    AGENTS = "agents"
    LAST_INGEST = "last_ingest_at"
    FILING_SETTINGS = "filing_settings"  # the aliases and thresholds that sessions were filed by
    EXCLUDE_PATTERNS = "exclude_patterns"
    IS_BACKUP = "is_backup"
    IS_DEMO = "holds_samples"
    VERIFIED_TO = "verified_to_file_id"  # where the daily check of the archive stopped
    SEMANTIC_MODEL = "semantic_model"  # search by meaning is on while this is set
    # Work that an interrupted run leaves for the next.
    IS_UPGRADING = "upgrade_owed"
    FILLING_FROM = "sources_owed"
    VOCABULARY_PENDING = "vocabulary_owed"
    REINDEX_PENDING = "reindex_owed"
    SCRUB_PENDING = "scrub_owed"


def get(db: sqlite3.Connection, key: StateKey) -> str | None:
    row = db.execute("SELECT value FROM journal_state WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def put(db: sqlite3.Connection, key: StateKey, value: str = "1") -> None:
    db.execute("INSERT OR REPLACE INTO journal_state (key, value) VALUES (?, ?)", [key, value])


def delete(db: sqlite3.Connection, key: StateKey) -> None:
    db.execute("DELETE FROM journal_state WHERE key = ?", [key])
