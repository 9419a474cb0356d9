"""What `journal blame` prints."""

import sqlite3
import textwrap
from collections.abc import Iterable
from itertools import groupby

from journal import paths
from journal.agents import registry
from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.model.kinds import FileAction
from journal.query import sessions
from journal.query.blame.calls import last_words, show_command
from journal.query.blame.results import Answer, Blame, CommitSummary, Touch
from journal.text import count, line_names

_ACTION_WIDTH = 14
_LABEL_WIDTH = 9
_MAX_WIDTH = 120
_CODE_LINES_SHOWN, _REQUESTS_SHOWN, _EDITS_SHOWN, _EARLIER_SHOWN = 6, 3, 3, 3
_REASONING_LINES = 4


def print_file(db: sqlite3.Connection, answer: Answer, typed: str, *, only_edits: bool) -> None:
    """Print a line for each request that changed the file or, if none did, that read it."""
    if answer.notices and answer.found:
        output.note("These sessions touched the file:")
    for blame in answer.found:
        _print_heading(db, blame)
        changes = [touch for touch in blame.touches if touch.action != FileAction.READ]
        _print_dim(_file_names(blame, changes or blame.touches))
        for _, touches in groupby(reversed(changes or blame.touches), lambda touch: touch.prompt):
            _print_request(list(touches))
        output.write()
    if not (answer.found or answer.notices):
        output.note(f"No session {'changed' if only_edits else 'changed or read'} {typed}.")


def print_commit(db: sqlite3.Connection, answer: Answer) -> None:
    if answer.commit:
        line = fit(f"commit {_commit_line(answer.commit)}", layout.terminal_width())
        output.write(styled(line, Style.DIM) + "\n" * bool(answer.found))
    for blame in answer.found:
        _print_heading(db, blame)
        output.write("  " + styled(" · ".join(one.text for one in blame.evidence), Style.CYAN))
        requests: dict[str | None, list[Touch]] = {}
        for touch in blame.touches:
            requests.setdefault(touch.prompt, []).append(touch)
        largest = sorted(requests.values(), key=lambda touches: -sum(_changed_lines(touches)))
        _print_labelled("Asked", blame.prompt or "")
        for touches in largest[1:_REQUESTS_SHOWN]:
            added, removed = _changed_lines(touches)
            _print_labelled("And", f"(+{added} -{removed}) {touches[0].prompt or ''}", wrap=False)
        if more := len(largest[_REQUESTS_SHOWN:]):
            _print_dim(f"and {count(more, 'smaller request')} (--json has them)")
        output.write(f"  {styled(blame.command, Style.DIM)}\n")
    if answer.commit and not (answer.found or answer.notices):
        output.note("No session is known to be behind this commit.")


def print_lines(db: sqlite3.Connection, answer: Answer) -> None:
    _print_code(answer)
    for group in answer.unexplained:
        where = f"commit {_commit_line(group.commit)}" if group.commit else "not committed"
        line = f"No session's edit is known for {line_names(group.lines)}: {where}"
        for part in layout.lines(line, layout.terminal_width(), wrap=True):
            output.write(styled(part))
    if answer.unexplained and answer.found:
        output.write()
    for blame in answer.found:
        _print_heading(db, blame)
        current = [touch for touch in blame.touches if not touch.is_earlier]
        earlier = [touch for touch in blame.touches if touch.is_earlier]
        shown = [*current[:_EDITS_SHOWN], *earlier[:_EARLIER_SHOWN]]
        if not current and blame.evidence[-1].lines is None:
            output.write("  " + styled(blame.evidence[-1].text, Style.CYAN))
            _print_labelled("Asked", blame.prompt or "")
            output.write("  " + styled(blame.command, Style.DIM))
        for touch, before in zip(shown, [None, *shown], strict=False):
            _print_edit(db, blame, touch, before, is_main=not (touch.is_earlier and before))
        if more := len(blame.touches) - len(shown):
            _print_dim(f"and {count(more, 'more edit')} (name fewer lines, or see --json)")
        output.write()
    if not (answer.found or answer.unexplained):
        output.note("No session is known to have written that.")


