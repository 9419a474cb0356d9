"""The arithmetic of row ids.

A row's id is its session's number times 100,000,000, plus its position in the session. So a hit in
a search index names its session without a look at the row, and a session's rows lie together on
disk.
"""

from bisect import bisect_left

_SPAN = 100_000_000
MAX_POSITION = _SPAN - 1


def row_id(number: int, position: int) -> int:
    return number * _SPAN + position


def session_number(row_id: int) -> int:
    return row_id // _SPAN


def position_of(row_id: int) -> int:
    return row_id % _SPAN


def id_range(number: int, first: int = 0, last: int = MAX_POSITION) -> tuple[int, int]:
    """Return the ids of two positions of a session, which by default are its very ends.

    A position beyond an end counts as that end, so the range never reaches another session.
    """
    return (
        row_id(number, min(max(first, 0), MAX_POSITION)),
        row_id(number, min(max(last, 0), MAX_POSITION)),
    )


def sql_row_id(number: str, position: str) -> str:
    """Return `row_id` as SQL. The arguments here and below are SQL too."""
    return f"({number} * {_SPAN} + {position})"


def sql_session_number(row_id: str) -> str:
    return f"({row_id} / {_SPAN})"


def sql_is_in_session(row_id: str, number: str) -> str:
    """Return a test that SQLite can answer from the primary key."""
    return f"{row_id} BETWEEN {sql_row_id(number, '0')} AND {sql_row_id(number, str(MAX_POSITION))}"


def count_by_session(ordered_ids: list[int]) -> dict[int, int]:
    """Count sorted row ids by session number, in a time that depends on the sessions alone."""
    counts, start = {}, 0
    while start < len(ordered_ids):
        number = session_number(ordered_ids[start])
        end = bisect_left(ordered_ids, row_id(number + 1, 0), start)
        counts[number] = end - start
        start = end
    return counts


def of_session(ordered_ids: list[int], number: int) -> list[int]:
    """Return those of some sorted row ids that belong to one session."""
    start = bisect_left(ordered_ids, row_id(number, 0))
    return ordered_ids[start : bisect_left(ordered_ids, row_id(number + 1, 0), start)]
