"""`journal show`"""

import sys
from typing import Annotated

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.cli.terminal.pager import Pager
from journal.config import Config
from journal.model.kinds import MessageKind
from journal.query.entries import Entry, ToolCall
from journal.query.prices import PriceList
from journal.text import without_surrogates

# Without a pager that can jump to the hit, `--around` prints this many entries on each side of it.
ENTRIES_AROUND = 6


def command(
    config: Config,
    session_id: options.SessionId,
    around: Annotated[str | None, options.value("--around", "TEXT", "Open at this text.")] = None,
    thinking: Annotated[bool, options.flag("--thinking", "Show Claude's thinking.")] = False,
    no_tools: Annotated[bool, options.flag("--no-tools", "Leave out tool calls.")] = False,
    full: Annotated[bool, options.flag("--full", "Show all tool input and output.")] = False,
    redact: options.Redact = False,
    as_json: options.Json = False,
) -> None:
    """Read a session."""
    from journal.cli.terminal.session_page import SessionPage, related_short_ids
    from journal.export import session_json
    from journal.query.session_view import SessionLoader
    from journal.search import view_at_hit

    text = without_surrogates(around or "")
    pager = None if as_json else Pager.find()
    can_jump = pager is not None and pager.can_jump
    with open_journal(config) as db:
        loader = SessionLoader(db, PriceList(config.prices), redact=redact)
        view, hit = view_at_hit.load(loader, session_id, text, None if can_jump else ENTRIES_AROUND)
        short_ids = related_short_ids(db, view)

    def is_shown(entry: Entry) -> bool:
        if entry.position == hit:
            return True
        if isinstance(entry, ToolCall):
            return not no_tools
        return thinking or entry.kind != MessageKind.THINKING

    if as_json:
        shown = view._replace(entries=list(filter(is_shown, view.entries)))
        output.write_json(session_json.from_view(shown))
        return
    page = SessionPage(view, short_ids, hit=hit, hit_text=text, is_unfolded=full)
    blocks = page.blocks(is_shown)
    if pager is None:
        sys.stdout.writelines(blocks)
    elif hit and can_jump:
        scrolled = page.scroll_to_hit(blocks)
        pager.show(scrolled.blocks, first_line=scrolled.first_line)
    else:
        pager.show(blocks)
