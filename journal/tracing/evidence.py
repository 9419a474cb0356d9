"""Why a session is said to be behind a commit or a line."""

from enum import StrEnum
from typing import NamedTuple

from journal.store.call_history import Call


class EvidenceKind(StrEnum):
    MADE_IT = "made_it"
    SAME_SUBJECT = "same_subject"
    PULL_REQUEST = "pull_request"
    LINES = "lines"
    EARLIER_EDIT = "earlier_edit"


class Evidence(NamedTuple):
    kind: EvidenceKind
    text: str  # such as "wrote 41 of its 50 lines"
    lines: int | None = None  # the two numbers in that
    of_lines: int | None = None


class Clue(NamedTuple):
    """Evidence from a commit's hash or message, with the call or reply that gives it."""

    evidence: Evidence
    call: Call
    is_sure: bool  # else it counts only for a session that wrote some of the commit
    is_maker: bool = False  # the commit, or an earlier form of it, was made by this very call
