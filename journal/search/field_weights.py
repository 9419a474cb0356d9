"""The fields of a session, in BM25's sense: whose words a row holds, and what they are worth."""

from collections import Counter
from enum import StrEnum

from journal.model.kinds import MessageKind
from journal.search.filtered_sessions import SearchSpace
from journal.search.row_sets import IndexedTable, Rows
from journal.store import row_ids


class SearchField(StrEnum):
    PERSON = "person"  # what a person typed, and documents
    ASSISTANT = "assistant"
    MACHINE = "machine"  # tool calls, and whatever else a program wrote
    TITLE = "title"
    OPENING = "opening"  # the first prompt, which counts under PERSON too


# What people said outweighs what tools printed.
WEIGHTS = {
    SearchField.PERSON: 1.0,
    SearchField.ASSISTANT: 0.8,
    SearchField.MACHINE: 0.35,
    SearchField.TITLE: 1.5,
    SearchField.OPENING: 0.8,
}

_PERSON_KINDS = (MessageKind.PROMPT, MessageKind.ANSWER, MessageKind.COMMAND)
_MACHINE_KINDS = (MessageKind.COMMAND_OUTPUT, MessageKind.NOTICE)


def split(space: SearchSpace, rows: Rows) -> dict[SearchField, set[int]]:
    """Sort rows into fields, without copies. A title gets the id of its session's position 0."""

    def own(table: IndexedTable) -> set[int]:
        ids, copies = rows.get(table, set()), space.copies.get(table, set())
        return ids if ids.isdisjoint(copies) else ids - copies

    messages, calls = own(IndexedTable.MESSAGES), own(IndexedTable.TOOL_CALLS)
    person = space.lookup.of_kinds(messages, _PERSON_KINDS)
    machine = space.lookup.of_kinds(messages, _MACHINE_KINDS)
    titled = own(IndexedTable.SESSIONS) & space.roots.keys()
    return {
        SearchField.PERSON: person | rows.get(IndexedTable.DOCUMENTS, set()),
        SearchField.ASSISTANT: messages - person - machine,
        SearchField.MACHINE: calls | machine if machine else calls,
        SearchField.TITLE: {row_ids.row_id(number, 0) for number in titled},
    }


def count(space: SearchSpace, rows: Rows) -> dict[SearchField, Counter[int]]:
    """Count each family's rows in each field, without copies."""
    # Replies and tool calls may be very many, so they are counted by subtraction and never split.
    messages = rows.get(IndexedTable.MESSAGES, set())
    few = space.lookup.of_kinds(messages, _PERSON_KINDS + _MACHINE_KINDS)
    by_field = split(space, {**rows, IndexedTable.MESSAGES: few, IndexedTable.TOOL_CALLS: set()})
    counts = {field: space.count_by_root(ids) for field, ids in by_field.items()}

    def count_rest(table: IndexedTable, counted: set[int]) -> Counter[int]:
        ids = rows.get(table, set())
        left_out = counted | (ids & space.copies.get(table, set()))
        return space.count_by_root(ids) - space.count_by_root(left_out)

    counts[SearchField.ASSISTANT] += count_rest(IndexedTable.MESSAGES, few)
    counts[SearchField.MACHINE] += count_rest(IndexedTable.TOOL_CALLS, set())
    openings = by_field[SearchField.PERSON] & space.lookup.opening_prompts
    counts[SearchField.OPENING] = space.count_by_root(openings)
    return counts
