"""Working out what depends on a whole session or family: project, title, triviality and totals.

It goes by the stored facts, not the transcripts, and looks only at the sessions that a change can
affect.
"""

import sqlite3
from collections import defaultdict
from functools import partial
from operator import attrgetter

from journal import paths
from journal.agents import registry
from journal.config import Config
from journal.derive import (
    changed_files,
    checkpoint_codec,
    irreplaceable_rows,
    plans_and_tasks,
    session_row,
    subagent_links,
    subject_matter,
    subtitles,
)
from journal.derive.clone_folding import CloneFolding
from journal.derive.directory_cache import DirectoryCache
from journal.derive.session_facts import Facts
from journal.derive.session_row import ParsedSession
from journal.derive.triviality import Thresholds
from journal.model.kinds import FileRole, LabelKind, SessionKind
from journal.model.sessions import SessionRef
from journal.projects.names import unique_names
from journal.projects.resolver import ProjectResolver, WorkingDirs
from journal.store import (
    archive,
    derivations,
    journal_agents,
    marks,
    row_ids,
    session_lookups,
    session_refs,
    session_writer,
    sightings,
    staleness,
    totals,
)
from journal.store.derivations import Derivation
from journal.store.row_writer import Changes
from journal.store.search_index import SearchIndex
from journal.store.session_writer import FamilyMember, SessionRow, SubagentCall

# A subagent that agrees with its parent in these is filed correctly already.
_FILING = attrgetter("root_id", "project_id", "launch_dir", "launch_path", "launched_elsewhere")


