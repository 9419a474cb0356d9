"""Linking each call that started a subagent to that subagent's session."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from journal.agents.claude_code import layout
from journal.derive import attachments, state_cache
from journal.derive.session_facts import Facts
from journal.store import archive, derivations, session_writer
from journal.store.session_writer import SubagentCall


class Links(NamedTuple):
    started_by: dict[str, SubagentCall]  # for each subagent that has one, its first call
    changed: set[str]  # the subagents that gained or lost a call


def update(db: sqlite3.Connection, family: str, member_ids: Collection[str]) -> Links:
    calls = session_writer.subagent_calls(db, family)
    agents = {id_ for id_ in member_ids if layout.kind_of(id_) == "subagent"} if calls else set()
    named = {call.id: layout.subagent_id(f"agent-{call.agent_id}", family) for call in calls}
    links = {call_id: agent for call_id, agent in named.items() if agent in agents}
    # Nearly every call names its subagent, so few of those need to be read for a match.
    unnamed = {id_: _facts(db, id_) for id_ in sorted(agents - set(links.values()))}
    _link_by_call_id(db, calls, unnamed, links)
    if len(links) < len(calls):
        others = {id_: _facts(db, id_) for id_ in sorted(agents - unnamed.keys())}
        _link_by_call_id(db, calls, others, links)
        _link_by_task(calls, unnamed, links)
    changed: set[str | None] = set()
    for call in calls:
        if links.get(call.id) != call.subagent_id:
            session_writer.link_subagent(db, call.id, links.get(call.id))
            changed |= {links.get(call.id), call.subagent_id}
    started_by = {links[call.id]: call for call in reversed(calls) if call.id in links}
    return Links(started_by, {id_ for id_ in changed if id_})


def _facts(db: sqlite3.Connection, session_id: str) -> Facts:
    held = derivations.find(db, session_id)
    return state_cache.decode_unsealed(held.facts if held else None, Facts) or Facts()


def _link_by_call_id(
    db: sqlite3.Connection,
    calls: list[SubagentCall],
    agents: dict[str, Facts],
    links: dict[int, str],
) -> None:
    by_call = {
        attachments.agent_meta(db, archive.of_role(db, id_, "meta")).tool_use_id
        or facts.parent_tool_use_id: id_
        for id_, facts in agents.items()
    }
    for call in calls:
        if call.id not in links and call.tool_use_id in by_call:
            links[call.id] = by_call[call.tool_use_id]


def _link_by_task(
    calls: list[SubagentCall], agents: dict[str, Facts], links: dict[int, str]
) -> None:
    """Calls with the same words take the subagents that were given them, earliest first."""
    waiting, linked = defaultdict(list), set(links.values())
    for id_, facts in sorted(agents.items(), key=lambda item: item[1].started_at or ""):
        if id_ not in linked:
            waiting[facts.task_key].append(id_)
    for call in calls:
        if call.id not in links and not call.agent_id and waiting[call.task_key]:
            links[call.id] = waiting[call.task_key].pop(0)
