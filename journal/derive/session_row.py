"""Building a session's row in `sessions`, and its labels, from all that is known about it."""

from typing import NamedTuple

from journal import clock, paths
from journal.agents import registry
from journal.agents.capabilities import SubagentInfo
from journal.derive import titles
from journal.derive.session_facts import Facts
from journal.model.kinds import FileRole, LabelKind, SessionKind
from journal.model.sessions import SessionRef
from journal.projects.resolver import ProjectResolver
from journal.store.archive import Generation
from journal.store.session_writer import SessionRow, SubagentCall
from journal.store.sightings import Sighting
from journal.text import slugify


class ParsedSession(NamedTuple):
    ref: SessionRef
    number: int
    facts: Facts
    files: list[Generation]
    sightings: list[Sighting]  # of its transcript, or else of its prompt history
    launch_dir: str
    info: SubagentInfo
    resolver: ProjectResolver
    summary: str | None  # which some transcript holds of it
    files_changed: int = 0

    @property
    def project(self) -> str:
        return self.resolver.project(self.launch_dir)


def build(
    session: ParsedSession,
    root: ParsedSession,
    project_id: int,
    is_trivial: bool,
    call: SubagentCall | None,
) -> SessionRow:
    """`root` is the session that it is listed under, and `call` the one that started it."""
    facts, launch_dir = session.facts, session.launch_dir
    launch_path = session.resolver.launch_path(launch_dir) or root.resolver.launch_path(launch_dir)
    if launch_path:
        launched_elsewhere = root.resolver.locate(launch_path).project != root.project
    else:
        is_encoded = registry.get(session.ref.agent).launch_dirs.is_encoded(launch_dir)
        launched_elsewhere = is_encoded and root.project != launch_dir
    started_at = facts.started_at or _last_modified(session.files)
    description = session.info.description or (call.description if call else None)
    title = titles.choose(facts, session.summary, description, started_at)
    return SessionRow(
        id=session.ref.id,
        number=session.number,
        title=title.text,
        project_id=project_id,
        agent=session.ref.agent,
        kind=SessionKind.HISTORY if facts.is_history else session.ref.kind,
        started_at=started_at,
        ended_at=max(facts.ended_at or started_at, started_at),
        git_branch=facts.last_branch,
        user_messages=facts.user_messages,
        assistant_text_chars=facts.assistant_text_chars,
        tool_call_count=facts.tool_calls,
        files_changed=session.files_changed,
        active_ms=facts.active_ms,
        is_trivial=is_trivial,
        parent_id=session.ref.parent_id,
        root_id=root.ref.id,
        launch_dir=launch_dir,
        launch_path=launch_path,
        launched_elsewhere=launched_elsewhere,
        title_source=title.source,
        slug=slugify(title.text),
        source_missing=not (facts.is_history or _is_on_disk(session.sightings)),
        machine=session.sightings[0].machine if session.sightings else None,
        team=facts.team,
        agent_type=session.info.agent_type or (call.agent_type if call else None),
        unrecorded=facts.unrecorded,
    )


def choose_launch_dir(sightings: list[Sighting]) -> str:
    """A session that was moved is resumed from the folder that has it now."""

    def rank(one: Sighting) -> tuple[bool, int, bool, str]:
        return bool(one.signature), one.size, paths.is_absolute(one.launch_dir), one.launch_dir

    best = max(sightings, key=rank, default=None)
    return best.launch_dir if best else ""


def labels(session: ParsedSession) -> list[tuple[LabelKind, str]]:
    facts = session.facts
    cwds = [*facts.cwds, *facts.worktrees.values(), *filter(None, [facts.relocated_to])]
    values = {
        LabelKind.BRANCH: facts.branches,
        LabelKind.CWD: map(paths.normal, cwds),
        # A subagent's records name its parent's plan.
        LabelKind.PLAN: [] if session.ref.parent_id else facts.plan_slugs,
        LabelKind.ORIGIN: facts.origins,
        LabelKind.SIDE: facts.side_files,
        LabelKind.PASTE: facts.pastes,
    }
    return [(kind, value) for kind, of_kind in values.items() for value in of_kind]


def _last_modified(files: list[Generation]) -> str:
    transcripts = [file for file in files if file.role == FileRole.TRANSCRIPT]
    return max((file.modified_at for file in transcripts or files), default=clock.now())


def _is_on_disk(sightings: list[Sighting]) -> bool:
    """Go by each path's latest sighting, since a machine may have been renamed."""
    latest = {one.path: one for one in sightings}
    return any(one.signature and one.size for one in latest.values())
