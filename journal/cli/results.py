"""Running a search and printing its results."""

import shlex
import sqlite3

from journal import search as searching
from journal.cli import opening, output
from journal.cli.output import paint
from journal.config import Config
from journal.errors import JournalError
from journal.formatting import display, json_data
from journal.query import sessions
from journal.query.filters import Filters
from journal.search import Hit, Result, Results, SearchScope, locate
from journal.text import count

LIMIT = 10
_INDENT = "  "


def search(
    config: Config,
    query: str,
    filters: Filters,
    within: SearchScope,
    by_date: bool = False,
    limit: int = LIMIT,
    as_json: bool = False,
) -> int:
    if not (query.strip() or within.is_narrowed or as_json):
        raise JournalError("Say what to search for, as in `journal search flaky test`.")
    with opening.reading(config) as db:
        found = searching.run(db, query, filters, within, by_date=by_date, limit=limit)
        if as_json:
            output.write_json(json_data.search(found))
        else:
            _print(db, found)
    return int(not found.results)


def _print(db: sqlite3.Connection, found: Results) -> None:
    if not found.results:
        output.note("No match.")
        return
    if remark := display.match_notice(found):
        output.note(remark + "\n", "yellow")
    for result in found.results:
        _print_result(db, result, is_weaker=result.match != found.match)
    shown = len(found.results)
    tally = f"{shown} of {found.total:,} sessions (--limit shows more)."
    tally = tally if shown < found.total else f"{count(shown, 'session')}."
    if found.hidden_trivial:
        tally += f" {found.hidden_trivial:,} more in trivial sessions (--all shows them)."
    output.note(tally)


def _print_result(db: sqlite3.Connection, result: Result, is_weaker: bool) -> None:
    session, room = result.session, output.width()
    short_id = sessions.short_id(db, session.id)
    title = output.fit("★ " * session.is_starred + session.title, room - len(short_id) - 2)
    output.write(f"{paint(short_id, 'yellow')}  {paint(title, 'bold')}")
    about = [
        session.project,
        display.local_time(session.started_at),
        count(result.hit_count, "hit"),
    ]
    about += display.labels(session) + [f"{result.match} match"] * is_weaker
    output.write(_INDENT + paint(output.fit(" · ".join(about), room - len(_INDENT)), "dim"))
    for hit in result.hits:
        label = output.fit(display.hit_label(hit, session.id), 28) + ": "
        line = _highlighted(hit, room - len(_INDENT) - output.cells(label))
        output.write(f"{_INDENT}{paint(label, 'cyan')}{line}")
    command = ["journal", "show", short_id]
    if best := next((hit for hit in result.hits if hit.anchor), None):
        command = [
            "journal",
            "show",
            sessions.short_id(db, best.session_id),
            "--around",
            locate.around_text(db, best),
        ]
    output.write(_INDENT + paint(shlex.join(command), "dim") + "\n")


def _highlighted(hit: Hit, room: int) -> str:
    text, first = hit.snippet, hit.highlights[0] if hit.highlights else (0, 0)
    skipped = 0
    if output.cells(text[: first[1]]) > room * 2 // 3 and first[0] > room // 6:
        skipped = text.find(" ", first[0] - room // 6, first[0]) + 1 or first[0] - room // 6
    shown = output.fit(text[skipped:], room - bool(skipped))
    parts, done = ["…" * bool(skipped)], 0
    for start, end in ((start - skipped, end - skipped) for start, end in hit.highlights):
        parts += [shown[done:start], paint(shown[start:end], "match")]
        done = end
    return "".join(parts) + shown[done:]
