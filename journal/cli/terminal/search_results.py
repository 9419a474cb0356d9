"""What `journal search` prints."""

import shlex
import sqlite3
import sys
from collections.abc import Iterable
from functools import cache, partial

from rich.cells import cell_len

from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.query import sessions
from journal.query.failures import Failure
from journal.search import Hit, Result, Results, SearchScope, locate
from journal.text import count, one_line, without_surrogates

_INDENT = "  "
_LABEL_WIDTH = 28
_MIN_BRANCH_WIDTH = 12
_MIN_ID_CHARS = 8


def print_results(db: sqlite3.Connection, found: Results, scope: SearchScope) -> None:
    _print_notice(found, end="\n")
    for result in found.results:
        _print_result(db, result, found)
    if not found.results:
        return
    if scope.session_id:
        (result,) = found.results
        tally = _tally(len(result.hits), result.hit_count, "hit", "--hits shows them all")
    else:
        tally = _tally(len(found.results), found.total, "session", "--limit shows more")
    output.note(" ".join([tally, *_left_out(found)]))


def print_hits(db: sqlite3.Connection, found: Results, results: Iterable[Result]) -> None:
    """Print five fields with tabs between them. `show` takes the first two to open the hit."""
    _print_notice(found)
    short_id = cache(partial(sessions.short_id, db))
    for result in results:
        for hit in result.hits:
            fields = [
                styled(short_id(hit.session_id), Style.YELLOW),
                styled(hit.anchor or "-", Style.DIM),
                display.local_time(hit.timestamp) or "-",
                styled(one_line(display.hit_label(hit, result.session.id), 100), Style.CYAN),
                _highlighted(hit.snippet, hit.highlights),
            ]
            output.write("\t".join(fields))
    if found.total and (left_out := _left_out(found)):
        output.note(" ".join(left_out))


def suggest_session(db: sqlite3.Connection, query: str) -> None:
    """A session's text seldom has its own id, so a search for that would not find it."""
    if len(query) >= _MIN_ID_CHARS:
        for session_id, title in sessions.ids_starting(db, without_surrogates(query), 1):
            command = shlex.join(["journal", "show", sessions.short_id(db, session_id)])
            output.note(f"That is the id of “{one_line(title, 50)}”: {command}")


def suggest_meaning() -> None:
    if sys.stdout.isatty():
        output.note("Not there? `journal semantic enable` also finds sessions by their meaning.")


def _print_notice(found: Results, end: str = "") -> None:
    if not found.total:
        output.note(display.no_match_notice(found))
    elif notice := display.match_notice(found):
        output.caution(notice + end)


def _tally(shown: int, total: int, noun: str, how_to_see_more: str) -> str:
    if shown < total:
        return f"{shown:,} of {count(total, noun)} ({how_to_see_more})."
    return f"{count(shown, noun)}."


def _left_out(found: Results) -> list[str]:
    notes = []
    if found.hidden_trivial:
        notes.append(f"{found.hidden_trivial:,} more in trivial sessions (--all shows them).")
    if found.hidden_weak:
        notes.append(f"{found.hidden_weak:,} more match poorly (--sort relevance shows them).")
    return notes


def _print_result(db: sqlite3.Connection, result: Result, found: Results) -> None:
    session, width = result.session, layout.terminal_width() - len(_INDENT)
    short_id = sessions.short_id(db, session.id)
    layout.print_session_heading(short_id, layout.starred_title(session))
    if subtitle := display.result_subtitle(result):
        output.write(_INDENT + styled(fit(subtitle, width)))
    facts = [display.local_time(session.started_at), display.how_found(result)]
    facts += display.labels(session)
    facts += filter(None, [display.weaker_match(result, found)])
    # The branch gives way first on a narrow terminal.
    room = width - cell_len(" · ".join([session.project, "", *facts]))
    branch = fit(display.branch(result.branch), max(room, _MIN_BRANCH_WIDTH))
    line = " · ".join(filter(None, [session.project, branch, *facts]))
    output.write(_INDENT + styled(fit(line, width), Style.DIM))
    explained: set[str] = set()
    for hit in result.hits:
        label = fit(display.hit_label(hit, session.id), _LABEL_WIDTH) + ": "
        output.write(_INDENT + styled(label, Style.CYAN) + _snippet(hit, width - cell_len(label)))
        if hit.failure:
            _print_failure(hit.failure, width - len(_INDENT), explained)
    output.write(_INDENT + styled(_show_command(db, result, short_id), Style.DIM) + "\n")


def _print_failure(failure: Failure, width: int, explained: set[str]) -> None:
    """Several failures may end in one run that passed. `explained` has the steps shown so far."""
    from journal.formatting import fix_text

    indent = _INDENT * 2
    command = fit(" ".join(failure.command.split()), width - len("Failed: $ "))
    output.write(f"{indent}{styled('Failed:', Style.RED)} $ {command}")
    if failure.fix is None:
        return
    heading, steps, left_out = fix_text.condense(failure.fix)
    is_repeated = bool(steps) and explained.issuperset(steps)
    explained.update(steps)
    ending = ", as above." if is_repeated else ":" if steps else "."
    output.write(indent + styled(fit(heading + ending, width), Style.GREEN))
    if is_repeated:
        return
    for step in steps:
        output.write(indent + _INDENT + fit(step, width - len(_INDENT)))
    if left_out:
        output.write(indent + _INDENT + styled(f"and {left_out} more (--json has all)", Style.DIM))


def _show_command(db: sqlite3.Connection, result: Result, short_id: str) -> str:
    """Return the command that opens the session at its best hit."""
    best = next((hit for hit in result.hits if hit.anchor), None)
    if best is None:
        return shlex.join(["journal", "show", short_id])
    return sessions.show_command(db, best.session_id, locate.around_text(db, best))


def _snippet(hit: Hit, width: int) -> str:
    """Return the snippet on one line, with its matches highlighted."""
    skipped = _chars_to_skip(hit, width)
    ellipsis = "…" if skipped else ""
    shown = fit(hit.snippet[skipped:], width - len(ellipsis))
    return ellipsis + _highlighted(shown, [(a - skipped, b - skipped) for a, b in hit.highlights])


def _highlighted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], styled(text[start:end], Style.MATCH)]
        done = end
    return "".join(parts) + text[done:]


def _chars_to_skip(hit: Hit, width: int) -> int:
    """Return how much to drop from the start so that the first match is well inside the line."""
    start, end = hit.highlights[0] if hit.highlights else (0, 0)
    earliest = start - width // 6
    if earliest <= 0 or cell_len(hit.snippet[:end]) <= width * 2 // 3:
        return 0
    space = hit.snippet.find(" ", earliest, start)
    return earliest if space < 0 else space + 1