class Finalizer:
    def __init__(
        self, db: sqlite3.Connection, index: SearchIndex, config: Config, machine_id: str
    ) -> None:
        self._db = db
        self._index = index
        self._aliases = config.aliases
        self._thresholds = Thresholds.of(config)
        self._summaries: dict[str, str] = {}
        self._clones = CloneFolding(db, config, machine_id)
        self.directories = DirectoryCache(db, machine_id)

    def finalize(self, changes: Changes) -> None:
        db, affected = self._db, set(changes) | self._clones.update()
        if not affected:
            return
        self._summaries = {}
        for summary in session_lookups.summaries(db):
            self._summaries[summary.described_id] = summary.text
            if summary.holder_id in changes:
                affected.add(summary.described_id)
        while affected:
            families = defaultdict(set)
            for session_id in affected:
                families[session_refs.get(db, session_id).family_id].add(session_id)
            for family_id, members in sorted(families.items()):
                self._finalize_family(family_id, members, changes)
            cwds = self.directories.take_newly_known()
            affected = {id_ for _, id_ in session_lookups.with_labels(db, LabelKind.CWD, cwds)}
            self.directories.read_origins()
            affected |= self._clones.update()
            changes = {}
        session_writer.delete_empty_projects(db)
        session_writer.rename_projects(db, unique_names(session_writer.project_paths(db)))
        journal_agents.update(db)
        self._index.flush()

    def _finalize_family(self, family_id: str, affected: set[str], changes: Changes) -> None:
        db = self._db
        loaded = self._load({family_id, *affected})
        stored = session_writer.family_members(db, family_id)
        others = {id_: row for id_, row in stored.items() if id_ not in loaded}
        members: list[SessionRef | FamilyMember] = [one.ref for one in loaded.values()]
        members += others.values()
        if not members:
            return
        subagents = [one.id for one in members if one.kind == SessionKind.SUBAGENT]
        links = subagent_links.update(db, registry.get(members[0].agent), family_id, subagents)

        parent_row = None
        calls = sum(one.facts.tool_calls for one in loaded.values())
        parent = loaded.pop(family_id, None)
        # A subagent was taken for a main session while it was absent. It has its own family.
        parent = None if parent and parent.ref.parent_id else parent
        if parent:
            calls += sum(row.tool_call_count for row in others.values())
            parent = parent._replace(
                files_changed=session_writer.count_changed_files(db, family_id)
            )
            parent_row = self._save(parent, parent, self._is_trivial(parent, calls), None, changes)
            session_writer.set_trivial(db, family_id, parent_row.is_trivial)

        loaded |= self._load(
            {
                id_
                for id_, row in others.items()
                if id_ in links.changed or _is_misfiled(row, parent_row)
            }
        )
        for id_, session in sorted(loaded.items()):
            if parent_row:
                is_trivial = parent_row.is_trivial
            else:
                is_trivial = self._is_trivial(session, session.facts.tool_calls)
            self._save(session, parent or session, is_trivial, links.started_by.get(id_), changes)

    def _save(
        self,
        session: ParsedSession,
        root: ParsedSession,
        is_trivial: bool,
        call: SubagentCall | None,
        changes: Changes,
    ) -> SessionRow:
        db, agent = self._db, registry.get(session.ref.agent)
        project_id = session_writer.project_id(db, root.project)
        row = session_row.build(session, root, project_id, is_trivial, call)
        subtitle = subtitles.choose(db, agent, session, root.project)
        row = row._replace(subtitle=subtitle.text if subtitle else None)
        session_writer.save(db, self._index, row)
        plans_and_tasks.update_documents(db, self._index, agent, row.id, session.files)
        if row.id in changes:
            totals.update(db, row, after=changes[row.id])
            session_writer.set_labels(db, row.id, session_row.labels(session))
            if row.kind == SessionKind.MAIN:
                staleness.on_transcript_derived(
                    db, row.started_at, row.ended_at, session.facts.origins
                )
        unchanged_to = changes.get(row.id, row_ids.MAX_POSITION)
        headline = subtitle.headline if subtitle else ""
        subject_matter.update(db, self._index, agent, row, root.project, unchanged_to, headline)
        return row

    def _load(self, session_ids: set[str]) -> dict[str, ParsedSession]:
        """Load those that have anything to show. The others lose their row, if they had one."""
        db, loaded = self._db, {}
        for derivation in filter(None, (derivations.find(db, id_) for id_ in sorted(session_ids))):
            session_id, facts = derivation.session_id, self._facts(derivation)
            # Prompts that have all turned up in transcripts keep their session if it was marked.
            if facts.has_rows or (facts.is_history and marks.has_any(db, session_id)):
                loaded[session_id] = self._load_one(derivation, facts)
            else:
                session_writer.remove(db, self._index, session_id, derivation.number)
        return loaded

    def _load_one(self, derivation: Derivation, facts: Facts) -> ParsedSession:
        db, session_id = self._db, derivation.session_id
        ref, files = session_refs.get(db, session_id), archive.of_session(db, session_id)
        agent = registry.get(ref.agent)
        role = FileRole.HISTORY if facts.is_history else FileRole.TRANSCRIPT
        seen = sightings.of_session(db, session_id, role)
        machine_id = seen[0].machine_id if seen else self.directories.machine_id
        launch_dir = session_row.choose_launch_dir(seen)
        # Some agents name a session's directory only once, outside its records.
        default_cwd = launch_dir if paths.is_absolute(launch_dir) else None
        if default_cwd and not facts.cwds:
            facts.cwds = {default_cwd: 1}
        for _, data in archive.read_latest(db, files, FileRole.META):
            facts.titles |= agent.titles_in(data)
        resolver = ProjectResolver(
            WorkingDirs(facts.cwds, facts.worktrees, facts.relocated_to, agent.launch_dirs),
            partial(self.directories.look_up, machine_id, agent.launch_dirs),
            self._aliases,
            self._clones.projects(facts.ended_at),
        )
        session = ParsedSession(
            ref=ref,
            number=derivation.number,
            facts=facts,
            files=files,
            sightings=seen,
            launch_dir=launch_dir,
            info=subagent_links.read_info(db, agent, files),
            resolver=resolver,
            summary=self._summaries.get(session_id),
        )
        return session._replace(files_changed=changed_files.update(db, agent, session, default_cwd))

    def _facts(self, derivation: Derivation) -> Facts:
        if derivation.facts is None:
            return Facts()
        if facts := checkpoint_codec.decode(derivation.facts, Facts):
            return facts
        # It will be parsed again. Until then, this is the best that is known.
        staleness.on_facts_unreadable(self._db, derivation.session_id)
        return irreplaceable_rows.recover_facts(
            self._db, derivation.session_id, derivation.number, derivation.facts
        )

    def _is_trivial(self, root: ParsedSession, family_calls: int) -> bool:
        facts = root.facts
        if facts.is_history:
            return self._thresholds.is_trivial(facts.user_messages, reply_chars=None, tool_calls=0)
        return self._thresholds.is_trivial(
            facts.user_messages, facts.assistant_text_chars, family_calls
        )


def _is_misfiled(row: FamilyMember, parent: SessionRow | None) -> bool:
    """Does a subagent's stored filing differ from its parent's, or name a parent that has gone?"""
    if parent is None:
        return row.root_id != row.id
    return bool(_FILING(row) != _FILING(parent))
