"""Whose a folder below `tasks` is. It is named by a session's id, the start of one, or a team."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from journal.agents.capabilities import KnownSessions, TeamMember

_SHORT_LIST_PREFIX, _SHORT_ID_LENGTH = "session-", 8
# A task may be written a little before a session's first record, or after its last.
_SLACK_SECONDS = 600
# A team's name is used again. Sessions further apart than this were in different teams.
_SAME_TEAM_SECONDS = 24 * 3600


class Owners:
    def __init__(self, list_names: Collection[str], known: KnownSessions) -> None:
        self._names = list_names
        self._known = known

    def of_list(self, name: str) -> list[str]:
        """Return the sessions that a list is named after."""
        if name in self._known.ids():
            return [name]
        return self._by_short_name.get(name, []) if name.startswith(_SHORT_LIST_PREFIX) else []

    def is_team(self, name: str) -> bool:
        return name in self._teams

    def of_team_task(self, list_name: str, written_at: float) -> list[str]:
        """Return the members of the team that was at work when a task was written."""
        members = self._teams[list_name]
        writers = [one for one in members if _was_open(one, written_at, written_at, _SLACK_SECONDS)]
        # Copying a file changes its time. But the writer may also be a session that is kept out.
        if not writers and not self._known.has_hidden():
            earlier = [one for one in members if one.started_at <= written_at] or members
            writers = [max(earlier, key=lambda one: one.ended_at)]
        return [
            one.session_id
            for one in members
            if any(_was_open(one, w.started_at, w.ended_at, _SAME_TEAM_SECONDS) for w in writers)
        ]

    @cached_property
    def _by_short_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for session_id in sorted(self._known.ids()):
            found[f"{_SHORT_LIST_PREFIX}{session_id[:_SHORT_ID_LENGTH]}"].append(session_id)
        return found

    @cached_property
    def _teams(self) -> dict[str, list[TeamMember]]:
        """A folder may have a team's name with hyphens for other marks, and in lower case."""
        found = defaultdict(list)
        for member in self._known.team_members():
            team = member.team
            spellings = (
                team,
                re.sub(r"[^A-Za-z0-9_-]", "-", team),
                re.sub(r"[^a-z0-9]", "-", team.lower()),
            )
            if name := next((one for one in spellings if one in self._names), None):
                found[name].append(member)
        return found


def _was_open(member: TeamMember, start: float, end: float, slack: float) -> bool:
    return member.started_at - slack <= end and start <= member.ended_at + slack
