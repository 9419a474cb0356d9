"""Formatting numbers, times, labels and tool calls as short text, the same in every output."""

import re
from collections.abc import Collection
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from journal import clock, paths
from journal.agents import registry
from journal.model import gaps
from journal.model.kinds import Detail, FileAction, Gap, MessageKind, SessionKind, TopicKind
from journal.text import count

if TYPE_CHECKING:
    from journal.query.digest import SessionDay
    from journal.query.entries import Entry, Message, ToolCall
    from journal.query.session_details import Details, TurnCost
    from journal.query.sessions import Session
    from journal.search import Hit, Result, Results

MESSAGE_IS_CUT = "This is cut at 1 MiB. The archive has all of it."
NEVER_COMMITTED = "This work was never committed to any branch or tag here."
# Words that a subtitle may have without adding anything to a title.
_SUBTITLE_FRAME = frozenset("changed planned on and a the to for in of md feat fix".split())
_MESSAGE_LABELS: dict[str, str] = {
    MessageKind.PROMPT: "You",
    MessageKind.ANSWER: "You answered",
    MessageKind.COMMAND: "You ran",
    MessageKind.COMMAND_OUTPUT: "Command output",
    MessageKind.THINKING: "Thinking",
    MessageKind.RECAP: "Recap",
    MessageKind.TASK: "Task",
}
_NOTICE_LABELS: dict[str, str] = {
    Detail.CONTEXT: "Added context",
    Detail.INTERRUPT: "Interrupted",
    Detail.NOTIFICATION: "Notification",
    Detail.PLAN: "Plan",
    Detail.TOOL_RESULT: "Tool result",
    Detail.API_ERROR: "API error",
    Detail.HOOK: "Hook",
}
COPY_STARTS, COPY_ENDS = "Copied from an earlier session", "End of the copied part"
UNKNOWN = "unknown"
_GAPS = {
    Gap.TOKENS: "tokens",
    Gap.INPUT_TOKENS: "input tokens",
    Gap.RESULTS: "results of calls",
    Gap.TIMES: "times of messages",
}
_SESSION_LABELS: dict[str, str] = {
    SessionKind.HISTORY: "prompts only",
    SessionKind.SUBAGENT: "subagent",
    SessionKind.RECAP: "compaction recap",
}


class HeaderField(NamedTuple):
    name: str
    value: str


def duration(ms: int) -> str:
    seconds = round(ms / 1000)
    if seconds < 60:
        return f"{seconds}s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours}h {minutes:02d}m" if hours else f"{minutes}m"


def short_number(number: int) -> str:
    """Round to three digits and a unit, such as `1.25M`."""
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "K")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return str(number)


def money(
    usd: float | None, unpriced: Collection[str] = (), unrecorded: Collection[str] = ()
) -> str:
    """Format a cost. `unpriced` lists the models without a price, which must not look free."""
    if usd is None or (unpriced and not usd):
        return "unpriced"
    figure = "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
    if unpriced:
        return f"{figure} + unpriced"
    return _at_least(figure, round(usd, 2), "cost_usd", unrecorded)


def tokens(number: int, unrecorded: Collection[str]) -> str:
    return _at_least(short_number(number), number, "tokens", unrecorded)


def active_time(milliseconds: int, unrecorded: Collection[str]) -> str:
    return _at_least(duration(milliseconds), milliseconds, "active_ms", unrecorded)


def _at_least(text: str, value: float, figure: str, unrecorded: Collection[str]) -> str:
    """Mark a figure of which some or all is not recorded."""
    if not gaps.lacks(figure, unrecorded):
        return text
    return f"{text}+" if value else UNKNOWN


def not_recorded(unrecorded: Collection[str]) -> str:
    """Name what is not recorded, or return ""."""
    has_more = {Gap.INPUT_TOKENS} if Gap.TOKENS in unrecorded else set()
    return ", ".join(words for gap, words in _GAPS.items() if gap in set(unrecorded) - has_more)


