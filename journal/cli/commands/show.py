"""`journal show`"""

from typing import Annotated

from journal.cli import exit_status, options, picker
from journal.cli.context import open_journal
from journal.cli.terminal.pager import Pager
from journal.config import Config


def command(
    config: Config,
    session_id: picker.OptionalSessionId = None,
    around: Annotated[str | None, options.value("--around", "TEXT", "Open at this text.")] = None,
    thinking: Annotated[bool, options.flag("--thinking", "Show Claude's thinking.")] = False,
    no_tools: Annotated[bool, options.flag("--no-tools", "Leave out tool calls.")] = False,
    full: Annotated[bool, options.flag("--full", "Show all tool input and output.")] = False,
    redact: options.Redact = False,
    as_json: options.Json = False,
) -> int:
    """Read a session."""
    from journal.cli.reading import Reading, ReadingOptions

    chosen = ReadingOptions(thinking=thinking, no_tools=no_tools, full=full, redact=redact)
    if session_id is None:
        if as_json or not picker.can_open():
            raise picker.missing_id()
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
