"""Telling where a text is only listed as the subject of a commit or a pull request.

`git log` prints the subjects of work that was done in other sessions, so having such a line says
nothing of what a session was about.
"""

import json
import re
import sqlite3

from journal.search.candidates import Evidence
from journal.search.row_sets import IndexedTable
from journal.search.targets import Locator, fold

_RUNS_GIT = r"\b(git|gh) "
# What a line has before a subject: a hash, a number or a JSON key, or the indent of `git show`.
_BEFORE_SUBJECT = r'\b[0-9a-f]{7,40}\b|^\s*#?\d+\s|"title": ?"$|^    $'


def leave_out(db: sqlite3.Connection, found: Evidence) -> Evidence:
    """Return the evidence without the tool calls that have it only in such lines."""
    calls = found.rows.get(IndexedTable.TOOL_CALLS, set())
    rows = db.execute(
        """SELECT id, input_text, output FROM tool_calls
        WHERE id IN (SELECT value FROM json_each(?)) AND output IS NOT NULL
            AND (instr(input_text, 'git ') OR instr(input_text, 'gh '))""",
        [json.dumps(sorted(calls))],
    )
    locator = Locator(found.targets)
    listings = {row_id for row_id, *texts in rows if _only_lists(locator, *texts)}
    return found._replace(rows={**found.rows, IndexedTable.TOOL_CALLS: calls - listings})


def _only_lists(locator: Locator, command: str, output: str) -> bool:
    if not re.search(_RUNS_GIT, command) or locator.spans(command, fold(command)):
        return False
    starts = (start for start, _ in locator.spans(output, fold(output)))
    lines = (output[output.rfind("\n", 0, start) + 1 : start] for start in starts)
    return all(re.search(_BEFORE_SUBJECT, line) for line in lines)
