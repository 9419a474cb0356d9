"""The secrets that ingest flagged: masked, grouped by value, and the gravest first."""

import json
import re
import sqlite3
from collections import defaultdict
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

from journal import secrets
from journal.query import secret_severity
from journal.query.filters import Filters, selected_roots
from journal.query.secret_severity import Severity
from journal.store import marks
from journal.store.database import select_named
from journal.text import printable

ID_LENGTH = 8
_CHARS_BEFORE, _CHARS_AFTER = 40, 20
# This much of a line is read on each side, so that what is cut off is still seen to be a secret.
_REACH = 2000
# What stands beside one secret is often another, of a shape that is not known.
_RANDOM_LOOKING = r"(?=[\w+/=-]*?(?:[0-9][A-Za-z]|[A-Za-z][0-9]))[\w+/=-]{12,}"


class Finding(NamedTuple):
    """One place that has a secret."""

    kind: str
    masked: str
    session_id: str
    title: str
    project: str
    where: str  # a kind of message, or a tool's input or output
    anchor: str
    timestamp: str | None
    id: str  # the same for all findings of one value
    severity: Severity
    context: str  # the words around it, masked


class Secret(NamedTuple):
    """One value, with every place that has it."""

    digest: str  # of the value. It is never shown, since a password could be guessed from it
    is_dismissed: bool
    findings: list[Finding]  # the latest session's first
    # Each place gives an id, and the earliest one's is shown. Any of them names the value.
    ids: set[str]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def is_likely(self) -> bool:
        return self.first.severity != Severity.LOW


def matching(db: sqlite3.Connection, filters: Filters) -> list[Secret]:
    """Return those of trivial sessions too, since a key can leak from a short one."""
    where, values = selected_roots(db, filters)
    return _select(db, f"{where} AND NOT coalesce(message.is_copy, call.is_copy)", values)


def in_sessions(db: sqlite3.Connection, session_ids: list[str]) -> list[Secret]:
    """Leave out those that were dismissed."""
    found = _select(db, "own.id IN (SELECT value FROM json_each(?))", [json.dumps(session_ids)])
    return [secret for secret in found if not secret.is_dismissed]


def every(db: sqlite3.Connection) -> list[Secret]:
    return _select(db, "1", [])


def findings(found: list[Secret]) -> list[Finding]:
    return [finding for secret in found for finding in secret.findings]


def _select(db: sqlite3.Connection, where: str, values: list[str]) -> list[Secret]:
    rows = select_named(
        db,
        f"""SELECT secrets.kind, masked, own.id AS session_id, s.title, projects.name AS project,
            coalesce(message.kind, call.name || ' ' || field) AS "where",
            coalesce(anchor, tool_use_id, '') AS anchor,
            coalesce(message.timestamp, call.timestamp) AS timestamp,
            coalesce(message.id, call.id) AS row_id, field, start
        FROM secrets JOIN sessions AS own ON own.id = secrets.session_id
        JOIN sessions AS s ON s.id = own.root_id JOIN projects ON projects.id = s.project_id
        LEFT JOIN messages AS message USING (session_id, position)
        LEFT JOIN tool_calls AS call
            ON call.session_id = secrets.session_id AND call.position = secrets.position
        WHERE {where} ORDER BY s.started_at DESC, own.id, secrets.position, field, start""",
        values,
    ).fetchall()
    by_digest: dict[str, list[Finding]] = defaultdict(list)
    for (row_id, field), of_text in groupby(rows, key=lambda row: (row["row_id"], row["field"])):
        text = _text(db, row_id, field)
        matches = {match.start: match for match in secrets.find(text)}
        for row in of_text:
            digest, finding = _finding(row, text, matches.get(row["start"]))
            by_digest[digest].append(finding)
    dismissed = marks.dismissed_secrets(db)
    found = [_secret(digest, places, digest in dismissed) for digest, places in by_digest.items()]
    return sorted(found, key=lambda secret: list(Severity).index(secret.first.severity))


def _text(db: sqlite3.Connection, row_id: int | None, field: str) -> str:
    source = {"text": "text FROM messages", "input": "input_text FROM tool_calls"}
    sql = f"SELECT {source.get(field, 'output FROM tool_calls')} WHERE id = ?"
    return next((text or "" for (text,) in db.execute(sql, [row_id])), "")


def _finding(row: sqlite3.Row, text: str, match: secrets.SecretMatch | None) -> tuple[str, Finding]:
    """Return the digest of the value, and its finding. Older rows may have one that is lost."""
    place = f"{row['anchor']} {row['field']} {row['start']}"
    value = text[match.start : match.end] if match else ""
    finding = Finding(
        **{name: row[name] for name in Finding._fields[: Finding._fields.index("id")]},
        id=_digest(place)[:ID_LENGTH],
        severity=secret_severity.of(row["kind"], value) if match else Severity.MEDIUM,
        context=_context(text, match) if match else row["masked"],
    )
    return _digest(value or place), finding


def _context(text: str, match: secrets.SecretMatch) -> str:
    def hidden(start: int, end: int) -> str:
        offset = max(start - _REACH, 0)
        words = secrets.mask(text[offset : end + _REACH], start - offset, end - offset)
        words = words.replace(text[match.start : match.end], secrets.MASK)
        return re.sub(r"\s+", " ", printable(re.sub(_RANDOM_LOOKING, secrets.MASK, words)))

    line_start = text.rfind("\n", 0, match.start) + 1
    line_end = (text.find("\n", match.end) + 1) or len(text)
    before = hidden(max(line_start, match.start - _REACH), match.start).lstrip()
    after = hidden(match.end, min(line_end, match.end + _REACH)).rstrip()
    before = f"…{before[-_CHARS_BEFORE:]}" if before[_CHARS_BEFORE:] else before
    after = f"{after[:_CHARS_AFTER]}…" if after[_CHARS_AFTER:] else after
    # A private key's first line says what kind it is.
    heading = re.match(r"-----BEGIN [A-Z ]+-----", text[match.start : match.end])
    return before + (heading[0] if heading else "") + match.masked + after


def _secret(digest: str, places: list[Finding], is_dismissed: bool) -> Secret:
    earliest = min(places, key=lambda one: (one.timestamp or "", one.id))
    gravest = min((one.severity for one in places), key=list(Severity).index)
    shown = [one._replace(id=earliest.id, severity=gravest) for one in places]
    return Secret(digest, is_dismissed, shown, {one.id for one in places})


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
