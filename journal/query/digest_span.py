"""Which days a digest covers."""

from journal.query import dates
from journal.query.dates import Span


def choose(when: str | None, filtered: Span) -> Span:
    """Return the days that `when` names, or else those of the filters, or else today."""
    if when or not filtered.is_bounded:
        return dates.span(when or "today")
    return Span(filtered.first, filtered.last or dates.day("today"))
