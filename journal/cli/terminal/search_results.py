"""What `journal search` prints."""

import shlex
import sqlite3

from rich.cells import cell_len

from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.query import sessions
from journal.search import Hit, Result, Results, locate
from journal.text import count

_INDENT = "  "
_LABEL_WIDTH = 28


def print_results(db: sqlite3.Connection, found: Results) -> None:
    if not found.results:
        output.note("No match.")
        return
    if notice := display.match_notice(found):
        output.caution(notice + "\n")
    for result in found.results:
        _print_result(db, result, is_weaker_match=result.match != found.match)
    shown = len(found.results)
    if shown < found.total:
        tally = f"{shown} of {found.total:,} sessions (--limit shows more)."
    else:
        tally = f"{count(shown, 'session')}."
    if found.hidden_trivial:
        tally += f" {found.hidden_trivial:,} more in trivial sessions (--all shows them)."
    output.note(tally)


def _print_result(db: sqlite3.Connection, result: Result, *, is_weaker_match: bool) -> None:
    session, width = result.session, layout.terminal_width() - len(_INDENT)
    short_id = sessions.short_id(db, session.id)
    layout.print_session_heading(short_id, layout.starred_title(session))
    facts = [
        session.project,
        display.local_time(session.started_at),
        count(result.hit_count, "hit"),
        *display.labels(session),
    ]
    if is_weaker_match:
        facts.append(f"{result.match} match")
    output.write(_INDENT + styled(fit(" · ".join(facts), width), Style.DIM))
    for hit in result.hits:
        label = fit(display.hit_label(hit, session.id), _LABEL_WIDTH) + ": "
        output.write(_INDENT + styled(label, Style.CYAN) + _snippet(hit, width - cell_len(label)))
    output.write(_INDENT + styled(_show_command(db, result, short_id), Style.DIM) + "\n")


def _show_command(db: sqlite3.Connection, result: Result, short_id: str) -> str:
    """Return the command that opens the session at its best hit."""
    best = next((hit for hit in result.hits if hit.anchor), None)
    if best is None:
        return shlex.join(["journal", "show", short_id])
    hit_id = sessions.short_id(db, best.session_id)
    return shlex.join(["journal", "show", hit_id, "--around", locate.around_text(db, best)])


def _snippet(hit: Hit, width: int) -> str:
    """Return the snippet on one line, with its matches highlighted."""
    skipped = _chars_to_skip(hit, width)
    ellipsis = "…" if skipped else ""
    shown = fit(hit.snippet[skipped:], width - len(ellipsis))
    parts, done = [ellipsis], 0
    for start, end in ((start - skipped, end - skipped) for start, end in hit.highlights):
        parts += [shown[done:start], styled(shown[start:end], Style.MATCH)]
        done = end
    return "".join(parts) + shown[done:]


def _chars_to_skip(hit: Hit, width: int) -> int:
    """Return how much to drop from the start so that the first match is well inside the line."""
    start, end = hit.highlights[0] if hit.highlights else (0, 0)
    earliest = start - width // 6
    if earliest <= 0 or cell_len(hit.snippet[:end]) <= width * 2 // 3:
        return 0
    space = hit.snippet.find(" ", earliest, start)
    return earliest if space < 0 else space + 1
