"""Writing each session's totals of work and of tokens, by quarter of an hour."""

import sqlite3

from journal.store.row_ids import id_range
from journal.store.session_writer import SessionRow

# In SQL about `requests`, the size that a model's price tiers go by. A sum is in the first tier.
INPUT_SIZE = "iif(kind = 'sum', 0, input_tokens + cache_read_tokens + cache_write_tokens)"
# `is_declined` is stored after a call's long text, so this reads it only for errors.
IS_DECLINED = "iif(is_error, is_declined, 0)"
# What each entry from :first to :last adds to the totals. Copies count for their owner alone.
ENTRY_COUNTS = f"""
    SELECT position, timestamp, active_ms, kind = 'prompt' AS prompts, 0 AS calls, 0 AS failed,
        0 AS declined
    FROM messages WHERE id BETWEEN :first AND :last AND NOT is_copy
    UNION ALL
    SELECT position, timestamp, active_ms, 0, 1, is_error - {IS_DECLINED}, {IS_DECLINED}
    FROM tool_calls WHERE id BETWEEN :first AND :last AND NOT is_copy"""
_SPENDING_SUMS = """replies input_tokens output_tokens cache_read_tokens cache_write_tokens
    cache_write_1h_tokens web_searches""".split()


def slot_of(start: str) -> str:
    """Return SQL for the quarter of an hour that `timestamp` lies in, or `start` if it is null."""
    return f"""substr(coalesce(timestamp, {start}), 1, 14)
        || substr('00153045', substr(coalesce(timestamp, {start}), 15, 2) / 15 * 2 + 1, 2)
        || ':00.000Z'"""


def update(db: sqlite3.Connection, session: SessionRow, after: int) -> None:
    """Bring `activity` and `spending` up to date.

    The entries and the replies up to the position `after` are counted already.
    """
    number, (first, last) = session.number, id_range(session.number, first=after + 1)
    values = {"id": session.id, "number": number, "start": session.started_at}
    values |= {"first": first, "last": last}
    if not after:
        db.execute("DELETE FROM activity WHERE session = ?", [number])
        db.execute("DELETE FROM spending WHERE session = ?", [number])
    db.execute(
        f"""INSERT INTO activity
            (session, slot, active_ms, prompts, tool_calls, failed_calls, declined_calls)
        SELECT :number, {slot_of(":start")}, sum(active_ms), sum(prompts), sum(calls),
            sum(failed), sum(declined)
        FROM ({ENTRY_COUNTS}) GROUP BY 2
        ON CONFLICT DO UPDATE SET active_ms = active_ms + excluded.active_ms,
            prompts = prompts + excluded.prompts, tool_calls = tool_calls + excluded.tool_calls,
            failed_calls = failed_calls + excluded.failed_calls,
            declined_calls = declined_calls + excluded.declined_calls""",
        values,
    )
    sums = ", ".join(f"{column} = {column} + excluded.{column}" for column in _SPENDING_SUMS)
    db.execute(
        f"""INSERT INTO spending (session, slot, model, has_surcharge, largest_input,
            {", ".join(_SPENDING_SUMS)})
        SELECT :number, {slot_of(":start")}, model, coalesce(speed, inference_geo) IS NOT NULL,
            max({INPUT_SIZE}), sum(kind = 'reply'), sum(input_tokens), sum(output_tokens),
            sum(cache_read_tokens), sum(cache_write_tokens), sum(cache_write_1h_tokens),
            sum(web_searches)
        FROM requests WHERE session_id = :id AND position > :after GROUP BY 2, 3, 4
        ON CONFLICT DO UPDATE SET largest_input = max(largest_input, excluded.largest_input),
            {sums}""",
        # A reply that comes before any entry has the position 0.
        values | {"after": after or -1},
    )
