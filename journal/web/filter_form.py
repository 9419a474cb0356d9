"""Reading the filters from an address: what they select, what their controls show, and mistakes."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from journal.agents import registry
from journal.errors import JournalError
from journal.query import dates, filter_choices, sessions, unfinished
from journal.query.filters import WHERE_PROJECTS_ARE_LISTED, Filters, named_paths
from journal.store import journal_agents, tags
from journal.web.address import Address


class FilterForm:
    def __init__(self, db: sqlite3.Connection, address: Address) -> None:
        self._db = db
        self.values = dict(address.filters)  # as the controls show them
        self.problems: dict[str, str] = {}  # by field
        # Of those, the values that cannot be used at all, as opposed to ones that no session has.
        self.unusable: dict[str, JournalError] = {}
        self.projects = sessions.projects(db)
        self.tags = filter_choices.tags(db)
        self.branches = filter_choices.branches(db)
        self.machines = filter_choices.machines(db)
        self.agents = {name: registry.title_of(name) for name in journal_agents.names(db)}
        self.filters = Filters(
            project=self._project(),
            days=self._days(),
            branch=address.value("branch"),
            tags=[address.value("tag")] if address.value("tag") else [],
            starred=address.is_on("starred"),
            machine=address.value("machine"),
            agent=self._agent(),
            include_trivial=address.is_on("all"),
        )
        self._check_labels()
        self.left_open: dict[str, list[unfinished.Reason]] = {}  # with the filter `unfinished`
        if address.is_on("unfinished") and not self.problems:
            found = unfinished.latest_first(db, self.filters, address.site.unfinished)
            self.left_open = {one.session.id: one.reasons for one in found}
        if address.is_on("unfinished") or self.problems:
            only = frozenset(self.left_open)
            self.filters = self.filters._replace(only=only, include_trivial=True)

    def refuse(self, field: str, error: JournalError) -> None:
        self.problems[field] = str(error).replace(WHERE_PROJECTS_ARE_LISTED, "Choose one here.")
        self.unusable[field] = error

    @contextmanager
    def checking(self, field: str) -> Iterator[None]:
        """Take an error in reading a field as that field's problem, and go on."""
        try:
            yield
        except JournalError as error:
            self.refuse(field, error)

    def _project(self) -> str | None:
        if typed := self.values.get("project"):
            with self.checking("project"):
                paths = set(named_paths(self._db, typed).values())
                self._show("project", [one.name for one in self.projects if paths == {one.path}])
                return typed
        return None

    def _agent(self) -> str | None:
        if typed := self.values.get("agent"):
            with self.checking("agent"):
                self.values["agent"] = registry.named(typed).name
                return typed
        return None

    def _days(self) -> dates.Span:
        first = last = None
        if since := self.values.get("since"):
            with self.checking("since"):
                first = dates.between(since, None).first
                self.values["since"] = str(first)
        if until := self.values.get("until"):
            with self.checking("until"):
                last = dates.between(None, until).last
                self.values["until"] = str(last)
        if first and last and last < first:
            self.problems["until"] = f"This is before {first}, so no day is between them."
        return dates.Span(first, last)

    def _check_labels(self) -> None:
        db, typed = self._db, self.values
        if tag := typed.get("tag"):
            self._require("tag", tags.spellings(db, tag), f"No session has the tag {tag}.")
        if machine := typed.get("machine"):
            known = [name for name in self.machines if name.lower() == machine.lower()]
            self._require("machine", known, f"No machine is called {machine}.")
        if (branch := typed.get("branch")) and not filter_choices.branches(db, branch):
            self.problems["branch"] = f"No branch is called {branch}. A * stands for any text."

    def _require(self, field: str, known: Sequence[str], problem: str) -> None:
        self._show(field, known)
        if not known:
            self.problems[field] = problem

    def _show(self, field: str, spellings: Sequence[str]) -> None:
        """Have a list's own option selected, where the address has another spelling of it."""
        if spellings:
            self.values[field] = spellings[0]
