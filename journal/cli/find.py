"""`journal list` and `journal blame`"""

from itertools import groupby
from typing import Annotated

import typer

from journal.cli import opening, options, output
from journal.cli.output import fit, paint
from journal.config import Config
from journal.formatting import display, json_data
from journal.query import blame as blaming
from journal.query import sessions
from journal.query.filters import Filters
from journal.text import count, without_surrogates

_PROJECT_CELLS = 22
_WIDE = 110


def list_(
    config: Config,
    filters: Filters,
    number: Annotated[int, typer.Argument(metavar="[N]", min=1, max=10**9, help="How many.")] = 10,
    as_json: options.Json = False,
) -> None:
    """List the latest sessions."""
    with opening.reading(config) as db:
        found = sessions.recent(db, filters, number)
        total, trivial = sessions.count(db, filters)
        short_ids = [sessions.short_id(db, session.id) for session in found]
    if as_json:
        output.write_json([json_data.session(session) for session in found])
        return
    _print_list(found, short_ids)
    tally = (
        f"{len(found)} of {total:,} sessions."
        if len(found) < total
        else f"{count(total, 'session')}."
    )
    output.note(
        tally + f" {trivial:,} more set aside as trivial (--all shows them)." * bool(trivial)
    )


def _print_list(found: list[sessions.Session], short_ids: list[str]) -> None:
    room = output.width()
    id_cells = max(map(len, short_ids), default=0)
    project_cells = min(
        max((output.cells(s.project) for s in found), default=0), _PROJECT_CELLS, room // 6
    )
    sizes = [", ".join(display.session_size(session)) if room >= _WIDE else "" for session in found]
    size_cells = max(map(len, sizes), default=0)
    for session, short_id, size in zip(found, short_ids, sizes, strict=True):
        when = display.local_time(
            session.started_at, "%Y-%m-%d %H:%M" if room >= _WIDE else "%Y-%m-%d"
        )
        left = room - id_cells - len(when) - project_cells - 6 - (size_cells + 2) * bool(size_cells)
        labels = fit("".join(f" [{label}]" for label in display.labels(session)), left // 2)
        title = fit("★ " * session.is_starred + session.title, left - output.cells(labels))
        gap = " " * (left - output.cells(title + labels) + 2) * bool(size)
        project = (
            session.project
            if output.cells(session.project) <= project_cells
            else "…" + session.project[1 - project_cells :]
        )
        output.write(
            f"{paint(short_id.ljust(id_cells), 'yellow')}  {paint(when, 'dim')}  "
            f"{paint(fit(project, project_cells, pad=True), 'cyan')}  "
            f"{title}{paint(labels + gap + size, 'dim')}"
        )


def blame(
    config: Config,
    filters: Filters,
    path: Annotated[str, typer.Argument(metavar="PATH", help="A file, or the end of its path.")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many sessions.")] = 20,
    as_json: options.Json = False,
) -> int:
    """List the sessions that changed or read a file, and why."""
    from journal.projects import current_project

    path = without_surrogates(path)
    with opening.reading(config) as db:
        found = blaming.of_file(
            db, current_project.path_spellings(path, config.aliases), path, filters, limit + 1
        )
        if as_json:
            output.write_json(json_data.blame(found[:limit]))
        elif not found:
            output.note(f"No session changed or read {path}.")
        for one in [] if as_json else found[:limit]:
            _print_blame(one, sessions.short_id(db, one.session.id))
    if len(found) > limit:
        output.note("There are older ones (--limit shows more).")
    return int(not found)


def _print_blame(found: blaming.Blame, short_id: str) -> None:
    session, room = found.session, output.width()
    title = fit(session.title, room - len(short_id) - 2)
    output.write(f"{paint(short_id, 'yellow')}  {paint(title, 'bold')}")
    where = ", ".join(dict.fromkeys(touch.path for touch in found.touches))
    output.write(paint(f"  {fit(where, room - 2)}", "dim"))
    changes = [touch for touch in found.touches if touch.action != "read"]
    for prompt, group in groupby(
        reversed(changes or found.touches), key=lambda touch: touch.prompt
    ):
        touches = list(group)
        added = sum(touch.lines_added for touch in touches)
        removed = sum(touch.lines_removed for touch in touches)
        what = f"{touches[0].action} +{added} -{removed}" if changes else "read"
        start = f"  {display.local_time(touches[0].timestamp)}  "
        asked = fit(prompt or "", room - len(start) - max(len(what), 14) - 2)
        output.write(
            f"{paint(start, 'dim')}{paint(what.ljust(14), 'green' if changes else 'dim')}  {asked}"
        )
    output.write()
