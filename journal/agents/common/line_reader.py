"""Reading a transcript of JSON lines, any of which may be torn, run together or unfinished."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from journal.agents.common import jsonl
from journal.model.events import Bookmark, DamagedLine, Record

Items = list[Record | DamagedLine]


class LineReader(ABC):
    """Subclass this, and have `Agent.read` return what `read` does."""

    def __init__(self, bookmark: Bookmark) -> None:
        self.bookmark = bookmark

    @abstractmethod
    def parse_object(self, value: dict[str, Any]) -> Items:
        """Return the records that an object stands for. `lenient_json.conform` makes it safe."""

    def parse_quickly(self, line: bytes) -> Items | None:
        """Parse a well-formed line without `parse_object`. Return None for any other."""
        return None

    def shorten(self, line: bytes) -> bytes:
        """Return a line without what is too long to be worth decoding."""
        return line

    def is_record(self, value: dict[str, Any]) -> bool:
        """Is an object that was found after a torn one a record, and not a part of the torn one?"""
        return False

    def read(self, pieces: Iterable[bytes]) -> Iterator[Items]:
        """Yield what each line holds, as `Agent.read` describes.

        Of a last line without a newline, only the whole records that it starts with are taken. The
        rest may still be on its way, so it is neither read nor called damaged.
        """
        bookmark = self.bookmark
        for line, size, is_whole in jsonl.split_lines(pieces):
            items: Items | None
            if line is None:
                items = [DamagedLine(bookmark.line, jsonl.TOO_LONG)]
            elif (items := self.parse_quickly(short := self.shorten(line))) is None:
                items, taken = self._parse_leniently(short, is_whole)
                if not is_whole and short is line:
                    size = taken
                elif not is_whole and taken < len(short.rstrip()):
                    # Where its whole records end is not known, so they wait for the rest.
                    items, size = [], 0
            bookmark.offset += size
            bookmark.line += is_whole
            yield items

    def _parse_leniently(self, line: bytes, is_whole: bool) -> tuple[Items, int]:
        """Return what a line holds, and the size of the whole records at its start."""
        leading = jsonl.leading_objects(line)
        items = [item for value in leading.objects for item in self._parse_if_shallow(value)]
        if leading.damage and is_whole:
            items.append(DamagedLine(self.bookmark.line, leading.damage))
            if leading.damage != jsonl.TOO_DEEP:
                for value in filter(self.is_record, jsonl.objects_after_torn_one(leading.rest)):
                    items += self._parse_if_shallow(value)
        return items, leading.size

    def _parse_if_shallow(self, value: dict[str, Any]) -> Items:
        try:
            return self.parse_object(value)
        except RecursionError:
            return [DamagedLine(self.bookmark.line, jsonl.TOO_DEEP)]
