"""The formats that a session can be exported in."""

from enum import StrEnum


class ExportFormat(StrEnum):
    MARKDOWN = "md"
    HTML = "html"
    JSON = "json"
    EVENTS = "events"
