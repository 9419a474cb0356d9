"""The vectors of passages, and which model makes them.

A vector is stored under the hash of its text and not under a row, so a rebuild keeps it.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from journal.store import database, journal_state
from journal.store.journal_state import StateKey

# No more of a row than this counts as its passage.
MAX_CHARS = 1000
_WITH_VECTOR = "vectors.text_key = passages.text_key AND model = :model"
# A passage's row can be missing for a moment, while its session is derived again.
_TEXT = f"""CASE source
    WHEN 'messages' THEN (SELECT substr(text, 1, {MAX_CHARS}) FROM messages WHERE id = row_id)
    WHEN 'topics' THEN (SELECT substr(text, 1, {MAX_CHARS}) FROM topics WHERE id = row_id)
    ELSE (SELECT title FROM sessions WHERE number = row_id) END"""


class ModelFile(NamedTuple):
    path: str
    sha256: str


class Model(NamedTuple):
    id: str  # models with the same id give the same vectors
    network: ModelFile
    tokenizer: ModelFile
    is_downloaded: bool = False  # or else its files are the user's own


class EmbeddedPassage(NamedTuple):
    session: int
    source: str
    row_id: int
    vector: bytes


class PassageCounts(NamedTuple):
    passages: int
    waiting: int


def download_folder(journal: Path) -> Path:
    """It lies beside the journal, so that cron finds it whatever its environment."""
    journal = journal.resolve()
    return journal.with_name(f"{journal.name.removesuffix('.db')}-model")


def model(db: sqlite3.Connection) -> Model | None:
    """Return None where search by meaning is off."""
    try:
        stored = journal_state.get(db, StateKey.SEMANTIC_MODEL)
        name, network, tokenizer, is_downloaded = json.loads(stored or "")
        files = [ModelFile(*network), ModelFile(*tokenizer)]
    except (ValueError, TypeError):
        return None
    # A download moves with its journal's folder. A backup has none, and uses the original's.
    journal = database.path_of(db)
    if is_downloaded and journal.name and (folder := download_folder(journal)).is_dir():
        files = [file._replace(path=str(folder / Path(file.path).name)) for file in files]
    return Model(name, files[0], files[1], is_downloaded)


def set_model(db: sqlite3.Connection, chosen: Model | None) -> None:
    """The vectors of any other model are deleted."""
    db.execute("DELETE FROM vectors WHERE model IS NOT ?", [chosen.id if chosen else None])
    if chosen:
        journal_state.put(db, StateKey.SEMANTIC_MODEL, json.dumps(chosen))
    else:
        journal_state.delete(db, StateKey.SEMANTIC_MODEL)


def counts(db: sqlite3.Connection, of: Model) -> PassageCounts:
    sql = f"SELECT count(*), count(model) FROM passages LEFT JOIN vectors ON {_WITH_VECTOR}"
    passages, embedded = db.execute(sql, {"model": of.id}).fetchone()
    return PassageCounts(passages, passages - embedded)


def waiting(db: sqlite3.Connection, of: Model) -> list[tuple[int, int]]:
    """List the number of each session that lacks vectors, latest first, with how many."""
    return db.execute(
        f"""SELECT session, count(*) FROM passages JOIN sessions ON number = session
        WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE {_WITH_VECTOR})
        GROUP BY session ORDER BY ended_at DESC""",
        {"model": of.id},
    ).fetchall()


def waiting_texts(db: sqlite3.Connection, of: Model, session: int) -> list[str]:
    rows = db.execute(
        f"""SELECT DISTINCT {_TEXT} FROM passages
        WHERE session = :session AND NOT EXISTS (SELECT 1 FROM vectors WHERE {_WITH_VECTOR})""",
        {"model": of.id, "session": session},
    )
    return [text for (text,) in rows if text is not None]


def add(db: sqlite3.Connection, of: Model, session: int, by_key: Mapping[int, bytes]) -> None:
    """Store those that the session still needs. It may have been forgotten since it was read."""
    needed = db.execute("SELECT DISTINCT text_key FROM passages WHERE session = ?", [session])
    db.executemany(
        "REPLACE INTO vectors (text_key, model, vector) VALUES (?, ?, ?)",
        [(key, of.id, by_key[key]) for (key,) in needed.fetchall() if key in by_key],
    )


def embedded(db: sqlite3.Connection, of: Model) -> Iterator[EmbeddedPassage]:
    """Yield the passages that have vectors, session by session."""
    rows = db.execute(
        f"""SELECT session, source, row_id, vector FROM passages
        CROSS JOIN vectors ON {_WITH_VECTOR} ORDER BY session""",
        {"model": of.id},
    )
    return map(EmbeddedPassage._make, rows)


def has_row(db: sqlite3.Connection, passage: EmbeddedPassage) -> bool:
    sql = f"SELECT {_TEXT} IS NOT NULL FROM (SELECT ? AS source, ? AS row_id)"
    return bool(db.execute(sql, [passage.source, passage.row_id]).fetchone()[0])


def delete_unused(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM vectors WHERE text_key NOT IN (SELECT text_key FROM passages)")
