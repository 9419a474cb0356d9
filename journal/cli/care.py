"""`journal forget`, `backup` and `merge`: care of the journal."""

from typing import Annotated

import typer

from journal.cli import completion, options, output
from journal.cli.output import paint
from journal.cli.progress import Bar
from journal.config import Config, absolute
from journal.errors import JournalError
from journal.query import sessions
from journal.store import database
from journal.text import count

_LISTED = 15


def forget(
    config: Config,
    ids: Annotated[
        list[str] | None,
        options.several("[ID]...", "The sessions.", autocompletion=completion.session_ids),
    ] = None,
    project: Annotated[
        str | None,
        options.text(
            "--project", "PROJECT", "All of a project.", autocompletion=completion.projects
        ),
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Let the next ingest read them again.")
    ] = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> int:
    """Erase sessions from the journal for good. Their source files are left."""
    from journal.admin import forget as forgetting

    if bool(ids) == bool(project) or (undo and not ids):
        raise JournalError("Name the sessions by id" + ("." if undo else ", or else a --project."))
    if undo:
        lifted = forgetting.undo(config, ids or [])
        if as_json:
            output.write_json({"lifted": lifted})
        output.note(
            f"The next ingest reads {count(len(lifted), 'session')} again, if the files are there."
        )
        return 0
    with database.reading(config.db) as db:
        found = (
            forgetting.of_project(db, project)
            if project
            else [forgetting.find(db, i) for i in ids or ()]
        )
    session_ids = list(dict.fromkeys(found))
    if not yes:
        agreed = _ask(config, session_ids, "Erase {} from the journal for good?")
        if agreed is None:
            raise JournalError(
                "Nobody answered, so nothing was erased. Pass --yes to go ahead unasked."
            )
        if not agreed:
            output.note("Nothing was erased.")
            return 1
    outcome = forgetting.forget(config, session_ids)
    if as_json:
        output.write_json(outcome)
        return 0
    output.write(f"Forgot {count(len(session_ids), 'session')}.")
    for path in outcome.source_files:
        output.write(paint(f"Still on disk, and not ours to delete: {path}"))
    for session_id in outcome.repeated_in:
        output.write(paint(f"Some of the same text remains in session {session_id}."))
    for path in outcome.other_copies:
        output.write(paint(f"The text may remain in this copy, until you delete it: {path}"))
    return 0


def _ask(config: Config, session_ids: list[str], question: str) -> bool | None:
    with database.reading(config.db) as db:
        known = sessions.by_ids(db, session_ids)
    for session_id in session_ids[:_LISTED]:
        session = known.get(session_id)
        only_copy = " (the only copy)" if session and session.source_missing else ""
        output.note(f"  {session_id}  {session.title if session else ''}{only_copy}", "")
    if len(session_ids) > _LISTED:
        output.note(f"  and {len(session_ids) - _LISTED:,} more", "")
    return output.confirm(question.format(count(len(session_ids), "session")))


def backup(
    config: Config,
    file: Annotated[str, typer.Argument(metavar="FILE", help="Where to write the copy.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write a consistent copy of the journal, even during an ingest."""
    from journal.store import backup as backing_up

    target = absolute(file)
    if kept := backing_up.write(config.db, target, overwrite=force):
        output.note(
            f"warning: the earlier backup {kept.reason}, so it is kept. "
            f"To take it in: journal merge {kept.path}",
            "yellow",
        )
    size = target.stat().st_size
    if as_json:
        output.write_json({"path": str(target), "bytes": size, "kept": kept and str(kept.path)})
    else:
        output.write(paint(f"Wrote {target} ({size / 1e6:,.1f} MB)."))


def merge(
    config: Config,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The other journal. It is only read.")
    ],
    yes: Annotated[
        bool, typer.Option("--yes", help="Erase what was forgotten there, unasked.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Add another journal's sessions and marks to this one."""
    from journal.admin import merge as merging

    def may_erase(ids: list[str]) -> bool:
        return yes or bool(_ask(config, ids, "The other journal forgot {}. Erase here too?"))

    with Bar() as bar:
        merged = merging.merge(config, absolute(file), may_erase, bar)
    if as_json:
        output.write_json(merged)
    else:
        output.write(
            f"Added {count(merged.sessions_added, 'session')} "
            f"and {count(merged.marks_added, 'mark')}, "
            f"updated {merged.sessions_updated:,}, erased {len(merged.erased):,}."
        )
    if kept := merged.kept_though_forgotten_there:
        output.note(
            f"Kept {count(len(kept), 'session')} forgotten there. --yes erases them.", "yellow"
        )
    if kept_out := merged.kept_out:
        output.note(
            f"{count(len(kept_out), 'session')} forgotten there will be kept out here too. "
            f"`journal forget --undo` lifts that: {' '.join(kept_out)}"
        )
    for fault in merged.damaged:
        output.note(f"warning: the other journal is not whole. {fault}", "yellow")
    return int(bool(merged.damaged))
