"""Reading the calls with which a session proposed plans, asked questions and kept its to-dos."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from journal.model.calls import CallKind, ToolInput, as_tool_input
from journal.store import row_ids


class PlanningCall(NamedTuple):
    number: int  # of its session
    position: int
    timestamp: str | None
    tool: str
    input: ToolInput
    output: str | None
    is_error: bool


def of_kind(db: sqlite3.Connection, numbers: Sequence[int], kind: CallKind) -> list[PlanningCall]:
    """List them in order of time, without rewound ones, inline subagents' and inherited ones."""
    rows = db.execute(
        f"""SELECT value, position, timestamp, name, input, output, is_error FROM json_each(?)
        CROSS JOIN planning_calls AS it ON {row_ids.sql_is_in_session("it.id", "value")}
        CROSS JOIN tool_calls AS call ON call.id = it.id
        LEFT JOIN sessions ON number = value
        WHERE it.kind = ? AND NOT is_rewound
            AND NOT (is_sidechain AND coalesce(sessions.kind, 'main') = 'main')
            AND NOT (is_copy AND sessions.kind IS 'subagent')
        ORDER BY iif(json_array_length(?1) > 1, timestamp, ''), it.id""",
        [json.dumps(list(numbers)), kind],
    )
    return [
        PlanningCall(
            number, position, time, tool, as_tool_input(json.loads(given)), output, bool(is_error)
        )
        for number, position, time, tool, given, output, is_error in rows
    ]
