"""Writing a stand-up as Markdown that is short enough to paste, or as JSON data."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from journal.formatting import digest_text, json_data, safe_markdown
from journal.query.brief import ProjectBrief, Status, Thread
from journal.query.dates import Span
from journal.text import count

# A week of 15 sessions gets this many words, and more sessions get more in proportion.
WORDS, SESSIONS = 350, 15
_SAFE_URL = r"https?://[\w./~%-]+"
# A headline that opens so would hide that files were changed.
_ONLY_LOOKING = r"(?:Review|Check|Understand|Explore|Investigate|Debug|Look|Take a look) "
# A line that is cut should not end on one of these.
_DANGLING = (
    r"(?i)(?:[\s,;:—-]+(?:a|an|and|at|by|for|from|if|in|of|on|or|that|the|to|with))*[\s,;:—-]*$"
)


class _Lengths(NamedTuple):
    headline_words: int
    step_words: int
    steps: int  # of one thread


_USUAL, _TERSE = _Lengths(14, 24, 3), _Lengths(10, 10, 1)
# So much of a headline tells which work a next step belongs to.
_NAMING_WORDS = 4


def markdown(
    span: Span, projects: list[ProjectBrief], short_ids: Mapping[str, str] | None = None
) -> str:
    """With `short_ids`, each line names its sessions."""
    if not projects:
        return digest_text.no_sessions(span)
    threads = [thread for project in projects for thread in project.threads]
    session_ids = {id_ for thread in threads for id_ in thread.session_ids}
    budget = max(WORDS, WORDS * len(session_ids) // SESSIONS)
    # Lines are shortened first, and then the least of the work is only counted.
    spare = sorted(threads, key=_weight)
    minor = 0 if spare[-1].is_minor else sum(one.is_minor for one in threads)

    def writer(cuts: int) -> _Writer:
        hidden = set(map(id, spare[: max(cuts - 1, minor)]))
        return _Writer(_TERSE if cuts else _USUAL, hidden)

    def fits(cuts: int) -> bool:
        return len(writer(cuts).text(span, projects).split()) <= budget

    cuts = 0 if fits(0) else bisect_left(range(len(spare) + 1), True, lo=1, key=fits)
    return writer(cuts)._replace(short_ids=short_ids).text(span, projects)


def as_data(span: Span, projects: list[ProjectBrief]) -> dict[str, Any]:
    data = {"since": span.first, "until": span.last, "projects": projects}
    return {key: json_data.to_plain(value) for key, value in data.items()}


def _weight(thread: Thread) -> tuple[int, ...]:
    is_open, has_pull_request = thread.status == Status.IN_PROGRESS, bool(thread.pull_request)
    return not thread.is_minor, is_open, has_pull_request, len(thread.commits), len(thread.files)


class _Writer(NamedTuple):
    lengths: _Lengths
    hidden: set[int]  # the identities of the threads that are only counted
    short_ids: Mapping[str, str] | None = None

    def text(self, span: Span, projects: list[ProjectBrief]) -> str:
        blocks = [f"# {digest_text.span_name(span)}"]
        counted_only = []
        for project in projects:
            if self.hidden.issuperset(map(id, project.threads)):
                counted_only.append(project)
                continue
            blocks.append(f"## {safe_markdown.inline(project.project)}")
            for heading, lines in self._sections(project):
                if lines:
                    listed = "\n".join(f"- {line}" for line in dict.fromkeys(lines))
                    blocks.append(f"**{heading}**\n\n{listed}")
        if counted_only:
            blocks.append(f"And smaller work in {count(len(counted_only), 'other project')}.")
        return "\n\n".join(blocks) + "\n"

    def _sections(self, project: ProjectBrief) -> Iterator[tuple[str, list[str]]]:
        shown = [thread for thread in project.threads if id(thread) not in self.hidden]
        lines: dict[Status, list[str]] = {status: [] for status in Status}
        for thread in shown:
            lines[thread.status].append(self._line(thread, project.path))
        left_out = Counter(one.status for one in project.threads if id(one) in self.hidden)
        for status, number in left_out.items():
            lines[status].append(count(number, "smaller item"))
        yield "Done", lines[Status.DONE]
        yield "In progress", lines[Status.IN_PROGRESS]
        is_only = sum(thread.status == Status.IN_PROGRESS for thread in shown) == 1
        yield "Next", [line for thread in shown for line in self._next_steps(thread, is_only)]

    def _line(self, thread: Thread, project_path: str) -> str:
        text = _shortened(thread.headline, self.lengths.headline_words)
        reference = _reference(thread, project_path, text)
        if thread.is_follow_up and thread.commits[1:]:
            text = f"Follow-up to “{text}”"
        elif thread.is_follow_up:
            reference = f"follow-up to {reference}"
        facts = [reference]
        # A new pull request's title covers its commits.
        is_summed_up = thread.pull_request and thread.pull_request.title and not thread.is_follow_up
        if thread.commits[1:] and not is_summed_up:
            facts.append(count(len(thread.commits), "commit"))
        elif thread.files and not thread.commits and re.match(_ONLY_LOOKING, thread.headline):
            name = safe_markdown.code(thread.files[0].rpartition("/")[2])
            facts.append(
                f"changed {count(len(thread.files), 'file') if thread.files[1:] else name}"
            )
        elif thread.files[1:] and not (thread.commits or is_summed_up or text.startswith("Update")):
            facts.append(count(len(thread.files), "file"))
        if thread.is_never_committed:
            facts.append("not committed")
        if self.short_ids:
            facts += [f"session {self.short_ids[id_]}" for id_ in thread.session_ids]
        return f"{text} ({', '.join(filter(None, facts))})" if any(facts) else text

    def _next_steps(self, thread: Thread, is_only_one_open: bool) -> Iterator[str]:
        where = ""
        if thread.pull_request and thread.pull_request.number:
            where = f"#{thread.pull_request.number}"
        elif thread.branch:
            where = safe_markdown.code(thread.branch)
        elif not is_only_one_open:
            where = _shortened(thread.headline, _NAMING_WORDS)
        shown = thread.next[: self.lengths.steps]
        for index, step in enumerate(shown, start=1):
            facts = [where] if where and (index == 1 or not is_only_one_open) else []
            if index == len(shown) < len(thread.next):
                facts.append(f"and {len(thread.next) - index} more")
            text = _shortened(step, self.lengths.step_words)
            yield f"{text} ({', '.join(facts)})" if facts else text


def _reference(thread: Thread, project_path: str, line: str) -> str:
    """Name the thread's pull request, or else its branch unless the line has that already."""
    if (pull_request := thread.pull_request) is None:
        is_named = not thread.branch or f"({thread.branch}" in line
        return "" if is_named else safe_markdown.code(thread.branch or "")
    # A pull request to another repository needs that one's name.
    name = (pull_request.repository or "").rpartition("/")[2]
    name = "" if name.lower() in project_path.lower() else re.sub(r"[^\w.-]", "", name)
    label = f"{name}#{pull_request.number}" if pull_request.number else "pull request"
    return f"[{label}]({pull_request.url})" if re.fullmatch(_SAFE_URL, pull_request.url) else label


def _shortened(text: str, words: int) -> str:
    """Escape a line. Cut a long one at the end of a clause, or else after so many words."""
    if len(text.split()) > words:
        start = " ".join(text.split()[: words + 1])
        clause = re.match(r"([^“]{25,})(?:[,;:] | [—(]| and | so | because )", start)
        if clause and clause[1].count("`") % 2 == 0:
            text = clause[1]
        else:
            closing = "”" if text.endswith("”") else ""
            text = re.sub(_DANGLING, "", start.rpartition(" ")[0], count=1) + f"…{closing}"
    return safe_markdown.inline(text)
