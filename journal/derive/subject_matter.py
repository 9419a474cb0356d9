"""Picking out what a session was about, for search: its topics and its passages."""

import sqlite3
from collections.abc import Iterator
from itertools import zip_longest

from journal import paths
from journal.agents.base import Agent
from journal.model.kinds import MessageKind, TitleSource, TopicKind
from journal.outcomes import headlines, requests
from journal.store import passages, row_ids, topics
from journal.store.passages import MessageStart, Passage
from journal.store.search_index import SearchIndex
from journal.store.session_writer import SessionRow
from journal.store.topics import Topic


def update(
    db: sqlite3.Connection,
    index: SearchIndex,
    agent: Agent,
    session: SessionRow,
    project_path: str,
    unchanged_to: int,
    headline: str,
) -> None:
    """The session's entries up to the position `unchanged_to` are as they were last time.

    `headline` is the part of its subtitle that is worth searching.
    """
    is_root = session.id == session.root_id
    branches = topics.branches(db, session.id) if is_root else []
    found = [
        Topic(TopicKind.BRANCH, session.started_at, None, name)
        for name in branches
        if headlines.own_branch(name)
    ]
    for topic in topics.commits_and_files(db, session.id, session.number):
        if topic.kind == TopicKind.FILE:
            # The project's own path would match every file.
            name = paths.below(topic.text, project_path) or paths.name(topic.text)
            topic = topic._replace(text=name)
        found.append(topic)
    if is_root and headline:
        found.append(Topic(TopicKind.SUBTITLE, session.started_at, None, headline))
    topics.replace(db, index, session.id, session.number, found)

    if not is_root:
        # What a subagent found out comes back in its parent's replies.
        passages.replace(db, session.number, 0, [])
        return
    first_id = passages.restart_point(db, session.number, unchanged_to)
    chosen = list(_from_messages(agent, passages.conversation(db, session.number, first_id)))
    if session.title_source != TitleSource.DATE:
        chosen.append(Passage("sessions", session.number, session.title))
    chosen += [
        Passage("topics", row_ids.row_id(session.number, position), topic.text)
        for position, topic in enumerate(found)
        if topic.kind in (TopicKind.COMMIT, TopicKind.SUBTITLE)
    ]
    passages.replace(db, session.number, first_id, chosen)


def _from_messages(agent: Agent, messages: list[MessageStart]) -> Iterator[Passage]:
    """Take each request, plan and recap, and the last reply of each turn."""
    for message, following in zip_longest(messages, messages[1:]):
        is_mid_turn = following and following.kind == message.kind == MessageKind.REPLY
        if not is_mid_turn and requests.is_informative(agent, message.kind, message.text):
            yield Passage("messages", message.id, message.text)
