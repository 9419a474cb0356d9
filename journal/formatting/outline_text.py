"""Condensing an outline to about a screen, and wording it the same for every output."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from journal.formatting import display, json_data, safe_markdown
from journal.model.calls import TodoStatus
from journal.query.outline import Outline, Step
from journal.query.session_details import Commit
from journal.query.session_links import Relation
from journal.query.sessions import Session
from journal.text import count

STEPS_SHOWN = 8
COMMITS_SHOWN, PULL_REQUESTS_SHOWN, FILES_SHOWN, TODOS_SHOWN, LINKS_SHOWN = 4, 3, 4, 6, 4

RELATIONS = {
    Relation.ORIGIN: "Continues",
    Relation.FORK: "Continued in",
    Relation.PLANNED_IN: "Planned in",
    Relation.CARRIED_OUT_IN: "Carried out in",
}


class Section(NamedTuple):
    name: str
    lines: list[str]
    left_out: int
    session_id: str | None = None  # of the session that a link names
    hashes: Sequence[str | None] = ()  # for each line that is a commit
    paths: Sequence[str] = ()  # for each line that is a file


class Condensed(NamedTuple):
    whole: Outline
    shown: Outline

    @property
    def notice(self) -> str:
        """Say how many requests are left out, or return "" if none is."""
        shown, every = len(self.shown.steps), len(self.whole.steps)
        return f"Condensed to {shown} of {count(every, 'request')}." if shown < every else ""

    @property
    def left_out(self) -> dict[str, int]:
        """Count what each list lacks, for those that lack anything."""
        pairs = zip(Outline._fields, self.whole, self.shown, strict=True)
        return {
            name: len(whole) - len(shown)
            for name, whole, shown in pairs
            if isinstance(whole, list) and isinstance(shown, list) and len(whole) > len(shown)
        }


def condense(outline: Outline, *, is_whole: bool = False, tail: int | None = None) -> Condensed:
    """Keep the first and the last request, and those that led to the most work.

    With `tail`, keep that many of the last requests instead.
    """
    shown = outline
    if not is_whole:
        shown = outline._replace(
            links=outline.links[-LINKS_SHOWN:],
            steps=_main_steps(outline.steps),
            commits=outline.commits[:COMMITS_SHOWN],
            other_commits=outline.other_commits[:COMMITS_SHOWN],
            uncommitted_files=outline.uncommitted_files[:FILES_SHOWN],
            pull_requests=outline.pull_requests[:PULL_REQUESTS_SHOWN],
            files=outline.files[:FILES_SHOWN],
            open_todos=outline.open_todos[:TODOS_SHOWN],
        )
    return Condensed(outline, shown._replace(steps=outline.steps[-tail:]) if tail else shown)


def _main_steps(steps: list[Step]) -> list[Step]:
    if len(steps) <= STEPS_SHOWN:
        return steps
    ranked = sorted(steps[1:-1], key=lambda step: (step.worth, len(step.result)), reverse=True)
    return [steps[0], *sorted(ranked[: STEPS_SHOWN - 2], key=lambda step: step.position), steps[-1]]


def step_facts(step: Step) -> str:
    facts = [count(step.files_changed, "file")] if step.files_changed else []
    facts += [count(step.commits, "commit")] if step.commits else []
    if step.pull_requests[2:]:
        facts.append(count(len(step.pull_requests), "pull request"))
    else:
        facts += [f"#{number}" for number in step.pull_requests]
    return ", ".join([*facts, "interrupted"] if step.is_interrupted else facts)


def step_times(steps: Sequence[Step], started_at: str) -> list[tuple[str, str]]:
    """Give each step's day, or "" where that has not changed, and its time of day."""
    times = [started_at, *(step.timestamp or started_at for step in steps)]
    days = [display.local_time(time, "%a %Y-%m-%d") for time in times]
    return [
        ("" if day == before else day, display.local_time(step.timestamp, "%H:%M") or "–".center(5))
        for step, day, before in zip(steps, days[1:], days, strict=False)
    ]


def sections(condensed: Condensed) -> list[Section]:
    """Word all that follows the steps, leaving out what is empty."""
    outline, left_out = condensed.shown, condensed.left_out
    uncommitted = outline.uncommitted_files, left_out.get("uncommitted_files", 0)
    if outline.is_never_committed:
        uncommitted = [display.NEVER_COMMITTED], 0
    pull_requests = [f"{one.url} {one.title or ''}".strip() for one in outline.pull_requests]
    files = [f"{one.path} +{one.lines_added} -{one.lines_removed}" for one in outline.files]
    todos = [
        one.text + (" (in progress)" if one.status == TodoStatus.IN_PROGRESS else "")
        for one in outline.open_todos
    ]
    found = [
        _commits("Commits", outline.commits, left_out.get("commits", 0)),
        _commits("Landed in", outline.other_commits, left_out.get("other_commits", 0)),
        Section("Not committed", *uncommitted),
        Section("Pull requests", pull_requests, left_out.get("pull_requests", 0)),
        Section(
            "Files", files, left_out.get("files", 0), paths=[one.path for one in outline.files]
        ),
        Section("Ended", [outline.ending] if outline.ending else [], 0),
        Section("Open to-dos", todos, left_out.get("open_todos", 0)),
    ]
    for link in outline.links:
        more = left_out.get("links", 0) if link is outline.links[-1] else 0
        line = f"{link.short_id} {link.title}"
        found.append(Section(RELATIONS[link.relation], [line], more, link.session_id))
    return [section for section in found if section.lines]


def _commits(name: str, commits: list[Commit], left_out: int) -> Section:
    lines = [f"{(one.sha or '')[:7]} {one.subject}".strip() for one in commits]
    return Section(name, lines, left_out, hashes=[one.sha for one in commits])


def markdown(outline: Outline) -> Iterator[str]:
    """Yield the blocks with which a note opens."""
    if outline.steps:
        yield "\n".join(line for step in outline.steps for line in _step_markdown(step))
    for name, lines, *_ in sections(Condensed(whole=outline, shown=outline)):
        lines = [*map(safe_markdown.code if name == "Files" else safe_markdown.inline, lines)]
        listed = "".join(f"\n- {line}" for line in lines) if lines[1:] else f" {lines[0]}"
        yield f"**{name}:**{listed}"


def _step_markdown(step: Step) -> Iterator[str]:
    yield f"- “{safe_markdown.inline(step.request)}”"
    facts = step_facts(step)
    if result := f"{safe_markdown.inline(step.result)} {facts and f'({facts})'}".strip():
        yield f"  - {result}"


def as_data(session: Session, outline: Outline) -> dict[str, Any]:
    return {**json_data.session(session), **json_data.to_plain(outline)}
