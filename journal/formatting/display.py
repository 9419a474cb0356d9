"""How figures, times and tool calls are worded, the same in every output."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from journal import clock, paths
from journal.agents import registry
from journal.text import count

if TYPE_CHECKING:
    from journal.query.entries import Message, ToolCall
    from journal.query.session_details import Details, TurnCost
    from journal.query.sessions import Session
    from journal.search import Hit, Results

MESSAGE_IS_CUT = "This is cut at 1 MiB. The archive has all of it."
_SPEAKERS = {
    "prompt": "You",
    "answer": "You answered",
    "command": "You ran",
    "command_output": "Command output",
    "thinking": "Thinking",
    "recap": "Recap",
    "task": "Task",
}
_NOTICES = {
    "context": "Added context",
    "interrupt": "Interrupted",
    "notification": "Notification",
    "plan": "Plan",
    "tool_result": "Tool result",
    "api_error": "API error",
    "hook": "Hook",
}


def duration(ms: int) -> str:
    seconds = round(ms / 1000)
    if seconds < 60:
        return f"{seconds}s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours}h {minutes:02d}m" if hours else f"{minutes}m"


def short_number(number: int) -> str:
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "K")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return str(number)


def money(usd: float | None, unpriced: Collection[str] = ()) -> str:
    """A model without a price is never shown as free."""
    if usd is None or (unpriced and not usd):
        return "unpriced"
    figure = "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
    return f"{figure} + unpriced" if unpriced else figure


def percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def local_time(stored: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return clock.local(stored).strftime(form) if stored else ""


def speaker(message: "Message", agent_name: str) -> str:
    if message.kind == "reply":
        return registry.get(agent_name).speaker
    if message.kind == "prompt" and message.detail == "mid_turn":
        return "You, mid-turn"
    return _SPEAKERS.get(message.kind) or _NOTICES.get(message.detail or "", "Notice")


def call_subject(call: "ToolCall", project_path: str) -> str:
    if call.file:
        return paths.below(call.file.path, project_path) or call.file.path
    if call.delegation and call.delegation.description:
        return call.delegation.description
    return call.summary


def call_change(call: "ToolCall") -> str:
    if call.file is None or call.file.action == "read":
        return ""
    return f"+{call.file.lines_added} -{call.file.lines_removed}"


def call_line(call: "ToolCall", project_path: str) -> str:
    """`Edit src/app.py +4 -3`"""
    return " ".join(filter(None, [call.name, call_subject(call, project_path), call_change(call)]))


def turn_cost(cost: "TurnCost") -> str:
    spend = cost.spend
    parts = [duration(cost.duration_ms)] if cost.duration_ms is not None else []
    if spend.tokens:
        parts += [
            f"{short_number(spend.tokens)} tokens",
            money(spend.cost_usd, spend.unpriced_models),
        ]
    return " · ".join(parts)


def session_size(session: "Session") -> list[str]:
    parts = [count(session.user_messages, "prompt")] * (session.parent_id is None)
    if session.active_ms >= 1000 and session.kind != "history":
        parts.append(duration(session.active_ms))
    return parts + [count(session.files_changed, "file")] * bool(session.files_changed)


def labels(session: "Session") -> list[str]:
    kinds = {"history": "prompts only", "subagent": "subagent", "recap": "compaction recap"}
    found = [kinds[session.kind]] if session.kind in kinds else []
    found += ["trivial"] * (session.is_trivial and session.parent_id is None)
    return found + [f"team {session.team}"] * bool(session.team) + [f"#{t}" for t in session.tags]


def header_fields(details: "Details") -> list[tuple[str, str]]:
    """The lines of a session's header."""
    session, spend = details.session, details.spend
    ended = local_time(session.ended_at).removeprefix(local_time(session.started_at, "%Y-%m-%d "))
    active = "" if session.kind == "history" else f", {duration(session.active_ms)} active"
    cost = f"{money(spend.cost_usd, spend.unpriced_models)} at API list prices"
    lines = [
        ("Project", session.project_path),
        ("Launched in", (session.launch_path or session.launch_dir) * session.launched_elsewhere),
        ("Branch", ", ".join(details.branches)),
        ("When", f"{local_time(session.started_at)} to {ended}{active}"),
        ("Models", ", ".join(details.models)),
        ("Tokens", f"{short_number(spend.tokens)}, {cost}" if spend.tokens else ""),
    ]
    return [(name, value) for name, value in lines if value]


def hit_label(hit: "Hit", session_id: str) -> str:
    label = (
        f"{hit.tool} {hit.kind.removeprefix('tool_')}" if hit.tool else hit.kind.replace("_", " ")
    )
    return label if hit.session_id == session_id else f"subagent {label}"


def match_notice(found: "Results") -> str:
    """Says so when the first result is not just what was asked for."""
    taken = [
        f"{' or '.join(spellings)} for {word}" for word, spellings in found.corrections.items()
    ]
    spelling = f"Took the close spelling {', '.join(taken)}." if taken else ""
    if found.match == "partial":
        return f"Partial match: the first result has only some of the words. {spelling}".strip()
    if found.match == "close":
        return f"No exact match. {spelling or 'These have the words, but not as typed.'}"
    return ""
