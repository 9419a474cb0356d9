"""A digest as Markdown, fit to paste into a stand-up note."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from journal.formatting import display, json_data, safe_markdown
from journal.query.dates import Span
from journal.query.digest import Day, SessionDay
from journal.query.prices import ESTIMATE_NOTE
from journal.text import count, one_line

ASKED_SHOWN, FILES_SHOWN, COMMITS_SHOWN = 3, 4, 5
# `yes` and `commit it` steer a session, but do not say what it was about.
_TELLING_CHARS = 25
_ASKED_CHARS = 140


def day_name(day: date) -> str:
    return f"{day:%A}, {day.day} {day:%B %Y}"


def markdown(span: Span, days: list[Day]) -> str:
    first, last = span.first or (days[0].date if days else None), span.last or date.max
    if not days:
        when = f"from {first} to {last}" if first else f"up to {last}"
        when = f"on {day_name(last)}" if first == last else when
        return f"No sessions {when}.\n"
    blocks = []
    if first != last:
        active = display.duration(sum(day.active_ms for day in days))
        cost = display.money(
            sum(d.cost_usd for d in days), [m for d in days for m in d.unpriced_models]
        )
        blocks += [f"# {first} to {last}", f"{count(len(days), 'day')} · {active} active · {cost}"]
    level = "#" * (1 + (first != last))
    for day in days:
        blocks += [f"{level} {day_name(day.date)}", day_summary(day)]
        for project in day.projects:
            blocks.append(f"{level}# {safe_markdown.inline(project.project)}")
            blocks.append("\n".join(line for work in project.sessions for line in _work(work)))
    return "\n\n".join([*blocks, f"*{ESTIMATE_NOTE}*"]) + "\n"


def as_data(span: Span, days: list[Day]) -> dict[str, Any]:
    totals = {
        "sessions": len({w.session_id for d in days for p in d.projects for w in p.sessions}),
        "active_ms": sum(day.active_ms for day in days),
        "cost_usd": round(sum(day.cost_usd for day in days), 6),
    }
    whole = {"since": span.first, "until": span.last, "totals": totals, "days": days}
    return {key: json_data.to_plain(value) for key, value in whole.items()}


def day_summary(day: Day) -> str:
    sessions = count(sum(len(project.sessions) for project in day.projects), "session")
    sessions += f" (and {day.hidden_trivial} trivial)" * bool(day.hidden_trivial)
    cost = display.money(day.cost_usd, day.unpriced_models)
    return f"{sessions} · {display.duration(day.active_ms)} active · {cost}"


def informative_prompts(asked: list[str], most: int) -> list[str]:
    different = list(dict.fromkeys(asked))
    return ([text for text in different if len(text) >= _TELLING_CHARS] or different)[:most]


def time_and_cost(work: SessionDay) -> str:
    if work.kind == "history":
        return "prompts only"
    cost = display.money(work.cost_usd, work.unpriced_models)
    return f"{display.duration(work.active_ms)}, {cost}"


def _work(work: SessionDay) -> Iterator[str]:
    def more(shown: int, every: int) -> str:
        return f", and {every - shown} more" if every > shown else ""

    yield f"- **{safe_markdown.inline(work.title)}** ({time_and_cost(work)})"
    asked = informative_prompts(work.asked, ASKED_SHOWN)
    if asked:
        quoted = "; ".join(
            f"“{safe_markdown.inline(one_line(text, _ASKED_CHARS))}”" for text in asked
        )
        yield f"  - Asked: {quoted}{more(len(asked), len(work.asked))}"
    if work.outcome:
        yield f"  - Ended: {safe_markdown.inline(work.outcome)}"
    if files := work.files[:FILES_SHOWN]:
        added = sum(file.lines_added for file in work.files)
        removed = sum(file.lines_removed for file in work.files)
        names = ", ".join(safe_markdown.code(file.path) for file in files)
        yield f"  - Changed: {names}{more(len(files), len(work.files))} (+{added} -{removed})"
    if commits := work.commits[:COMMITS_SHOWN]:
        made = "; ".join(safe_markdown.inline(commit.subject) for commit in commits)
        yield f"  - Committed: {made}{more(len(commits), len(work.commits))}"
    for pull_request in work.pull_requests:
        yield f"  - Pull request: {safe_markdown.inline(pull_request.url)}"
    for note in work.notes:
        yield f"  - Note: {safe_markdown.inline(note)}"
