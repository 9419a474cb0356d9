"""Formatting a digest as Markdown for a stand-up note, or as JSON data."""

from collections.abc import Collection, Iterator, Sized
from datetime import date
from typing import Any

from journal.agents import registry
from journal.formatting import display, json_data, safe_markdown
from journal.model import gaps
from journal.model.kinds import SessionKind
from journal.query.dates import Span
from journal.query.digest import Day, SessionDay
from journal.query.prices import ESTIMATE_NOTE
from journal.text import count, one_line

PROMPTS_SHOWN, FILES_SHOWN, COMMITS_SHOWN = 3, 4, 5
_MAX_PROMPT_CHARS = 140


def day_name(day: date) -> str:
    return f"{day:%A}, {day.day} {day:%B %Y}"


def span_name(span: Span) -> str:
    if span.first and span.first == span.last:
        return day_name(span.first)
    return f"{span.first} to {span.last}" if span.first else f"Up to {span.last}"


def no_sessions(span: Span) -> str:
    if span.first is None:
        return f"No sessions up to {span.last}.\n"
    return f"No sessions {'on' if span.first == span.last else 'from'} {span_name(span)}.\n"


def markdown(span: Span, days: list[Day]) -> str:
    if not days:
        return no_sessions(span)
    span = span._replace(first=span.first or days[0].date)
    blocks = []
    day_heading = "#"
    if span.first != span.last:
        blocks += [f"# {span_name(span)}", _range_summary(days)]
        day_heading = "##"
    for day in days:
        blocks += [f"{day_heading} {day_name(day.date)}", day_summary(day)]
        for project in day.projects:
            blocks.append(f"{day_heading}# {safe_markdown.inline(project.project)}")
            lines = (line for work in project.sessions for line in _session_lines(work))
            blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, f"*{ESTIMATE_NOTE}*"]) + "\n"


def as_data(span: Span, days: list[Day]) -> dict[str, Any]:
    projects = (project for day in days for project in day.projects)
    totals = {
        "sessions": len({work.session_id for project in projects for work in project.sessions}),
        "active_ms": sum(day.active_ms for day in days),
        "cost_usd": round(sum(day.cost_usd for day in days), 6),
        "unrecorded": _unrecorded(days),
    }
    totals = json_data.with_unknowns(totals)
    data = {"since": span.first, "until": span.last, "totals": totals, "days": days}
    return {key: json_data.to_plain(value) for key, value in data.items()}


def day_summary(day: Day) -> str:
    sessions = count(sum(len(project.sessions) for project in day.projects), "session")
    if day.hidden_trivial:
        sessions += f" (and {day.hidden_trivial} trivial)"
    cost = _cost(day.cost_usd, day.unpriced_models, day.unrecorded)
    return f"{sessions} · {_active(day.active_ms, day.unrecorded)} · {cost}"


def informative_prompts(work: SessionDay, limit: int) -> list[str]:
    """Return the first few distinct requests that say something, or else any."""
    return list(dict.fromkeys(work.requests or work.asked))[:limit]


def subtitle(work: SessionDay) -> str:
    """Return the subtitle, unless the title or the lines under it say the same."""
    shown = [commit.subject for commit in work.commits[:COMMITS_SHOWN]]
    shown += [one.title for one in work.pull_requests if one.title]
    text = display.subtitle(work)
    is_repeated = any(text.startswith(line[: _MAX_PROMPT_CHARS // 2]) for line in shown)
    return "" if is_repeated or (work.files and text.startswith("Changed ")) else text


def time_and_cost(work: SessionDay) -> str:
    if work.kind == SessionKind.HISTORY:
        return "prompts only"
    agent = registry.title_of(work.agent) if work.is_agent_shown else ""
    time = display.active_time(work.active_ms, work.unrecorded)
    cost = _cost(work.cost_usd, work.unpriced_models, work.unrecorded)
    return ", ".join(filter(None, [agent, "" if time == display.UNKNOWN else time, cost]))


def _active(milliseconds: int, unrecorded: Collection[str]) -> str:
    time = display.active_time(milliseconds, unrecorded)
    return "time unknown" if time == display.UNKNOWN else f"{time} active"


def _cost(usd: float, unpriced: Collection[str], unrecorded: Collection[str]) -> str:
    cost = display.money(usd, unpriced, unrecorded)
    return "cost unknown" if cost == display.UNKNOWN else cost


def _unrecorded(days: list[Day]) -> frozenset[str]:
    return gaps.of_sum(day.unrecorded for day in days)


def _range_summary(days: list[Day]) -> str:
    active = _active(sum(day.active_ms for day in days), _unrecorded(days))
    unpriced = [model for day in days for model in day.unpriced_models]
    cost = _cost(sum(day.cost_usd for day in days), unpriced, _unrecorded(days))
    return f"{count(len(days), 'day')} · {active} · {cost}"


def _and_more(shown: Sized, everything: Sized) -> str:
    omitted = len(everything) - len(shown)
    return f", and {omitted} more" if omitted > 0 else ""


def _session_lines(work: SessionDay) -> Iterator[str]:
    short_id = safe_markdown.code(work.short_id)
    yield f"- **{safe_markdown.inline(work.title)}** ({short_id}, {time_and_cost(work)})"
    yield from details(work)


def details(work: SessionDay) -> Iterator[str]:
    """Yield the list items that go under a session's title."""
    if text := subtitle(work):
        yield f"  - {safe_markdown.inline(text)}"
    asked = informative_prompts(work, PROMPTS_SHOWN)
    if asked:
        quoted = "; ".join(
            f"“{safe_markdown.inline(one_line(text, _MAX_PROMPT_CHARS))}”" for text in asked
        )
        yield f"  - Asked: {quoted}{_and_more(asked, work.asked)}"
    if work.outcome:
        yield f"  - Ended: {safe_markdown.inline(work.outcome)}"
    if files := work.files[:FILES_SHOWN]:
        added = sum(file.lines_added for file in work.files)
        removed = sum(file.lines_removed for file in work.files)
        names = ", ".join(safe_markdown.code(file.path) for file in files)
        yield f"  - Changed: {names}{_and_more(files, work.files)} (+{added} -{removed})"
    if commits := work.commits[:COMMITS_SHOWN]:
        subjects = "; ".join(safe_markdown.inline(commit.subject) for commit in commits)
        yield f"  - Committed: {subjects}{_and_more(commits, work.commits)}"
    if commits := work.other_commits[:COMMITS_SHOWN]:
        lines = (f"{(one.sha or '')[:7]} {safe_markdown.inline(one.subject)}" for one in commits)
        yield f"  - Landed in: {'; '.join(lines)}{_and_more(commits, work.other_commits)}"
    if work.is_never_committed:
        yield f"  - Not committed: {display.NEVER_COMMITTED}"
    elif left := work.uncommitted_files[:FILES_SHOWN]:
        names = ", ".join(map(safe_markdown.code, left))
        yield f"  - Not committed: {names}{_and_more(left, work.uncommitted_files)}"
    for pull_request in work.pull_requests:
        text = f"{pull_request.url} {pull_request.title or ''}"
        yield f"  - Pull request: {safe_markdown.inline(text)}"
    for note in work.notes:
        yield f"  - Note: {safe_markdown.inline(note)}"
