"""Settling what depends on more than one record: project, title, triviality, subagents' links.

A family is a main session with its subagents. It is settled as a whole, from stored facts alone.
"""

import sqlite3
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

import msgspec

from journal import paths
from journal.config import Config
from journal.ingest import attachments, disk, projects, titles
from journal.ingest.facts import Facts
from journal.ingest.projects import Filing
from journal.ingest.triviality import Thresholds
from journal.store import archive, derivations, marks, observations, sessions
from journal.store.index import Index
from journal.store.observations import Directory, Sighting
from journal.store.rows import Changes
from journal.store.sessions import SubagentCall
from journal.text import slugify
from journal.transcript import layout
from journal.transcript.sidecars import AgentMeta


class Member(NamedTuple):
    id: str
    number: int
    facts: Facts
    files: list[archive.Generation]
    sightings: list[Sighting]  # of its transcript, else of its history
    meta: AgentMeta


class Settler:
    def __init__(
        self, db: sqlite3.Connection, index: Index, config: Config, machine_id: str
    ) -> None:
        self._db = db
        self._index = index
        self._aliases = config.aliases
        self._thresholds = Thresholds.of(config)
        self._machine_id = machine_id
        # A rebuild goes by what the disk said before. An ingest asks again where it said nothing.
        self.asks_again = True
        self._seen: dict[tuple[str, str], Directory] = {}
        self._newly_placed: list[str] = []
        self._summaries: dict[str, str] = {}

    def settle(self, changed: Changes, others: Iterable[str] = ()) -> None:
        """`changed` have other rows than before. `others` need only to be filed again."""
        db = self._db
        wanted = {*changed, *others}
        if not wanted:
            return
        self._summaries = {}
        for described, holder, text in derivations.summaries(db):
            self._summaries[described] = text
            if holder in changed:
                wanted.add(described)
        while wanted:
            for family in sorted(set(map(layout.family_of, wanted))):
                self._settle_family(family, changed)
            changed, placed, self._newly_placed = {}, self._newly_placed, []
            wanted = {session_id for _, session_id in derivations.labelled(db, "cwd", placed)}
        sessions.tidy_projects(db, projects.names)
        self._index.flush()

    def _settle_family(self, family: str, changed: Changes) -> None:
        db = self._db
        members = self._members(family)
        parent = next((member for member in members if member.id == family), None)
        started_by = self._link_subagents(members)
        filings = {member.id: self._filing(member) for member in members}
        changed_files = {
            member.id: sessions.place_files(db, member.number, filings[member.id].canonical)
            for member in members
        }
        for member in members:
            root, call = parent or member, started_by.get(member.id)
            group = members if member is parent else [member]
            files = set().union(*(changed_files[one.id] for one in group))
            session = self._session(
                member, root, members if parent else group, filings, call, files
            )
            sessions.save(db, self._index, session)
            attachments.settle(db, self._index, member.id, member.files)
            if member.id in changed:
                sessions.total_up(db, session, changed[member.id])
                self._label(member, session)

    def _members(self, family: str) -> list[Member]:
        db, members = self._db, []
        for number, session_id, _, stored in sorted(derivations.of_family(db, family)):
            facts = msgspec.msgpack.decode(stored, type=Facts) if stored else Facts()
            # History whose prompts have all turned up in transcripts stays if the user marked it.
            if not (facts.has_rows or (facts.is_history and marks.has_any(db, session_id))):
                sessions.remove(db, self._index, session_id, number)
                continue
            role = "history" if facts.is_history else "transcript"
            seen = [one for one in observations.sightings(db, session_id) if one.role == role]
            files = archive.of_session(db, session_id)
            meta = attachments.agent_meta(db, files)
            members.append(Member(session_id, number, facts, files, seen, meta))
        return sorted(members, key=lambda member: member.id)

    def _session(
        self,
        member: Member,
        root: Member,
        judged: list[Member],
        filings: dict[str, Filing],
        call: SubagentCall | None,
        changed_files: set[str],
    ) -> sessions.Session:
        facts, filing = member.facts, filings[member.id]
        launch_dir = _launch_dir(member)
        project = filings[root.id].project(_launch_dir(root))
        launch_path = filing.launch_path(launch_dir) or filings[root.id].launch_path(launch_dir)
        if launch_path:
            launched_elsewhere = filings[root.id].place(launch_path).root != project
        else:
            launched_elsewhere = layout.looks_encoded(launch_dir) and project != launch_dir
        transcripts = [file for file in member.files if file.role == "transcript"]
        started_at = facts.started_at or max(f.modified_at for f in transcripts or member.files)
        description = member.meta.description or (call.description if call else None)
        title = titles.choose(facts, self._summaries.get(member.id), description, started_at)
        is_present = facts.is_history or any(one.signature and one.size for one in member.sightings)
        return sessions.Session(
            id=member.id,
            number=member.number,
            title=title.text,
            project_id=sessions.project_id(self._db, project),
            kind="history" if facts.is_history else layout.kind_of(member.id),
            started_at=started_at,
            ended_at=max(facts.ended_at or started_at, started_at),
            git_branch=facts.last_branch,
            user_messages=facts.user_messages,
            assistant_text_chars=facts.assistant_text_chars,
            tool_call_count=facts.tool_calls,
            files_changed=len(changed_files),
            active_ms=facts.active_ms,
            is_trivial=self._is_trivial(root, judged),
            parent_id=layout.parent_of(member.id),
            root_id=root.id,
            launch_dir=launch_dir,
            launch_path=launch_path,
            launched_elsewhere=launched_elsewhere,
            title_source=title.source,
            slug=slugify(title.text),
            source_missing=not is_present,
            machine=member.sightings[0].machine if member.sightings else None,
            team=facts.team,
            agent_type=member.meta.agent_type or (call.agent_type if call else None),
        )

    def _is_trivial(self, root: Member, family: list[Member]) -> bool:
        facts = root.facts
        if facts.is_history:
            return self._thresholds.is_trivial(facts.user_messages, None, 0)
        calls = sum(member.facts.tool_calls for member in family)
        return self._thresholds.is_trivial(facts.user_messages, facts.assistant_text_chars, calls)

    def _label(self, member: Member, session: sessions.Session) -> None:
        db, facts = self._db, member.facts
        labels = [("branch", branch) for branch in facts.branches]
        cwds = [*facts.cwds, *facts.worktrees.values(), *filter(None, [facts.relocated_to])]
        labels += [("cwd", paths.normal(cwd)) for cwd in cwds]
        if session.parent_id is None:
            labels += [("plan", slug) for slug in facts.plan_slugs]
        labels += [("origin", origin) for origin in facts.origins]
        sessions.add_labels(db, member.id, labels)
        if session.kind == "main":
            # History that names no session, or one that this carries on, may hold the same prompts.
            derivations.mark_history_stale(db, facts.origins)
            first = date.fromisoformat(session.started_at[:10]) - timedelta(days=1)
            last = date.fromisoformat(session.ended_at[:10]) + timedelta(days=2)
            prefix = layout.UNNAMED_HISTORY_PREFIX
            derivations.mark_stale_between(db, f"{prefix}{first}", f"{prefix}{last}")

    def _link_subagents(self, members: list[Member]) -> dict[str, SubagentCall]:
        """Returns, for each subagent that has one, the call that started it."""
        calls = [c for member in members for c in sessions.subagent_calls(self._db, member.number)]
        agents = {m.id: m for m in members if layout.kind_of(m.id) == "subagent"}
        family = layout.family_of(members[0].id) if members else ""
        links: dict[int, str] = {}
        for call in calls:
            named = layout.subagent_id(f"agent-{call.agent_id}", family)
            if named in agents:
                links[call.id] = named
        by_call = {m.meta.tool_use_id or m.facts.parent_tool_use_id: m.id for m in agents.values()}
        for call in calls:
            if call.id not in links and call.tool_use_id in by_call:
                links[call.id] = by_call[call.tool_use_id]
        linked = set(links.values())
        unlinked = [agent for agent in agents.values() if agent.id not in linked]
        unlinked.sort(key=lambda agent: agent.facts.started_at or "")
        for call in calls:
            if call.id not in links and not call.agent_id:
                same_task = (a for a in unlinked if a.facts.task_key == call.task_key)
                if agent := next(same_task, None):
                    unlinked.remove(agent)
                    links[call.id] = agent.id
            if links.get(call.id) != call.subagent_id:
                sessions.link_subagent(self._db, call.id, links.get(call.id))
        return {links[call.id]: call for call in reversed(calls) if call.id in links}

    def _filing(self, member: Member) -> Filing:
        machine_id = member.sightings[0].machine_id if member.sightings else self._machine_id
        return Filing(member.facts, lambda path: self._directory(machine_id, path), self._aliases)

    def _directory(self, machine_id: str, path: str) -> Directory:
        if seen := self._seen.get((machine_id, path)):
            return seen
        before = seen = observations.directory(self._db, machine_id, path)
        is_open = before is None or (self.asks_again and before == disk.UNKNOWN)
        if is_open and machine_id == self._machine_id:
            seen = disk.locate(path) if paths.is_absolute(path) else disk.decode_launch_dir(path)
            if seen != before:
                observations.save_directory(self._db, machine_id, path, seen)
                if before:
                    self._newly_placed.append(path)
        self._seen[machine_id, path] = seen or disk.UNKNOWN
        return self._seen[machine_id, path]


def _launch_dir(member: Member) -> str:
    """A session that `/cd` moved is resumed from the folder that holds it now."""
    best = max(
        member.sightings, key=lambda s: (bool(s.signature), s.size, s.launch_dir), default=None
    )
    return best.launch_dir if best else ""
