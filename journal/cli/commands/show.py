"""`journal show`"""

from typing import Annotated

from journal.cli import exit_status, options, picker
from journal.cli.context import open_journal
from journal.cli.terminal.pager import Pager
from journal.config import Config
from journal.errors import JournalError


def command(
    config: Config,
    session_id: picker.OptionalSessionId = None,
    around: Annotated[str | None, options.value("--around", "TEXT", "Open at this text.")] = None,
    outline: Annotated[
        bool, options.flag("--outline", "Show each request and what came of it, on one screen.")
    ] = False,
    tail: Annotated[
        int | None,
        options.value(
            "--tail", "N", "Show only the last N entries, or requests of an outline.", min=1
        ),
    ] = None,
    thinking: Annotated[bool, options.flag("--thinking", "Show the model's thinking.")] = False,
    no_tools: options.NoTools = False,
    full: Annotated[
        bool, options.flag("--full", "Show all tool input and output, or all of an outline.")
    ] = False,
    redact: options.Redact = False,
    as_json: options.Json = False,
) -> int:
    """Read a session."""
    if around and (outline or tail):
        raise JournalError("--around opens one place, so it cannot go with --outline or --tail.")
    if outline:
        if session_id is None:
            raise picker.missing_id("show")
        _show_outline(config, session_id, tail, full=full, as_json=as_json)
        return exit_status.OK
    from journal.cli.reading import Reading, ReadingOptions

    chosen = ReadingOptions(
        thinking=thinking, no_tools=no_tools, full=full, redact=redact, tail=tail
    )
    if session_id is None:
        if as_json or not picker.can_open():
            raise picker.missing_id("show")
        from journal.cli.picker import launch

        return launch.for_show(config, around or "", chosen)
    pager = None if as_json else Pager.find()
    with open_journal(config) as db:
        reading = Reading(db, config, session_id, around or "", chosen, pager)
    if as_json:
        reading.write_json()
    else:
        reading.show()
    return exit_status.OK


def _show_outline(
    config: Config, session_id: str, tail: int | None, *, full: bool, as_json: bool
) -> None:
    from journal.cli.terminal import outline_page, output
    from journal.formatting import outline_text
    from journal.query import outline, sessions
    from journal.tracing.landings import Landings

    with open_journal(config) as db:
        session = sessions.find(db, session_id)
        short_id = sessions.short_id(db, session.id)
        found = outline.of(db, session, Landings(db, config.aliases))
    condensed = outline_text.condense(found, is_whole=full or as_json, tail=tail)
    if as_json:
        output.write_json(outline_text.as_data(session, condensed.shown))
    else:
        outline_page.print_outline(session, short_id, condensed, wrap=full)
