"""`journal show`"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

import typer

from journal.cli import opening, options, output
from journal.config import Config
from journal.query import sessions
from journal.query.entries import Entry, ToolCall
from journal.query.prices import PriceList
from journal.search import locate
from journal.text import without_surrogates

# Without a pager to scroll in, `--around` prints this many entries on each side of the hit.
ENTRIES_AROUND = 6


def show(
    config: Config,
    session_id: options.SessionId,
    around: Annotated[str | None, options.text("--around", "TEXT", "Open at this text.")] = None,
    thinking: Annotated[bool, typer.Option("--thinking", help="Show Claude's thinking.")] = False,
    no_tools: Annotated[bool, typer.Option("--no-tools", help="Leave out tool calls.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Unfold all tool input and output.")] = False,
    redact: options.Redact = False,
    as_json: options.Json = False,
) -> None:
    """Read a session."""
    from journal.cli.pages import Page
    from journal.export import session_json
    from journal.query.session_view import SessionLoader

    pager = None if as_json else _pager()
    scrolls = bool(pager and os.path.basename(pager[0]) == "less")
    with opening.reading(config) as db:
        session, hit = sessions.find(db, session_id), None
        if around:
            session, hit = locate.find_place(db, session, around := without_surrogates(around))
        reader = SessionLoader(db, PriceList(config.prices), redact=redact)
        span = (hit - ENTRIES_AROUND, hit + ENTRIES_AROUND) if hit and not scrolls else ()
        reading = reader.read(session, *span)
        related = [session, *reading.details.subagents, *reading.details.teammates]
        related += filter(None, [reading.details.parent])
        short_ids = {one.id: sessions.short_id(db, one.id) for one in related}

    def is_wanted(entry: Entry) -> bool:
        is_hidden = (
            no_tools if isinstance(entry, ToolCall) else entry.kind == "thinking" and not thinking
        )
        return entry.position == hit or not is_hidden

    if as_json:
        kept = list(filter(is_wanted, reading.entries))
        output.write_json(session_json.from_view(reading._replace(entries=kept)))
        return
    page = Page(reading, short_ids, hit=hit, cue=around or "", is_unfolded=full)
    blocks = page.blocks(is_wanted)
    if pager:
        first_line, blocks = page.up_to_hit(blocks) if hit and scrolls else (0, blocks)
        _page([*pager, f"+{first_line}g"] if first_line else pager, blocks)
    else:
        sys.stdout.writelines(blocks)


def _pager() -> list[str] | None:
    if not sys.stdout.isatty():
        return None
    try:
        command = shlex.split(os.environ.get("PAGER", "less"), posix=os.name != "nt")
    except ValueError:
        return None
    return command if command and shutil.which(command[0]) else None


def _page(command: list[str], blocks: Iterable[str]) -> None:
    # Colour, and no pager for what fits on one screen.
    environment = {**os.environ, "LESS": f"{os.environ.get('LESS', '-FX')} -R"}
    pager = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        env=environment,
        encoding=sys.stdout.encoding,
        errors="replace",
    )
    # Ctrl-C is the pager's to deal with now.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert pager.stdin
    with suppress(OSError), pager.stdin:
        pager.stdin.writelines(blocks)
    pager.wait()
