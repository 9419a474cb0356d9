"""Which problems make an ingest fail, and which matter most."""

from journal.model.kinds import ProblemKind
from journal.store.problems import Problem

# With one of these, something was not stored, indexed or erased.
_FAILURES = (
    ProblemKind.UNREADABLE,
    ProblemKind.MISSING_SOURCE,
    ProblemKind.FAILED_SESSION,
    ProblemKind.DAMAGED_ARCHIVE,
    ProblemKind.DAMAGED_DATABASE,
    ProblemKind.UNSCRUBBED,
)
# With one of these, a line was archived but not understood.
_STRICT_FAILURES = (*_FAILURES, ProblemKind.DAMAGED_LINE, ProblemKind.UNKNOWN_TYPE)


def has_failure(problems: list[Problem], *, strict: bool) -> bool:
    failures = _STRICT_FAILURES if strict else _FAILURES
    return any(problem.kind in failures for problem in problems)


def worst_first(problems: list[Problem]) -> list[Problem]:
    """Put failures first and damaged lines last, since those are harmless and can be many."""
    return sorted(
        problems, key=lambda one: (one.kind not in _FAILURES, one.kind == ProblemKind.DAMAGED_LINE)
    )
