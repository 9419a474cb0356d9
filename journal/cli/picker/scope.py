"""Switching the picker between one project and all."""

from collections.abc import Mapping

from journal.errors import JournalError
from journal.projects import current_project
from journal.query.filters import Filters


def is_narrowed(filters: Filters) -> bool:
    return bool(filters.project or filters.here)


def switched(filters: Filters, given: Filters, aliases: Mapping[str, str]) -> Filters:
    """Return the other scope. The project is the one `given` as an option, or else this one."""
    if is_narrowed(filters):
        return filters._replace(project=None, here=None)
    if is_narrowed(given):
        return given
    try:
        return filters._replace(here=current_project.project_path(aliases))
    except OSError as error:
        raise JournalError(f"Cannot tell which project this is: {error.strerror}.") from error


def label(filters: Filters) -> str:
    if filters.project:
        return f"project {filters.project}"
    return "this project" if filters.here else "all projects"
