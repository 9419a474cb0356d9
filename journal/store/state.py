"""Single facts about a journal as a whole."""

import sqlite3

MACHINE = "machine_id"
PARSER = "parser_version"  # the one that made the derived tables
LAST_INGEST = "last_ingest_at"
FILING = "filing_settings"  # the aliases and thresholds that sessions were last filed by
IS_BACKUP = "is_backup"
DEMO = "holds_samples"
EXCLUDE = "exclude_patterns"
# Work that an interrupted run leaves for the next.
VOCABULARY_OWED = "vocabulary_owed"
SCRUB_OWED = "scrub_owed"


def get(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT value FROM journal_state WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def put(db: sqlite3.Connection, key: str, value: str = "1") -> None:
    db.execute("INSERT OR REPLACE INTO journal_state VALUES (?, ?)", [key, value])


def drop(db: sqlite3.Connection, key: str) -> None:
    db.execute("DELETE FROM journal_state WHERE key = ?", [key])
