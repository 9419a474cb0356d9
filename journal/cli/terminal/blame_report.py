"""What `journal blame` prints."""

import sqlite3
import textwrap
from collections.abc import Iterable, Sequence

from journal import paths
from journal.agents import registry
from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.model.kinds import FileAction
from journal.query import sessions
from journal.query.blame.calls import PROMPT_LENGTH, last_words
from journal.query.blame.results import Answer, Blame, Touch
from journal.text import count, line_names, one_line
from journal.tracing.evidence import EvidenceKind

_ACTION_WIDTH = 14
_LABEL_WIDTH = 9
_MAX_WIDTH = 120
_CODE_LINES_SHOWN, _REQUESTS_SHOWN, _COMMITS_SHOWN = 6, 3, 3
# Of the edits behind some lines, so many are shown at all, and the first few with their reasoning.
_EDITS_SHOWN, _EDITS_EXPLAINED = 6, 2
_REASONING_LINES = 4


def print_file(db: sqlite3.Connection, answer: Answer, typed: str, *, only_edits: bool) -> None:
    """Print a line for each request that changed the file or, if none did, that read it."""
    if answer.notices and answer.found:
        output.note("These sessions touched the file:")
    is_folder = len({touch.path for blame in answer.found for touch in blame.touches}) > 1
    for blame in answer.found:
        _print_heading(db, blame)
        in_order = blame.by_request()
        _print_dim(_file_names(blame, [touch for touches in in_order for touch in touches]))
        requests = [touches[::-1] for touches in reversed(in_order)]
        shown = requests[:_REQUESTS_SHOWN] if is_folder else requests
        for touches in shown:
            _print_request(touches)
        if more := len(requests) - len(shown):
            _print_dim(f"and {count(more, 'earlier request')} (name a file, or see --json)")
        output.write()
    if not (answer.found or answer.notices):
        name = "this folder" if typed == "." else typed
        output.note(f"No session {'changed' if only_edits else 'changed or read'} {name}.")


def print_commit(db: sqlite3.Connection, answer: Answer) -> None:
    if commit := answer.commit:
        _print_wrapped(f"commit {commit.sha[:7]} {commit.subject}", None)
        by = f"{commit.author}, {display.local_time(commit.authored_at)}"
        output.write(styled(fit(by, layout.terminal_width()), Style.DIM) + "\n")
    for blame in answer.found:
        _print_heading(db, blame)
        _print_wrapped(" · ".join(one.text for one in blame.evidence), Style.CYAN, "  ")
        _print_requests(blame.requests, wrap=True)
        others: dict[str | None, list[Touch]] = {}
        for touch in blame.touches:
            if touch.prompt not in (None, *blame.requests):
                others.setdefault(touch.prompt, []).append(touch)
        largest = sorted(others.values(), key=lambda touches: -sum(_changed_lines(touches)))
        for touches in largest[: _REQUESTS_SHOWN - 1]:
            added, removed = _changed_lines(touches)
            _print_labelled("Also", f"(+{added} -{removed}) {touches[0].prompt}", wrap=False)
        if more := len(largest[_REQUESTS_SHOWN - 1 :]):
            _print_dim(f"and {count(more, 'smaller request')} (--json has them)")
        output.write(f"  {styled(blame.command, Style.DIM)}\n")
    if answer.commit and not (answer.found or answer.notices):
        output.note("No session is known to be behind this commit.")


def print_lines(db: sqlite3.Connection, answer: Answer) -> None:
    _print_code(answer)
    # Each session's main edit comes before any session's second.
    ranked = [(rank, touch) for blame in answer.found for rank, touch in enumerate(blame.touches)]
    edits = [touch for _, touch in sorted(ranked, key=lambda it: (it[1].is_earlier, it[0]))]
    explained = [touch for touch in edits if not touch.is_earlier][:_EDITS_EXPLAINED] or edits[:1]
    for blame in answer.found:
        shown = [touch for touch in blame.touches if touch in edits[:_EDITS_SHOWN]]
        made = [one.text for one in blame.evidence if one.kind == EvidenceKind.MADE_IT]
        if not (shown or made):
            continue
        _print_heading(db, blame)
        if made:
            _print_wrapped(made[0], Style.CYAN, "  ")
        if made and all(touch.is_earlier for touch in blame.touches):
            _print_requests(blame.requests, wrap=not explained)
            output.write("  " + styled(blame.command, Style.DIM))
        for touch, before in zip(shown, [None, *shown], strict=False):
            _print_edit(db, blame, touch, before, is_explained=touch in explained)
        output.write()
    if more := len(edits[_EDITS_SHOWN:]):
        _print_wrapped(
            f"And {count(more, 'more edit')}: name fewer lines, or see --json.", Style.DIM
        )
    _print_unexplained(answer)


def _print_edit(
    db: sqlite3.Connection, blame: Blame, touch: Touch, before: Touch | None, *, is_explained: bool
) -> None:
    wrote = "wrote an earlier form of" if touch.is_earlier else "wrote"
    facts = [f"{wrote} {line_names(touch.lines)}", display.local_time(touch.timestamp)]
    facts += [f"commit {touch.commit[:7]}"] if touch.commit else []
    _print_wrapped(" · ".join(filter(None, facts)), Style.CYAN, "  ")
    if not (before and before.requests == touch.requests):
        _print_requests(touch.requests, wrap=is_explained)
    if is_explained and not (before and before.reasoning == touch.reasoning):
        reasoning = last_words(touch.reasoning or "", _text_width() * _REASONING_LINES * 9 // 10)
        _print_labelled(registry.get(blame.session.agent).speaker, reasoning)
    command = sessions.show_command(db, touch.session_id, touch.tool_use_id)
    output.write("  " + styled(command, Style.DIM))


def _print_unexplained(answer: Answer) -> None:
    largest = sorted(answer.unexplained, key=lambda it: -sum(b - a + 1 for a, b in it.lines))
    if largest:
        output.write("No session's edit is known for:")
    elif not answer.found:
        output.note("No session is known to have written that.")
    for lines, commit in largest[:_COMMITS_SHOWN]:
        where = "not committed"
        if commit:
            day = display.local_time(commit.authored_at, "%Y-%m-%d")
            where = f"commit {commit.sha[:7]} {commit.subject} ({commit.author}, {day})"
        _print_wrapped(f"{line_names(lines)}: {where}", None, "  ")
    if more := len(largest[_COMMITS_SHOWN:]):
        _print_dim(f"and the lines of {count(more, 'more commit')} (`git blame` lists them)")


def _print_requests(requests: Sequence[str], *, wrap: bool) -> None:
    for number, request in enumerate(requests):
        text = one_line(request, PROMPT_LENGTH // len(requests[:2]))
        _print_labelled("Then" if number else "Asked", text, wrap=wrap)


def _print_wrapped(text: str, style: Style | None, indent: str = "") -> None:
    for line in layout.lines(text, layout.terminal_width() - len(indent), wrap=True):
        output.write(indent + styled(line, style))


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
    session = blame.session
    agent = f"{registry.title_of(session.agent)}: " if session.is_agent_shown else ""
    layout.print_session_heading(sessions.short_id(db, session.id), agent + session.title)


def _print_request(touches: list[Touch]) -> None:
    is_read = touches[0].action == FileAction.READ
    added, removed = _changed_lines(touches)
    action = "read" if is_read else f"{touches[0].action} +{added} -{removed}"
    action = action.ljust(_ACTION_WIDTH)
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