def _print_edit(
    db: sqlite3.Connection, blame: Blame, touch: Touch, before: Touch | None, *, is_main: bool
) -> None:
    wrote = "wrote an earlier form of" if touch.is_earlier else "wrote"
    facts = [display.local_time(touch.timestamp), touch.commit and f"commit {touch.commit[:7]}"]
    about = " · ".join(["", *filter(None, facts)])
    what = fit(f"{wrote} {line_names(touch.lines)}", layout.terminal_width() - len(about) - 2)
    output.write(f"  {styled(what, Style.CYAN)}{styled(about, Style.DIM)}")
    if not (before and before.prompt == touch.prompt):
        _print_labelled("Asked", touch.prompt or "", wrap=is_main)
    if is_main and not (before and before.reasoning == touch.reasoning):
        reasoning = last_words(touch.reasoning or "", _text_width() * _REASONING_LINES * 9 // 10)
        _print_labelled(registry.get(blame.session.agent).speaker, reasoning)
    output.write("  " + styled(show_command(db, touch.session_id, touch.tool_use_id), Style.DIM))


def _print_code(answer: Answer) -> None:
    shown = answer.lines[:_CODE_LINES_SHOWN]
    digits = len(str(shown[-1][0]))
    code = textwrap.dedent("\n".join(text.expandtabs(4) for _, text in shown)).split("\n")
    for (number, _), text in zip(shown, code, strict=True):
        text = fit(text, layout.terminal_width() - digits - 2)
        output.write(f"{styled(f'{number:>{digits}}', Style.DIM)}  {styled(text)}".rstrip())
    if more := len(answer.lines) - len(shown):
        output.write(styled(f"{'':>{digits}}  and {count(more, 'more line')}", Style.DIM))
    output.write()


def _print_heading(db: sqlite3.Connection, blame: Blame) -> None:
    layout.print_session_heading(sessions.short_id(db, blame.session.id), blame.session.title)


def _print_request(touches: list[Touch]) -> None:
    is_read = touches[0].action == FileAction.READ
    added, removed = _changed_lines(touches)
    action = ("read" if is_read else f"{touches[0].action} +{added} -{removed}").ljust(
        _ACTION_WIDTH
    )
    when = f"  {display.local_time(touches[0].timestamp)}  "
    asked = fit(touches[0].prompt or "", layout.terminal_width() - len(when) - len(action) - 2)
    action_style = Style.DIM if is_read else Style.GREEN
    output.write(f"{styled(when, Style.DIM)}{styled(action, action_style)}  {asked}")


def _print_labelled(label: str, text: str, *, wrap: bool = True) -> None:
    for number, line in enumerate(layout.lines(text, _text_width(), wrap=wrap)):
        start = f"  {'' if number else label}".ljust(_LABEL_WIDTH)
        output.write(f"{styled(start, Style.DIM)} {styled(line)}")


def _print_dim(text: str) -> None:
    output.write(styled(f"  {fit(text, layout.terminal_width() - 2)}", Style.DIM))


def _text_width() -> int:
    return min(layout.terminal_width(), _MAX_WIDTH) - _LABEL_WIDTH - 1


def _changed_lines(touches: Iterable[Touch]) -> tuple[int, int]:
    pairs = [(touch.lines_added, touch.lines_removed) for touch in touches]
    return sum(added for added, _ in pairs), sum(removed for _, removed in pairs)


def _file_names(blame: Blame, touches: list[Touch]) -> str:
    names = list(dict.fromkeys(touch.path for touch in touches))
    if not names[1:]:
        return names[0]
    inside = (paths.below(name, blame.session.project_path) or name for name in names)
    return f"{count(len(names), 'file')}: {', '.join(inside)}"


def _commit_line(commit: CommitSummary) -> str:
    when = display.local_time(commit.authored_at)
    return f"{commit.sha[:7]} {commit.subject} ({commit.author}, {when})"
