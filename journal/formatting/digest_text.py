"""Formatting a digest as Markdown for a stand-up note, or as JSON data."""

from collections.abc import Iterator, Sized
from datetime import date
from typing import Any

from journal.formatting import display, json_data, safe_markdown
from journal.model.kinds import SessionKind
from journal.query.dates import Span
from journal.query.digest import Day, SessionDay
from journal.query.prices import ESTIMATE_NOTE
from journal.text import count, one_line

PROMPTS_SHOWN, FILES_SHOWN, COMMITS_SHOWN = 3, 4, 5
# Shorter prompts, such as `yes` and `commit it`, do not say what a session was about.
_MIN_INFORMATIVE_CHARS = 25
_MAX_PROMPT_CHARS = 140


def day_name(day: date) -> str:
    return f"{day:%A}, {day.day} {day:%B %Y}"


def markdown(span: Span, days: list[Day]) -> str:
    first, last = span.first or (days[0].date if days else None), span.last or date.max
    if not days:
        return f"No sessions {_describe_range(first, last)}.\n"
    blocks = []
    day_heading = "#"
    if first != last:
        blocks += [f"# {first} to {last}", _range_summary(days)]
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
    }
    data = {"since": span.first, "until": span.last, "totals": totals, "days": days}
    return {key: json_data.to_plain(value) for key, value in data.items()}


def day_summary(day: Day) -> str:
    sessions = count(sum(len(project.sessions) for project in day.projects), "session")
    if day.hidden_trivial:
        sessions += f" (and {day.hidden_trivial} trivial)"
    cost = display.money(day.cost_usd, day.unpriced_models)
    return f"{sessions} · {display.duration(day.active_ms)} active · {cost}"


def informative_prompts(prompts: list[str], limit: int) -> list[str]:
    """Return the first few distinct prompts, skipping short ones unless all are short."""
    distinct = list(dict.fromkeys(prompts))
    informative = [text for text in distinct if len(text) >= _MIN_INFORMATIVE_CHARS]
    return (informative or distinct)[:limit]


def time_and_cost(work: SessionDay) -> str:
    if work.kind == SessionKind.HISTORY:
        return "prompts only"
    cost = display.money(work.cost_usd, work.unpriced_models)
    return f"{display.duration(work.active_ms)}, {cost}"


def _describe_range(first: date | None, last: date) -> str:
    if first == last:
        return f"on {day_name(last)}"
    return f"from {first} to {last}" if first else f"up to {last}"


def _range_summary(days: list[Day]) -> str:
    active = display.duration(sum(day.active_ms for day in days))
    unpriced = [model for day in days for model in day.unpriced_models]
    cost = display.money(sum(day.cost_usd for day in days), unpriced)
    return f"{count(len(days), 'day')} · {active} active · {cost}"


def _and_more(shown: Sized, everything: Sized) -> str:
    omitted = len(everything) - len(shown)
    return f", and {omitted} more" if omitted > 0 else ""


def _session_lines(work: SessionDay) -> Iterator[str]:
    yield f"- **{safe_markdown.inline(work.title)}** ({time_and_cost(work)})"
    asked = informative_prompts(work.asked, PROMPTS_SHOWN)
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
    for pull_request in work.pull_requests:
        yield f"  - Pull request: {safe_markdown.inline(pull_request.url)}"
    for note in work.notes:
        yield f"  - Note: {safe_markdown.inline(note)}"
