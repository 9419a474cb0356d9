"""Single facts about a journal as a whole."""

import sqlite3

from journal.model.version import PARSER_VERSION

MACHINE = "machine_id"
PARSER = "parser_version"  # the one that made the rows of all but the outdated sessions
LAST_INGEST = "last_ingest_at"
FILING = "filing_settings"  # the aliases and thresholds that sessions were last filed by
IS_BACKUP = "is_backup"
DEMO = "holds_samples"
EXCLUDE = "exclude_patterns"
VERIFIED_TO = "verified_to_file_id"  # where the daily check of the archive stopped
# Work that an interrupted run leaves for the next.
VOCABULARY_OWED = "vocabulary_owed"
REINDEX_OWED = "reindex_owed"
SCRUB_OWED = "scrub_owed"


def get(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT value FROM journal_state WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def put(db: sqlite3.Connection, key: str, value: str = "1") -> None:
    db.execute("INSERT OR REPLACE INTO journal_state (key, value) VALUES (?, ?)", [key, value])


def drop(db: sqlite3.Connection, key: str) -> None:
    db.execute("DELETE FROM journal_state WHERE key = ?", [key])


def has_older_reader(db: sqlite3.Connection) -> bool:
    """Were the rows made by a release that parses differently, with no upgrade begun yet?"""
    return get(db, PARSER) not in (None, str(PARSER_VERSION))


def is_upgrading(db: sqlite3.Connection) -> bool:
    """Are all sessions being derived again, or about to be? That ends with a new index."""
    return has_older_reader(db) or get(db, REINDEX_OWED) is not None
