"""Making a hit of a row: the stretch of its text that matches best, with the matches marked."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.query.failures import Failure
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import Hit
from journal.search.row_sets import IndexedTable
from journal.search.targets import Locator, Span, Target, fold
from journal.search.text_kinds import TextKind
from journal.store.database import select_named
from journal.text import printable

if TYPE_CHECKING:
    from journal.query.fixes import Fixes

SNIPPET_CHARS = 200
# How much of a snippet comes before its first match.
_LEAD_CHARS = 40
# How many matches are looked at from each possible start, which keeps a very long text quick.
_MAX_LOOKAHEAD = 20
# No secret is longer, so none that reaches into a snippet starts further off.
_SECRET_REACH = 13_000

_SELECT = {
    IndexedTable.SESSIONS: """SELECT 'title' AS kind, title AS text, started_at AS timestamp,
        id AS session_id, NULL AS anchor FROM sessions WHERE number = ?""",
    IndexedTable.MESSAGES: """SELECT kind, text, timestamp, session_id, anchor
        FROM messages WHERE id = ?""",
    IndexedTable.DOCUMENTS: """SELECT kind, text, timestamp, session_id, NULL AS anchor
        FROM documents WHERE id = ?""",
    IndexedTable.TOPICS: """SELECT kind, text, timestamp, session_id, anchor
        FROM topics WHERE id = ?""",
    IndexedTable.TOOL_CALLS: """SELECT name, input_text, coalesce(output, '') AS output, timestamp,
        session_id, tool_use_id AS anchor, is_error AND NOT is_declined AS has_failed
        FROM tool_calls WHERE id = ?""",
}


class Sought(NamedTuple):
    """What to highlight for one part of a query, and how much showing it is worth."""

    targets: frozenset[Target]
    weight: float = 1.0


class _Stretch(NamedTuple):
    weight: float  # of the parts of the query that it has
    start: int  # of its first match
    spans: list[Span]  # of every match in the text


class Highlighter:
    def __init__(self, parts: Iterable[Sought]) -> None:
        self._parts = [(Locator(part.targets), part.weight) for part in parts if part.targets]
        self._fixes: Fixes | None = None

    def hit(self, space: SearchSpace, table: IndexedTable, row_id: int) -> Hit:
        row = select_named(space.db, _SELECT[table], [row_id]).fetchone()
        if table == IndexedTable.TOOL_CALLS:
            sides = {TextKind.TOOL_INPUT: row["input_text"], TextKind.TOOL_OUTPUT: row["output"]}
            # With nothing to highlight, a call's output says more than its input.
            searched = space.lookup.tool_sides[:: 1 if self._parts else -1]
            texts, tool = {side.value: sides[side] for side in searched}, row["name"]
        else:
            texts, tool = {row["kind"]: row["text"]}, None
        stretches = {kind: self._best_stretch(text) for kind, text in texts.items()}
        kind = max(stretches, key=lambda kind: stretches[kind].weight)
        snippet, highlights = _cut(texts[kind], stretches[kind])
        return Hit(
            kind=kind,
            snippet=snippet,
            timestamp=row["timestamp"],
            highlights=highlights,
            session_id=row["session_id"],
            anchor=row["anchor"],
            tool=tool,
            failure=self._failure(space, row_id) if tool and row["has_failed"] else None,
        )

    def _failure(self, space: SearchSpace, call_id: int) -> Failure | None:
        from journal.query.fixes import Fixes

        self._fixes = self._fixes or Fixes(space.db)
        return self._fixes.of(call_id)

    def spans(self, text: str) -> tuple[Span, ...]:
        """Return the start and end of each match."""
        return _merge(text, [(start, end) for start, end, _ in self._occurrences(text)])

    def snippet(self, text: str) -> tuple[str, tuple[Span, ...]]:
        """Return the stretch of a text that matches best, and where its matches are."""
        return _cut(text, self._best_stretch(text))

    def _occurrences(self, text: str) -> list[tuple[int, int, int]]:
        """Return the start and end of each match, and which part of the query it is of."""
        folded = fold(text)
        return sorted(
            (start, end, part)
            for part, (locator, _) in enumerate(self._parts)
            for start, end in locator.spans(text, folded)
        )

    def _best_stretch(self, text: str) -> _Stretch:
        occurrences = self._occurrences(text)
        best = _Stretch(0, 0, [(start, end) for start, end, _ in occurrences])
        for index, (start, _, _) in enumerate(occurrences):
            reach = start + SNIPPET_CHARS // 2
            ahead = occurrences[index : index + _MAX_LOOKAHEAD]
            parts = sorted({part for at, _, part in ahead if at < reach})
            weight = sum(self._parts[part][1] for part in parts)
            # Of equal stretches, take the last that starts before the first one ends: it is the
            # tightest, and a narrow terminal shows only a snippet's start.
            is_tighter = weight == best.weight and start < best.start + SNIPPET_CHARS // 2
            if weight > best.weight or (is_tighter and len(parts) > 1):
                best = best._replace(weight=weight, start=start)
        return best


def _merge(text: str, spans: Sequence[Span]) -> tuple[Span, ...]:
    """Join the sorted spans that overlap or have only spaces between them, and drop empty ones."""
    merged: list[Span] = []
    for start, end in spans:
        if start < end and merged and not text[merged[-1][1] : start].strip(" "):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return tuple(merged)


def _cut(text: str, stretch: _Stretch) -> tuple[str, tuple[Span, ...]]:
    """Return the stretch on one line with its secrets masked, and where the matches now are."""
    start = max(stretch.start - _LEAD_CHARS, 0)
    if start and (space := re.search(r"\s", text[start : stretch.start])):
        start += space.end()
    end = min(start + SNIPPET_CHARS, len(text))
    if end < len(text) and (last_space := text.rfind(" ", end - _LEAD_CHARS, end)) > 0:
        end = last_space

    line, highlights = "", []
    for piece, is_match in _pieces(text, start, end, stretch.spans):
        piece = re.sub(r"\s+", " ", printable(piece))
        piece = piece.lstrip() if line[-1:] in ("", " ") else piece
        if is_match:
            highlights.append((len(line), len(line) + len(piece.rstrip())))
        line += piece
    before = "…" if start > 0 else ""
    line = before + line.rstrip() + ("…" if end < len(text) else "")
    return line, _merge(line, [(a + len(before), b + len(before)) for a, b in highlights])


def _pieces(text: str, start: int, end: int, spans: list[Span]) -> Iterable[tuple[str, bool]]:
    """Split `text[start:end]` into matches, masks of secrets, and the text between them."""
    offset = max(start - _SECRET_REACH, 0)
    found = secrets.find(text[offset : end + _SECRET_REACH])
    masks = [(one.start + offset, one.end + offset, one.masked) for one in found]
    for mask_start, mask_end, mask in [*masks, (end, end + 1, "")]:
        if mask_end <= start:
            continue
        stop = min(mask_start, end)
        for match_start, match_end in spans:
            if start < min(match_end, stop) and match_start < stop:
                yield text[start : max(start, match_start)], False
                yield text[max(start, match_start) : min(match_end, stop)], True
                start = min(match_end, stop)
        yield text[start:stop], False
        if mask_start >= end:
            return
        yield mask, False
        start = mask_end
