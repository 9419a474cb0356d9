"""One finding of `journal doctor`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    FAILURE = "failure"


OK, NOTE, WARNING, FAILURE = Status


class Check(NamedTuple):
    name: str
    status: Status
    summary: str
    remedy: str | None = None
    details: Sequence[str] = ()
