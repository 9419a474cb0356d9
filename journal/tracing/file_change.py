"""Sharing out the lines that one file gains and loses among the edits that explain them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from journal.outcomes.shell_edits import Effect
from journal.tracing.edits import MANIFEST, Edit
from journal.tracing.text import MIN_DISTINCTIVE_BYTES, Text, loosened

# An edit that shares a few lines with a change is no part of it, unless they are this much of it.
_FEW_LINES, _MIN_SHARE_OF_EDIT = 10, 0.25
# At most so many lines are looked for inside other lines, which is slow.
_MAX_SLOW_LINES = 2000


class Credit(NamedTuple):
    """What one edit gave to a commit."""

    edit: Edit
    added: int
    removed: int
    distinctive: int  # how many of those lines show that this edit, and no other, is their source


class FileChange:
    """`added` and `removed` have the lines that no edit has been given yet."""

    def __init__(self, before: Text, after: Text) -> None:
        self.before, self.after = before, after
        self.added = after.counts - before.counts
        self.removed = before.counts - after.counts
        self.rearranged: set[int] = set()  # the lines that an edit only indented or reordered
        self._spellings: dict[bytes, list[bytes]] = defaultdict(list)
        for line in self.added:
            self._spellings[loosened(line)].append(line)
        self._changed = loosened(b"\n".join([*self.added, *self.removed]))

    def take(self, edits: Sequence[Edit]) -> list[Credit]:
        """Give each line to the first of these edits that explains it."""
        distinctive = self._distinctive_lines(edits)
        added = {
            edit: self._take_added(dict.fromkeys(forms, len(self.after.exact)).items())
            for edit, forms in distinctive.items()
        }
        credits = []
        for edit in edits:
            if lines := set(edit.rearranged_lines(self.before, self.after)) - self.rearranged:
                self.rearranged |= lines
                credits.append(Credit(edit, len(lines), 0, 1))
            is_whole = self._has_whole(edit)
            if is_whole or edit in distinctive:
                # Now that the edit is known to be here, its short and common lines count too.
                rest = self._take_added((loosened(line), n) for line, n in edit.added.items())
                removed = _take(self.removed, edit.removed)
                if is_whole:
                    rest += _take(self.added, self._lines_around(edit, are_added=True))
                    removed += _take(self.removed, self._lines_around(edit, are_added=False))
                if edit in distinctive or rest or removed:
                    shown_by = len(distinctive.get(edit, ())) or 1
                    credits.append(Credit(edit, added.get(edit, 0) + rest, removed, shown_by))
        return [self._with_rewrapped(credit) for credit in credits]

    def _lines_around(self, edit: Edit, *, are_added: bool) -> Counter[bytes]:
        """An edit may begin and end inside a line, and be made wherever its old text stands."""
        lines = self.added if are_added else self.removed
        manifest = MANIFEST.search(edit.name) if edit.kind == Effect.PACKAGE else None
        if edit.kind == Effect.DELETE or (manifest and manifest["lock"]):
            return lines.copy()
        if manifest:
            return self._naming(edit, self.after, lines) if are_added else Counter()
        side, changed = (edit.new, edit.added) if are_added else (edit.old, edit.removed)
        ends = [end for end in (*side.exact[:1], *side.exact[-1:]) if end in changed]
        parts = [part for part in map(loosened, ends) if len(part) > 1]
        return Counter(
            {line: n for line, n in lines.items() if any(part in loosened(line) for part in parts)}
        )

    @staticmethod
    def _naming(edit: Edit, text: Text, lines: Counter[bytes]) -> Counter[bytes]:
        pairs = zip(text.exact, text.raw_lines, strict=False)
        return Counter(line for line, raw in pairs if line in lines and edit.names_package(raw))

    def _with_rewrapped(self, credit: Credit) -> Credit:
        """A formatter that splits a line leaves short ones, such as an argument or a bracket."""
        edit = credit.edit
        if edit.kind == Effect.PACKAGE:
            return credit
        if edit.added.keys() <= self.after.counts.keys() or len(self.added) > _MAX_SLOW_LINES:
            return credit
        gone = loosened(b"".join(line for line in edit.added if line not in self.after.counts))
        own = Counter(
            {line: n for line, n in self.added.items() if line and loosened(line) in gone}
        )
        return credit._replace(added=credit.added + _take(self.added, own))

    def _take_added(self, forms: Iterable[tuple[bytes, int]]) -> int:
        lines = Counter[bytes]()
        for form, number in forms:
            lines.update(dict.fromkeys(self._spellings.get(form, ()), number))
        return _take(self.added, lines)

    def _distinctive_lines(self, edits: Sequence[Edit]) -> dict[Edit, set[bytes]]:
        """A line that the file had already may be from an edit that an earlier commit holds."""
        writers = [edit for edit in edits if edit.kind not in (Effect.SUBSTITUTE, Effect.PACKAGE)]
        every = {form for form in self._spellings if len(form) >= MIN_DISTINCTIVE_BYTES}
        holding: dict[Edit, set[bytes]] = {edit: every & edit.distinctive_lines for edit in writers}
        # A formatter may have split or joined the rest.
        for form in sorted(every.difference(*holding.values()))[:_MAX_SLOW_LINES]:
            for edit in writers:
                if form in edit.new.joined and form not in edit.old.joined:
                    holding[edit].add(form)
        matched: set[bytes] = set().union(*holding.values())
        new = {form for form in matched if form not in self.before.joined}
        left, found = new.intersection(map(loosened, self.added)), {}
        for edit in writers:
            if (own := holding[edit] & left) and _is_much_of(edit, holding[edit] & new):
                found[edit] = own
                left -= own
        return found

    def _has_whole(self, edit: Edit) -> bool:
        """Is all of the edit here, with the lines around it, where it was not before?"""
        before, after = self.before.joined, self.after.joined
        old, new = edit.old.joined, edit.new.joined
        if edit.kind == Effect.DELETE:
            return not self.after.raw
        if edit.kind == Effect.PACKAGE:
            has_version = any(old in line for line in self.added)
            return has_version and bool(self._naming(edit, self.after, self.added))
        # This is far quicker than counting in the whole file, and rules out most edits.
        if not any(form in self._changed for form in edit.longest_changes):
            return False
        if old == new:
            # Only punctuation changed, which the exact lines have.
            sides = (edit.added, self.added), (edit.removed, self.removed)
            return all(any(part in line for line in lines) for own, lines in sides for part in own)
        is_old_gone = bool(old) and before.count(old) > after.count(old)
        if new in old:
            return is_old_gone and new in after and len(old) >= MIN_DISTINCTIVE_BYTES
        if after.count(new) <= before.count(new):
            return False
        is_first = len(new) >= MIN_DISTINCTIVE_BYTES and new not in before
        if edit.kind == Effect.SUBSTITUTE:
            # It changes lines rather than adding them.
            return is_old_gone if old else is_first and bool(self.removed)
        return is_old_gone or is_first


def _is_much_of(edit: Edit, forms: set[bytes]) -> bool:
    """A script has more than the text that it writes, so any of its lines will do."""
    if edit.kind == Effect.SCRIPT or len(forms) >= _FEW_LINES:
        return True
    own = sum(map(len, edit.distinctive_lines))
    return sum(map(len, forms)) >= _MIN_SHARE_OF_EDIT * own


def _take(lines: Counter[bytes], wanted: Counter[bytes]) -> int:
    taken = wanted & lines
    for line, number in taken.items():
        lines[line] -= number
        if not lines[line]:
            del lines[line]
    return taken.total()
