"""Linking each call that started a subagent to that subagent's session."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from journal.agents.base import Agent
from journal.agents.capabilities import SubagentInfo
from journal.derive import checkpoint_codec
from journal.derive.session_facts import Facts
from journal.model.kinds import FileRole
from journal.store import archive, derivations, session_writer
from journal.store.archive import Generation
from journal.store.session_writer import SubagentCall

# The id of each linked call, and of its subagent.
_Linked = dict[int, str]


class Links(NamedTuple):
    started_by: dict[str, SubagentCall]  # for each subagent that has one, its first call
    changed: set[str]  # the subagents that gained or lost a call


def update(
    db: sqlite3.Connection, agent: Agent, family_id: str, subagent_ids: Collection[str]
) -> Links:
    calls = session_writer.subagent_calls(db, family_id)
    if not calls:
        return Links({}, set())
    subagents = set(subagent_ids)
    named = {c.id: agent.subagent_id(c.agent_id, family_id) for c in calls if c.agent_id}
    linked = {call_id: id_ for call_id, id_ in named.items() if id_ in subagents}
    # Nearly every call names its subagent, so few subagents' facts need to be read for a match.
    unnamed = {id_: _facts(db, id_) for id_ in sorted(subagents - set(linked.values()))}
    _link_by_call_id(db, agent, calls, unnamed, linked)
    if len(linked) < len(calls):
        others = {id_: _facts(db, id_) for id_ in sorted(subagents - unnamed.keys())}
        _link_by_call_id(db, agent, calls, others, linked)
        _link_by_task(calls, unnamed, linked)
    changed: set[str] = set()
    for call in calls:
        if linked.get(call.id) != call.subagent_id:
            session_writer.link_subagent(db, call.id, linked.get(call.id))
            changed.update(filter(None, [linked.get(call.id), call.subagent_id]))
    started_by = {linked[call.id]: call for call in reversed(calls) if call.id in linked}
    return Links(started_by, changed)


def _facts(db: sqlite3.Connection, session_id: str) -> Facts:
    derivation = derivations.find(db, session_id)
    return (
        checkpoint_codec.decode_unchecked(derivation.facts if derivation else None, Facts)
        or Facts()
    )


def _link_by_call_id(
    db: sqlite3.Connection,
    agent: Agent,
    calls: list[SubagentCall],
    subagents: dict[str, Facts],
    linked: _Linked,
) -> None:
    """Link the subagents whose own files name their call."""
    by_call = {}
    for id_, facts in subagents.items():
        info = read_info(db, agent, archive.of_role(db, id_, FileRole.META))
        by_call[info.tool_use_id or facts.parent_tool_use_id] = id_
    for call in calls:
        if call.id not in linked and call.tool_use_id in by_call:
            linked[call.id] = by_call[call.tool_use_id]


def _link_by_task(calls: list[SubagentCall], subagents: dict[str, Facts], linked: _Linked) -> None:
    """Give calls with the same task the subagents that were given it, earliest first."""
    by_task, taken = defaultdict(list), set(linked.values())
    for id_, facts in sorted(subagents.items(), key=lambda item: item[1].started_at or ""):
        if id_ not in taken:
            by_task[facts.task_key].append(id_)
    for call in calls:
        if call.id not in linked and not call.agent_id and by_task[call.task_key]:
            linked[call.id] = by_task[call.task_key].pop(0)


def read_info(db: sqlite3.Connection, agent: Agent, files: list[Generation]) -> SubagentInfo:
    for _, data in archive.read_latest(db, files, FileRole.META):
        if (reader := agent.attachments()) and (info := reader.read_subagent_info(data)):
            return info
    return SubagentInfo()
