"""Settling what depends on more than one record: project, title, triviality, subagents' links.

A family is a main session with its subagents. It is settled from stored facts alone, and only the
members that a change can reach are looked at.
"""

import sqlite3
from collections import defaultdict
from datetime import date, timedelta
from operator import attrgetter
from typing import NamedTuple

from journal import clock, paths
from journal.agents.claude_code import layout
from journal.agents.claude_code.sidecars import AgentMeta
from journal.config import Config
from journal.derive import attachments, irreplaceable_rows, state_cache, subagent_links, titles
from journal.derive.session_facts import Facts
from journal.derive.triviality import Thresholds
from journal.projects import git, resolver
from journal.projects.resolver import Filing
from journal.store import archive, derivations, marks, observations, session_writer
from journal.store.derivations import Derivation
from journal.store.observations import Directory, Sighting
from journal.store.row_writer import Changes
from journal.store.search_index import SearchIndex
from journal.store.session_writer import SubagentCall
from journal.text import slugify

# A subagent that agrees with its parent in these has nothing to learn from it.
_FILING = attrgetter("root_id", "project_id", "launch_dir", "launch_path", "launched_elsewhere")


class Member(NamedTuple):
    id: str
    number: int
    facts: Facts
    files: list[archive.Generation]
    sightings: list[Sighting]  # of its transcript, else of its history
    meta: AgentMeta
    filing: Filing
    changed_files: int


