"""`journal export`"""

import os
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from journal.cli import completion, opening, options, output
from journal.config import Config, absolute
from journal.errors import JournalError, NotFoundError
from journal.ingest import sources
from journal.query import secret_findings, sessions
from journal.query.filters import Filters
from journal.query.prices import PriceList
from journal.query.sessions import Session
from journal.store import database
from journal.text import count

if TYPE_CHECKING:
    from journal.export.document import Export
    from journal.query.session_view import SessionLoader


def export(
    config: Config,
    filters: Filters,
    ids: Annotated[
        list[str] | None,
        options.several(
            "[ID]...",
            "Sessions, or paths of transcripts. With none, all that the filters select.",
            autocompletion=completion.session_ids,
        ),
    ] = None,
    form: Annotated[
        Literal["md", "html", "json", "events"], typer.Option("--format", help="What to write.")
    ] = "md",
    folder: Annotated[
        str | None, options.text("--output-dir", "DIR", "Write files here, not to stdout.")
    ] = None,
    include_subagents: Annotated[
        bool, typer.Option("--include-subagents", help="Their own work too.")
    ] = False,
    redact: options.Redact = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="With --output-dir, list the files as JSON.")
    ] = False,
) -> None:
    """Write sessions as Markdown, HTML, JSON or events."""
    from journal.export.vault import Vault
    from journal.query.session_view import SessionLoader

    if not folder and len(ids or ()) != 1:
        raise JournalError("Name one session to print, or a folder for many with --output-dir DIR.")
    render, prices = _renderer(form), PriceList(config.prices)
    vault = Vault(absolute(folder), form) if folder else None
    saved, flagged = [], 0
    with ExitStack() as stack:
        for db, session in list(_selected(config, ids or [], filters, stack)):
            made = render(SessionLoader(db, prices, redact=redact), session, include_subagents)
            subagents = (
                sessions.subagents(db, session.id) if include_subagents or form == "json" else []
            )
            if vault:
                saved.append(vault.save(session, made))
            else:
                _print(made, form)
            if not (redact or (saved and saved[-1].status in ("unchanged", "edited"))):
                flagged += len(
                    secret_findings.in_sessions(db, [one.id for one in (session, *subagents)])
                )
    if as_json and vault:
        output.write_json(saved)
    for one in saved:
        if one.status == "edited":
            output.note(
                f"{one.path} was edited, so it is left. Delete it to have it written anew.",
                "yellow",
            )
        elif one.status != "unchanged" and not as_json:
            output.write(one.path)
    if vault and sys.stderr.isatty():
        tally = ", ".join(
            f"{n:,} {status}" for status, n in Counter(one.status for one in saved).items()
        )
        output.note(f"{count(len(saved), 'session')}: {tally or 'nothing to write'}.")
    if flagged:
        warning = f"warning: {count(flagged, 'possible secret')} in what was exported."
        output.note(f"{warning} `journal secrets` lists them, and --redact masks them.", "yellow")


def _renderer(form: str) -> Callable[["SessionLoader", Session, bool], "Export"]:
    from journal.export import events, markdown, session_json

    if form == "html":
        from journal.export import html

        return html.export
    return {"md": markdown.export, "json": session_json.export, "events": events.export}[form]


def _print(made: "Export", form: str) -> None:
    from journal.export.events import EVENTS_FILE

    text = made.files[EVENTS_FILE].decode() if form == "events" else made.text
    sys.stdout.write(output.paint(text) if sys.stdout.isatty() else text)
    if images := sum(name.startswith("assets/") for name in made.files):
        output.note(f"{count(images, 'image')} would go in assets/ with --output-dir.")


def _selected(
    config: Config, ids: list[str], filters: Filters, stack: ExitStack
) -> Iterator[tuple[sqlite3.Connection, Session]]:
    db = None
    for wanted in ids:
        if os.sep in wanted or sources.is_transcript(absolute(wanted)):
            yield _from_file(config, absolute(wanted), stack)
        else:
            db = db or stack.enter_context(opening.reading(config))
            yield db, sessions.find(db, wanted)
    if not ids:
        db = stack.enter_context(opening.reading(config))
        # Oldest first, so that of two with one title the older keeps the plain name.
        yield from ((db, session) for session in reversed(sessions.recent(db, filters, None)))


def _from_file(config: Config, path: Path, stack: ExitStack) -> tuple[sqlite3.Connection, Session]:
    """Read through a journal of its own, which is gone afterwards."""
    from journal.cli.ingest import warn
    from journal.ingest import pipeline

    if not path.is_file():
        raise JournalError(f"There is no transcript at {path}.")
    scratch = (
        Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="journal-"))) / "journal.db"
    )
    warn(pipeline.ingest(config._replace(db=scratch, exclude=()), [path]).problems)
    db = stack.enter_context(database.reading(scratch))
    found = sessions.recent(db, Filters(include_trivial=True), None)
    if not found:
        raise NotFoundError(f"{path} holds no conversation.")
    return db, next((session for session in found if session.kind == "main"), found[0])
