"""Finding the edit that wrote one line, by the line and those around it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from journal.outcomes.shell_edits import Effect
from journal.tracing.edits import Edit
from journal.tracing.pairing import Pairing
from journal.tracing.text import MIN_DISTINCTIVE_BYTES, Text, occurrences

# A blank line goes with a line that is at most this far off.
_BLANK_REACH = (-1, 1, -2, 2, -3, 3)
# A shorter replacement, such as a digit, says nothing without the text that it replaced.
_MIN_PART_BYTES = 5


class TextLine(NamedTuple):
    text: Text
    line: int


class LineWriters:
    """`before` is the file without the change that these edits may be part of."""

    def __init__(self, before: Text, edits: Sequence[Edit]) -> None:
        self._before = before
        self._edits = edits  # the likeliest first
        self._count = cache(bytes.count)
        self._undone: dict[tuple[Edit, Text], tuple[Text, Pairing]] = {}

    def history(self, place: TextLine, replaced: bytes) -> Iterator[Edit]:
        """Yield the edit that wrote a line, and then those that wrote its earlier forms.

        `replaced` is the line's loose form in `before`, if it has one.
        """
        edits, now = self._edits, self._nearest_with_words(place)
        while now and (found := self._writer(now, edits, replaced)):
            edit, in_edit = found
            yield edit
            edits = [one for one in edits if one.call.id != edit.call.id]
            edits = [one for one in edits if one.call.timestamp <= edit.call.timestamp]
            now = self._earlier(edit, now, in_edit)

    def _nearest_with_words(self, place: TextLine) -> TextLine | None:
        text, line = place
        if text.loose[line]:
            return place
        near = (line + step for step in _BLANK_REACH if 0 <= line + step < len(text.loose))
        places = (TextLine(text, at) for at in near if text.loose[at])
        return next((one for one in places if self._writer(one, self._edits, b"")), None)

    def _writer(
        self, place: TextLine, edits: Sequence[Edit], replaced: bytes
    ) -> tuple[Edit, int] | None:
        """An edit that has all of the line wins over one that has a part."""
        form = place.text.loose[place.line]
        start = place.text.starts[place.line]
        for edit in edits if form else ():
            offsets = [at for at in occurrences(form, edit.new.joined) if _adds(edit, at, form)]
            runs = {at: place.text.shared_run(start, len(form), edit.new, at) for at in offsets}
            best = max(runs, key=lambda at: len(runs[at]), default=None)
            if best is not None and self._wrote(edit, place, runs[best], is_whole_line=True):
                return edit, edit.new.line_at(best)
        for edit in edits if form else ():
            if (line := self._wrote_part(edit, place, replaced)) is not None:
                return edit, line
        return None

    def _wrote_part(self, edit: Edit, place: TextLine, replaced: bytes) -> int | None:
        """An edit may begin and end inside a line."""
        form, start = place.text.loose[place.line], place.text.starts[place.line]
        if edit.kind == Effect.PACKAGE:
            return 0 if edit.names_package(place.text.raw_lines[place.line]) else None
        for line in {0, len(edit.new.loose) - 1} if edit.new.raw else ():
            part = edit.new.loose[line]
            if not part or part not in form:
                continue
            offset = edit.new.starts[line]
            is_plausible = edit.new.loose[1:] or self._has_replaced(edit, form, replaced)
            for at in occurrences(part, form) if _adds(edit, offset, part) and is_plausible else ():
                run = place.text.shared_run(start + at, len(part), edit.new, offset)
                if self._wrote(edit, place, run, is_whole_line=False):
                    return line
        return None

    def _has_replaced(self, edit: Edit, form: bytes, replaced: bytes) -> bool:
        """A few words could be typed by anyone. The line must have had the edit's old text."""
        old, new = edit.old.joined, edit.new.joined
        if not old:
            return bool(replaced) and new not in replaced and len(new) >= _MIN_PART_BYTES
        is_long = len(new) >= _MIN_PART_BYTES
        return (is_long and old in replaced) or self._was_there(form.replace(new, old), edit)

    def _was_there(self, text: bytes, before: Edit) -> bool:
        earlier = (one for one in self._edits if one.call.timestamp <= before.call.timestamp)
        recent = (one for one in earlier if one.new.joined not in self._before.joined)
        return text in self._before.joined or any(text in one.new.joined for one in recent)

    def _wrote(self, edit: Edit, place: TextLine, run: bytes, *, is_whole_line: bool) -> bool:
        """`run` is as much as the edit's new text and the file share around the line."""
        new, file, before = edit.new.joined, place.text.joined, self._before.joined
        times = self._count(file, run)
        is_new = times > self._count(before, run) or self._has_punctuated(edit, place)
        if len(run) < len(new):
            is_only_one = times <= new.count(run)
            return is_new and is_whole_line and is_only_one and len(run) >= MIN_DISTINCTIVE_BYTES
        # All of the edit is here. It may have replaced its old text everywhere.
        old = edit.old.joined
        if not (is_new or (old and before.count(old) > file.count(old))):
            return False
        is_old_gone = bool(old) and old not in file.replace(new, b"") and self._was_there(old, edit)
        is_long = len(run) >= (_MIN_PART_BYTES if is_whole_line else MIN_DISTINCTIVE_BYTES)
        is_only_one = times == 1 and (is_long or run == file)
        return is_only_one or is_old_gone or edit.kind == Effect.SUBSTITUTE

    def _has_punctuated(self, edit: Edit, place: TextLine) -> bool:
        """The loose form hides such a change, so go by the exact one."""
        exact, before = place.text.exact[place.line], self._before.counts
        if exact in before:
            return False
        parts = [part for part in edit.added if part and part in exact]
        undone = (exact.replace(part, old) for part in parts for old in edit.removed)
        return exact in edit.added or any(line in before for line in undone)

    def _earlier(self, edit: Edit, place: TextLine, in_edit: int) -> TextLine | None:
        """Undo the edit in the file if it is still whole there, and else go by its own text."""
        if not edit.old.raw or edit.kind == Effect.PACKAGE:
            return None
        is_whole = edit.new.raw in place.text.raw
        text, line = place if is_whole else (edit.new, in_edit)
        if (edit, text) not in self._undone:
            old = Text(text.raw.replace(edit.new.raw, edit.old.raw))
            self._undone[edit, text] = old, Pairing(old, text)
        old, pairing = self._undone[edit, text]
        found = pairing.kept(line)
        found = pairing.replaced(line) if found is None else found
        return None if found is None else TextLine(old, found)


def _adds(edit: Edit, offset: int, part: bytes) -> bool:
    """Is this stretch of the edit's new text more than context?"""
    first, last = edit.new.line_at(offset), edit.new.line_at(offset + len(part) - 1)
    return not edit.added.keys().isdisjoint(edit.new.exact[first : last + 1])