class Settler:
    def __init__(
        self, db: sqlite3.Connection, index: SearchIndex, config: Config, machine_id: str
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

    def settle(self, changed: Changes) -> None:
        db = self._db
        wanted = set(changed)
        if not wanted:
            return
        self._summaries = {}
        for described, holder, text in derivations.summaries(db):
            self._summaries[described] = text
            if holder in changed:
                wanted.add(described)
        while wanted:
            families = defaultdict(set)
            for session_id in wanted:
                families[layout.family_of(session_id)].add(session_id)
            for family, members in sorted(families.items()):
                self._settle_family(family, members, changed)
            changed, placed, self._newly_placed = {}, self._newly_placed, []
            wanted = {session_id for _, session_id in derivations.labelled(db, "cwd", placed)}
        session_writer.tidy_projects(db, resolver.names)
        self._index.flush()

    def _settle_family(self, family: str, wanted: set[str], changed: Changes) -> None:
        db = self._db
        members = self._members({family, *wanted})
        others = {
            id_: row
            for id_, row in session_writer.of_family(db, family).items()
            if id_ not in members
        }
        started_by, relinked = subagent_links.update(db, family, {*members, *others})
        parent, head = members.pop(family, None), None
        if parent:
            calls = sum(member.facts.tool_calls for member in (parent, *members.values()))
            calls += sum(row.tool_call_count for row in others.values())
            parent = parent._replace(changed_files=session_writer.count_changed_files(db, family))
            head = self._session(parent, parent, self._is_trivial(parent, calls), None)
            self._save(parent, head, changed)
            session_writer.set_trivial(db, family, head.is_trivial)
        reached = {
            id_ for id_, row in others.items() if id_ in relinked or _is_out_of_step(row, head)
        }
        for _, member in sorted((members | self._members(reached)).items()):
            is_trivial = (
                head.is_trivial if head else self._is_trivial(member, member.facts.tool_calls)
            )
            call = started_by.get(member.id)
            self._save(member, self._session(member, parent or member, is_trivial, call), changed)

    def _save(self, member: Member, session: session_writer.SessionRow, changed: Changes) -> None:
        session_writer.save(self._db, self._index, session)
        attachments.settle(self._db, self._index, member.id, member.files)
        if member.id in changed:
            session_writer.total_up(self._db, session, changed[member.id])
            self._label(member, session)

    def _members(self, session_ids: set[str]) -> dict[str, Member]:
        """Those of these that are sessions. The others lose their row, if they had one."""
        db, members = self._db, {}
        for held in filter(None, (derivations.find(db, id_) for id_ in sorted(session_ids))):
            session_id, number, facts = held.session_id, held.number, self._facts(held)
            # History whose prompts have all turned up in transcripts stays if the user marked it.
            if not (facts.has_rows or (facts.is_history and marks.has_any(db, session_id))):
                session_writer.remove(db, self._index, session_id, number)
                continue
            seen = observations.sightings(
                db, session_id, "history" if facts.is_history else "transcript"
            )
            files = archive.of_session(db, session_id)
            filing = self._filing(facts, seen)
            changed_files = len(session_writer.place_files(db, number, filing.canonical))
            meta = attachments.agent_meta(db, files)
            members[session_id] = Member(
                session_id, number, facts, files, seen, meta, filing, changed_files
            )
        return members

    def _facts(self, held: Derivation) -> Facts:
        if held.facts is None:
            return Facts()
        if facts := state_cache.decode(held.facts, Facts):
            return facts
        # It will be read again. Until then this is the best that is known.
        derivations.mark_outdated(self._db, held.session_id)
        return irreplaceable_rows.facts(self._db, held.session_id, held.number, held.facts)

    def _session(
        self, member: Member, root: Member, is_trivial: bool, call: SubagentCall | None
    ) -> session_writer.SessionRow:
        facts, filing = member.facts, member.filing
        launch_dir = _launch_dir(member)
        project = root.filing.project(_launch_dir(root))
        launch_path = filing.launch_path(launch_dir) or root.filing.launch_path(launch_dir)
        if launch_path:
            launched_elsewhere = root.filing.place(launch_path).root != project
        else:
            launched_elsewhere = layout.looks_encoded(launch_dir) and project != launch_dir
        transcripts = [file for file in member.files if file.role == "transcript"]
        started_at = facts.started_at or max(
            (file.modified_at for file in transcripts or member.files), default=clock.now()
        )
        description = member.meta.description or (call.description if call else None)
        title = titles.choose(facts, self._summaries.get(member.id), description, started_at)
        is_present = facts.is_history or _is_on_disk(member.sightings)
        return session_writer.SessionRow(
            id=member.id,
            number=member.number,
            title=title.text,
            project_id=session_writer.project_id(self._db, project),
            kind="history" if facts.is_history else layout.kind_of(member.id),
            started_at=started_at,
            ended_at=max(facts.ended_at or started_at, started_at),
            git_branch=facts.last_branch,
            user_messages=facts.user_messages,
            assistant_text_chars=facts.assistant_text_chars,
            tool_call_count=facts.tool_calls,
            files_changed=member.changed_files,
            active_ms=facts.active_ms,
            is_trivial=is_trivial,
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

    def _is_trivial(self, root: Member, calls: int) -> bool:
        """`calls` are those of the whole family."""
        facts = root.facts
        if facts.is_history:
            return self._thresholds.is_trivial(facts.user_messages, None, 0)
        return self._thresholds.is_trivial(facts.user_messages, facts.assistant_text_chars, calls)

    def _label(self, member: Member, session: session_writer.SessionRow) -> None:
        db, facts = self._db, member.facts
        labels = [("branch", branch) for branch in facts.branches]
        cwds = [*facts.cwds, *facts.worktrees.values(), *filter(None, [facts.relocated_to])]
        labels += [("cwd", paths.normal(cwd)) for cwd in cwds]
        if session.parent_id is None:
            labels += [("plan", slug) for slug in facts.plan_slugs]
        labels += [("origin", origin) for origin in facts.origins]
        labels += [("side", name) for name in facts.side_files]
        session_writer.add_labels(db, member.id, labels)
        if session.kind == "main":
            # History that names no session, or one that this carries on, may hold the same prompts.
            derivations.mark_history_stale(db, facts.origins)
            first = date.fromisoformat(session.started_at[:10]) - timedelta(days=1)
            last = date.fromisoformat(session.ended_at[:10]) + timedelta(days=2)
            prefix = layout.UNNAMED_HISTORY_PREFIX
            derivations.mark_stale_between(db, f"{prefix}{first}", f"{prefix}{last}")

    def _filing(self, facts: Facts, sightings: list[Sighting]) -> Filing:
        machine_id = sightings[0].machine_id if sightings else self._machine_id
        return Filing(facts, lambda path: self._directory(machine_id, path), self._aliases)

    def _directory(self, machine_id: str, path: str) -> Directory:
        if seen := self._seen.get((machine_id, path)):
            return seen
        before = seen = observations.directory(self._db, machine_id, path)
        is_open = before is None or (self.asks_again and before == git.UNKNOWN)
        if is_open and machine_id == self._machine_id:
            seen = git.locate(path) if paths.is_absolute(path) else git.decode_launch_dir(path)
            if seen != before:
                observations.save_directory(self._db, machine_id, path, seen)
                if before:
                    self._newly_placed.append(path)
        self._seen[machine_id, path] = seen or git.UNKNOWN
        return self._seen[machine_id, path]


def _is_out_of_step(row: session_writer.Filed, head: session_writer.SessionRow | None) -> bool:
    """Could a subagent that has not changed be filed otherwise, now that its parent is so?"""
    if head is None:
        return row.root_id != row.id
    return bool(_FILING(row) != _FILING(head))


def _is_on_disk(sightings: list[Sighting]) -> bool:
    """Where two machines saw one path, the later one says: they may be one, renamed."""
    latest = {one.path: one for one in sightings}
    return any(one.signature and one.size for one in latest.values())


def _launch_dir(member: Member) -> str:
    """A session that `/cd` moved is resumed from the folder that holds it now."""
    best = max(
        member.sightings, key=lambda s: (bool(s.signature), s.size, s.launch_dir), default=None
    )
    return best.launch_dir if best else ""
