"""Choosing a session's subtitle: one line on what came of it, from the best evidence there is."""

import re
import sqlite3
from collections import Counter
from typing import NamedTuple

from journal.agents.base import Agent
from journal.derive import titles
from journal.derive.session_row import ParsedSession
from journal.model.calls import CallKind
from journal.model.kinds import SessionKind, TitleSource
from journal.outcomes import headlines, plans
from journal.store import planning_calls, work_done
from journal.store.work_done import Work
from journal.text import count


class Subtitle(NamedTuple):
    text: str
    # The words in it that a person or the agent wrote about the work, for search.
    headline: str = ""


def choose(
    db: sqlite3.Connection, agent: Agent, session: ParsedSession, project_path: str
) -> Subtitle | None:
    work = work_done.load(db, session.ref.id)
    # A subagent that starts with a copy of its parent has not done that work.
    if session.files_changed and not any(work) and not _has_inherited(db, session):
        work = work_done.load(db, session.ref.id, with_copies=True)
    return (
        _from_pull_requests(work)
        or _from_commits(work)
        or _from_plan(db, agent, session, has_edits=bool(work.edits))
        or _from_files(work, session, project_path)
    )


def _has_inherited(db: sqlite3.Connection, session: ParsedSession) -> bool:
    return session.ref.kind == SessionKind.SUBAGENT and work_done.has_own_task(db, session.number)


def _from_pull_requests(work: Work) -> Subtitle | None:
    if not (opened := [one for one in work.pull_requests if one.title]):
        return None
    commits = Counter(commit.branch for commit in work.commits)
    main = max(opened, key=lambda one: commits[one.branch])
    headline = titles.shorten(main.title or "")
    return Subtitle(f"{headline} (#{main.number}){_more(len(opened), 'pull request')}", headline)


def _from_commits(work: Work) -> Subtitle | None:
    if not (commits := headlines.ranked_commits(work.commits)):
        return None
    headline = titles.shorten(commits[0].subject)
    numbers = [one.number for one in work.pull_requests if one.branch == commits[0].branch]
    reference = f" (#{numbers[0]})" if any(numbers[:1]) else ""
    return Subtitle(f"{headline}{reference}{_more(len(commits), 'commit')}", headline)


def _from_plan(
    db: sqlite3.Connection, agent: Agent, session: ParsedSession, *, has_edits: bool
) -> Subtitle | None:
    calls = planning_calls.of_kind(db, [session.number], CallKind.PLAN)
    # A plan that was turned down does not describe the edits that were made instead.
    proposed = [call for call in calls if not (has_edits and call.is_error)]
    names = [plans.name(agent.describe(call.tool, call.input).plan) for call in proposed]
    given = session.facts.titles
    # A plan that the session opened with is its title, unless it has a better one.
    if TitleSource.PLAN in given and (len(given) > 1 or session.summary):
        names.insert(0, given[TitleSource.PLAN])
    if not (headline := titles.shorten(next(filter(None, reversed(names)), ""))):
        return None
    return Subtitle(headline if has_edits else f"Planned: {headline}", headline)


def _from_files(work: Work, session: ParsedSession, project_path: str) -> Subtitle | None:
    facts = session.facts
    branch = next(filter(None, map(headlines.own_branch, [facts.last_branch, *facts.branches])), "")
    # A name such as `worktree-12` tells nothing.
    branch = titles.shorten(branch) if re.search(r"[^\W\d]{2}[\W_]+[^\W\d]{2}", branch) else ""
    if work.edits:
        names = headlines.file_names(headlines.changed_files(work.edits, project_path))
        return Subtitle(f"Changed {titles.shorten(names)}{f' on {branch}' if branch else ''}")
    # "Review the changes in this branch" needs the branch. A title that was written has its topic.
    is_titled = facts.titles or session.summary or session.ref.parent_id
    return Subtitle(f"On {branch}") if branch == facts.last_branch and not is_titled else None


def _more(total: int, noun: str) -> str:
    return f", and {count(total - 1, f'more {noun}')}" if total > 1 else ""
