"""The fields of a session, in BM25's sense: whose words a row holds, and what they are worth."""

from collections import Counter
from enum import StrEnum

from journal.model.kinds import MessageKind
from journal.search.filtered_sessions import SearchSpace
from journal.search.row_sets import IndexedTable, Rows
from journal.store import row_ids


class SearchField(StrEnum):
    HEADING = "heading"  # the title and the first prompt
    REQUEST = "request"  # what else a person typed; documents; branches, commits and changed files
    CONCLUSION = "conclusion"  # the last reply of a turn, a recap or a plan
    COMMENTARY = "commentary"  # the assistant's other words
    MACHINE = "machine"  # tool calls, and whatever else a program wrote


# How many occurrences one row counts for. What programs wrote is scored apart: see `word_scores`.
WEIGHTS = {
    SearchField.HEADING: 3.0,
    SearchField.REQUEST: 2.0,
    SearchField.CONCLUSION: 1.0,
    SearchField.COMMENTARY: 0.2,
}

_PERSON_KINDS = (MessageKind.PROMPT, MessageKind.ANSWER, MessageKind.COMMAND)
_MACHINE_KINDS = (MessageKind.COMMAND_OUTPUT, MessageKind.NOTICE)


def split(space: SearchSpace, rows: Rows) -> dict[SearchField, Rows]:
    """Sort rows into fields, without copies."""
    lookup, own = space.lookup, space.without_copies(rows)
    messages = own.get(IndexedTable.MESSAGES, set())
    typed = lookup.of_kinds(messages, _PERSON_KINDS)
    openings = typed & lookup.opening_prompts if typed else typed
    conclusions = (messages & lookup.passages) - typed if messages else messages
    machine = lookup.of_kinds(messages, _MACHINE_KINDS) - conclusions
    return {
        SearchField.HEADING: {
            # A subagent's own title is not its family's.
            IndexedTable.SESSIONS: own.get(IndexedTable.SESSIONS, set()) & space.roots.keys(),
            IndexedTable.MESSAGES: openings,
        },
        SearchField.REQUEST: {
            IndexedTable.MESSAGES: typed - openings,
            IndexedTable.DOCUMENTS: own.get(IndexedTable.DOCUMENTS, set()),
            IndexedTable.TOPICS: own.get(IndexedTable.TOPICS, set()),
        },
        SearchField.CONCLUSION: {IndexedTable.MESSAGES: conclusions},
        SearchField.COMMENTARY: {
            IndexedTable.MESSAGES: messages.difference(typed, conclusions, machine)
        },
        SearchField.MACHINE: {
            IndexedTable.MESSAGES: machine,
            IndexedTable.TOOL_CALLS: own.get(IndexedTable.TOOL_CALLS, set()),
        },
    }


def count(space: SearchSpace, rows: Rows) -> Counter[int]:
    """Count each family's rows."""
    counts: Counter[int] = Counter()
    for table, ids in rows.items():
        if table == IndexedTable.SESSIONS:
            ids = {row_ids.row_id(number, 0) for number in ids}
        counts.update(space.count_by_root(ids))
    return counts