def gaps_note(unrecorded: Collection[str]) -> str:
    """Say what a table of figures leaves out, or return ""."""
    missing = not_recorded(unrecorded)
    return missing and f"Not recorded for some sessions, and so left out: {missing}."


def percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def local_time(stored: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return clock.local(stored).strftime(form) if stored else ""


def local_day(stored: str) -> date:
    return clock.local(stored).date()


def speaker(message: "Message", agent_name: str) -> str:
    """Return the heading of a message: who said it, or what kind of text it is."""
    if message.kind == MessageKind.REPLY:
        return registry.get(agent_name).speaker
    if message.kind == MessageKind.PROMPT and message.detail == Detail.MID_TURN:
        return "You, mid-turn"
    return _MESSAGE_LABELS.get(message.kind) or _NOTICE_LABELS.get(message.detail or "", "Notice")


def is_inline_subagent(entry: "Entry", session: "Session") -> bool:
    """Return whether a subagent wrote this entry into its parent's transcript."""
    return entry.is_sidechain and session.kind == SessionKind.MAIN


def call_subject(call: "ToolCall", project_path: str) -> str:
    if call.file:
        more = f" and {len(call.more_files)} more" if call.more_files else ""
        return (paths.below(call.file.path, project_path) or call.file.path) + more
    if call.delegation and call.delegation.description:
        return call.delegation.description
    return call.summary


def call_failure(call: "ToolCall") -> str:
    """Return the word for a call that did not work, or an empty string."""
    if call.is_declined:
        return "declined"
    return "failed" if call.is_error else ""


def path_end(path: str, length: int) -> str:
    """Shorten a path from its start, since its end names the file."""
    return path if len(path) <= length else f"…{path[len(path) - length + 1 :]}"


def call_change(call: "ToolCall") -> str:
    if call.file is None or call.file.action == FileAction.READ:
        return ""
    changed = [call.file, *call.more_files]
    added, removed = (
        sum(one.lines_added for one in changed),
        sum(one.lines_removed for one in changed),
    )
    return f"+{added} -{removed}"


def call_line(call: "ToolCall", subject: str) -> str:
    """Summarise a call on one line: its tool, its subject, and any lines added and removed."""
    return " ".join(filter(None, [call.name, subject, call_change(call)]))


def turn_cost(cost: "TurnCost") -> str:
    spend = cost.spend
    parts = [duration(cost.duration_ms)] if cost.duration_ms is not None else []
    if spend.tokens:
        parts += [
            f"{tokens(spend.tokens, spend.unrecorded)} tokens",
            money(spend.cost_usd, spend.unpriced_models, spend.unrecorded),
        ]
    return " · ".join(part for part in parts if part != UNKNOWN)


def session_size(session: "Session") -> list[str]:
    """List the session's prompts, active time and changed files, where each applies."""
    parts = []
    if session.parent_id is None:
        parts.append(count(session.user_messages, "prompt"))
    if session.active_ms >= 1000 and session.kind != SessionKind.HISTORY:
        parts.append(duration(session.active_ms))
    if session.files_changed:
        parts.append(count(session.files_changed, "file"))
    return parts


def subtitle(session: "Session | SessionDay") -> str:
    """Return the session's subtitle, or "" where it has next to no word that the title lacks."""
    own, titled = (
        set(re.findall(r"\w+", (text or "").lower())) for text in (session.subtitle, session.title)
    )
    return session.subtitle or "" if own - titled - _SUBTITLE_FRAME else ""


def labels(session: "Session") -> list[str]:
    """List the session's badges: its agent, an unusual kind, triviality, its team and its tags."""
    found = [registry.title_of(session.agent)] if session.is_agent_shown else []
    if session.kind in _SESSION_LABELS:
        found.append(_SESSION_LABELS[session.kind])
    if session.is_trivial and session.parent_id is None:
        found.append("trivial")
    if session.team:
        found.append(f"team {session.team}")
    return found + [f"#{tag}" for tag in session.tags]


def header_fields(details: "Details") -> list[HeaderField]:
    """Return the lines of a session's header, leaving out those with no value."""
    session, spend = details.session, details.spend
    launched_in = (session.launch_path or session.launch_dir) if session.launched_elsewhere else ""
    ended = local_time(session.ended_at).removeprefix(local_time(session.started_at, "%Y-%m-%d "))
    when = f"{local_time(session.started_at)} to {ended}"
    if Gap.TIMES in session.unrecorded and not session.active_ms:
        when = local_time(session.started_at)
    elif session.kind != SessionKind.HISTORY:
        when += f", {active_time(session.active_ms, session.unrecorded)} active"
    cost = money(spend.cost_usd, spend.unpriced_models, spend.unrecorded)
    cost = "cost unknown" if cost == UNKNOWN else f"{cost} at API list prices"
    fields = [
        HeaderField("Project", session.project_path),
        HeaderField("Launched in", launched_in),
        HeaderField("Branch", ", ".join(details.branches)),
        HeaderField("When", when),
        HeaderField("Models", ", ".join(details.models)),
        HeaderField(
            "Tokens", f"{tokens(spend.tokens, spend.unrecorded)}, {cost}" if spend.tokens else ""
        ),
        HeaderField("Not recorded", not_recorded(session.unrecorded)),
    ]
    return [field for field in fields if field.value]


def hit_label(hit: "Hit", session_id: str) -> str:
    """Say what kind of text a hit is in. `session_id` is the root that it is listed under."""
    label = (
        f"{hit.tool} {hit.kind.removeprefix('tool_')}" if hit.tool else hit.kind.replace("_", " ")
    )
    label = label if hit.session_id == session_id else f"subagent {label}"
    return f"{label}, by meaning" if hit.by_meaning else label


def result_subtitle(result: "Result") -> str:
    """Return a result's subtitle, unless one of its hits shows that already."""
    text = subtitle(result.session)
    return "" if any(hit.kind == TopicKind.SUBTITLE for hit in result.hits) else text


def how_found(result: "Result") -> str:
    return "found by meaning" if result.by_meaning else count(result.hit_count, "hit")


def weaker_match(result: "Result", found: "Results") -> str:
    """Label a result that has less of the query than the first one has. Otherwise return ""."""
    from journal.search.results import TIER_ORDER

    is_weaker = TIER_ORDER[result.match] > TIER_ORDER[found.match]
    return f"{result.match} match" if is_weaker and not result.by_meaning else ""


def branch(name: str | None) -> str:
    """With no branch checked out, git calls it HEAD, which tells no session from another."""
    return name if name and name != "HEAD" else ""


def match_notice(found: "Results") -> str:
    """Explain how the first result differs from the query. Return "" if it matches exactly."""
    # Importing this at the top would load the search engine for every command.
    from journal.search import MatchTier

    notices = [_correction(word, spellings) for word, spellings in found.corrections.items()]
    if found.match == MatchTier.PARTIAL:
        if found.results and found.results[0].by_meaning:
            return "The first result has none of the words, but is close in meaning."
        notices.insert(0, "Partial match: the first result has only some of the words.")
    elif found.match == MatchTier.CLOSE and not notices:
        notices = ["No exact match. These results have the words, but not as typed."]
    elif found.match != MatchTier.CLOSE:
        return ""
    if found.elsewhere:
        notices.append(f"Without the filters, {_sessions_match(found.elsewhere)} better.")
    return " ".join(notices)


def no_match_notice(found: "Results") -> str:
    return f"No match here. {matches_elsewhere(found)}" if found.elsewhere else "No match."


def matches_elsewhere(found: "Results") -> str:
    return f"Without the filters, {_sessions_match(found.elsewhere)}."


def _sessions_match(number: int) -> str:
    return f"{count(number, 'session')} {'matches' if number == 1 else 'match'}"


def _correction(word: str, spellings: list[str]) -> str:
    shown = " or ".join(f"'{spelling}'" for spelling in spellings)
    return f"No match for '{word}'. Showing {shown}."
